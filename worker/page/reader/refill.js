// Puts a draft back into a page that has been loaded anew, and says how far that has worked.
import { arm } from "./action.js";
import { dom, isField } from "./dom.js";
import { entryKindOf, heldBy, putValue, shapeOf } from "./entries.js";
import { forgetReading } from "./memo.js";
import { currentLines } from "./outline.js";
import { findPlace, followPath, pageAddress } from "./places.js";
import { probe } from "./probe.js";
import { pageScroller } from "./scrollers.js";
import { isShown } from "./sight.js";
import { nextTurn, now } from "./time.js";
import { idFor } from "./widgets.js";

/** @import { Entry } from "./draft.js" */

/** @type {Map<number, Element>} By an entry's number. Filling a field in may change what it is known by. */
const found = new Map();
/** When the last of the timers that refilling has started is due. */
let timersDue = 0;

/** @type {(entry: Entry) => Element | undefined} */
const fieldFor = (entry) => {
  if (entry.address !== pageAddress()) return undefined;
  const known = found.get(entry.number);
  const element = known && dom.isConnected(known) ? known : findPlace(entry.place);
  if (element) found.set(entry.number, element);
  return element;
};

/** @type {(text: string) => boolean} Whether the page has it by its own means. */
const isRemembered = (text) => {
  const places = [() => dom.innerText(document.body), () => decodeURIComponent(location.href.replaceAll("+", " ")), () => JSON.stringify([history.state, { ...sessionStorage }, { ...localStorage }])];
  return places.some((read) => {
    try {
      return read().toLowerCase().includes(text.toLowerCase());
    } catch {
      return false; // A sandboxed frame has no storage.
    }
  });
};

/** @param {Entry} entry */
function stateOf(entry) {
  const element = fieldFor(entry);
  if (!element) return { isFound: false, isRemembered: entry.presence === "removed" && isRemembered(entry.value ?? "") };
  const held = heldBy(element, entry.kind)?.toWellFormed() ?? null;
  const hasShape = entry.kind !== "rich" || shapeOf(element.innerHTML) === shapeOf(entry.markup);
  return { isFound: true, held, hasShape, isShown: isShown(element) };
}

/** @param {Entry[]} entries */
function compareDraft(entries) {
  currentLines();
  for (const { kind, due = 0 } of probe.report().pending) if (kind === "timer") timersDue = Math.max(timersDue, due);
  return { fields: entries.map(stateOf), timersIn: Math.max(0, timersDue - now()) };
}

/** @param {Entry[]} entries The numbers of those that it has put in. */
async function refill(entries) {
  arm();
  const done = [];
  for (const entry of entries) {
    const element = fieldFor(entry);
    const isPut = element && entryKindOf(element) && (entry.kind === "rich" || heldBy(element, entry.kind) !== entry.value);
    // Trusted Types may refuse markup. The comparison afterwards shows that the value is missing.
    if (!isPut || !(await putValue(element, { ...entry, value: entry.value ?? "" }).catch(() => true))) continue;
    done.push(entry.number);
    await nextTurn(); // An app may build its next state from the last one that it drew.
    forgetReading();
  }
  return done;
}

/** @param {{path: string[] | null, x: number, y: number}[]} scrolls How many windows the page itself is short of its place. */
function scrollBack(scrolls) {
  let short = 0;
  for (const { path, x, y } of scrolls) {
    (path ? followPath(path) : pageScroller())?.scrollTo({ left: x, top: y, behavior: "instant" });
    if (!path) short = Math.max(Math.abs(y - scrollY) / innerHeight, Math.abs(x - scrollX) / innerWidth) || 0;
  }
  return short;
}

/** What `drafts.py` asks for. */
export const refillMethods = {
  compareDraft,
  refill,
  scrollBack,
  holdMessages: probe.holdMessages,

  /** @param {string[]} values */
  beginRefill(values) {
    found.clear();
    probe.holdMessages({ values, isStrict: true });
  },

  /** @param {Entry} entry */
  idOfEntry(entry) {
    const element = fieldFor(entry);
    return element ? idFor(element) : null;
  },

  /** @param {Entry} entry */
  focusEntry(entry) {
    const element = fieldFor(entry);
    if (element && isField(element)) element.focus({ preventScroll: true });
    else if (element) dom.focus(element);
    getSelection()?.modify("move", "forward", "documentboundary");
  },
};
