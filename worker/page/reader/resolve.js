// Finding the element behind an id, and telling the worker why not.
import { dom, is } from "./dom.js";
import { identify, identityOf, identityWithId, looksUntouched } from "./identity.js";
import { forgetReading } from "./memo.js";
import { hintFor, nameOf, readText } from "./names.js";
import { makeNode } from "./nodes.js";
import { currentLines } from "./outline.js";
import { CONTROLS, roleOf } from "./roles.js";

/** @import { Identity } from "./identity.js" */

/** The reader will not do what was asked. */
export class Refusal {
  /**
   * @param {"gone" | "changed" | "blocked" | "unfit"} problem Waiting may cure "blocked", but not "unfit".
   * @param {string} detail
   * @param {number} id What the element is now known by.
   */
  constructor(problem, detail = "", id = 0) {
    this.problem = problem;
    this.detail = detail.toWellFormed();
    this.id = id;
  }
}

/** @type {(element: Element) => string} How a reply names it. */
export const brief = (element) => {
  forgetReading();
  const role = roleOf(element);
  const name = (nameOf(element) || (role === "textbox" ? "" : readText(element))).slice(0, 80).toWellFormed();
  const id = dom.id(element).slice(0, 40).toWellFormed();
  const kind = role || `<${dom.localName(element)}${id ? ` id=${JSON.stringify(id)}` : ""}>`;
  return kind + (name ? ` ${JSON.stringify(name)}` : CONTROLS.has(role) ? hintFor(element) : "");
};

/** @type {(identity: Identity | undefined, description: string) => string} Unless the description already says it. */
const placeOf = (identity, description) => {
  const label = identity?.record?.label;
  return label && !description.includes(label.slice(0, 60)) ? ` in ${JSON.stringify(label.slice(0, 80))}` : "";
};

/** @type {(element: Element, identity: Identity) => boolean} */
export const standsFor = (element, identity) => {
  if (!looksUntouched(element, identity)) currentLines();
  return identityOf(element) === identity;
};

/** @type {(id: number) => Element} */
export const resolve = (id) => {
  const identity = identityWithId(id);
  const element = /** @type {Element | undefined} */ (identity?.node.deref());
  if (!identity || !element || !dom.isConnected(element)) throw new Refusal("gone");
  if (standsFor(element, identity)) return element;
  const present = identityOf(element);
  const description = brief(element);
  throw new Refusal("changed", `${placeOf(identity, identity.name)}\n${description}${placeOf(present, description)}`, present?.id);
};

/** @type {(element: Element) => Element} A label stands for its control. */
export const controlOf = (element) => (is(element, "label") && element.control) || element;

/** @type {(elements: Element[]) => number[]} For what a selector found, which may have no line in the outline. */
export const adopt = (elements) => {
  if (elements.length) currentLines();
  return elements.map((element) => identityOf(element)?.id ?? identify(makeNode(element, "generic"), element, null));
};
