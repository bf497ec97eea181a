// Puts siblings into the order in which they stand on the screen, where a page has departed from the DOM's.
import { dom, isElement, styleOf } from "./dom.js";

const INDEXES = ["aria-rowindex", "aria-colindex", "aria-posinset"];

/** @type {(elements: Element[], rank: (element: Element) => number) => Element[] | null} Null unless all have a rank. */
const sortedBy = (elements, rank) => {
  const ranks = new Map(elements.map((element) => [element, rank(element)]));
  if ([...ranks.values()].some(Number.isNaN)) return null;
  return elements.toSorted((a, b) => Number(ranks.get(a)) - Number(ranks.get(b)));
};

/** @type {(elements: Element[], name: string) => Element[] | null} Elements without the index keep their places. */
const sortedByIndex = (elements, name) => {
  const indexed = elements.filter((element) => dom.hasAttribute(element, name));
  const indexOf = (/** @type {Element} */ element) => Number(dom.getAttribute(element, name));
  // The rows of a flattened tree count anew in each branch.
  if (name === "aria-posinset" && new Set(indexed.map((element) => dom.getAttribute(element, "aria-level"))).size > 1) return null;
  const sorted = new Set(indexed.map(indexOf)).size === indexed.length && sortedBy(indexed, indexOf);
  let next = 0;
  return sorted ? elements.map((element) => (dom.hasAttribute(element, name) ? sorted[next++] : element)) : null;
};

/** @type {(elements: Element[]) => boolean} As the rows of a virtual list are, which reuses them in any order. */
const arePlacedOneByOne = (elements) => {
  const tag = dom.localName(elements[0]);
  const kind = dom.classList(elements[0])[0];
  const isAlike = (/** @type {Element} */ other) => dom.localName(other) === tag && dom.classList(other)[0] === kind;
  return elements.every((element) => styleOf(element).position === "absolute" && isAlike(element));
};

/** @type {(elements: Element[], style: CSSStyleDeclaration, display: string) => Element[] | null} */
const screenOrder = (elements, style, display) => {
  const sample = elements[elements.length >> 1];
  const attributes = dom.getAttributeNames(sample);
  const index = attributes.length && INDEXES.find((name) => attributes.includes(name));
  const indexed = index && sortedByIndex(elements, index);
  if (indexed) return indexed;
  if (display.startsWith("table") || display === "inline") return null;
  if (attributes.length && arePlacedOneByOne(elements)) {
    return sortedBy(elements, (element) => {
      const { top, left } = dom.getBoundingClientRect(element);
      return Math.round(top) + (style.direction === "rtl" ? -left : left) / 1e7;
    });
  }
  if (!display.endsWith("flex") && !display.endsWith("grid")) return null;
  const orderOf = (/** @type {Element} */ element) => Number(styleOf(element).order);
  const ordered = elements.some(orderOf) ? sortedBy(elements, orderOf) : null;
  return display.endsWith("flex") && style.flexDirection.endsWith("reverse") ? (ordered ?? elements).toReversed() : ordered;
};

/** @type {(children: Node[], style: CSSStyleDeclaration, display: string) => Node[]} Text between them keeps its place. */
export const inScreenOrder = (children, style, display) => {
  if (children.length < 2) return children;
  const elements = children.filter(isElement);
  const ordered = elements.length > 1 && screenOrder(elements, style, display);
  let next = 0;
  return ordered ? children.map((child) => (isElement(child) ? ordered[next++] : child)) : children;
};
