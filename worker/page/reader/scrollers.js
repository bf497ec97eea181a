// The boxes that scroll, and what of a page they leave in view.
import { dom, isElement, styleOf } from "./dom.js";
import { childrenOf, parentOf } from "./flat.js";
import { perReading } from "./memo.js";

/**
 * @typedef {"x" | "y"} Axis
 * @typedef {{start: number, end: number}} Span Along one axis, in the viewport.
 * @typedef {{left: number, top: number, right: number, bottom: number}} Box
 */

const PROPERTIES = /** @type {const} */ ({
  x: { position: "scrollLeft", size: "scrollWidth", view: "clientWidth", border: "clientLeft", overflow: "overflowX" },
  y: { position: "scrollTop", size: "scrollHeight", view: "clientHeight", border: "clientTop", overflow: "overflowY" },
});
/** Rounding, and the tails of letters, overflow many a box by this much. */
const SLACK = 4;

/** @type {(element: Element, name: string) => number} From the prototype, since a form's fields hide its properties. */
const measure = (element, name) => Reflect.get(Element.prototype, name, element);

/** @type {(box: Box, axis: Axis) => Span} */
export const spanOf = (box, axis) => (axis === "y" ? { start: box.top, end: box.bottom } : { start: box.left, end: box.right });

export const pageScroller = () => document.scrollingElement ?? document.documentElement;

/** @type {(element: Element, axis: Axis) => string} The root's overflow, or else the body's, is the viewport's. */
const overflowOf = (element, axis) => {
  const name = PROPERTIES[axis].overflow;
  const root = document.documentElement;
  const source = document.body && styleOf(root).overflow === "visible" ? document.body : root;
  if (element === pageScroller()) return styleOf(source)[name].replace("visible", "auto");
  return element === source || element === root ? "visible" : styleOf(element)[name];
};

/** One element, along one axis. */
export class Scroller {
  /** @param {Element} element @param {Axis} axis */
  constructor(element, axis) {
    this.element = element;
    this.axis = axis;
    this.isPage = element === pageScroller();
    /** Otherwise it hides its overflow, and moves only if a script of the page's answers the wheel. */
    this.isNative = overflowOf(element, axis) !== "hidden";
  }

  get position() {
    return measure(this.element, PROPERTIES[this.axis].position);
  }

  get viewSize() {
    return measure(this.element, PROPERTIES[this.axis].view);
  }

  get size() {
    return measure(this.element, PROPERTIES[this.axis].size);
  }

  /** How much lies before the view. Positions are negative where content starts at the right, or at the bottom. */
  get before() {
    const { direction, display, flexDirection } = styleOf(this.element);
    const isReversed = this.axis === "x" ? direction === "rtl" : display.endsWith("flex") && flexDirection === "column-reverse";
    const { position } = this;
    return position < 0 || (position === 0 && isReversed) ? this.size - this.viewSize + position : position;
  }

  get after() {
    return this.size - this.viewSize - this.before;
  }

  /** @returns {Span} */
  get view() {
    const edge = spanOf(dom.getBoundingClientRect(this.element), this.axis).start;
    const start = this.isPage ? 0 : edge + measure(this.element, PROPERTIES[this.axis].border);
    return { start, end: start + this.viewSize };
  }

  /** @returns {Span} All that it scrolls over. */
  get content() {
    const start = this.view.start - this.before;
    return { start, end: start + this.size };
  }

  /** @param {number} distance Whether it moved. */
  moveBy(distance) {
    const { position } = this;
    const options = { [this.axis === "y" ? "top" : "left"]: distance, behavior: "instant" };
    Reflect.apply(Element.prototype.scrollBy, this.element, [options]);
    return this.position !== position;
  }
}

/** @type {(element: Element, axis: Axis) => Scroller | null} Null unless it has more than it shows. */
export const scrollerOf = (element, axis) => {
  const { size, view } = PROPERTIES[axis];
  const shown = measure(element, view);
  if (!shown || measure(element, size) <= shown + SLACK) return null;
  return /auto|scroll|hidden/.test(overflowOf(element, axis)) ? new Scroller(element, axis) : null;
};

/** @type {(start: Element | null, axis: Axis) => Scroller[]} The nearest first, which may be `start`. */
export const scrollersAround = (start, axis) => {
  const found = [];
  for (let element = start; element; element = parentOf(element)) found.push(scrollerOf(element, axis));
  return found.filter((scroller) => scroller !== null);
};

/** @type {(element: Element) => Element[]} */
export const childElements = (element) => childrenOf(element, dom.localName(element)).filter(isElement);

/** @type {(roots: Element[], enters: (element: Element) => boolean) => void} In the order of the flat tree. */
export const walkElements = (roots, enters) => {
  const stack = roots.toReversed();
  for (let element = stack.pop(); element; element = stack.pop()) {
    if (styleOf(element).display === "none" || !enters(element)) continue;
    for (const child of childElements(element).reverse()) stack.push(child);
  }
};

/** @type {(a: Box, b: Box) => Box} */
export const intersection = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/** @type {(box: Box) => number} */
export const areaOf = (box) => Math.max(0, box.right - box.left) * Math.max(0, box.bottom - box.top);

const EVERYWHERE = { left: -1e9, top: -1e9, right: 1e9, bottom: 1e9 };

/** @type {(key: null) => Map<Element, Box>} */
const openings = perReading(() => new Map());

/** @type {(element: Element) => Element | null} The next box that can cut it off. */
const containerOf = (element) => {
  const { position } = styleOf(element);
  if (position !== "fixed" && position !== "absolute") return parentOf(element);
  return element instanceof HTMLElement && dom.localName(element) !== "form" ? element.offsetParent : parentOf(element);
};

/** @type {(start: Element | null) => Box} Where its content is not cut off. */
const openingOf = (start) => {
  const known = openings(null);
  const chain = [];
  let element = start;
  for (; element && !known.has(element); element = containerOf(element)) chain.push(element);
  let box = (element && known.get(element)) ?? EVERYWHERE;
  for (const each of chain.reverse()) {
    const clips = each !== pageScroller() && overflowOf(each, "y") !== "visible" && !/^(inline|contents)$/.test(styleOf(each).display);
    if (clips) box = intersection(box, dom.getBoundingClientRect(each));
    known.set(each, box);
  }
  return box;
};

/** @type {(node: Node) => Box} What the boxes around it leave of it. */
export const boxOnPage = (node) => {
  if (isElement(node)) {
    const box = dom.getBoundingClientRect(node);
    if (areaOf(box)) return intersection(box, openingOf(containerOf(node)));
  }
  const range = document.createRange();
  range.selectNodeContents(node);
  return intersection(range.getBoundingClientRect(), openingOf(isElement(node) ? node : parentOf(node)));
};

/** @type {(node: Node) => Box} With no area, if it is out of view. */
export const boxInView = (node) => intersection(boxOnPage(node), { left: 0, top: 0, right: innerWidth, bottom: innerHeight });
