// Putting text and choices into fields, and reading what they hold.
import { currentAction } from "./action.js";
import { ariaOf } from "./aria.js";
import { dom, is, isField } from "./dom.js";
import { focusedElement, isWithin } from "./flat.js";
import { elementWithId } from "./identity.js";
import { Refusal, controlOf, describe, resolve } from "./resolve.js";
import { isButtonInput, isToggle, roleOf } from "./roles.js";
import { checkedState } from "./states.js";
import { squeeze, words } from "./text.js";
import { editorText, isSecret, markSecret } from "./values.js";

const EXAMPLES = new Map(
  Object.entries({
    color: "#336699", date: "2030-12-31", "datetime-local": "2030-12-31T23:59", month: "2030-12", range: "50",
    time: "23:59", week: "2030-W52",
  }),
);
const TOGGLE_ROLES = words("checkbox radio switch menuitemcheckbox menuitemradio option treeitem");

/** @param {Element} field */
function announceChange(field) {
  dom.dispatchEvent(field, new Event("input", { bubbles: true, composed: true }));
  dom.dispatchEvent(field, new Event("change", { bubbles: true }));
}

/** @type {(field: HTMLInputElement, text: string) => void} For the kinds of input that take no keys. */
const setValue = (field, text) => {
  const trial = Object.assign(document.createElement("input"), { type: field.type, value: text });
  const isValid = field.type === "range" ? text && !isNaN(Number(text)) : trial.value === (field.type === "color" ? text.toLowerCase() : text);
  if (!isValid) throw new Refusal("bad_value", null, EXAMPLES.get(field.type));
  field.focus();
  field.value = text;
  announceChange(field);
};

/**
 * Makes a field ready for the keyboard. False if it takes no keys, and has been given the text as its value.
 * @param {{id: number, text: string, slowly: boolean}} request
 */
export function enterField({ id, text, slowly }) {
  const field = controlOf(resolve(id));
  if (is(field, "input")) {
    if (isButtonInput(field) || isToggle(field)) throw new Refusal("no_text");
    if (field.type === "number" && !slowly && isNaN(Number(text))) throw new Refusal("no_number");
    if (EXAMPLES.has(field.type) && !slowly) {
      setValue(field, text.trim());
      return false;
    }
  }
  const hadFocus = focusedElement() === field;
  let editor = field;
  for (let parent = dom.parentElement(field); !isField(field) && parent && dom.isContentEditable(parent); parent = dom.parentElement(parent)) {
    editor = parent;
  }
  dom.focus(editor);
  // The keys go wherever the focus is, such as into the dialog that holds it.
  const focused = focusedElement();
  if (!isWithin(focused, editor)) throw new Refusal("no_focus", focused);
  if (slowly) {
    if (!hadFocus) getSelection()?.modify("move", "forward", "documentboundary");
  } else if (is(field, "input") || is(field, "textarea")) {
    field.select();
  } else {
    getSelection()?.selectAllChildren(field);
  }
  return true;
}

/**
 * All in one task, and with no keyboard: between two tasks, a page around this frame could take the focus.
 * @param {{id: number, text: string}} request
 */
export function enterSecret({ id, text }) {
  const field = controlOf(resolve(id));
  if (!is(field, "input")) throw new Refusal("no_input");
  markSecret(field);
  if (enterField({ id, text, slowly: false }) && focusedElement() === field) document.execCommand("insertText", false, text);
  return field.value === text;
}

/** @param {number} id Null if the field has left the page. */
export function fieldValue(id) {
  const element = elementWithId(id);
  const field = element && controlOf(element);
  if (!field || !dom.isConnected(field)) return null;
  return (isField(field) ? field.value : editorText(field)).toWellFormed();
}

/** @param {number} id Null if it has left the page. */
export function isChecked(id) {
  const element = elementWithId(id);
  const toggle = element && controlOf(element);
  if (!toggle || !dom.isConnected(toggle)) return null;
  if (!(is(toggle, "input") && isToggle(toggle)) && !TOGGLE_ROLES.has(roleOf(toggle))) {
    throw new Refusal("no_toggle");
  }
  return checkedState(toggle, ariaOf(toggle)) === "true";
}

/** @param {number} id Each way to write what it holds. */
export function heldValues(id) {
  const field = controlOf(resolve(id));
  const aria = ariaOf(field);
  if (is(field, "select")) return [...field.selectedOptions].flatMap((option) => [option.value, option.label]);
  if ((is(field, "input") && isToggle(field)) || aria.checked !== undefined) return [checkedState(field, aria)];
  return [(isField(field) ? field.value : (aria.valuenow ?? dom.innerText(field) ?? "")).toWellFormed()];
}

/** @type {(id: number) => HTMLSelectElement} */
const resolveSelect = (id) => {
  const select = controlOf(resolve(id));
  if (!is(select, "select")) throw new Refusal("no_select");
  return select;
};

/** @param {number} id */
export function listOptions(id) {
  const select = resolveSelect(id);
  const options = [...select.options].map((option) => ({
    label: squeeze(option.label).toWellFormed(),
    value: option.value.toWellFormed(),
    disabled: option.matches(":disabled"),
  }));
  return { multiple: select.multiple, options };
}

/** @param {{id: number, indexes: number[]}} request */
export function selectOptions({ id, indexes }) {
  const select = resolveSelect(id);
  select.selectedIndex = -1;
  for (const index of indexes) select.options[index].selected = true;
  announceChange(select);
}

/** What the browser said of the fields that kept a form from being sent. */
export function takeValidationMessages() {
  const invalid = currentAction()?.invalid ?? new Set();
  const fields = [...invalid].filter(isField).filter((field) => field.validationMessage);
  invalid.clear();
  return fields.slice(0, 5).map((field) => ({ field: describe(field), message: field.validationMessage.toWellFormed() }));
}

/** What `fields.py` asks for. */
export const fieldMethods = {
  enterField,
  enterSecret,
  fieldValue,
  heldValues,
  isChecked,
  listOptions,
  selectOptions,

  focusIsSecret() {
    const focused = focusedElement();
    return focused !== null && isSecret(focused);
  },
};
