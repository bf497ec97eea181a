// What can be told about a plain box from its shape: that it is one of several alike, takes drops, or scrolls.
import { dom } from "./dom.js";
import { checked } from "./doubts.js";
import { hasHandler } from "./traits.js";

/** @import { Sight } from "./sight.js" */

const MOST_TEXTS = 600;

/** @type {(element: Element) => string | undefined} */
const firstTag = (element) => {
  const child = dom.firstElementChild(element);
  return child ? dom.localName(child) : undefined;
};

/** @type {(element: Element) => boolean} */
const standsBesideTwin = (element) => {
  const isAlike = (/** @type {Element | null} */ other) =>
    other !== null &&
    dom.localName(other) === dom.localName(element) &&
    dom.childElementCount(other) === dom.childElementCount(element) &&
    firstTag(other) === firstTag(element) &&
    dom.classList(other)[0] === dom.classList(element)[0];
  return isAlike(dom.previousElementSibling(element)) || isAlike(dom.nextElementSibling(element));
};

/** @type {(element: Element) => boolean} */
export const hasTwin = (element) => checked(() => standsBesideTwin(element), element);

/** @type {(element: Element) => boolean} An empty box is worth a ref if something may be dropped on it. */
export const isDropZone = (element) =>
  hasHandler(element, "ondrop") ||
  hasHandler(element, "ondragover") ||
  /drop(zone|pable|-?area|-?target)/i.test(dom.id(element) + dom.getAttribute(element, "class"));

/** @type {(element: Element) => boolean} Its text covers less than half of what it scrolls over. */
const isVirtual = (element) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  let top = Infinity;
  let bottom = -Infinity;
  let seen = 0;
  for (; seen < MOST_TEXTS && walker.nextNode(); seen++) {
    range.selectNode(walker.currentNode);
    const box = range.getBoundingClientRect();
    if (!box.height) continue;
    top = Math.min(top, box.top);
    bottom = Math.max(bottom, box.bottom);
  }
  return seen > 2 && seen < MOST_TEXTS && bottom - top < dom.scrollHeight(element) / 2;
};

/** @type {(element: Element, overflow: string) => string} */
const measureScrolling = (element, overflow) => {
  const height = dom.clientHeight(element);
  if (dom.scrollHeight(element) <= height + 4) return "";
  if (height > 0 && dom.scrollHeight(element) > 2 * height && isVirtual(element)) return " [virtual]";
  return overflow === "hidden" ? "" : " [scrollable]";
};

/** @type {(sight: Sight) => string} */
export const scrollState = ({ element, overflow }) =>
  overflow === "visible" || overflow === "clip" ? "" : checked(() => measureScrolling(element, overflow));
