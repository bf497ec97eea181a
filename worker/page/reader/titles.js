// The titles over a control: the headings and named panes that say what it acts on.
import { dom } from "./dom.js";
import { isWithin, parentOf } from "./flat.js";
import { perReading } from "./memo.js";
import { nameOf } from "./names.js";
import { words } from "./text.js";
import { withoutTicks } from "./ticks.js";

/** @import { TreeNode } from "./nodes.js" */
/** @typedef {{element: Element, scope: Element, level: number, text: string, source: string | null}} Title */

const PANES = words("dialog alertdialog form region group tabpanel complementary");

/** @type {(key: null) => {open: Title[]}} Those over the node that the reading has come to. */
const reading = perReading(() => ({ open: /** @type {Title[]} */ ([]) }));

/** @type {(element: Element) => boolean} */
const comesFirst = (element) => {
  for (let before = dom.previousElementSibling(element); before; before = dom.previousElementSibling(before)) {
    if (dom.checkVisibility(before) && dom.textContent(before)?.trim()) return false;
  }
  return true;
};

/** @type {(heading: Element) => Element} Its parent, or the largest box that begins with it. */
const scopeOf = (heading) => {
  let scope = parentOf(heading) ?? heading;
  if (!comesFirst(heading)) return scope;
  for (let outer = parentOf(scope); outer && outer !== document.body && comesFirst(scope); outer = parentOf(scope)) scope = outer;
  return scope;
};

/** @type {(element: Element, level: number) => string | null} */
const sourceOf = (element, level) => (level ? dom.textContent(element) : nameOf(element));

/** @type {(element: Element) => Title[]} To be asked in the order of the outline. */
export const titlesOver = (element) => {
  const state = reading(null);
  const covers = (/** @type {Title} */ { scope }) => Node.prototype.contains.call(scope, element) || isWithin(element, scope);
  if (!state.open.every(covers)) state.open = state.open.filter(covers);
  return state.open;
};

let noted = 0;
/** It grows with each title that a reading meets. */
export const titleCount = () => noted;

/** @type {(some: Title[], others: Title[]) => boolean} */
export const areSameTitles = (some, others) =>
  some.length === others.length &&
  some.every(({ element, text, source }, index) => element === others[index].element && text === others[index].text && source === others[index].source);

/** @type {(node: TreeNode, element: Element) => void} */
export const noteTitle = ({ role, name, states }, element) => {
  if (!name || (role !== "heading" && !PANES.has(role))) return;
  noted++;
  const level = role === "heading" ? Number(/\[level=(\d+)/.exec(states)?.[1] ?? 2) : 0;
  const scope = level ? scopeOf(element) : element;
  const outer = titlesOver(element).filter((title) => !level || title.level < level || title.scope !== scope);
  reading(null).open = [...outer, { element, scope, level, text: name, source: sourceOf(element, level) }];
};

/** @type {(title: Title) => boolean} */
export const isUntouched = ({ element, level, source }) => dom.isConnected(element) && sourceOf(element, level) === source;

/** @type {(some: Title[], others: Title[]) => Title | undefined} */
const missingFrom = (some, others) =>
  some.find(({ text }) => !others.some((other) => other.text === text || withoutTicks(other.text) === withoutTicks(text)));

/** @type {(before: Title[], after: Title[]) => Title | undefined} One that has given way to another. */
export const replacedTitle = (before, after) => missingFrom(after, before) && missingFrom(before, after);
