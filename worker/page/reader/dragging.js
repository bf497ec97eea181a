// Where to hold a dragged item, and where it has landed.
import { dom, styleOf } from "./dom.js";
import { isWithin, parentOf, queryEverywhere } from "./flat.js";
import { elementWithId, identityOf } from "./identity.js";
import { nameOf, readText } from "./names.js";
import { Refusal } from "./resolve.js";
import { isShown } from "./sight.js";

/** @import { Point } from "./points.js" */
/**
 * @typedef {object} Item An element, and how to know it if the page draws it anew.
 * @property {Element} element
 * @property {string} tag
 * @property {string} text
 * @property {string} place
 * @property {Set<Element>} lookalikes Those that were there from the start.
 */

/** How far into a target the pointer goes to get before or after it. */
const EDGE = 0.2;
const LONGEST_LABEL = 80;
const MOST_CLIMBED = 4;

/** @type {{source: Item | null, goal: Item | null}} Either may be in another frame. */
let drag = { source: null, goal: null };

/** @type {(element: Element) => string} */
const textOf = (element) => dom.textContent(element)?.trim() ?? "";

/** @type {(element: Element) => Element[]} */
const shownChildren = (element) => [...dom.children(element)].filter(isShown);

/** @type {(element: Element) => Element[]} The items of its list, itself included. */
const itemsAround = (element) => {
  const parent = parentOf(element);
  return parent ? shownChildren(parent).filter((each) => dom.localName(each) === dom.localName(element)) : [element];
};

/** @type {(named: Element) => Element} A handle or a title stands for its card. */
const cardOf = (named) => {
  let record = identityOf(named)?.record;
  if (record?.element === named && !record.namesItself && !textOf(named)) record = record.outer;
  let card = dom.closest(named, "[draggable=true]") ?? named;
  const isPartOfRecord = card === named && record && itemsAround(named).length < 2;
  if (record && isPartOfRecord) card = record.element;
  // A wrapper that holds nothing else is what the list moves.
  for (let outer = parentOf(card); outer && shownChildren(outer).length === 1 && itemsAround(outer).length > 1; outer = parentOf(card)) {
    if (dom.getBoundingClientRect(outer).height > 1.5 * dom.getBoundingClientRect(card).height || dom.matches(card, "li, [draggable=true]")) break;
    card = outer;
  }
  return card;
};

/** @type {(element: Element) => string} Changes when it is moved in the DOM or on the screen, but not by scrolling. */
const placeOf = (element) => {
  const box = dom.getBoundingClientRect(element);
  const parent = parentOf(element) ?? element;
  const outer = dom.getBoundingClientRect(parent);
  const offsets = [box.x - outer.x + parent.scrollLeft, box.y - outer.y + parent.scrollTop].map(Math.round);
  return [labelOfList(element), itemsAround(element).indexOf(element), ...offsets].join();
};

/** @type {(tag: string, text: string) => Element[]} */
const lookalikesOf = (tag, text) => (text ? queryEverywhere(CSS.escape(tag)).filter((each) => textOf(each) === text && isShown(each)) : []);

/** @type {(id: number | null, pick: (element: Element) => Element) => Item | null} */
const itemWithId = (id, pick) => {
  const named = id === null ? undefined : elementWithId(id);
  if (!named) return null;
  const element = pick(named);
  const tag = dom.localName(element);
  const text = textOf(element);
  return { element, tag, text, place: placeOf(element), lookalikes: new Set(lookalikesOf(tag, text)) };
};

/** @type {(item: Item) => Element | undefined} A new element like it, but not the picture that follows the pointer. */
const copyOf = ({ tag, text, lookalikes }) =>
  lookalikesOf(tag, text).find((each) => !lookalikes.has(each) && styleOf(each).position !== "fixed" && styleOf(each).pointerEvents !== "none");

/** @type {(item: Item) => Element | undefined} */
const present = (item) => (dom.isConnected(item.element) && isShown(item.element) ? item.element : copyOf(item));

/** @type {(element: Element) => "x" | "-x" | "y"} The direction in which its list runs. */
const axisOf = (element) => {
  const boxes = itemsAround(element).map((each) => dom.getBoundingClientRect(each));
  const isRow = boxes.length > 1 && Math.abs(boxes[1].x - boxes[0].x) > Math.abs(boxes[1].y - boxes[0].y);
  if (!isRow) return "y";
  return styleOf(element).direction === "rtl" ? "-x" : "x";
};

/** @type {(element: Element, goal: Element) => "before" | "after" | null} Null if it is in another list. */
const sideOf = (element, goal) => {
  if (parentOf(element) !== parentOf(goal)) return null;
  const own = dom.getBoundingClientRect(element);
  const other = dom.getBoundingClientRect(goal);
  const down = own.y + own.height / 2 - (other.y + other.height / 2);
  const across = own.x + own.width / 2 - (other.x + other.width / 2);
  const axis = axisOf(goal);
  const isOtherLine = axis === "y" || Math.abs(down) > other.height / 2;
  const distance = isOtherLine ? down : axis === "x" ? across : -across;
  return distance < 0 ? "before" : "after";
};

