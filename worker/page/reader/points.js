// Where the pointer has to be to reach an element.
import { LONGEST_ANIMATION, movingAnimations } from "./animations.js";
import { dom, is, isField, rootOf, styleOf } from "./dom.js";
import { elementAt, findAncestor, isWithin, parentOf } from "./flat.js";
import { identityOf } from "./identity.js";
import { labelsOf, readText } from "./names.js";
import { Refusal } from "./resolve.js";
import { CONTROLS, roleOf } from "./roles.js";
import { isShown } from "./sight.js";
import { nextFrame, now } from "./time.js";

/** @typedef {[x: number, y: number]} Point In the viewport of this document. */

const SPOTS = [[0.5, 0.5], [0.2, 0.5], [0.8, 0.5], [0.5, 0.2], [0.5, 0.8]];
/** For a box that others fill. */
const FURTHER_SPOTS = [0.5, 0.25, 0.75, 0.06, 0.94].flatMap((y) => [0.35, 0.65, 0.1, 0.9, 0.02, 0.98].map((x) => [x, y]));
const MOST_TEXTS = 8;
/** How much taller than its field a widget may be, in pixels. */
const WIDGET_MARGIN = 48;
const WIDGET_DEPTH = 4;

/** @type {(area: HTMLAreaElement) => Element | undefined} */
const imageOf = (area) => {
  const map = area.closest("map");
  return [...rootOf(area).querySelectorAll("img")].find((image) => map && [`#${map.name}`, `#${map.id}`].includes(image.useMap) && isShown(image));
};

/** @type {(element: Element) => Element[]} What is drawn for it: itself, the labels of a field, or an area's image. */
export const surfacesOf = (element) => {
  const candidates = is(element, "area") ? [imageOf(element)] : [element, ...labelsOf(element)];
  return candidates.filter((each) => each !== undefined).filter((each) => isShown(each) || styleOf(each).display === "contents");
};

/** @type {(element: Element) => boolean} */
const takesClicks = (element) =>
  Boolean(identityOf(element)?.control) || CONTROLS.has(roleOf(element)) || (is(element, "label") && element.control !== null);

/** @type {(hit: Element | null, element: Element) => boolean} Whether a click there is delivered to it. */
export const reaches = (hit, element) => {
  if (!hit) return false;
  // Styled upload buttons lie under a transparent file input, and styled checkboxes under their own label.
  if (is(hit, "input") && hit.type === "file" && styleOf(hit).opacity === "0") return true;
  if (isWithin(hit, dom.closest(element, "button, a, [role=button], [role=link]") ?? element)) return true;
  // A link inside a label takes the click for itself.
  const taker = findAncestor(hit, (outer) => is(outer, "label") || isField(outer) || dom.matches(outer, "a[href], button"));
  return taker !== null && is(taker, "label") && taker.control === element;
};

/** @type {(hit: Element | null, element: Element) => Element | null} Another control inside it, such as a row's Delete button. */
export const rivalAt = (hit, element) => {
  const taker = findAncestor(hit, (outer) => outer === element || takesClicks(outer));
  if (!taker || taker === element || !isWithin(taker, element)) return null;
  // A custom element's insides are itself, and so is the field of a label or of a dropdown.
  const isOwnPart = !Node.prototype.contains.call(element, taker) && readText(taker) === readText(element);
  const isOwnField = is(element, "label") ? element.control === taker : roleOf(element) === "combobox" && isField(taker);
  const isOwnChooser = is(taker, "input") && taker.type === "file" && roleOf(element) === "button";
  return isOwnPart || isOwnField || isOwnChooser ? null : taker;
};

/** @type {(rival: Element, element: Element) => boolean} It says all that the element says, as the link in a menu item does. */
const speaksFor = (rival, element) => {
  const others = [...dom.querySelectorAll(element, "*")].filter((inner) => takesClicks(inner) && isShown(inner));
  return readText(rival) === readText(element) && (readText(rival) !== "" || others.every((other) => isWithin(other, rival)));
};

