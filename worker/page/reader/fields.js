// Putting text and choices into fields, and reading what they hold.
import { currentAction } from "./action.js";
import { ariaOf } from "./aria.js";
import { dom, is, isField } from "./dom.js";
import { dropdownMethods } from "./dropdowns.js";
import { editorMethods, insertLines } from "./editors.js";
import { findAncestor, focusedElement, isWithin, queryEverywhere } from "./flat.js";
import { elementWithId } from "./identity.js";
import { drawsOnlyLinesInView, isKeySink, isTerminal } from "./keysinks.js";
import { Refusal, controlOf, describe, resolve } from "./resolve.js";
import { isButtonInput, isEditor, isToggle } from "./roles.js";
import { segmentMethods, segmentsOf } from "./segments.js";
import { isShown } from "./sight.js";
import { sliderMethods } from "./sliders.js";
import { checkedState } from "./states.js";
import { squeeze } from "./text.js";
import { editorText, isSecret, markSecret, privacyOf } from "./values.js";
import { fieldMeantBy, findWithin, idFor, isBackingField, isTextField, kindOf, wrappersOf } from "./widgets.js";

const EXAMPLES = new Map(
  Object.entries({
    color: "#336699", date: "2030-12-31", "datetime-local": "2030-12-31T23:59", month: "2030-12",
    time: "23:59", week: "2030-W52",
  }),
);
const MANY_LINES = /(\n.*){5}/;
const LEAST_BOXES = 3;
const WIDEST_BOX = 100;

/** @param {Element} field */
export function announceChange(field) {
  dom.dispatchEvent(field, new Event("input", { bubbles: true, composed: true }));
  dom.dispatchEvent(field, new Event("change", { bubbles: true }));
}

/** @type {(field: HTMLInputElement, text: string) => void} For the kinds of input that take no keys. */
const setValue = (field, text) => {
  const trial = Object.assign(document.createElement("input"), { type: field.type, value: text });
  if (trial.value !== (field.type === "color" ? text.toLowerCase() : text)) throw new Refusal("bad_value", null, EXAMPLES.get(field.type));
  field.focus();
  field.value = text;
  announceChange(field);
};

/** @type {(field: Element) => HTMLInputElement[]} It and those after it, if it is one of a row of boxes for a code. */
const codeBoxesFrom = (field) => {
  const isBox = (/** @type {Element} */ input) => isTextField(input) && isShown(input) && dom.clientWidth(input) <= WIDEST_BOX;
  if (!is(field, "input") || !isBox(field)) return [];
  const rows = wrappersOf(field).map((outer) => findWithin(outer, isBox).filter((input) => is(input, "input")));
  const row = rows.findLast((boxes) => boxes.length >= LEAST_BOXES && boxes.every((box) => box.maxLength === field.maxLength || box === boxes[0] || field === boxes[0]));
  const { top, bottom } = dom.getBoundingClientRect(field);
  return (row?.slice(row.indexOf(field)) ?? []).filter((box) => dom.getBoundingClientRect(box).top < bottom && dom.getBoundingClientRect(box).bottom > top);
};

/** @type {(field: Element) => number} */
const countBoxes = (field) => (is(field, "input") && field.maxLength === 1 ? codeBoxesFrom(field).length : 0);

/** @param {number} id The field that it stands for. */
function inspectField(id) {
  const named = resolve(id);
  const field = segmentsOf(named).length ? named : fieldMeantBy(named);
  const [segment] = segmentsOf(field);
  const isRichText = !isField(field) && dom.isContentEditable(field);
  return {
    id: field === named ? id : idFor(field),
    kind: segment ? (segment === field ? "segment" : "segments") : isRichText ? "editor" : kindOf(field),
    takesText: isRichText || isKeySink(field) || (isTextField(field) && !(field.readOnly && kindOf(field) === "dropdown")),
    concealed: is(field, "select") && isBackingField(field),
    keySink: isKeySink(field),
    isVirtual: drawsOnlyLinesInView(field),
    isTerminal: isTerminal(field),
    isPart: isRichText && !isEditor(field),
    boxes: countBoxes(field),
  };
}

/** @param {Element} field The keys go wherever the focus is, such as into the dialog that holds it. */
function takeFocus(field) {
  const holder = (!isField(field) && dom.isContentEditable(field) && findAncestor(field, isEditor)) || field;
  dom.focus(holder);
  const focused = focusedElement();
  if (!isWithin(focused, holder)) throw new Refusal("no_focus", focused);
}

/**
 * Makes a field ready for the keyboard, or gives it the text if that is the better way.
 * @param {{id: number, text: string, slowly: boolean}} request
 * @returns {{outcome: "ready" | "focused" | "filled" | "read_only", before: string, boxes?: number}}
 */
