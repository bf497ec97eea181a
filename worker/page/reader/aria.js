// An element's ARIA properties, from its attributes or else its `ElementInternals`.
import { dom } from "./dom.js";
import { internalsOf } from "./traits.js";

/** @typedef {Record<string, string | undefined>} Aria By lower-case name without `aria-`: `role`, `checked`, `valuenow`. */

/** @type {Aria} */
const NONE = Object.freeze({});

/** @type {(element: Element, tag?: string, attributes?: string[]) => Aria} */
export const ariaOf = (element, tag = dom.localName(element), attributes = dom.getAttributeNames(element)) => {
  /** @type {Aria | undefined} */
  let aria;
  if (tag.includes("-")) {
    for (const [name, value] of Object.entries(internalsOf(element) ?? NONE)) (aria ??= {})[name.replace(/^aria/, "").toLowerCase()] = value;
  }
  for (const name of attributes) {
    if (name === "role" || name.startsWith("aria-")) (aria ??= {})[name.replace("aria-", "")] = dom.getAttribute(element, name) ?? "";
  }
  return aria ?? NONE;
};

/** @type {(aria: Aria) => boolean} */
export const hasAria = (aria) => aria !== NONE;

/** @type {(value: string | undefined) => string} A keyword's value, or "" if it is not set. */
export const token = (value) => {
  const keyword = value?.trim().toLowerCase() ?? "";
  return keyword === "undefined" ? "" : keyword;
};

/** @type {(value: string | undefined) => boolean} Chromium takes any word but "false" for true. */
export const isOn = (value) => token(value) !== "" && token(value) !== "false";

/** @type {(aria: Aria) => boolean} */
export const isAriaHidden = (aria) => token(aria.hidden) === "true";