/** @type {(hit: Element | null, field: Element) => boolean} Widgets draw a field's value, placeholder or tick over it. */
const isOwnCover = (hit, field) => {
  if (!hit || !(isField(field) || roleOf(field) === "combobox")) return false;
  let widget = parentOf(field);
  for (let depth = 1; widget && !isWithin(hit, widget); depth++) widget = depth < WIDGET_DEPTH ? parentOf(widget) : null;
  if (!widget || dom.getBoundingClientRect(widget).height > dom.getBoundingClientRect(field).height + WIDGET_MARGIN) return false;
  const taker = findAncestor(hit, (outer) => outer === widget || CONTROLS.has(roleOf(outer)) || is(outer, "label"));
  const fields = [...dom.querySelectorAll(widget, "input, select, textarea")].filter(isShown);
  return taker === widget && fields.every((each) => isWithin(each, field)) && styleOf(hit).position !== "fixed";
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

/** @type {(box: DOMRect, spots: number[][]) => Point[]} In its part of the viewport. */
const pointsIn = (box, spots) => {
  const left = Math.max(box.left, 0);
  const top = Math.max(box.top, 0);
  const width = Math.min(box.right, innerWidth) - left;
  const height = Math.min(box.bottom, innerHeight) - top;
  return width > 0 && height > 0 ? spots.map(([x, y]) => [left + width * x, top + height * y]) : [];
};

/** @type {(element: Element, surface: Element, spots?: number[][]) => Point[]} The centre comes first. */
const pointsOf = (element, surface, spots = SPOTS) => boxesOf(element, surface).slice(0, 3).flatMap((box) => pointsIn(box, spots));

/** @type {(surface: Element) => Point[]} A person who means a row clicks on its words. */
const pointsOnText = (surface) => {
  const walker = document.createTreeWalker(surface, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  /** @type {Point[]} */
  const points = [];
  while (points.length < MOST_TEXTS && walker.nextNode()) {
    range.selectNodeContents(walker.currentNode);
    const [box] = range.getClientRects();
    if (box && walker.currentNode.nodeValue?.trim()) points.push(...pointsIn(box, SPOTS.slice(0, 1)));
  }
  return points;
};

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
 * @typedef {object} Aim
 * @property {Point} point
 * @property {boolean} scrolled
 * @property {Element | null} standIn What takes the press there, if that is not the element itself.
 */

/** @type {(element: Element) => boolean} It is there for screen readers alone. */
export const isSpeck = (element) => {
  const { width, height, right, bottom } = dom.getBoundingClientRect(element);
  const isClipped = /^rect\([01]px, [01]px/.test(styleOf(element).clip);
  return dom.getClientRects(element).length > 0 && ((width <= 1 && height <= 1) || isClipped || right + scrollX <= 0 || bottom + scrollY <= 0);
};

/**
 * @param {Element} element
 * @param {boolean} mustScroll It is in view in its own frame, but a page around that frame does not show it.
 * @param {boolean} presses Whether a control inside it would take the action for itself.
 * @returns {Promise<Aim>}
 */
export async function pointOn(element, mustScroll, presses) {
  await standStill(element);
  const surfaces = surfacesOf(element);
  /** @type {Element | null} */
  let cover = null;
  /** @type {Element | null} */
  let rival = null;
  for (const block of /** @type {const} */ ([null, "center", "end", "start"]).slice(mustScroll ? 1 : 0)) {
    const scrolled = block !== null;
    /** @type {Aim | undefined} */
    let secondBest;
    for (const surface of surfaces) {
      if (block) dom.scrollIntoView(surface, { block, inline: "center", behavior: "instant" });
      const [centre, ...around] = pointsOf(element, surface);
      if (!centre) continue;
      const hit = elementAt(...centre);
      const isReached = reaches(hit, element);
      rival = presses && isReached ? rivalAt(hit, element) : null;
      if (isReached && !rival) return { point: centre, scrolled, standIn: null };
      if (rival && speaksFor(rival, element)) return { point: centre, scrolled, standIn: rival };
      const isUnderOwnCover = isOwnCover(hit, element);
      if (isUnderOwnCover && surface === surfaces.at(-1)) secondBest = { point: centre, scrolled, standIn: hit };
      cover = hit;
      // Off-centre points are a last resort: the centre may just be scrolled out of its container.
      if (!scrolled && !rival && !isUnderOwnCover) continue;
      for (const point of [...pointsOnText(surface), ...around, ...pointsOf(element, surface, FURTHER_SPOTS)]) {
        const there = elementAt(...point);
        if (!reaches(there, element)) continue;
        const other = presses ? rivalAt(there, element) : null;
        if (!other || speaksFor(other, element)) return { point, scrolled, standIn: other };
        rival ??= other;
      }
    }
    if (secondBest) return secondBest;
  }
  throw rival ? new Refusal("filled", rival) : coveredBy(cover);
}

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
