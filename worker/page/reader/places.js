// Finding a field or a scrolled box again in a page that has been loaded anew.
import { dom, is } from "./dom.js";
import { parentOf, queryEverywhere } from "./flat.js";
import { identityOf } from "./identity.js";
import { perReading } from "./memo.js";
import { isToggle } from "./roles.js";
import { elementsUnder } from "./widgets.js";

/**
 * @typedef {object} Marks What a field is known by.
 * @property {string} type Its tag, with its type and role.
 * @property {string} name In its form. That of a checkbox or radio button includes its value.
 * @property {string} id
 * @property {string} label
 * @property {string} record The row or item that it is in.
 *
 * @typedef {Marks & {index: number, twins: number}} Place Which it is of how many that have its name and label.
 */

export const FIELDS = "input, textarea, select";
export const WIDGETS =
  "[contenteditable], [aria-haspopup=listbox], [role~=textbox], [role~=combobox], [role~=listbox], [role~=checkbox], [role~=switch], [role~=radio], [role~=slider], [role~=spinbutton]";
const LONGEST_MARK = 200;
const LONGEST_ADDRESS = 1000;

export const pageAddress = () => location.href.split(/[?#]/, 1)[0].slice(0, LONGEST_ADDRESS);

/** @type {(text: string | null | undefined) => string} */
const mark = (text) => (text ?? "").slice(0, LONGEST_MARK).toWellFormed();

/** @type {(element: Element) => Marks} Its label is as the last outline had it. */
export const marksOf = (element) => {
  const identity = identityOf(element);
  const isInput = is(element, "input");
  const option = isInput && isToggle(element) ? `=${element.value}` : "";
  // A button may turn a password field into a text field.
  const type = isInput ? element.type.replace("password", "text") : "";
  return {
    type: `${dom.localName(element)} ${type} ${mark(dom.getAttribute(element, "role"))}`,
    name: dom.hasAttribute(element, "name") ? mark(dom.getAttribute(element, "name") + option) : "",
    id: mark(dom.id(element)),
    label: mark(identity?.name),
    record: mark(identity?.record?.label),
  };
};

/** @type {(key: null) => Map<Element, Marks>} */
const allMarks = perReading(() => new Map(queryEverywhere(`${FIELDS}, ${WIDGETS}`).map((element) => [element, marksOf(element)])));

/** @type {(marks: Marks) => string} */
const twinKey = ({ type, name, label }) => JSON.stringify([type, name, label]);

/** @type {(key: null) => Map<string, Element[]>} */
const twinsByKey = perReading(() => Map.groupBy(allMarks(null).keys(), (element) => twinKey(/** @type {Marks} */ (allMarks(null).get(element)))));

/** @type {(element: Element, marks: Marks) => Place} `marks` are from before it was edited, which may change its label. */
export const placeOf = (element, marks) => {
  const twins = twinsByKey(null).get(twinKey(marks)) ?? [];
  const index = twins.indexOf(element);
  return { ...marks, index: Math.max(index, 0), twins: index < 0 ? twins.length + 1 : twins.length };
};

/** @type {(place: Place) => Element | undefined} None rather than another row's. */
export const findPlace = (place) => {
  const all = allMarks(null);
  const twins = twinsByKey(null).get(twinKey(place)) ?? [];
  if (place.twins === 1 && twins.length === 1) return twins[0];
  const inRecord = twins.filter((twin) => all.get(twin)?.record === place.record);
  if (inRecord.length === 1) return inRecord[0];
  if (twins.length === place.twins && inRecord.includes(twins[place.index])) return twins[place.index];
  if (twins.length && place.record) return undefined;
  // A hidden field has no label, a label may hold an error, and a name or id may be made up at each load.
  const alike = [...all].filter(([, marks]) => marks.type === place.type && (place.twins === 1 || marks.record === place.record));
  for (const key of /** @type {const} */ (["name", "label", "id"])) {
    const isOtherField = (/** @type {Marks} */ marks) => key === "id" && marks.name !== place.name;
    const found = alike.filter(([, marks]) => place[key] && marks[key] === place[key] && !isOtherField(marks));
    if (found.length === 1) return found[0][0];
  }
  return undefined;
};

/** @type {(element: Element) => string[]} Each step down is a tag, and which of the children with that tag it is. */
export const pathOf = (element) => {
  const path = [];
  for (let outer = parentOf(element), inner = element; outer; inner = outer, outer = parentOf(outer)) {
    const tag = dom.localName(inner);
    path.unshift(`${tag} ${elementsUnder(outer).filter((child) => dom.localName(child) === tag).indexOf(inner)}`);
  }
  return path;
};

/** @type {(path: string[]) => Element | undefined} */
export const followPath = (path) => {
  /** @type {Element | undefined} */
  let element = document.documentElement;
  for (const step of path) {
    const [tag, index] = step.split(" ");
    element = element && elementsUnder(element).filter((child) => dom.localName(child) === tag)[Number(index)];
  }
  return element;
};