export function enterField({ id, text, slowly }) {
  const field = controlOf(resolve(id));
  const before = fieldValue(id) ?? "";
  const isReadOnly = () => isTextField(field) && field.readOnly;
  if (is(field, "input")) {
    if (isButtonInput(field) || isToggle(field)) throw new Refusal("no_text");
    if (field.type === "number" && !slowly && isNaN(Number(text))) throw new Refusal("no_number");
    if (EXAMPLES.has(field.type) && !slowly && !isReadOnly()) {
      setValue(field, text.trim());
      return { outcome: "filled", before };
    }
  }
  const hadFocus = focusedElement() === field;
  takeFocus(field);
  // Only now: a page may keep a field read-only until it has the focus, to ward off autofill.
  if (isReadOnly()) return { outcome: "read_only", before };
  if (isKeySink(field)) return { outcome: hadFocus ? "ready" : "focused", before };
  if (slowly) {
    if (!hadFocus) getSelection()?.modify("move", "forward", "documentboundary");
  } else if (isTextField(field)) {
    field.select();
    if (is(field, "textarea") && MANY_LINES.test(text) && insertLines(field, text)) return { outcome: "filled", before };
  } else {
    getSelection()?.selectAllChildren(field);
  }
  return { outcome: "ready", before, boxes: countBoxes(field) };
}

/** @param {{id: number, index: number}} request */
function enterCodeBox({ id, index }) {
  const first = elementWithId(id);
  const box = first && codeBoxesFrom(first)[index];
  if (!box) throw new Refusal("gone");
  takeFocus(box);
  box.select();
}

/**
 * All in one task, and with no keyboard: between two tasks, a page around this frame could take the focus.
 * @param {{id: number, text: string}} request
 */
export function enterSecret({ id, text }) {
  const field = controlOf(resolve(id));
  if (!is(field, "input")) throw new Refusal("no_input");
  markSecret(field);
  const { outcome } = enterField({ id, text, slowly: false });
  if (outcome === "read_only") throw new Refusal("read_only");
  if (outcome === "ready" && focusedElement() === field) document.execCommand("insertText", false, text);
  return field.value === text;
}

/** @param {number} id Null if the field has left the page. */
export function fieldValue(id) {
  const element = elementWithId(id);
  const field = element && controlOf(element);
  if (!field || !dom.isConnected(field)) return null;
  return (isField(field) && !isKeySink(field) ? field.value : editorText(field)).toWellFormed();
}

/** @param {number} id What it and the boxes after it hold together. Null unless it is one of a row of boxes. */
function codeValue(id) {
  const field = elementWithId(id);
  const boxes = field && dom.isConnected(field) ? codeBoxesFrom(field) : [];
  return boxes.length > 1 && boxes.every((box) => box.value.length < 2) ? boxes.map((box) => box.value).join("").toWellFormed() : null;
}

/** @param {number} id Null if it has left the page. */
export function isChecked(id) {
  const element = elementWithId(id);
  const toggle = element && controlOf(element);
  if (!toggle || !dom.isConnected(toggle)) return null;
  if (kindOf(toggle) !== "toggle") throw new Refusal("no_toggle");
  const aria = ariaOf(toggle);
  return checkedState(toggle, is(toggle, "input") ? aria : { checked: aria.checked ?? aria.selected }) === "true";
}

/** @param {number} id Each way to write what it holds. */
export function heldValues(id) {
  const field = controlOf(resolve(id));
  const aria = ariaOf(field);
  if (is(field, "select")) return [...field.selectedOptions].flatMap((option) => [option.value, option.label]);
  if ((is(field, "input") && isToggle(field)) || aria.checked !== undefined) return [checkedState(field, aria)];
  const held = isField(field) ? field.value : (aria.valuenow ?? dom.innerText(field) ?? "");
  return [held, ...(aria.valuetext ? [aria.valuetext] : [])].map((text) => text.toWellFormed());
}

/** @param {number} id Of a select, or of a field's datalist. Null if it has left the page. */
export function listOptions(id) {
  const field = elementWithId(id);
  if (!field || !dom.isConnected(field)) return null;
  const list = is(field, "input") ? field.list : field;
  const options = [...(list ? dom.querySelectorAll(list, "option") : [])].filter((option) => is(option, "option")).map((option) => ({
    label: squeeze(option.label).toWellFormed(),
    value: option.value.toWellFormed(),
    disabled: option.disabled || option.closest("optgroup:disabled") !== null,
    selected: option.selected,
  }));
  return { multiple: is(field, "select") && field.multiple, options };
}

/** @param {{id: number, indexes: number[]}} request */
export function selectOptions({ id, indexes }) {
  const select = resolve(id);
  if (!is(select, "select")) throw new Refusal("no_select");
  if (select.matches(":disabled")) throw new Refusal("disabled");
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
  ...dropdownMethods,
  ...editorMethods,
  ...segmentMethods,
  ...sliderMethods,
  codeValue,
  enterCodeBox,
  enterField,
  enterSecret,
  fieldValue,
  heldValues,
  inspectField,
  isChecked,
  listOptions,
  selectOptions,

  focusIsSecret() {
    const focused = focusedElement();
    return focused !== null && isSecret(focused);
  },

  /** Whether a password is there to be read, as after a press on an eye beside its field. */
  showsPassword: () =>
    queryEverywhere("input").some((input) => is(input, "input") && isSecret(input) && input.type !== "password" && input.value !== ""),

  focusPrivacy() {
    const focused = focusedElement();
    return focused ? privacyOf(focused) : "";
  },
};
