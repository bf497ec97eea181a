// The action that is open in this document, and what the DOM and its events have shown of it.
import { dom, isElement } from "./dom.js";
import { stopDeclining, watchEffects } from "./effects.js";
import { isWithin, parentOf, shadowRootListeners, shadowRoots } from "./flat.js";
import { guardPresses } from "./guard.js";
import { controlAround, identityOf, readAsResultOf } from "./identity.js";
import { probe } from "./probe.js";
import { UNDRAWN } from "./sight.js";
import { squeeze, words } from "./text.js";
import { now, runsScripts } from "./time.js";
import { learnFromTimers } from "./timers.js";
import { catchUpWithProbe } from "./traits.js";

/** @import { Title } from "./titles.js" */

/** After a visible change, only timers due this soon are awaited. */
export const TIMER_GRACE = 100;
const AFTER_SCROLLING = 35;
const LONGEST_ACTION = 60_000;
const LONGEST_NOTICE = 120;
const MOST_TOUCHED = 50;
const WATCHED = { subtree: true, childList: true, characterData: true, attributes: true };
const SHOWING = words("hidden open aria-expanded aria-checked aria-selected aria-pressed aria-hidden aria-busy");
const COMMANDS = words("button link menuitem generic");
const CONTENT = "img, canvas, video, iframe, input, select, textarea, button, [aria-label]";

export class Action {
  started = now();
  /** How many times the DOM has changed through it. */
  steps = 0;
  /** @type {{element: Element, time: number}[]} Where it has changed text, controls or their states. */
  touched = [];
  /** @type {{element: Element, time: number}[]} Where it has changed anything else, such as a class or a spinner. */
  restyled = [];
  /** @type {Set<Element>} The first whose class it has changed. A page marks itself as busy before all else. */
  reclassed = new Set();
  /** The first words that it put up, which may be gone when the page is read. */
  firstWords = "";
  /** Whether it has changed a field's value. */
  hasEdited = false;
  /** Whether it has pressed a button or Enter. */
  isCommand = false;
  hasScrolled = false;
  /** When a scrolling that is still going on last moved. */
  scrolling = 0;
  /** Until when to wait for what the end of a scrolling, or of a sign of work, brings. */
  lingersUntil = 0;
  /** @type {Element | null} What got its first input. */
  target = null;
  /** @type {Title[]} */
  titles = [];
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

export const currentAction = () => action;
export const mayHaveChanged = () => dirty;

export function noteOutline() {
  dirty = !action;
}

export function noteChange() {
  dirty = true;
}

/** @type {(node: Node) => boolean} A ripple or a focus ring has none. */
const hasContent = (node) => {
  if (isElement(node) && (dom.matches(node, CONTENT) || dom.shadowRoot(node) || dom.querySelector(node, CONTENT))) return true;
  return !(node instanceof Comment) && /\S/.test(dom.textContent(node) ?? "");
};

/** @type {(mutation: MutationRecord) => boolean} */
const changesContent = ({ type, attributeName, addedNodes, removedNodes }) => {
  if (type === "attributes") return SHOWING.has(attributeName ?? "");
  return type === "characterData" || [addedNodes, removedNodes].some((nodes) => Array.prototype.some.call(nodes, hasContent));
};

/** @type {(element: Element) => string} If they are few. */
const wordsIn = (element) => {
  const text = dom.childElementCount(element) < 5 ? squeeze(dom.textContent(element) ?? "") : "";
  return text.length <= LONGEST_NOTICE ? text : "";
};

const observer = new MutationObserver((mutations) => {
  dirty = true;
  if (!action || !probe.isCaused()) return;
  const time = now();
  // A list's rows are often followed by many changes of style.
  const ofContent = mutations.filter(({ type, attributeName }) => type !== "attributes" || SHOWING.has(attributeName ?? ""));
  for (const mutation of new Set([...ofContent.slice(-MOST_TOUCHED), ...mutations.slice(-MOST_TOUCHED)])) {
    const list = changesContent(mutation) ? action.touched : action.restyled;
    const added = Array.prototype.slice.call(mutation.addedNodes, -MOST_TOUCHED);
    for (const node of added.length ? added : [mutation.target]) {
      const element = isElement(node) ? node : parentOf(node);
      if (element && !UNDRAWN.has(dom.localName(element))) list.push({ element, time });
    }
  }
  for (const { attributeName, target } of mutations.slice(0, MOST_TOUCHED)) {
    if (attributeName === "class" && isElement(target) && action.reclassed.size < MOST_TOUCHED) action.reclassed.add(target);
  }
  action.firstWords ||= action.touched.length ? wordsIn(action.touched[0].element) : "";
  action.touched = action.touched.slice(-MOST_TOUCHED);
  action.restyled = action.restyled.slice(-MOST_TOUCHED);
  action.steps++;
  action.wake();
});

/** @param {Action} ended When it changed something that a reply may show. The look of its own target is none of that. */
function timesOfChange({ touched, restyled, target }) {
  const control = controlAround(target) ?? target;
  const isElsewhere = (/** @type {Element} */ element) => !control || !(isWithin(element, control) || isWithin(control, element));
  return [...touched, ...restyled.filter(({ element }) => isElsewhere(element) && hasContent(element))].map(({ time }) => time);
}

function endAction() {
  const timers = action ? probe.firedTimers() : [];
  if (action && timers.length) learnFromTimers(timers, timesOfChange(action));
  action?.wake();
  action = null;
  readAsResultOf(null);
}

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
    endAction();
    stopDeclining();
    dirty = true;
    observer.disconnect();
    probe.disarm();
  }, delay);
}

/** @param {number} grace @param {boolean} loading */
export function openAction(grace, loading) {
  endAction();
  action = new Action(grace, loading);
  readAsResultOf(action);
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

/** @type {(event: Event) => Element | null} */
const targetOf = (event) => {
  const [target] = event.composedPath();
  return target instanceof Element ? target : null;
};

/** @param {Event} event */
function isCommand(event) {
  if (event instanceof KeyboardEvent) return event.key === "Enter";
  const control = event.type === "pointerdown" ? controlAround(targetOf(event)) : null;
  return control !== null && COMMANDS.has(identityOf(control)?.role ?? "") && !dom.matches(control, "[aria-expanded], [aria-haspopup]");
}

/** @param {Event} event */
function onInput(event) {
  if (!action) return;
  action.hasEdited ||= event.type === "input";
  action.isCommand ||= isCommand(event);
  if (action.target) return;
  action.target = targetOf(event);
  action.titles = identityOf(controlAround(action.target))?.titles ?? [];
}

/** @param {Event} event */
function onInvalid(event) {
  const target = targetOf(event);
  if (target) action?.invalid.add(target);
}

/** @param {Event} event */
function onScroll(event) {
  if (!action) return;
  action.hasScrolled = true;
  action.scrolling = event.type === "scroll" ? now() : 0;
  action.lingersUntil = now() + AFTER_SCROLLING;
  action.wake();
}

const onProgress = () => action?.wake();

function listen() {
  for (const type of ["pointerdown", "keydown", "input"]) addEventListener(type, onInput, true);
  for (const type of ["scroll", "scrollend"]) addEventListener(type, onScroll, true);
  addEventListener("invalid", onInvalid, true);
  document.addEventListener("readystatechange", onProgress);
  guardPresses();
  watchEffects();
}
