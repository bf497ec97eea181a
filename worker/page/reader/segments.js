// Reads the segments of a date or time field, which take only key presses. `tools/segments.py` types into them.
import { ariaOf } from "./aria.js";
import { dom, isField } from "./dom.js";
import { findAncestor, focusedElement } from "./flat.js";
import { elementWithId } from "./identity.js";
import { Refusal } from "./resolve.js";
import { roleOf } from "./roles.js";
import { isShown } from "./sight.js";
import { squeeze } from "./text.js";
import { nextTurn } from "./time.js";
import { findWithin } from "./widgets.js";

/** @type {(element: Element) => boolean} */
const isSegment = (element) => !isField(element) && roleOf(element) === "spinbutton" && Boolean(dom.isContentEditable(element)) && isShown(element);

/** @type {(element: Element) => boolean} */
const isGroup = (element) => roleOf(element) === "group";

/** @type {(field: Element) => Element[]} All of a group's, or this one and those after it in its group. */
export const segmentsOf = (field) => {
  if (isGroup(field)) return findWithin(field, isSegment);
  if (!isSegment(field)) return [];
  const group = findAncestor(field, isGroup);
  const all = group ? findWithin(group, isSegment) : [field];
  return all.slice(all.indexOf(field));
};

/** @type {(id: number) => Element[]} */
const segmentsWithId = (id) => {
  const field = elementWithId(id);
  return field && dom.isConnected(field) ? segmentsOf(field) : [];
};

/** @type {(text: string | undefined) => number | null} */
const numberIn = (text) => (Number.isFinite(parseFloat(text ?? "")) ? parseFloat(text ?? "") : null);

/** What `fields.py` asks for. */
export const segmentMethods = {
  /** @param {number} id None if it has left the page. */
  async listSegments(id) {
    await nextTurn();
    return segmentsWithId(id).map((segment) => ({
      text: squeeze((dom.textContent(segment) ?? "").replace(/\p{Cf}/gu, "")).toWellFormed(),
      now: numberIn(ariaOf(segment).valuenow),
      most: numberIn(ariaOf(segment).valuemax),
    }));
  },

  /** @param {{id: number, index: number, afresh: boolean}} request A segment adds digits up until it is left. */
  async enterSegment({ id, index, afresh }) {
    const segment = segmentsWithId(id)[index];
    if (!segment) throw new Refusal("gone");
    if (afresh && segment instanceof HTMLElement && focusedElement() === segment) {
      segment.blur();
      await nextTurn().then(nextTurn);
    }
    dom.focus(segment);
    await nextTurn();
    if (focusedElement() !== segment) throw new Refusal("no_focus", focusedElement());
    if (afresh) getSelection()?.selectAllChildren(segment);
  },
};
