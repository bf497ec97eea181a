// Finding the element behind an id, and telling the worker why not.
import { dom, is } from "./dom.js";
import { identify, identityOf, identityWithId, looksUntouched } from "./identity.js";
import { forgetReading } from "./memo.js";
import { markupHint, nameOf, readText, wordedHint } from "./names.js";
import { makeNode } from "./nodes.js";
import { currentLines } from "./outline.js";
import { CONTROLS, roleOf } from "./roles.js";

/** @import { Identity } from "./identity.js" */

/** The reader will not do what was asked. */
export class Refusal {
  /**
   * @param {string} reason `steps/checks.py` has the words for each.
   * @param {Element | null} other What is in the way, or what the element now stands for.
   * @param {string} detail
   */
  constructor(reason, other = null, detail = "") {
    this.reason = reason;
    this.other = other && describe(other);
    this.detail = detail.toWellFormed();
    this.id = identityOf(other)?.id ?? 0;
  }
}

const LONGEST_NAME = 500;

/** @param {Element} element As a reply names it. */
export function describe(element) {
  forgetReading();
  const role = roleOf(element);
  const name = nameOf(element) || (role === "textbox" ? "" : readText(element));
  const id = dom.id(element).slice(0, 40).toWellFormed();
  const text = (/** @type {string} */ words) => words.slice(0, LONGEST_NAME).toWellFormed();
  return {
    role: role || `<${dom.localName(element)}${id ? ` id=${JSON.stringify(id)}` : ""}>`,
    name: text(name),
    hint: !name && CONTROLS.has(role) ? text(wordedHint(element) || markupHint(element)) : "",
    record: text(identityOf(element)?.record?.label ?? ""),
  };
}

/** @type {(element: Element, identity: Identity) => boolean} */
export const standsFor = (element, identity) => {
  if (!looksUntouched(element, identity)) currentLines();
  return identityOf(element) === identity;
};

/** @type {(identity: Identity | undefined) => string} The record or pane that it acts on, unless its name says that. */
const placeOf = (identity) => {
  const place = identity?.titles.at(-1)?.text ?? identity?.record?.label ?? "";
  return place === identity?.name ? "" : place;
};

/** @type {(id: number) => Element} */
export const resolve = (id) => {
  const identity = identityWithId(id);
  const element = /** @type {Element | undefined} */ (identity?.node.deref());
  if (!identity || !element || !dom.isConnected(element)) throw new Refusal("gone");
  if (standsFor(element, identity)) return element;
  const refusal = new Refusal("changed", element, placeOf(identity));
  if (refusal.other) refusal.other.record = placeOf(identityOf(element)).slice(0, LONGEST_NAME).toWellFormed();
  throw refusal;
};

/** @type {(element: Element) => Element} A label stands for its control. */
export const controlOf = (element) => (is(element, "label") && element.control) || element;

/** @type {(elements: Element[]) => number[]} For what a selector found, which may have no line in the outline. */
export const adopt = (elements) => {
  if (elements.length) currentLines();
  return elements.map((element) => identityOf(element)?.id ?? identify(makeNode(element, "generic"), element, null));
};
