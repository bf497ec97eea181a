// What a person at the dashboard needs of a page, beside its picture.
import { dom, is } from "./dom.js";
import { announceChange } from "./fields.js";
import { focusedElement, queryEverywhere } from "./flat.js";
import { labelHint } from "./names.js";
import { privacyOf } from "./values.js";

const MOST_OPTIONS = 5000;
const WITH_PICKERS = /^(color|date|datetime-local|month|time|week)$/;
/** @type {WeakRef<HTMLSelectElement | HTMLInputElement> | null} */
let picking = null;

/** @type {(field: Element) => boolean} A select that the page styles itself draws its list in the page. */
const hasNativePicker = (field) => (is(field, "input") ? WITH_PICKERS.test(field.type) : getComputedStyle(field, "::picker(select)").appearance !== "base-select");

/** @type {(option: HTMLOptionElement) => object} */
const describeOption = (option) => ({
  label: option.label,
  group: option.closest("optgroup")?.label ?? "",
  disabled: option.hidden || option.matches(":disabled"),
});

export const personMethods = {
  openPicker() {
    const field = CSS.supports("selector(:open)") ? queryEverywhere("select:open, input:open").find(hasNativePicker) : null;
    if (!field || !(is(field, "select") || is(field, "input"))) return null;
    picking = new WeakRef(field);
    const label = field.ariaLabel ?? labelHint(field);
    if (is(field, "input")) return { kind: field.type, label, value: field.value, options: [], least: field.min, most: field.max, step: field.step };
    const options = [...field.options].slice(0, MOST_OPTIONS).map(describeOption);
    return { kind: "select", label, value: String(field.selectedIndex), options, least: "", most: "", step: "" };
  },

  /** @type {(value: string) => boolean} Whether this document had the field. */
  pick(value) {
    const field = picking?.deref();
    picking = null;
    if (!field || !dom.isConnected(field)) return false;
    const before = is(field, "select") ? String(field.selectedIndex) : field.value;
    if (is(field, "select")) field.selectedIndex = Number(value);
    else field.value = value;
    if (value !== before) announceChange(field);
    return true;
  },

  focusedSecret() {
    const field = focusedElement();
    return field && is(field, "input") && privacyOf(field) === "secret" ? field.value : null;
  },

  /** @type {(text: string) => "absent" | "taken" | "line" | "lines"} A page may spread a pasted code over its boxes. */
  offerPaste(text) {
    const field = focusedElement();
    if (!field || !document.hasFocus() || /^i?frame$/.test(dom.localName(field))) return "absent";
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    if (!dom.dispatchEvent(field, new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true }))) return "taken";
    return is(field, "input") ? "line" : "lines";
  },
};
