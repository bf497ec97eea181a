// What a field holds.
import { ariaOf } from "./aria.js";
import { dom, is, isElement, styleOf } from "./dom.js";
import { isKeySink, surfaceOfSink } from "./keysinks.js";
import { isButtonInput, isToggle } from "./roles.js";

/** @import { Aria } from "./aria.js" */

const MASK = "••••••••";
/** @type {WeakSet<Element>} A "show password" button must not unmask the value. */
const secrets = new WeakSet();

/** @type {(element: Element) => void} */
export const markSecret = (element) => void secrets.add(element);

/** @type {(element: Element) => boolean} */
export const isSecret = (element) => {
  if (is(element, "input") && element.type === "password") secrets.add(element);
  return secrets.has(element);
};

const FOR_SECRET = /(^|\s)(one-time-code|(current|new)-password)(\s|$)/i;
const FOR_CARD = /(^|\s)cc-/i;

/** @type {(element: Element, isDropdown?: boolean) => "" | "secret" | "card"} As far as the page says what it is for. */
export const privacyOf = (element, isDropdown = dom.getAttribute(element, "role") === "combobox") => {
  const purpose = dom.getAttribute(element, "autocomplete") ?? "";
  const isDotted = !/^(none)?$/.test(styleOf(element).getPropertyValue("-webkit-text-security"));
  if (FOR_CARD.test(purpose)) return "card";
  // A dropdown may claim to be for a new password, only to ward off autofill.
  return isSecret(element) || isDotted || (!isDropdown && FOR_SECRET.test(purpose)) ? "secret" : "";
};

/** @type {(element: Element, aria?: Aria) => string} As it may be shown. */
export const valueOf = (element, aria = ariaOf(element)) => {
  if (is(element, "input")) {
    if (element.type === "file") return [...(element.files ?? [])].map((file) => file.name).join(", ");
    if (isButtonInput(element) || isToggle(element)) return "";
    if (isSecret(element)) return element.value && MASK;
    return (element.type === "range" && aria.valuetext) || element.value;
  }
  // A key sink holds a scrap of its editor's text, which is drawn beside it.
  if (is(element, "textarea")) return isKeySink(element) && editorText(element).trim() ? "" : element.value;
  if (is(element, "select")) return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (aria.valuetext) return aria.valuetext;
  if (is(element, "progress") || is(element, "meter")) return element.hasAttribute("value") ? `${element.value}/${element.max}` : "";
  return aria.valuenow ?? "";
};

/** @type {(line: Node) => boolean} */
const showsPlaceholder = (line) =>
  isElement(line) && dom.childElementCount(line) < 4 && dom.querySelector(line, ':scope > [contenteditable="false"][aria-hidden="true"]')?.textContent === dom.textContent(line);

/** @type {(editor: Element) => string} `innerText` doubles the break of an empty line, and editors draw each line as a block. */
export const editorText = (editor) => {
  if (isKeySink(editor)) editor = surfaceOfSink(editor);
  const children = [...dom.childNodes(editor)];
  const isLine = (/** @type {Node} */ node) => isElement(node) && styleOf(node).display === "block";
  const lines = children.length && children.every(isLine) ? children : [editor];
  const text = lines.map((line) => (showsPlaceholder(line) ? "" : (dom.innerText(line) ?? "").replace(/\n$/, ""))).join("\n");
  return text.replace(/\u00a0/g, " ").replace(/[\u200b\ufeff]/g, "");
};