/** @type {(element: Element, goal: Element) => boolean} On the screen, which a list may show before it changes its DOM. */
const isBeside = (element, goal) => {
  const coordinate = axisOf(goal) === "y" ? "y" : "x";
  const [own, other] = [element, goal].map((each) => dom.getBoundingClientRect(each));
  const liesBetween = (/** @type {DOMRect} */ box) => (box[coordinate] - own[coordinate]) * (box[coordinate] - other[coordinate]) < 0;
  const isInLine = (/** @type {DOMRect} */ box) => coordinate === "y" || Math.abs(box.y - other.y) < other.height / 2;
  return !itemsAround(goal).map((each) => dom.getBoundingClientRect(each)).some((box) => liesBetween(box) && isInLine(box));
};

/** @type {(element: Element) => string} The name, or else the first words, of the box around it. */
function labelOfList(element) {
  let inner = element;
  for (let climbed = 0, outer = parentOf(inner); outer && outer !== document.body && climbed < MOST_CLIMBED; climbed++) {
    const [first] = shownChildren(outer);
    const isTitle = first && first !== inner && (dom.localName(first) !== dom.localName(inner) || (climbed > 0 && first.className !== inner.className));
    const label = nameOf(outer) || (isTitle ? readText(first) : "");
    if (label) return label.slice(0, LONGEST_LABEL).toWellFormed();
    inner = outer;
    outer = parentOf(inner);
  }
  return "";
}

/** @type {(element: Element | undefined) => string} */
const labelOf = (element) => (element ? readText(element).slice(0, LONGEST_LABEL).toWellFormed() : "");

/** @type {(element: Element) => DOMRect} An open node of a tree is above its children. */
const ownRowOf = (element) => {
  const box = dom.getBoundingClientRect(element);
  const children = dom.matches(element, "[role=treeitem]") && dom.querySelector(element, "[role=treeitem]");
  const height = children ? dom.getBoundingClientRect(children).top - box.top : 0;
  return height > 0 ? new DOMRect(box.x, box.y, box.width, height) : box;
};

export const dragMethods = {
  /** @param {{source: number | null, goal: number | null, position: string}} request */
  beginDrag({ source, goal, position }) {
    drag = { source: itemWithId(source, cardOf), goal: itemWithId(goal, position === "on" ? (named) => named : cardOf) };
  },

  /**
   * Where the pointer should go, and whether the page already shows the item where it is wanted.
   * @param {"on" | "before" | "after"} position
   * @returns {{point: Point, isPlaced: boolean, gap?: Point}}
   */
  aimDrag(position) {
    const goal = drag.goal && present(drag.goal);
    if (!goal) throw new Refusal("gone");
    dom.scrollIntoViewIfNeeded(goal);
    const box = position === "after" ? dom.getBoundingClientRect(goal) : ownRowOf(goal);
    const axis = axisOf(goal);
    const along = { on: 0.5, before: EDGE, after: 1 - EDGE }[position];
    const share = { x: [along, 0.5], "-x": [1 - along, 0.5], y: [0.5, along] }[axis];
    const left = Math.max(box.left, 0);
    const top = Math.max(box.top, 0);
    const x = left + (Math.min(box.right, innerWidth) - left) * share[0];
    const y = top + (Math.min(box.bottom, innerHeight) - top) * share[1];
    const source = drag.source && present(drag.source);
    const hasMoved = source && (source !== drag.source?.element || placeOf(source) !== drag.source.place);
    if (!source || !hasMoved) return { point: [x, y], isPlaced: false };
    const side = sideOf(source, goal);
    const isPlaced = position === "on" ? isWithin(source, goal) || side !== null : side === position && isBeside(source, goal);
    const held = dom.getBoundingClientRect(source);
    return { point: [x, y], isPlaced, gap: side ? [held.x + held.width / 2, held.y + held.height / 2] : undefined };
  },

  endDrag() {
    const { source: item, goal: goalItem } = drag;
    drag = { source: null, goal: null };
    const original = item && present(item);
    if (!item || !original) return { outcome: "gone" };
    const isUnmoved = placeOf(original) === item.place;
    const copy = isUnmoved && original === item.element ? copyOf(item) : undefined;
    const source = copy ?? original;
    const goal = goalItem && present(goalItem);
    const items = itemsAround(source);
    const index = items.indexOf(source);
    return {
      outcome: copy ? "copied" : isUnmoved ? "unmoved" : "moved",
      list: labelOfList(source),
      position: index + 1,
      total: items.length,
      previous: labelOf(items[index - 1]),
      next: labelOf(items[index + 1]),
      side: (goal && isBeside(source, goal) && sideOf(source, goal)) || "",
    };
  },
};
