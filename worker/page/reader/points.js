// Where the pointer has to be to reach an element.
import { LONGEST_ANIMATION, movingAnimations } from "./animations.js";
import { dom, is, isField, rootOf, styleOf } from "./dom.js";
import { elementAt, findAncestor, isWithin } from "./flat.js";
import { labelsOf } from "./names.js";
import { Refusal } from "./resolve.js";
import { isShown } from "./sight.js";
import { nextFrame, now } from "./time.js";

/** @typedef {[x: number, y: number]} Point In the viewport of this document. */

const SPOTS = [[0.5, 0.5], [0.2, 0.5], [0.8, 0.5], [0.5, 0.2], [0.5, 0.8]];

/** @type {(area: HTMLAreaElement) => Element | undefined} */
const imageOf = (area) => {
  const map = area.closest("map");
  return [...rootOf(area).querySelectorAll("img")].find((image) => map && [`#${map.name}`, `#${map.id}`].includes(image.useMap) && isShown(image));
};

/** @type {(element: Element) => Element[]} What is drawn for it: itself, the labels of a field, or an area's image. */
export const surfacesOf = (element) => {
  const candidates = is(element, "area") ? [imageOf(element)] : [element, ...(is(element, "input") ? labelsOf(element) : [])];
  return candidates.filter((each) => each !== undefined).filter((each) => isShown(each) || styleOf(each).display === "contents");
};

/** @type {(hit: Element | null, element: Element) => boolean} */
export const reaches = (hit, element) => {
  if (!hit) return false;
  // Styled upload buttons lie under a transparent file input, and styled checkboxes under their own label.
  if (is(hit, "input") && hit.type === "file" && styleOf(hit).opacity === "0") return true;
  if (isWithin(hit, dom.closest(element, "button, a, [role=button], [role=link]") ?? element)) return true;
  // A link inside a label takes the click for itself.
  const taker = findAncestor(hit, (outer) => is(outer, "label") || isField(outer) || dom.matches(outer, "a[href], button"));
  return taker !== null && is(taker, "label") && taker.control === element;
};

/** @type {(area: HTMLAreaElement, image: DOMRect) => DOMRect} */
const boundsOfArea = (area, image) => {
  const numbers = area.coords.split(/[\s,;]+/).filter(Boolean).map(parseFloat);
  if (numbers.length < 3) return image;
  const [x, y, radius] = numbers;
  const corners = /^circ/i.test(area.shape) ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const xs = corners.filter((_, index) => index % 2 === 0);
  const ys = corners.filter((_, index) => index % 2 === 1);
  return new DOMRect(image.x + Math.min(...xs), image.y + Math.min(...ys), Math.max(...xs) - Math.min(...xs), Math.max(...ys) - Math.min(...ys));
};

/** @type {(element: Element, surface: Element) => DOMRect[]} */
const boxesOf = (element, surface) => {
  if (is(element, "area")) return [boundsOfArea(element, dom.getBoundingClientRect(surface))];
  const boxes = [...dom.getClientRects(surface)];
  if (boxes.some((box) => box.width && box.height)) return boxes;
  const range = document.createRange();
  range.selectNodeContents(surface);
  return [...range.getClientRects()];
};

/** @type {(element: Element, surface: Element) => Point[]} The centre comes first. */
const pointsOf = (element, surface) =>
  boxesOf(element, surface).slice(0, 3).flatMap((box) => {
    const left = Math.max(box.left, 0);
    const top = Math.max(box.top, 0);
    const width = Math.min(box.right, innerWidth) - left;
    const height = Math.min(box.bottom, innerHeight) - top;
    return width > 0 && height > 0 ? SPOTS.map(([x, y]) => /** @type {Point} */ ([left + width * x, top + height * y])) : [];
  });

/** @param {Element} element */
async function standStill(element) {
  const moves = (/** @type {Animation} */ animation) => {
    const { target } = /** @type {KeyframeEffect} */ (animation.effect);
    return target && isWithin(element, target);
  };
  for (const end = now() + LONGEST_ANIMATION; movingAnimations(0).some(moves) && now() < end; ) await nextFrame();
}

/** @type {(cover: Element | null) => Refusal} */
const coveredBy = (cover) =>
  cover ? new Refusal("covered", dom.closest(cover, "dialog, [role=dialog]") ?? cover) : new Refusal("no_area");

/**
 * @param {Element} element
 * @param {boolean} mustScroll It is in view in its own frame, but a page around that frame does not show it.
 */
export async function pointOn(element, mustScroll) {
  await standStill(element);
  const surfaces = surfacesOf(element);
  /** @type {Point | undefined} */
  let centre;
  for (const block of /** @type {const} */ ([null, "center", "end", "start"]).slice(mustScroll ? 1 : 0)) {
    for (const surface of surfaces) {
      if (block) dom.scrollIntoView(surface, { block, inline: "center", behavior: "instant" });
      const points = pointsOf(element, surface);
      // Off-centre points are a last resort: the centre may just be scrolled out of its container.
      const point = (block ? points : points.slice(0, 1)).find(([x, y]) => reaches(elementAt(x, y), element));
      if (point) return { point, scrolled: block !== null };
      centre = points[0] ?? centre;
    }
  }
  throw coveredBy(centre ? elementAt(...centre) : null);
}

/** @type {(element: Element) => Point | null} Whatever covers it, as the picture of what is being dragged does. */
export const centreOf = (element) => {
  dom.scrollIntoViewIfNeeded(element);
  return pointsOf(element, element)[0] ?? null;
};

/**
 * From a frame's viewport to ours.
 * @param {Element} owner The element that holds the frame.
 * @param {Point} point
 * @param {boolean} mustReach
 * @returns {Promise<Point>}
 */
export async function pointThrough(owner, [x, y], mustReach) {
  await standStill(owner);
  const box = dom.getBoundingClientRect(owner);
  const { offsetWidth, offsetHeight, clientLeft, clientTop } = /** @type {HTMLElement} */ (owner);
  const { paddingLeft, paddingTop } = styleOf(owner);
  const left = box.left + ((clientLeft + parseFloat(paddingLeft) + x) * box.width) / offsetWidth;
  const top = box.top + ((clientTop + parseFloat(paddingTop) + y) * box.height) / offsetHeight;
  const hit = elementAt(left, top);
  if (mustReach && hit !== owner) throw coveredBy(hit);
  return [left, top];
}
