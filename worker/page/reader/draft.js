// The draft of a document: what has been entered into it and where it is scrolled to, which a reload would lose.
//
// Native fields are compared at each reading, since a script or a date picker may change one with no event. Widgets
// are costly to read, and are followed only from when they get a press or the focus.
import { currentAction } from "./action.js";
import { dom, is, isElement, isField } from "./dom.js";
import { forgetWholeText } from "./editors.js";
import { defaultOf, entryKindOf, heldBy, nativeKindOf } from "./entries.js";
import { findAncestor, focusedElement, queryEverywhere, shadowRootListeners } from "./flat.js";
import { FIELDS, WIDGETS, findPlace, marksOf, pageAddress, pathOf, placeOf } from "./places.js";
import { isShown } from "./sight.js";
import { editorText, privacyOf } from "./values.js";

/** @import { Action } from "./action.js" */
/** @import { Kind } from "./entries.js" */
/** @import { Marks, Place } from "./places.js" */
/**
 * @typedef {object} Entry One field of a draft. `page/drafts.py` says what each property means.
 * @property {number} number
 * @property {Place} place
 * @property {Kind} kind
 * @property {string | null} value
 * @property {string} markup
 * @property {string} initial
 * @property {"agent" | "page"} source
 * @property {"shown" | "hidden" | "removed"} presence
 * @property {"" | "secret" | "card"} privacy
 * @property {boolean} isFocused
 * @property {number} form
 * @property {string} address
 *
 * @typedef {{element: Element, kind: Kind, marks: Marks, initial: string, isTouched: boolean, entry: Entry | null}} Followed
 */

const MOST_ENTRIES = 1000;
const MOST_BOXES = 20;
const LARGEST_STATE = 2 ** 20;

/** @type {WeakMap<Element, string>} What each native field held at the last reading. */
const lastValues = new WeakMap();
/** @type {Map<Element, Followed>} */
const followed = new Map();
/** @type {Set<Element>} */
const scrolledBoxes = new Set();
/** @type {Action | null} */
let lastAction = null;
let hasHadInput = false;
let hasBeenRead = false;
let isOverfull = false;
let entries = 0;

/** @type {(element: Element, initial: string | undefined) => Followed | undefined} */
const follow = (element, initial) => {
  const kind = followed.has(element) ? null : entryKindOf(element);
  if (kind && followed.size >= MOST_ENTRIES) {
    isOverfull = true;
  } else if (kind) {
    const isNative = kind === nativeKindOf(element);
    const before = (isNative ? initial : undefined) ?? (kind === "code" ? editorText(element) : heldBy(element, kind)) ?? "";
    followed.set(element, { element, kind, marks: marksOf(element), initial: before, isTouched: false, entry: null });
  }
  return followed.get(element);
};

/** @param {Event} event */
function onInput(event) {
  const [target] = event.composedPath();
  const isEdit = event.type === "input";
  hasHadInput ||= event.isTrusted;
  if (!(target instanceof Node) || !isElement(target)) return;
  const element = findAncestor(target, (outer) => dom.matches(outer, `${FIELDS}, ${WIDGETS}`) && entryKindOf(outer));
  // By now a checkbox has changed, and so has any field that is being edited.
  const hasChanged = element && isField(element) && (isEdit || event.type === "click");
  const known = element && follow(element, lastValues.get(element) ?? (hasChanged ? defaultOf(element) : undefined));
  // A widget passes its value on to a hidden field with events of its own making.
  if (known) known.isTouched ||= event.isTrusted || isShown(element);
}

/** @param {Event} event */
function onScroll({ target }) {
  if (!(target instanceof Element)) return;
  scrolledBoxes.delete(target);
  scrolledBoxes.add(target);
  for (const box of scrolledBoxes) if (scrolledBoxes.size > MOST_BOXES) scrolledBoxes.delete(box);
}

/** Again at each reading: `document.open()` drops listeners. */
export function watchDraft() {
  for (const type of ["pointerdown", "focusin", "keydown", "click", "input"]) addEventListener(type, onInput, true);
  for (const type of ["keydown", "beforeinput", "paste", "cut", "drop"]) addEventListener(type, forgetWholeText, true);
  addEventListener("scroll", onScroll, { capture: true, passive: true });
}

shadowRootListeners.push((root) => root.addEventListener("scroll", onScroll, { capture: true, passive: true }));

/** On going back, the browser itself fills in what had been entered. */
const isRefilledByBrowser = () => performance.getEntriesByType("navigation").some((load) => "type" in load && load.type === "back_forward");

/** Before a new outline, so that a field is known by the label that it had before its edit. Whether there are new fields. */
export function noteEdits() {
  watchDraft();
  const action = currentAction();
  const hasActed = action !== null && !action.loading && action !== lastAction;
  const isScript = hasActed && !hasHadInput;
  const isRefilled = !hasBeenRead && isRefilledByBrowser();
  let hasNewFields = false;
  for (const field of queryEverywhere(FIELDS)) {
    const kind = nativeKindOf(field);
    if (!kind) continue;
    const value = heldBy(field, kind) ?? "";
    const last = lastValues.get(field);
    if (value === last) continue;
    lastValues.set(field, value);
    hasNewFields ||= last === undefined;
    const isEdited = last === undefined ? isRefilled && isShown(field) && value !== defaultOf(field) : hasActed || hasHadInput;
    const known = isEdited ? follow(field, last ?? defaultOf(field)) : undefined;
    if (known) known.isTouched ||= isScript || isRefilled;
  }
  lastAction = action;
  hasHadInput = false;
  hasBeenRead = document.readyState !== "loading";
  return hasNewFields;
}

