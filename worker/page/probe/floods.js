// The browser passes on all its tabs' events in one thread, so a flood has to be met before it gets there. Console
// lines are dropped here. Calls that must all take effect are made to wait for that thread now and then.
import { apply, bare, each, listen, method, now, setTimeout, stringify } from "./builtins.js";
import { attempt, hookMethod, replaceMethod } from "./hooks.js";

/** As many as a tab's log keeps. */
const MOST_HELD = 1000;
const SENT_WHILE_FLOODING = 50;
const FLUSH_MS = 250;
/** For a worker, which may log for hours without letting a timer run. */
const LONGEST_HOLD_MS = 3000;
const FIRST_ERRORS = 20;
const LONGEST_TEXT = 2 ** 18;
const KEPT_OF_TEXT = 2 ** 14;
const MOST_ARGUMENTS = 200;
const CHARACTERS_PER_LINE = 1000;
/** In storage writes: some 10 ms of the browser's work. */
const AHEAD = 200;

/** @typedef {{native: Function, values: unknown[], weight: number}} Line */

/** @type {(burst: number, perSecond: number) => (amount: number) => boolean} A token bucket. */
const allowance = (burst, perSecond) => {
  let left = burst;
  let counted = now();
  return (amount) => {
    const time = now();
    left += ((time - counted) / 1000) * perSecond;
    counted = time;
    if (left > burst) left = burst;
    if (left < amount) return false;
    left -= amount;
    return true;
  };
};

/** @returns {() => void} Sends the lines that are held. */
export function boundConsole() {
  const { console } = window;
  const debug = method(console, "debug");
  const slice = method(window.String.prototype, "slice");
  const mayPass = allowance(MOST_HELD, 100);
  /** @type {Line[]} A ring. */
  let held = bare([]);
  let count = 0;
  let countAtLastTurn = 0;
  let heldSince = 0;
  let errors = 0;
  let isDue = false;

  // The driver knows this name, and takes a line's place from the first caller that is not the probe.
  /** @type {(native: Function, values: unknown[]) => void} */
  const passConsoleLine = (native, values) => apply(native, console, values);
  /** @type {(dropped: number, cut: number) => void} */
  const announce = (dropped, cut) => debug(console, SETTINGS.announcement + stringify(bare({ dropped, cut })));

  /** @param {number} room For the newest lines. */
  function flush(room) {
    const lines = held;
    const end = count;
    held = bare([]);
    count = countAtLastTurn = 0;
    let start = end;
    while (start > 0 && end - start < MOST_HELD && room > 0) room -= lines[--start % MOST_HELD].weight;
    if (start) announce(start, 0);
    for (; start < end; start++) attempt(() => passConsoleLine(lines[start % MOST_HELD].native, lines[start % MOST_HELD].values));
  }

  function takeTurn() {
    isDue = false;
    // A flood that went on through two turns may never end, so a sample has to do.
    if (count === countAtLastTurn) return flush(MOST_HELD);
    if (countAtLastTurn) return flush(SENT_WHILE_FLOODING);
    countAtLastTurn = count;
    flushSoon();
  }

  function flushSoon() {
    if (!isDue) setTimeout(takeTurn, FLUSH_MS);
    isDue = true;
  }

  /** @type {(values: unknown[]) => number} Cuts what is huge, and gives the weight of the rest, in lines. */
  function cut(values) {
    let isCut = values.length > MOST_ARGUMENTS;
    if (isCut) values.length = MOST_ARGUMENTS;
    let weight = values.length > 10 ? values.length / 10 : 1;
    for (let index = 0; index < values.length; index++) {
      let value = values[index];
      if (typeof value !== "string") continue;
      if (value.length > LONGEST_TEXT) {
        value = values[index] = slice(value, 0, KEPT_OF_TEXT);
        isCut = true;
      }
      const { length } = /** @type {string} */ (value);
      if (length > CHARACTERS_PER_LINE) weight += length / CHARACTERS_PER_LINE;
    }
    if (isCut) announce(0, 1);
    return weight;
  }

  each(["log", "info", "debug", "warn", "error", "dir", "dirxml", "table", "trace"], (name) => {
    replaceMethod(console, name, (native, _, values) => {
      const weight = cut(values);
      if (name === "error" && errors++ < FIRST_ERRORS) {
        flush(SENT_WHILE_FLOODING);
      } else if (count || !mayPass(weight)) {
        if (!count) heldSince = now();
        held[count++ % MOST_HELD] = bare({ native, values, weight });
        if (now() - heldSince > LONGEST_HOLD_MS) flush(SENT_WHILE_FLOODING);
        return flushSoon();
      }
      return passConsoleLine(native, values);
    });
  });
  if ("document" in window) listen(window, "pagehide", () => flush(MOST_HELD));
  return () => flush(MOST_HELD);
}

/** Each of these is sent without waiting, so a loop can queue seconds of the browser's work ahead of other tabs. */
export function paceCalls() {
  const { Blob, History, Storage, URL, WebSocket } = window;
  const createObjectURL = method(URL, "createObjectURL");
  const revokeObjectURL = method(URL, "revokeObjectURL");
  const mayPass = allowance(1000, 1000);
  /** @type {Blob | undefined} */
  let blob;
  let unawaited = 0;

  /** @type {(owner: object, names: string[], weight: number) => void} */
  const pace = (owner, names, weight) => {
    each(names, (name) => {
      hookMethod(owner, name, () => {
        if (mayPass(weight) || (unawaited += weight) < AHEAD) return;
        unawaited = 0;
        // The browser answers this only after what the page has sent before it.
        revokeObjectURL(URL, createObjectURL(URL, (blob ??= new Blob())));
      });
    });
  };
  pace(History.prototype, ["pushState", "replaceState"], 40);
  pace(Storage.prototype, ["setItem", "removeItem"], 1);
  pace(WebSocket.prototype, ["send"], 1);
  pace(window, ["reportError"], 1);
}
