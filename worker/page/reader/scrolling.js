// Scrolling as a person would: choosing the box that is meant, moving it, and telling what is in view.
import { ariaOf } from "./aria.js";
import { dom } from "./dom.js";
import { elementAt, generatedIn, isWithin, parentOf } from "./flat.js";
import { identityOf, identityWithId } from "./identity.js";
import { FRAME_ROLES } from "./leaves.js";
import { forgetReading } from "./memo.js";
import { statedName } from "./names.js";
import { reportedIds } from "./outline.js";
import { resolve } from "./resolve.js";
import { roleOf } from "./roles.js";
import { Scroller, areaOf, boxInView, intersection, pageScroller, scrollerOf, scrollersAround, spanOf, walkElements } from "./scrollers.js";
import { isShown, visibleRoots } from "./sight.js";
import { nextFrame } from "./time.js";

/** @import { Axis, Box } from "./scrollers.js" */
/** @typedef {"down" | "up" | "left" | "right" | "top" | "bottom"} Direction */
/** @typedef {Scroller | Element} Candidate An element stands for the frame that it holds. */

/** Of a screen. The rest stays in view, for bearings. */
const STRIDE = 0.9;
/** A box inside the element that was named is meant only if it takes up this much of it. */
const LEAST_SHARE = 0.25;
const MOST_WHEELS = 4;
const WHEEL_FRAMES = 12;

/** @type {WeakSet<Element>} */
const takesWheel = new WeakSet();
/** @type {{scroller: Scroller, isMeasured: boolean} | null} */
let last = null;

/** @type {(candidate: Candidate) => Element} */
const elementOf = (candidate) => (candidate instanceof Scroller ? candidate.element : candidate);

/** @type {(box: Box) => Element | null} */
const atCentre = (box) => elementAt((box.left + box.right) / 2, (box.top + box.bottom) / 2);

/** @type {(roots: Element[], axis: Axis, least: number, areaIn: (element: Element) => number) => Candidate[]} The largest first. */
const candidatesIn = (roots, axis, least, areaIn) => {
  /** @type {{candidate: Candidate, area: number}[]} */
  const found = [];
  walkElements(roots, (element) => {
    const scroller = element === pageScroller() ? null : scrollerOf(element, axis);
    const candidate = FRAME_ROLES.has(identityOf(element)?.role ?? "") ? element : scroller;
    const area = candidate && isShown(element) ? areaIn(element) : 0;
    // A box that only hides its overflow comes after one of about its size that is known to scroll.
    if (candidate && area > least) found.push({ candidate, area: scroller?.isNative === false ? area / 2 : area });
    return true;
  });
  return found.sort((a, b) => b.area - a.area).map(({ candidate }) => candidate);
};

/** @type {(element: Element) => number} Nothing, if it lies under a dialog's backdrop or the like. */
const exposedArea = (element) => {
  const box = boxInView(element);
  const hits = [0.1, 0.5, 0.9].map((part) => elementAt(box.left + (box.right - box.left) * part, box.top + (box.bottom - box.top) * part));
  return hits.some((hit) => isWithin(hit, element)) ? areaOf(box) : 0;
};

/** @type {(axis: Axis) => Candidate[]} */
const candidatesOfPage = (axis) => {
  const page = scrollerOf(pageScroller(), axis);
  const roots = visibleRoots();
  const middle = elementAt(innerWidth / 2, innerHeight / 2);
  const isUnderDialog = roots[0] !== document.documentElement || (middle && dom.closest(middle, "dialog, [role=dialog]"));
  if (page?.isNative && !isUnderDialog && page.size > 1.25 * page.viewSize) return [page];
  const screen = innerWidth * innerHeight;
  const inner = candidatesIn(roots, axis, screen / 100, exposedArea);
  if (!page) return inner;
  // An app that fills the window often overflows it by a margin, while its content is in a box of its own.
  const large = inner.filter((each) => isUnderDialog || exposedArea(elementOf(each)) > screen * (page.isNative ? 0.4 : 0));
  return [...large, page];
};

/** @type {(element: Element, axis: Axis) => Candidate[]} */
const candidatesAt = (element, axis) => {
  if (element === document.documentElement || element === document.body) return candidatesOfPage(axis);
  const whole = dom.getBoundingClientRect(element);
  const inside = candidatesIn([element], axis, areaOf(whole) * LEAST_SHARE, (each) => areaOf(intersection(whole, dom.getBoundingClientRect(each))));
  return [...inside, ...scrollersAround(parentOf(element), axis)];
};

