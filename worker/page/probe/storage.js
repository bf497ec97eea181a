// What a frame has stored, for the checkpoint. This is the probe's job since a sign-in page, or a popup, may store its
// login and be gone before there is a reader.
import { SafeMap, append, bare, each, getter, inNextTurn, listen, method, stringify } from "./builtins.js";
import { begin, follow } from "./causes.js";
import { attempt, hookMethod, hookSetter } from "./hooks.js";

/** @typedef {{origin: string, whole: boolean, changes: (string | null)[][], version: number}} StorageChanges */

const charCodeAt = method(window.String.prototype, "charCodeAt");
/** @type {number[]} */
const CRC_TABLE = bare([]);

/** @param {string} text The CRC-32 of its UTF-16LE bytes. */
function checksum(text) {
  for (let byte = CRC_TABLE.length; byte < 256; byte++) {
    let value = byte;
    for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
    CRC_TABLE[byte] = value;
  }
  let crc = -1;
  for (let index = 0; index < text.length; index++) {
    const unit = charCodeAt(text, index);
    crc = CRC_TABLE[(crc ^ unit) & 255] ^ (crc >>> 8);
    crc = CRC_TABLE[(crc ^ (unit >> 8)) & 255] ^ (crc >>> 8);
  }
  return ~crc >>> 0;
}

/** @returns {(knownVersion: number) => {storage: StorageChanges | null, cookies: boolean}} */
export function watchStorage() {
  const { CookieStore, Document, NavigateEvent, NavigationDestination, Storage, console, navigation, origin } = window;
  const localStorageOf = getter(window, "localStorage");
  const lengthOf = getter(Storage.prototype, "length");
  const keyAt = method(Storage.prototype, "key");
  const getItem = method(Storage.prototype, "getItem");
  const cookiesOf = getter(Document.prototype, "cookie");
  const debug = method(console, "debug");
  const queueMicrotask = method(window, "queueMicrotask");

  // The console is the one way to the worker that needs no global. The worker keeps these lines from the agent, but
  // the browser may log them, so they never hold what is stored.
  const announce = (/** @type {object} */ news) => debug(console, SETTINGS.announcement + stringify(bare(news)));

  /** @type {Map<string, string>} */
  let reported = new SafeMap();
  let version = 0;

  /**
   * Keys and values go as JSON, which escapes half a surrogate pair.
   * @param {number} knownVersion
   * @returns {StorageChanges | null}
   */
  function storageChanges(knownVersion) {
    const storage = attempt(() => localStorageOf(window));
    if (!storage) return null; // Sandboxed frames and opaque origins have none.
    const whole = !knownVersion || knownVersion !== version;
    const before = whole ? new SafeMap() : reported;
    /** @type {StorageChanges["changes"]} */
    const changes = bare([]);
    reported = new SafeMap();
    for (let index = 0; index < lengthOf(storage); index++) {
      const key = keyAt(storage, index);
      const value = getItem(storage, key);
      reported.set(key, value);
      if (before.get(key) !== value) append(changes, bare([stringify(key), stringify(value)]));
    }
    before.forEach((_, key) => reported.has(key) || append(changes, bare([stringify(key), null])));
    return bare({ origin, whole, changes, version: ++version });
  }

  /** @param {boolean} evenUnchanged */
  function announceLeaving(evenUnchanged) {
    const storage = storageChanges(version);
    if (!storage) return;
    const changed = storage.whole || storage.changes.length > 0;
    let digest = 0;
    if (changed) reported.forEach((value, key) => (digest ^= checksum(`${key}\0${value}`)));
    if (changed || evenUnchanged) announce({ leaving: origin, digest: changed ? digest >>> 0 : null });
  }

  if (window === window.top) {
    const destinationOf = getter(NavigateEvent.prototype, "destination");
    const isSameDocument = getter(NavigationDestination.prototype, "sameDocument");
    listen(navigation, "navigate", (/** @type {Event} */ event) => {
      // Deferred, since the script that navigates may store more before it ends. Sent even if nothing has changed,
      // since the worker takes silence for a lost message.
      if (event.isTrusted && !isSameDocument(destinationOf(event))) queueMicrotask(window, () => announceLeaving(true));
    });
    listen(window, "pagehide", () => announceLeaving(false));
    hookMethod(window, "close", () => announceLeaving(false));
  }

  let wroteCookies = false;
  let announced = false;

  // Chromium has no event for a cookie change. A write is also announced at once, since the page may leave.
  function noteCookieWrite() {
    wroteCookies = true;
    if (announced) return;
    announced = true;
    announce({ cookies: true });
    inNextTurn(() => (announced = false));
  }

  hookSetter(Document.prototype, "cookie", () => noteCookieWrite);
  each(["set", "delete"], (name) => {
    hookMethod(CookieStore?.prototype, name, () => (promise) => {
      return follow(promise, begin("connection", { label: "a cookie write" }), noteCookieWrite);
    });
  });

  return (knownVersion) => {
    const cookies = wroteCookies;
    wroteCookies = false;
    // Setting a cookie does not wait for the browser, but reading does.
    if (cookies) cookiesOf(window.document);
    return bare({ storage: storageChanges(knownVersion), cookies });
  };
}
