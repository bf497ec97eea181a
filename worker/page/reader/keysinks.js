// Code editors and terminals draw their own text, and take the keys through an element that shows none: a key sink.
import { dom, is, styleOf } from "./dom.js";
import { findAncestor, parentOf } from "./flat.js";

const LARGEST_SINK = 4;
const LEAST_SURFACE = 12;

/** @type {(element: Element) => boolean} */
export const hasEditContext = (element) => Boolean(/** @type {{editContext?: unknown}} */ (element).editContext);

/** @type {(element: Element, most: number) => boolean} */
const isThinnerThan = (element, most) => {
  const { width, height } = dom.getBoundingClientRect(element);
  return Math.min(width, height) <= most;
};

/** @type {(element: Element) => boolean} */
export const isKeySink = (element) => {
  if (!is(element, "textarea")) return !is(element, "form") && hasEditContext(element);
  if (!dom.checkVisibility(element, { visibilityProperty: true }) || element.tabIndex < 0) return false;
  const style = styleOf(element);
  if (style.position !== "absolute" && style.position !== "fixed") return false;
  const parent = parentOf(element);
  const isCutAway = parent !== null && styleOf(parent).overflowY !== "visible" && isThinnerThan(parent, LARGEST_SINK);
  return isCutAway || Number(style.opacity) < 0.1 || Number(style.zIndex) < 0 || isThinnerThan(element, LARGEST_SINK + 2);
};

/** @type {(sink: Element) => Element} The box in which its text is drawn. */
export const surfaceOfSink = (sink) => {
  if (hasEditContext(sink) && dom.firstChild(sink)) return sink;
  return findAncestor(parentOf(sink), (outer) => !isThinnerThan(outer, LEAST_SURFACE)) ?? sink;
};
