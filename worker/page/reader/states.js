// An element's states, as they stand in its line: ` [name]`, ` [name=word]` or ` [name="text"]`.
import { ariaOf, hasAria, isOn, token } from "./aria.js";
import { dom, is, isField, rootOf } from "./dom.js";
import { checked, doubt, undoubted } from "./doubts.js";
import { findAncestor, focusedElement } from "./flat.js";
import { drawsOnlyLinesInView, isTerminal } from "./keysinks.js";
import { perReading } from "./memo.js";
import { descriptionOf, errorMessageOf } from "./names.js";
import { CONTROLS, RANGES, isToggle } from "./roles.js";
import { quote, words } from "./text.js";
import { isSecret } from "./values.js";

/** @import { Aria } from "./aria.js" */

const LONGEST_MESSAGE = 200;
const CHECKABLE = words("checkbox radio switch menuitemcheckbox menuitemradio option treeitem");
const TWO_STATES = words("radio switch menuitemradio");
const SELECTABLE = words("option tab treeitem row gridcell cell columnheader rowheader");
const DESCRIBED = words("dialog alertdialog group radiogroup");

/** @type {(name: string, value: string | number) => string} Text from the page is quoted, so that it stays text. */
export const state = (name, value) => ` [${name}=${/^[\w.+-]{1,30}$/.test(String(value)) ? value : quote(String(value), LONGEST_MESSAGE)}]`;

/** @type {(element: Element, tag: string, aria: Aria) => boolean} Whether the controls in it are disabled through it. */
export const disablesContent = (element, tag, aria) =>
  isOn(aria.disabled) || (tag.includes("-") && (dom.getAttribute(element, "disabled") ?? "false") !== "false");

/** @type {(element: Element) => boolean} */
export const isDisabled = (element) =>
  dom.matches(element, ":disabled") || findAncestor(element, (outer) => disablesContent(outer, dom.localName(outer), ariaOf(outer))) !== null;

/** @typedef {"true" | "false" | "mixed"} Checked */

/** @type {WeakMap<Element, {native: Checked, stated: Checked, believed: Checked}>} As each was last read. */
const twoFold = new WeakMap();

/**
 * A page may keep up only one of `checked` and `aria-checked`, so the one that changed last counts.
 * @type {(input: HTMLInputElement, native: Checked, stated: Checked) => Checked}
 */
const reconcile = (input, native, stated) => {
  const last = twoFold.get(input);
  let believed = last?.believed ?? (native === "false" && !input.defaultChecked ? stated : native);
  if (last && last.native !== native) believed = native;
  if (last && last.stated !== stated) believed = stated;
  if (native === stated) believed = native;
  twoFold.set(input, { native, stated, believed });
  return believed;
};

/** @type {(element: Element, aria?: Aria) => Checked} */
export const checkedState = (element, aria = ariaOf(element)) => {
  /** @type {Checked} */
  const stated = token(aria.checked) === "mixed" ? "mixed" : `${isOn(aria.checked)}`;
  if (!is(element, "input") || !isToggle(element)) return stated;
  /** @type {Checked} */
  const native = element.indeterminate && element.type === "checkbox" ? "mixed" : `${element.checked}`;
  return token(aria.checked) ? reconcile(element, native, stated) : native;
};

/** @type {(root: Document | ShadowRoot) => Set<Element | null>} */
const findActiveOptions = (root) => {
  const focused = focusedElement();
  const owners = [...root.querySelectorAll("[aria-activedescendant]"), ...(focused ? [focused] : [])];
  return new Set(owners.map((owner) => dom.ariaActiveDescendantElement(owner)));
};

export const activeOptions = undoubted(perReading(findActiveOptions));

/** @type {(element: Element, tag: string, aria: Aria, role: string) => string} */
const choiceStates = (element, tag, aria, role) => {
  let states = "";
  const mark = tag === "input" || CHECKABLE.has(role) ? checkedState(element, aria) : "false";
  if (mark === "true" || (mark === "mixed" && !TWO_STATES.has(role))) states += mark === "mixed" ? " [checked=mixed]" : " [checked]";
  if (isOn(aria.pressed) && role === "button") states += token(aria.pressed) === "mixed" ? " [pressed=mixed]" : " [pressed]";
  if (is(element, "option") ? element.selected : isOn(aria.selected) && SELECTABLE.has(role)) states += " [selected]";
  // A radio button cannot be folded again, and Chromium passes over the attribute there.
  const expanded = tag === "summary" ? String(dom.matches(element, "details[open] > *")) : role !== "radio" && token(aria.expanded);
  if (expanded) states += expanded === "false" ? " [collapsed]" : " [expanded]";
  else if (tag === "button" && is(element, "button") && dom.matches(element, "[popovertarget], [commandfor]")) {
    doubt();
    const popover = element.popoverTargetElement ?? element.commandForElement;
    if (popover && dom.hasAttribute(popover, "popover")) states += dom.matches(popover, ":popover-open") ? " [expanded]" : " [collapsed]";
  }
  return states;
};