/** @type {(scroller: Scroller, distance: number) => Promise<boolean | null>} Whether it moved. Null if it ignores the wheel. */
const turnWheel = async ({ element, axis }, distance) => {
  const box = boxInView(element);
  const hit = atCentre(box);
  const target = hit && isWithin(hit, element) ? hit : element;
  const place = () => {
    const middle = atCentre(box) ?? element;
    return JSON.stringify([dom.getBoundingClientRect(middle), dom.textContent(middle)?.slice(0, 500)]);
  };
  const before = place();
  const point = { clientX: (box.left + box.right) / 2, clientY: (box.top + box.bottom) / 2 };
  // The older property counts the other way, and in other units.
  const delta = axis === "y" ? { deltaY: distance, wheelDeltaY: -1.2 * distance } : { deltaX: distance, wheelDeltaX: -1.2 * distance };
  const event = new WheelEvent("wheel", { bubbles: true, cancelable: true, composed: true, ...point, ...delta });
  const isTaken = !dom.dispatchEvent(target, event);
  for (let frames = isTaken ? WHEEL_FRAMES : 2; frames > 0 && place() === before; frames--) await nextFrame();
  if (isTaken || place() !== before) takesWheel.add(element);
  return takesWheel.has(element) ? place() !== before : null;
};

/** @type {(scroller: Scroller, direction: Direction) => Promise<boolean | null>} */
const move = async (scroller, direction) => {
  const sign = direction === "up" || direction === "left" || direction === "top" ? -1 : 1;
  const toEnd = direction === "top" || direction === "bottom";
  const { element, axis } = scroller;
  if (!scroller.isPage && !areaOf(boxInView(element))) {
    dom.scrollIntoView(element, { block: "nearest", inline: "nearest", behavior: "instant" });
    forgetReading();
  }
  const shown = scroller.isPage ? scroller.view : spanOf(boxInView(element), axis);
  const distance = sign * (toEnd ? scroller.size : STRIDE * Math.min(scroller.viewSize, shown.end - shown.start));
  if (!scroller.isNative) return turnWheel(scroller, distance);
  const moved = scroller.moveBy(distance);
  // A virtual list learns its true length only as its last rows are measured.
  for (let again = 0; moved && toEnd && again < 3; again++) {
    await nextFrame().then(nextFrame);
    if (scroller.after > scroller.viewSize / 2 && sign > 0) break;
    if (!scroller.moveBy(distance)) break;
  }
  return moved;
};

/** @param {Element} element By the nearest name that it has, and never by its content. */
const describeArea = (element) => {
  for (let each = /** @type {Element | null} */ (element), level = 0; each && level < 6; each = parentOf(each), level++) {
    const role = roleOf(each);
    const name = statedName(each, dom.localName(each), ariaOf(each)).slice(0, 200).toWellFormed();
    if (name || (role && role !== "rowgroup")) return { role: role || "generic", name, hint: "", record: "", isAround: each !== element };
  }
  return null;
};

/**
 * Scrolls the page, or the box that is at, in or around an element. If that is in a frame, it only says which.
 * @param {{id: number, direction: Direction, tried: number[]}} request `tried` are frames in which nothing scrolls.
 */
export async function scroll({ id, direction, tried }) {
  const axis = direction === "left" || direction === "right" ? "x" : "y";
  let wheels = 0;
  for (const candidate of id ? candidatesAt(resolve(id), axis) : candidatesOfPage(axis)) {
    if (!(candidate instanceof Scroller)) {
      const frame = identityOf(candidate)?.id ?? 0;
      if (!tried.includes(frame)) return { frame };
    } else if (candidate.isNative || wheels++ < MOST_WHEELS) {
      const { position, element, isPage } = candidate;
      const moved = await move(candidate, direction);
      if (moved === null) continue;
      last = { scroller: candidate, isMeasured: candidate.isNative || position !== 0 || candidate.position !== 0 };
      return { moved, isPage, area: isPage ? null : describeArea(element) };
    }
  }
  return null;
}

/** How many pixels lie before and after the view of what was last scrolled. Null if that cannot be told. */
export function scrollPlace() {
  const scroller = last?.isMeasured && dom.isConnected(last.scroller.element) && last.scroller;
  last = null;
  return scroller ? { before: scroller.before, after: scroller.after, view: scroller.viewSize } : null;
}

/** @param {Box | null} opening What the pages around this frame show of it. */
export function inView(opening) {
  /** @type {number[]} */
  const ids = [];
  /** @type {[number, Box][]} */
  const frames = [];
  for (const id of reportedIds()) {
    const identity = identityWithId(id);
    const source = identity?.node.deref();
    if (!identity || !source) continue;
    const node = generatedIn.get(source) ?? source;
    const box = opening ? intersection(boxInView(node), opening) : boxInView(node);
    if (!areaOf(box)) continue;
    ids.push(id);
    if (!FRAME_ROLES.has(identity.role)) continue;
    const { x, y } = dom.getBoundingClientRect(node);
    frames.push([id, { left: box.left - x, top: box.top - y, right: box.right - x, bottom: box.bottom - y }]);
  }
  return { ids, frames };
}
