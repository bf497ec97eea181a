// What an action does besides changing the page: choosers, downloads, copied text, and what it asks of the browser.
import { dom, is, isField } from "./dom.js";
import { focusedElement } from "./flat.js";

const OWN_SCHEME = /^(https?|file|ftp|blob|data|about|javascript|filesystem|view-source|chrome[\w-]*):$/;
const MOST_ASKED = 5;
const LONGEST_DETAIL = 2000;

let openedChooser = false;
/** @type {{event: NavigateEvent, from: unknown} | null} */
let download = null;
/** @type {string | null} Empty if it is no text. */
let copied = null;
/** @type {{kind: string, detail: string}[]} */
let asked = [];
let declines = false;
let releasesMiddle = false;

/** @type {(address: string) => boolean} */
const isForAnotherProgram = (address) => !OWN_SCHEME.test(URL.parse(address, document.baseURI)?.protocol ?? "about:");

/** @param {Element} element Playwright reports a file chooser some round trips late, so the worker is told to wait for it. */
export function noteActivation(element) {
  if (is(element, "input") && element.type === "file" && !element.disabled) openedChooser = true;
}

/** @param {string} text */
export function noteCopied(text) {
  copied = text;
}

/** @param {string} kind @param {string} detail */
export function noteAsked(kind, detail) {
  if (asked.length >= MOST_ASKED || (kind === "window" && !isForAnotherProgram(detail))) return;
  asked.push({ kind, detail: detail.slice(0, LONGEST_DETAIL).toWellFormed() });
}

/** @param {Event} event @param {string} address The browser's prompt would keep all input from the page, and nothing can close it. */
function decline(event, address) {
  if (!declines || event.defaultPrevented || !event.cancelable || !isForAnotherProgram(address)) return;
  event.preventDefault();
  noteAsked("program", address);
}

/** @param {Event} event */
function onClick(event) {
  const [target] = event.composedPath();
  if (target instanceof Element) noteActivation(target);
}

/** @param {Event} event A link to another window brings no `navigate` event. */
function afterClick(event) {
  const link = event.composedPath().find((each) => each instanceof Element && dom.matches(each, "a[href][target]"));
  if (link instanceof HTMLAnchorElement) decline(event, link.href);
}

/** @param {ClipboardEvent} event */
function onCopy(event) {
  if (!event.isTrusted) return; // It reaches no clipboard.
  const focused = focusedElement();
  const field = focused && isField(focused) && !is(focused, "select") && focused.selectionStart !== null ? focused : null;
  if (field?.type === "password") return; // The browser copies nothing from it.
  const selected = field ? field.value.slice(field.selectionStart ?? 0, field.selectionEnd ?? 0) : String(getSelection());
  copied = event.clipboardData?.getData("text/plain") || selected || copied;
}

/** @param {MouseEvent} event */
function onRelease(event) {
  releasesMiddle = declines && event.isTrusted && event.button === 1;
}

/** @param {Event} event On Linux, the middle button pastes what was last selected in any tab, even another session's. */
function onPaste(event) {
  if (!(declines && releasesMiddle && event.isTrusted)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** @param {Event} event Chromium says nothing of a link with a download attribute until its server has answered. */
function onNavigate(event) {
  const navigate = /** @type {NavigateEvent} */ (event);
  if (typeof navigate.downloadRequest === "string") download = { event: navigate, from: window.navigation?.currentEntry };
  decline(event, navigate.destination.url);
}

export function watchEffects() {
  declines = true;
  openedChooser = false;
  download = null;
  addEventListener("click", onClick, true);
  addEventListener("click", afterClick);
  releasesMiddle = false;
  addEventListener("mouseup", onRelease, true);
  addEventListener("paste", onPaste, true);
  for (const capture of [true, false]) {
    addEventListener("copy", onCopy, capture);
    addEventListener("cut", onCopy, capture);
  }
  window.navigation?.addEventListener("navigate", onNavigate);
}

/** Between actions, a person at the browser gets its prompts. */
export function stopDeclining() {
  declines = false;
}

export const hasEffects = () => openedChooser || download !== null || copied !== null || asked.length > 0;

/** What has happened since this was last asked. */
export function takeEffects() {
  const effects = {
    copied: copied?.toWellFormed() ?? null,
    chooser: openedChooser,
    // The page's router may have cancelled it, or turned it into a move within the page.
    download: download !== null && !download.event.defaultPrevented && window.navigation?.currentEntry === download.from,
    asked,
  };
  copied = null;
  openedChooser = false;
  download = null;
  asked = [];
  return effects;
}
