// What kind of field an element is, and which field is meant by a label, a wrapper or a part of a widget.
import { ariaOf, isAriaHidden, isOn } from "./aria.js";
import { dom, is, isElement, isField, styleOf } from "./dom.js";
import { childrenOf, findAncestor, parentOf } from "./flat.js";
import { identityOf } from "./identity.js";
import { isKeySink, sinkBehind, surfaceOfSink } from "./keysinks.js";
import { adopt, controlOf } from "./resolve.js";
import { isButtonInput, isEditor, isToggle, roleOf } from "./roles.js";
import { isShown } from "./sight.js";
import { words } from "./text.js";

/** @typedef {"text" | "editor" | "select" | "datalist" | "dropdown" | "slider" | "toggle" | "none"} Kind */

const TOGGLE_ROLES = words("checkbox radio switch menuitemcheckbox menuitemradio option treeitem");
const CHOOSING_ROLES = words("combobox listbox radiogroup");
const WIDGET_DEPTH = 4;

/** @type {(element: Element) => number} An id by which the worker can act on it. */
export const idFor = (element) => adopt([element])[0];

/** @type {(element: Element) => Element[]} */
export const elementsUnder = (element) => childrenOf(element, dom.localName(element)).filter(isElement);

/** @type {(root: Element, matches: (element: Element) => unknown) => Element[]} The outermost in the flat tree, in order. */
export const findWithin = (root, matches) => {
  const found = [];
  const stack = elementsUnder(root).reverse();
  for (let element = stack.pop(); element; element = stack.pop()) {
    if (matches(element)) found.push(element);
    else for (const child of elementsUnder(element).reverse()) stack.push(child);
  }
  return found;
};

/** @type {(element: Element) => Element[]} The nearest first, short of the page itself. */
export const wrappersOf = (element) => {
  const wrappers = [];
  for (let outer = parentOf(element); outer && outer !== document.body && wrappers.length < WIDGET_DEPTH; outer = parentOf(outer)) {
    wrappers.push(outer);
  }
  return wrappers;
};

/** @type {(element: Element) => boolean} Not drawn, or drawn only for screen readers. */
export const isConcealed = (element) => {
  if (!isShown(element)) return true;
  const { width, height } = dom.getBoundingClientRect(element);
  const style = styleOf(element);
  return width <= 1 || height <= 1 || (style.position === "absolute" && style.clip !== "auto");
};

/** @type {(element: Element) => element is HTMLInputElement | HTMLTextAreaElement} */
export const isTextField = (element) =>
  is(element, "textarea") || (is(element, "input") && !isButtonInput(element) && !isToggle(element) && !/^(range|hidden)$/.test(element.type));

/** @type {(element: Element) => boolean} */
const opensList = (element) => {
  const { haspopup, autocomplete } = ariaOf(element);
  if (!isTextField(element) || roleOf(element) === "button") return isOn(haspopup);
  return haspopup === "listbox" || autocomplete === "list" || wrappersOf(element).slice(0, 2).some((outer) => roleOf(outer) === "combobox");
};

/** @type {(element: Element) => boolean} Such as a date field with a calendar. Its text is its value. */
const hasOptionalPicker = (element) => {
  const { haspopup, autocomplete } = ariaOf(element);
  return isTextField(element) && !element.readOnly && haspopup === "dialog" && (autocomplete ?? "none") === "none";
};

/** @type {(element: Element) => Kind} */
export const kindOf = (element) => {
  if (is(element, "select")) return "select";
  if (isKeySink(element) || (!isField(element) && isEditor(element))) return "editor";
  const role = roleOf(element);
  if (is(element, "input") && element.type === "range") return "slider";
  if (is(element, "input") && isToggle(element)) return "toggle";
  if (role === "slider") return "slider";
  if (TOGGLE_ROLES.has(role)) return "toggle";
  if (is(element, "input") && element.list) return "datalist";
  if (hasOptionalPicker(element)) return "text";
  if (CHOOSING_ROLES.has(role) || opensList(element)) return "dropdown";
  return isTextField(element) ? "text" : "none";
};

/** @type {(element: Element) => boolean} It only carries a widget's value to the form. */
export const isBackingField = (element) =>
  (is(element, "select") || isTextField(element)) && !isKeySink(element) && !ariaOf(element).role &&
  (isConcealed(element) || isAriaHidden(ariaOf(element)) || (element.tabIndex < 0 && styleOf(element).opacity === "0"));

/** @type {(root: Element) => Element[]} */
export const fieldsWithin = (root) => findWithin(root, (element) => kindOf(element) !== "none" && isShown(element) && !isBackingField(element));

/** @type {(fields: Element[]) => Element | undefined} A dropdown's own buttons and list do not count beside its combobox. */
const theOnly = (fields) => {
  const comboboxes = fields.filter((field) => roleOf(field) === "combobox");
  const isOneDropdown = comboboxes.length === 1 && fields.every((field) => kindOf(field) === "dropdown");
  if (isOneDropdown) return comboboxes[0];
  return fields.length === 1 ? fields[0] : undefined;
};

/** @type {(field: Element) => Element | undefined} The widget that a library has put beside or around it. */
export const standInFor = (field) => {
  const kind = is(field, "select") ? "dropdown" : "editor";
  const isStandIn = (/** @type {Element | undefined} */ other) => other && kindOf(other) === kind && isShown(other);
  const around = wrappersOf(field).slice(0, 2).find((outer) => roleOf(outer) !== "radiogroup" && isStandIn(outer));
  const beside = [dom.nextElementSibling(field), dom.previousElementSibling(field)].filter((other) => other !== null);
  return around ?? beside.map((other) => (isStandIn(other) ? other : theOnly(fieldsWithin(other)))).find(isStandIn);
};

/** @type {(surface: Element) => Element | undefined} */
const sinkOf = (surface) => sinkBehind(surface) ?? elementsUnder(surface).find((child) => isKeySink(child) && surfaceOfSink(child) === surface);

/** @type {(part: Element) => Element | undefined} For what is drawn over or beside the element that takes the keys. */
const widgetAround = (part) => {
  const outer = findAncestor(part, (element) => roleOf(element) === "combobox");
  if (outer) return outer;
  const surface = findAncestor(part, (element) => element !== document.body && sinkOf(element));
  if (surface) return sinkOf(surface);
  const box = dom.getBoundingClientRect(part);
  const beside = wrappersOf(part).slice(0, 2).map((wrapper) => theOnly(fieldsWithin(wrapper))).find(Boolean);
  const other = beside && dom.getBoundingClientRect(beside);
  return beside && other && roleOf(beside) === "combobox" && other.top < box.bottom && box.top < other.bottom ? beside : undefined;
};

/** @type {(named: Element) => Element} */
export const fieldMeantBy = (named) => {
  const element = controlOf(named);
  if (isBackingField(element)) return standInFor(element) ?? element;
  if (sinkBehind(element)) return sinkBehind(element) ?? element;
  if (kindOf(element) !== "none" || dom.isContentEditable(element) || identityOf(element)?.role === "button") return element;
  return theOnly(fieldsWithin(element)) ?? widgetAround(element) ?? element;
};