/** @type {(element: Element, aria: Aria) => string} */
const invalidState = (element, aria) => {
  const field = isField(element) && element.willValidate && !element.validity.valid ? element : null;
  // A required field that is merely not filled in yet is not marked, until the browser itself would mark it.
  const failsCheck = field
    ? !field.validity.valueMissing || field.validity.customError || field.matches(":user-invalid")
    : dom.localName(element).includes("-") && checked(() => dom.matches(element, ":invalid"));
  if (token(aria.invalid) ? !isOn(aria.invalid) : !failsCheck) return "";
  const message = errorMessageOf(element) || (field && !isSecret(field) ? field.validationMessage : "");
  return message ? ` [invalid=${quote(message, LONGEST_MESSAGE)}]` : " [invalid]";
};

/** @type {(element: Element, aria: Aria, role: string) => string} */
const inputStates = (element, aria, role) => {
  const field = isField(element) ? element : null;
  const takesText = field && !is(field, "select") && !(is(field, "input") && (isToggle(field) || /range|color|file/.test(field.type)));
  let states = "";
  if ((takesText && field.readOnly) || isOn(aria.readonly)) states += " [readonly]";
  if ((field?.required && role !== "slider") || isOn(aria.required)) states += " [required]";
  return states + invalidState(element, aria);
};

/** @type {(element: Element, aria: Aria, role: string) => string} */
const rangeStates = (element, aria, role) => {
  const input = is(element, "input") ? element : null;
  const least = aria.valuemin || input?.min || (role === "slider" ? "0" : "");
  const most = aria.valuemax || input?.max || (role === "slider" ? "100" : "");
  if (role === "progressbar" && Number(least) === 0 && (!most || Number(most) === 100)) return "";
  return (least && state("min", least)) + (most && state("max", most));
};

/** @type {(element: Element) => string} */
const editorStates = (element) => {
  if (isTerminal(element)) return " [terminal]";
  return drawsOnlyLinesInView(element) ? " [virtual]" : "";
};

/** @type {(aria: Aria, role: string) => string} */
const structureStates = (aria, role) => {
  let states = "";
  if (role !== "heading" && Number(aria.level) > 1) states += state("level", Number(aria.level));
  if (token(aria.sort) && token(aria.sort) !== "none") states += state("sort", token(aria.sort));
  if (isOn(aria.current)) states += token(aria.current) === "true" ? " [current]" : state("current", token(aria.current));
  if (isOn(aria.busy)) states += " [busy]";
  if (Number(aria.rowcount)) states += state("rowcount", Number(aria.rowcount) < 0 ? "unknown" : Number(aria.rowcount));
  return states;
};

/**
 * @param {{element: Element, tag: string, aria: Aria, attributes: string[]}} facts
 * @param {string} role
 * @param {string} name
 * @param {boolean} inDisabled Whether something around it disables it.
 */
export function statesOf({ element, tag, aria, attributes }, role, name, inDisabled) {
  const isControl = CONTROLS.has(role);
  let states = role === "heading" ? state("level", parseInt(aria.level ?? "") || parseInt(tag[1]) || 2) : "";
  if (!isControl && !hasAria(aria) && tag !== "fieldset" && tag !== "optgroup") return states;
  if (tag !== "a" || hasAria(aria)) states += choiceStates(element, tag, aria, role);
  if (isOn(aria.disabled) || (isControl && inDisabled) || (tag !== "a" && dom.matches(element, ":disabled"))) states += " [disabled]";
  if (hasAria(aria) || isField(element)) states += inputStates(element, aria, role);
  if (role === "textbox" && tag !== "input") states += editorStates(element);
  if (RANGES.has(role)) states += rangeStates(element, aria, role);
  if (hasAria(aria)) states += structureStates(aria, role);
  if (aria.role && activeOptions(rootOf(element)).has(element)) states += " [active]";
  if (!hasAria(aria) && !attributes.includes("title")) return states;
  const description = isControl || DESCRIBED.has(role) ? descriptionOf(element, aria, attributes, name) : "";
  return description ? `${states} [description=${quote(description, LONGEST_MESSAGE)}]` : states;
}