/** @param {Followed} known A page may draw a field anew, with its value. */
function followSuccessor(known) {
  const successor = known.entry?.address === pageAddress() ? findPlace(known.entry.place) : undefined;
  if (!successor || successor === known.element) return;
  followed.delete(known.element);
  const taken = followed.get(successor);
  if (taken?.entry) return;
  followed.set(successor, { ...known, element: successor });
}

/** @type {(known: Followed) => Entry | null} Null if there is nothing to put back. */
const entryOf = (known) => {
  const { element, initial, entry } = known;
  if (!dom.isConnected(element)) return entry && { ...entry, presence: "removed", isFocused: false };
  // An editor may begin to leave lines out once its text is long.
  const isEditor = known.kind === "rich" || known.kind === "code";
  const kind = (isEditor && entryKindOf(element)) || known.kind;
  const value = heldBy(element, kind);
  const shown = isShown(element);
  const isUnchosen = (kind === "radio" || kind === "choice") && value === "false";
  const isClosedList = kind === "dropdown" && dom.matches(element, "[role~=listbox]") && !shown;
  const isUnedited = value === initial || (value === null && editorText(element) === initial);
  if (isUnedited || isUnchosen || isClosedList) return null;
  return {
    number: entry?.number ?? ++entries,
    // A field that has been drawn for a while keeps its place, so that a step pays only for what it has edited.
    place: entry && (entry.value === value?.toWellFormed() || !shown) ? entry.place : placeOf(element, known.marks),
    kind,
    value: value?.toWellFormed() ?? null,
    markup: kind === "rich" ? element.innerHTML.toWellFormed() : "",
    initial: initial.toWellFormed(),
    source: known.isTouched ? "agent" : "page",
    presence: shown ? "shown" : "hidden",
    privacy: entry?.privacy || privacyOf(element, kind === "dropdown"),
    isFocused: focusedElement() === element,
    form: is(element, "input") && element.form ? [...document.forms].indexOf(element.form) : -1,
    address: pageAddress(),
  };
};

/** @param {boolean} hasNewFields */
function currentEntries(hasNewFields) {
  for (const known of [...followed.values()]) {
    const mayHaveSuccessor = known.entry && (hasNewFields || known.entry.presence !== "removed");
    if (mayHaveSuccessor && !dom.isConnected(known.element)) followSuccessor(known);
  }
  const current = [];
  for (const known of followed.values()) {
    known.entry = entryOf(known);
    const isOver = !dom.isConnected(known.element) && (!known.entry || dom.matches(known.element, "[role~=listbox]"));
    const isUnneeded = !known.entry && !known.isTouched;
    if (isOver || isUnneeded) followed.delete(known.element);
    else if (known.entry) current.push(known.entry);
  }
  isOverfull &&= followed.size >= MOST_ENTRIES;
  return current.sort((one, other) => one.number - other.number);
}

function currentScrolls() {
  const boxes = [...scrolledBoxes].filter((box) => dom.isConnected(box) && (box.scrollLeft || box.scrollTop) && !isField(box));
  const scrolls = boxes.map((box) => ({ path: pathOf(box), x: Math.round(box.scrollLeft), y: Math.round(box.scrollTop) }));
  return scrollX || scrollY ? [...scrolls, { path: null, x: Math.round(scrollX), y: Math.round(scrollY) }] : scrolls;
}

/** @type {(read: () => string) => string} */
const unlessRefused = (read) => {
  try {
    return read();
  } catch {
    return ""; // A sandboxed frame has no storage, and a state may be more than JSON can hold.
  }
};

let reportedDraft = "";
let reportedSession = "";
let version = 0;

/**
 * The draft and the sessionStorage, each only if it has changed.
 * @param {number} knownVersion
 * @param {boolean} hasNewFields
 */
export function draftChanges(knownVersion, hasNewFields) {
  const state = unlessRefused(() => (history.state === null ? "" : JSON.stringify(history.state)));
  const draft = { entries: currentEntries(hasNewFields), isOverfull, scrolls: currentScrolls(), state: state.length > LARGEST_STATE ? "" : state };
  const text = JSON.stringify(draft);
  // As text, in which half a surrogate pair is escaped.
  const session = unlessRefused(() => JSON.stringify(Object.keys(sessionStorage).map((key) => [key, sessionStorage.getItem(key)])));
  const hasDraftChanged = knownVersion !== version || text !== reportedDraft;
  const hasSessionChanged = knownVersion !== version || session !== reportedSession;
  if (!hasDraftChanged && !hasSessionChanged) return null;
  reportedDraft = text;
  reportedSession = session;
  return { version: ++version, draft: hasDraftChanged ? draft : null, session: (hasSessionChanged && session) || null, origin };
}
