// Where controls are in a screenshot. The marks are drawn on the picture, so the page never learns of them.
import { dom, styleOf } from "./dom.js";
import { elementAt, isWithin } from "./flat.js";
import { elementWithId } from "./identity.js";
import { surfacesOf } from "./points.js";
import { areaOf, boxInView, boxOnPage } from "./scrollers.js";

/** @import { Box } from "./scrollers.js" */

/** @type {(surface: Element, box: Box) => boolean} */
const isCovered = (surface, { left, top, right, bottom }) =>
  [0.5, 0.15, 0.85].every((part) => {
    const hit = elementAt(left + (right - left) * part, top + (bottom - top) * part);
    // What takes no clicks, such as a disabled button, lets its parent be hit.
    return hit !== null && !isWithin(hit, surface) && !(styleOf(surface).pointerEvents === "none" && isWithin(surface, hit));
  });

/** @type {(id: number, wholePage: boolean) => Box | null} */
const boxOf = (id, wholePage) => {
  const element = elementWithId(id);
  for (const surface of element && dom.isConnected(element) ? surfacesOf(element) : []) {
    const shown = boxInView(surface);
    const box = wholePage ? boxOnPage(surface) : shown;
    if (areaOf(box) > 4 && !(areaOf(shown) && isCovered(surface, shown))) return box;
  }
  return null;
};

/** @type {(id: number) => number[]} Where a frame's viewport starts, and by how much it is scaled. */
const placeOfFrame = (id) => {
  const owner = /** @type {HTMLElement} */ (elementWithId(id));
  const box = dom.getBoundingClientRect(owner);
  const scale = box.width / owner.offsetWidth || 1;
  const { paddingLeft, paddingTop } = styleOf(owner);
  return [box.x + (owner.clientLeft + parseFloat(paddingLeft)) * scale, box.y + (owner.clientTop + parseFloat(paddingTop)) * scale, scale];
};

/** @param {{controls: number[], frames: number[], wholePage: boolean}} request Those that cannot be seen are left out. */
export function marks({ controls, frames, wholePage }) {
  const seen = (/** @type {number[]} */ ids) => ids.map((id) => ({ id, box: boxOf(id, wholePage) })).filter(({ box }) => box);
  return {
    controls: seen(controls),
    frames: seen(frames).map((frame) => ({ ...frame, place: placeOfFrame(frame.id) })),
    scroll: [scrollX, scrollY],
    ratio: devicePixelRatio,
  };
}
