// The action that is open in this document, and what the DOM and its events have shown of it.
import { dom, is, isElement, isField } from "./dom.js";
import { focusedElement, shadowRootListeners, shadowRoots } from "./flat.js";
import { guardPresses } from "./guard.js";
import { probe } from "./probe.js";
import { UNDRAWN } from "./sight.js";
import { words } from "./text.js";
import { now, runsScripts } from "./time.js";
import { catchUpWithProbe } from "./traits.js";

/** After a visible change, only timers due this soon are awaited. */
export const TIMER_GRACE = 100;
const LONGEST_ACTION = 60_000;
const MOST_TOUCHED = 50;
const WATCHED = { subtree: true, childList: true, characterData: true, attributes: true };
const SHOWING = words("hidden open aria-expanded aria-checked aria-selected aria-pressed aria-hidden");

export class Action {
  started = now();
  /** How many times the DOM has changed through it. */
  steps = 0;
  /** @type {{element: Element, time: number}[]} */
  touched = [];
  /** @type {Set<Element>} */
  invalid = new Set();
  /** When the document was first seen to be parsed. */
  parsed = 0;
  /** @type {Animation | null} */
  awaitedAnimation = null;
  animationsOver = false;
  wake = () => {};

  /** @param {number} grace @param {boolean} loading Whether it is the document's own load. */
  constructor(grace, loading) {
    this.grace = grace;
    this.loading = loading;
  }
}

/** @type {Action | null} */
let action = null;
let expiry = 0;
/** Whether the DOM may have changed since the last outline. */
let dirty = true;
let openedChooser = false;
/** @type {{event: NavigateEvent, from: unknown} | null} */
let download = null;
/** @type {string | null} */
let copied = null;

export const currentAction = () => action;
export const mayHaveChanged = () => dirty;

export function noteOutline() {
  dirty = !action;
}

export function noteChange() {
  dirty = true;
}

const observer = new MutationObserver((mutations) => {
  dirty = true;
  if (!action || !probe.isCaused()) return;
  for (const mutation of mutations.slice(-MOST_TOUCHED)) {
    if (mutation.type === "attributes" && !SHOWING.has(mutation.attributeName ?? "")) continue;
    for (const node of mutation.addedNodes.length ? mutation.addedNodes : [mutation.target]) {
      const element = isElement(node) ? node : dom.parentElement(node);
      if (element && !UNDRAWN.has(dom.localName(element))) action.touched.push({ element, time: now() });
    }
  }
  action.touched = action.touched.slice(-MOST_TOUCHED);
  action.steps++;
  action.wake();
});

shadowRootListeners.push((root) => {
  dirty = true;
  if (action) observer.observe(root, WATCHED);
});

function watchDocument() {
  catchUpWithProbe();
  for (const root of [document, ...shadowRoots()]) observer.observe(root, WATCHED);
}

/** @param {number} delay Between actions nothing is observed, so an idle page pays nothing. */
export function closeActionAfter(delay) {
  if (!runsScripts) return;
  // A timer goes with its document. A task of the scheduler would keep a page that was left in memory until it is due.
  clearTimeout(expiry);
  expiry = setTimeout(() => {
    action = null;
    dirty = true;
    observer.disconnect();
    probe.disarm();
  }, delay);
}

/** @param {number} grace @param {boolean} loading */
export function openAction(grace, loading) {
  action?.wake();
  action = new Action(grace, loading);
  openedChooser = false;
  download = null;
  // Watching the parser would slow every load.
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", watchDocument);
  else watchDocument();
  listen(); // Again each time: `document.open()` drops listeners.
  closeActionAfter(LONGEST_ACTION);
}

/** @param {number} grace Marks the start of an action, here and in the probe. */
export function arm(grace = TIMER_GRACE) {
  openAction(grace, false);
  probe.arm();
}

/** @param {Element} element Playwright reports a file chooser some round trips late, so the worker is told to wait for it. */
export function noteActivation(element) {
  if (is(element, "input") && element.type === "file" && !element.disabled) openedChooser = true;
}

/** @param {string} text */
export function noteCopied(text) {
  copied = text;
}

/** @type {(event: Event) => Element | null} */
const targetOf = (event) => {
  const [target] = event.composedPath();
  return target instanceof Element ? target : null;
};

/** @param {Event} event */
function onClick(event) {
  const target = targetOf(event);
  if (target) noteActivation(target);
}

/** @param {Event} event */
function onInvalid(event) {
  const target = targetOf(event);
  if (target) action?.invalid.add(target);
}

/** @param {ClipboardEvent} event */
function onCopy(event) {
  const focused = focusedElement();
  const field = focused && isField(focused) && !is(focused, "select") && focused.selectionStart !== null ? focused : null;
  const selected = field ? field.value.slice(field.selectionStart ?? 0, field.selectionEnd ?? 0) : String(getSelection());
  copied = event.clipboardData?.getData("text/plain") || selected || copied;
}

/** @param {Event} event Chromium says nothing of a link with a download attribute until its server has answered. */
function onNavigate(event) {
  const navigate = /** @type {NavigateEvent} */ (event);
  if (typeof navigate.downloadRequest === "string") download = { event: navigate, from: window.navigation?.currentEntry };
}

const onProgress = () => action?.wake();

function listen() {
  addEventListener("click", onClick, true);
  addEventListener("invalid", onInvalid, true);
  for (const capture of [true, false]) {
    addEventListener("copy", onCopy, capture);
    addEventListener("cut", onCopy, capture);
  }
  document.addEventListener("readystatechange", onProgress);
  window.navigation?.addEventListener("navigate", onNavigate);
  guardPresses();
}

/** What has happened since this was last asked, besides changes to the page. */
export function takeSideEffects() {
  const effects = {
    copied: copied?.toWellFormed() ?? null,
    chooser: openedChooser,
    // The page's router may have cancelled it, or turned it into a move within the page.
    download: download !== null && !download.event.defaultPrevented && window.navigation?.currentEntry === download.from,
  };
  copied = null;
  openedChooser = false;
  download = null;
  return effects;
}
