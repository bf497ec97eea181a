// Code editors and terminals draw their own text, and take the keys through an element that shows none: a key sink.
import { dom, is, styleOf } from "./dom.js";
import { undoubted } from "./doubts.js";
import { findAncestor, parentOf, queryEverywhere } from "./flat.js";
import { perReading } from "./memo.js";

const LARGEST_SINK = 6;
const LEAST_SURFACE = 12;
const LEAST_GAP = 100;

/** @type {(element: Element) => boolean} */
export const hasEditContext = (element) => Boolean(/** @type {{editContext?: unknown}} */ (element).editContext);

/** @type {(element: Element, most: number) => boolean} */
const isThinnerThan = (element, most) => {
  const { width, height } = dom.getBoundingClientRect(element);
  return Math.min(width, height) <= most;
};

/** @type {(element: Element) => boolean} */
const isCutAway = (element) => {
  const parent = parentOf(element);
  return parent !== null && styleOf(parent).overflowY !== "visible" && isThinnerThan(parent, LARGEST_SINK);
};

/** @type {(element: Element) => boolean} */
export const isKeySink = (element) => {
  if (!is(element, "textarea")) return !is(element, "form") && hasEditContext(element);
  if (!dom.checkVisibility(element, { visibilityProperty: true }) || element.tabIndex < 0) return false;
  const style = styleOf(element);
  if (style.position !== "absolute" && style.position !== "fixed") return false;
  return isCutAway(element) || Number(style.opacity) < 0.1 || Number(style.zIndex) < 0 || isThinnerThan(element, LARGEST_SINK);
};

/** @type {(sink: Element) => Element} The box in which its text is drawn. */
export const surfaceOfSink = (sink) => {
  if (hasEditContext(sink) && dom.firstChild(sink)) return sink;
  return findAncestor(parentOf(sink), (outer) => !isThinnerThan(outer, LEAST_SURFACE)) ?? sink;
};

/** @type {(key: null) => Element[]} */
export const keySinks = perReading(() => queryEverywhere('textarea, [role="textbox"]').filter(isKeySink));

/** @type {(key: null) => Map<Element, Element>} */
const findCutAwaySinks = () => {
  const sinks = keySinks(null).filter((sink) => is(sink, "textarea") && isCutAway(sink));
  return new Map(sinks.map((sink) => [surfaceOfSink(sink), sink]));
};

const cutAwaySinks = undoubted(perReading(findCutAwaySinks));

/** @type {(surface: Element) => Element | undefined} A sink that is cut away has no line, so its surface stands for it. */
export const sinkBehind = (surface) => cutAwaySinks(null).get(surface);

/** @type {(element: Element) => boolean} It takes one line at a time, and its text cannot be replaced. */
export const isTerminal = (element) => dom.getAttribute(element, "aria-multiline") === "false" && isKeySink(element);

/** @type {(editor: Element) => boolean} Whether it may hold lines that are not in the page. */
export const drawsOnlyLinesInView = (editor) => {
  if (isKeySink(editor) || sinkBehind(editor)) return !isTerminal(editor);
  const isGap = (/** @type {Element} */ child) => is(child, "div") && !dom.firstChild(child) && dom.clientHeight(child) > LEAST_GAP;
  return Boolean(dom.isContentEditable(editor)) && [...dom.children(editor)].some(isGap);
};
