// What one field holds, in the form in which a draft keeps it, and how that is put back without mouse or keyboard.
import { ariaOf } from "./aria.js";
import { dom, is, isField } from "./dom.js";
import { heldByDropdown } from "./dropdowns.js";
import { pasteMarkup, wholeTextOf } from "./editors.js";
import { announceChange } from "./fields.js";
import { drawsOnlyLinesInView, isTerminal } from "./keysinks.js";
import { isButtonInput, isToggle, roleOf } from "./roles.js";
import { checkedState } from "./states.js";
import { editorText } from "./values.js";
import { kindOf } from "./widgets.js";

/**
 * `text` to `rich` are put back here. The worker puts back the others as an agent would, but for `file`.
 * @typedef {"text" | "select" | "checkbox" | "radio" | "rich" | "file" | "toggle" | "choice" | "dropdown" | "slider" | "code"} Kind
 */

/** @type {WeakSet<Element>} */
const pastedInto = new WeakSet();

/** @type {(field: Element) => Kind | null} By its markup alone, which is quick enough to ask of every field. */
export const nativeKindOf = (field) => {
  if (is(field, "select")) return "select";
  if (!is(field, "input")) return is(field, "textarea") ? "text" : null;
  if (isButtonInput(field) && field.type !== "file") return null;
  return isToggle(field) || field.type === "file" ? /** @type {Kind} */ (field.type) : "text";
};

/** @type {(element: Element) => Kind | null} */
export const entryKindOf = (element) => {
  const kind = kindOf(element);
  const role = roleOf(element);
  if (kind === "editor" && role === "spinbutton") return "slider";
  if (kind === "editor") return isTerminal(element) ? null : drawsOnlyLinesInView(element) ? "code" : "rich";
  // A menu holds nothing, and each button of a radio group is an entry of its own.
  if (kind === "dropdown" && (role === "combobox" || role === "listbox" || ariaOf(element).haspopup === "listbox")) return "dropdown";
  if (isField(element)) return nativeKindOf(element);
  if (role === "radio") return "choice";
  if (role === "checkbox" || role === "switch") return "toggle";
  return role === "slider" || role === "spinbutton" ? "slider" : null;
};

/** @type {(element: Element, kind: Kind) => string | null} Null if it does not tell. */
export const heldBy = (element, kind) => {
  if (kind === "dropdown") return JSON.stringify(heldByDropdown(element));
  if (kind === "code") return wholeTextOf(element);
  if (kind === "rich") return editorText(element);
  if (is(element, "select")) return JSON.stringify(Array.from(element.selectedOptions, (option) => option.value));
  if (is(element, "input") && isToggle(element)) return String(element.checked);
  if (isField(element)) return element.value;
  if (kind === "slider") return ariaOf(element).valuenow ?? dom.textContent(element) ?? "";
  return checkedState(element, ariaOf(element));
};

/** @type {(field: Element) => string} What its markup gives it. */
export const defaultOf = (field) => {
  if (is(field, "select")) {
    const marked = [...field.options].filter((option) => option.defaultSelected);
    const first = field.multiple || field.size > 1 ? [] : [...field.options].filter((option) => !option.disabled).slice(0, 1);
    return JSON.stringify((marked.length ? marked : first).map((option) => option.value));
  }
  if (is(field, "input") && isToggle(field)) return String(field.defaultChecked);
  return is(field, "input") || is(field, "textarea") ? field.defaultValue : "";
};

/** @type {(markup: string) => string} Editors write their own attributes anew, but keep the elements. */
export const shapeOf = (markup) => (markup.match(/<(?!br|span)[a-z]\w*/g) ?? []).join("");

/** @param {Element} field Many an app takes a value only when a key comes up, or when its field is left. */
function announceEntry(field) {
  dom.dispatchEvent(field, new InputEvent("input", { bubbles: true, composed: true, inputType: "insertText" }));
  dom.dispatchEvent(field, new KeyboardEvent("keyup", { bubbles: true, composed: true }));
  dom.dispatchEvent(field, new Event("change", { bubbles: true }));
  dom.dispatchEvent(field, new FocusEvent("blur", { composed: true }));
  dom.dispatchEvent(field, new FocusEvent("focusout", { bubbles: true, composed: true }));
}

/** @type {(select: HTMLSelectElement, values: string[]) => boolean} */
const choose = (select, values) => {
  const options = values.map((value) => [...select.options].find((option) => option.value === value));
  if (options.includes(undefined)) return false;
  select.selectedIndex = -1;
  for (const option of options) if (option) option.selected = true;
  announceChange(select);
  return true;
};

/**
 * @param {Element} element
 * @param {{kind: Kind, value: string, markup: string}} entry
 * @returns {Promise<boolean>} False if it cannot take the value yet.
 */
export async function putValue(element, { kind, value, markup }) {
  if (dom.matches(element, ":disabled")) return false;
  if (is(element, "select")) return choose(element, JSON.parse(value));
  if (kind === "rich" && pastedInto.has(element)) {
    // An editor that reshapes what is pasted takes its own document as it finds it.
    element.innerHTML = markup;
    announceChange(element);
  } else if (kind === "rich") {
    pastedInto.add(element);
    await pasteMarkup(element, value, markup);
  } else if (is(element, "input") && isToggle(element)) {
    element.click();
  } else if (isField(element)) {
    element.value = value;
    announceEntry(element);
  }
  return true;
}
