// Reads a dropdown that a page draws itself: its list, and what it holds. `tools/dropdowns.py` does the clicking.
import { ariaOf, isOn, token } from "./aria.js";
import { dom, is, isElement, isField, isText, rootOf, styleOf } from "./dom.js";
import { childrenOf, elementAt, findAncestor, focusedElement, isWithin, parentOf, queryEverywhere } from "./flat.js";
import { elementWithId } from "./identity.js";
import { forgetReading } from "./memo.js";
import { labelHint, labelsOf, nameOf, readText } from "./names.js";
import { Refusal } from "./resolve.js";
import { roleOf } from "./roles.js";
import { UNDRAWN, isShown } from "./sight.js";
import { checkedState, isDisabled } from "./states.js";
import { squeeze, words } from "./text.js";
import { nextFrame, nextTurn, now } from "./time.js";
import { elementsUnder, fieldsWithin, findWithin, idFor, isBackingField, isConcealed, isTextField, standInFor, wrappersOf } from "./widgets.js";

const LISTS = "[role~=listbox], [role~=menu], [role~=tree]";
const OPTION_ROLES = words("option menuitem menuitemradio menuitemcheckbox treeitem radio row");
const STANDING_LISTS = words("listbox radiogroup");
const MOST_LABELS = 2000;
const ONE_ROW = 40;
const LONGEST_FADE = 600;

/** @type {WeakMap<Element, Set<Element>>} The lists that were on show before a dropdown was opened, and so are not its own. */
const otherLists = new WeakMap();

/** @type {WeakMap<Element, Element>} */
const lastLists = new WeakMap();
/** @type {WeakSet<Element>} Those that are known to keep `aria-expanded` up to date. */
const tellsExpansion = new WeakSet();

/** @type {(id: number) => Element} Whatever its name is by now, since that often includes its value. */
const dropdownWithId = (id) => {
  const control = elementWithId(id);
  if (!control || !dom.isConnected(control)) throw new Refusal("gone");
  return control;
};

/** @type {(root: Element, skips?: (element: Element) => boolean) => {text: string, element: Element}[]} */
const textsIn = (root, skips = () => false) => {
  const style = styleOf(root);
  if (UNDRAWN.has(dom.localName(root)) || style.display === "none" || style.visibility !== "visible") return [];
  if (style.overflow !== "visible" && style.display !== "contents" && isConcealed(root)) return [];
  const children = childrenOf(root, dom.localName(root));
  const text = squeeze(children.filter(isText).map((node) => node.data).join("")).toWellFormed();
  const inner = children.filter(isElement).filter((child) => !skips(child)).flatMap((child) => textsIn(child, skips));
  return text ? [{ text, element: root }, ...inner] : inner;
};

// The list.

/** @type {(element: Element) => boolean} */
const hasArea = (element) => !isConcealed(element) || (styleOf(element).display === "contents" && elementsUnder(element).some(hasArea));

/** @type {(list: Element) => Element | undefined} A virtual list may give its role to an empty box, and draw its rows beside that. */
const drawnFor = (list) => {
  if (hasArea(list)) return list;
  const parent = parentOf(list);
  const hasProxies = isShown(list) && dom.querySelector(list, "[role~=option]") !== null;
  return hasProxies && parent && hasArea(parent) && !fieldsWithin(parent).some((field) => field !== list && roleOf(field) === "combobox") ? parent : undefined;
};

/** @type {(control: Element) => Element[]} It, and those that share the work of a combobox with it. */
const partsOfControl = (control) => [
  control,
  ...wrappersOf(control).slice(0, 2).filter((outer) => roleOf(outer) === "combobox"),
  ...findWithin(control, isTextField),
];

/** @type {(part: Element) => Element[]} */
const controlledBy = (part) => {
  const ids = `${ariaOf(part).controls ?? ""} ${ariaOf(part).owns ?? ""}`.split(/\s+/).filter(Boolean);
  const active = dom.ariaActiveDescendantElement(part);
  const related = [...ids.map((id) => rootOf(part).getElementById(id)), ...(part.ariaControlsElements ?? []), active && dom.closest(active, LISTS)];
  return related.filter((element) => element !== null);
};

const shownLists = () => queryEverywhere(LISTS).filter(drawnFor);

/** @type {(control: Element) => Element | undefined} What holds its options, if that is on show. */
const listOf = (control) => {
  if (STANDING_LISTS.has(roleOf(control)) && !ariaOf(control).expanded) return control;
  const parts = partsOfControl(control);
  const states = parts.map((part) => token(ariaOf(part).expanded)).filter(Boolean);
  const known = otherLists.get(control);
  const isNew = (/** @type {Element} */ list) => known !== undefined && !known.has(list);
  const stated = parts.flatMap(controlledBy).filter((list) => !isWithin(control, list));
  // One that says that it is closed may still be fading out.
  if (states.includes("true")) tellsExpansion.add(control);
  else if (tellsExpansion.has(control) || (states.length && stated.length)) return undefined;
  const list = stated.find(drawnFor) ?? shownLists().findLast((each) => isNew(each) && !isWithin(control, each));
  return list && drawnFor(list);
};

/** @type {(list: Element) => Element[]} Rows with no role: the siblings among which the list's text first parts. */
const plainRows = (list) => {
  let rows = [list];
  for (;;) {
    const inner = elementsUnder(rows[0]).filter((child) => textsIn(child).length > 0);
    const isOneRow = rows[0] !== list && (styleOf(rows[0]).cursor === "pointer" || ariaOf(rows[0]).disabled !== undefined);
    if (!inner.length || isOneRow) break;
    rows = inner;
    if (rows.length > 1) break;
  }
  // What does not invite a click is a heading, or says that nothing was found.
  return rows.filter((row) => row !== list && (/^(pointer|not-allowed)$/.test(styleOf(row).cursor) || is(row, "li")));
};

/** @type {(list: Element) => Element[]} */
const optionsIn = (list) => {
  /** @type {(root: Element) => Element[]} */
  const within = (root) =>
    findWithin(root, (element) => OPTION_ROLES.has(roleOf(element))).flatMap((option) => (roleOf(option) === "treeitem" ? [option, ...within(option)] : [option]));
  const isDrawn = (/** @type {Element} */ option) => is(option, "input") || hasArea(option);
  const options = within(list).filter((option) => isDrawn(option) && !isProxy(option));
  return options.length ? options : plainRows(list);
};

/** @type {(option: Element) => boolean} */
const isProxy = (option) => {
  const list = dom.closest(option, LISTS);
  return list !== null && !hasArea(list);
};

/** @type {(option: Element) => string} */
const labelOf = (option) => ((is(option, "input") ? "" : readText(option)) || nameOf(option)).toWellFormed();

/** @type {(option: Element) => boolean | null} */
const markOn = (option) => {
  if (is(option, "input")) return checkedState(option) === "true";
  const { checked, selected } = ariaOf(option);
  return token(checked ?? selected) ? isOn(checked ?? selected) : null;
};

/** @type {(option: Element) => boolean} */
const hasCheckbox = (option) => roleOf(option) === "menuitemcheckbox" || dom.querySelector(option, "input[type=checkbox]") !== null;

/** @type {(option: Element) => string[]} Other ways to name it, the surest first. */
const aliasesOf = (option) => {
  const stated = ["data-value", "value", "aria-label", "title"].map((name) => dom.getAttribute(option, name) ?? "");
  return [...stated, textsIn(option)[0]?.text ?? ""].map(squeeze);
};

/** @type {(options: Element[], wanted: string) => Element | undefined} */
const matchIn = (options, wanted) => {
  const names = options.map((option) => [labelOf(option), ...aliasesOf(option)]);
  for (const fold of [(/** @type {string} */ text) => text, (/** @type {string} */ text) => text.toLowerCase()]) {
    for (let rank = 0; rank < (names[0]?.length ?? 0); rank++) {
      const matches = options.filter((_, index) => names[index][rank] && fold(names[index][rank]) === fold(squeeze(wanted)));
      // A first line that several options share names none of them.
      if (matches.length === 1 || (matches.length && rank === 0)) return matches.find((option) => !isBarred(option)) ?? matches[0];
    }
  }
  return undefined;
};

/** @type {(option: Element) => boolean} */
const isBarred = (option) => isDisabled(option) || styleOf(option).cursor === "not-allowed";

/** @type {(list: Element, option: Element | undefined) => Element | null} */
const scrollerOf = (list, option) => {
  const bound = STANDING_LISTS.has(roleOf(list)) ? wrappersOf(list)[1] : parentOf(list);
  const scrolls = (/** @type {Element} */ element) => dom.scrollHeight(element) > dom.clientHeight(element) + 4 && /auto|scroll|hidden/.test(styleOf(element).overflowY);
  const found = findAncestor(option && parentOf(option), (outer) => scrolls(outer) || outer === bound || outer === document.body);
  return found && found !== document.body && scrolls(found) ? found : null;
};

/**
 * Finds an option, scrolling through a list that draws only the rows in view. With no `limit` it does not scroll.
 * @param {{id: number, wanted: string, limit: number}} request
 */
async function findOption({ id, wanted, limit }) {
  const control = dropdownWithId(id);
  const deadline = now() + limit;
  /** @type {Set<string>} */
  const labels = new Set();
  for (let page = 0; ; page++) {
    forgetReading();
    const list = listOf(control);
    const options = list ? optionsIn(list) : [];
    const match = matchIn(options, wanted);
    if (match) {
      const highlighted = partsOfControl(control).some((part) => dom.ariaActiveDescendantElement(part) === match);
      const option = { id: idFor(match), label: labelOf(match), disabled: isBarred(match), marked: markOn(match), highlighted, role: roleOf(match) };
      return { option, labels: [], whole: true };
    }
    const scroller = list && scrollerOf(list, options[0]);
    if (page || !limit || !scroller?.scrollTop) options.forEach((option) => labels.add(labelOf(option)));
    const missing = (/** @type {boolean} */ whole) => ({ option: null, labels: [...labels].filter(Boolean).slice(0, MOST_LABELS), whole });
    if (!scroller) return missing(true);
    if (now() >= deadline) return missing(false);
    const from = scroller.scrollTop;
    const drawnTo = Math.max(...options.slice(-50).map((option) => dom.getBoundingClientRect(option).bottom)) - dom.getBoundingClientRect(scroller).top;
    scroller.scrollTo({ top: page === 0 && from > 0 ? 0 : from + Math.max(drawnTo - ONE_ROW, dom.clientHeight(scroller) / 2), behavior: "instant" });
    if (Math.abs(scroller.scrollTop - from) < 1) return missing(true);
    await nextFrame().then(nextTurn).then(nextTurn);
    // A list that draws late would otherwise be passed over.
    for (let frames = 0; frames < 10 && !fillsView(control, scroller); frames++) await nextFrame();
  }
}

/** @type {(control: Element, scroller: Element) => boolean} */
const fillsView = (control, scroller) => {
  const list = listOf(control);
  const boxes = (list ? optionsIn(list) : []).map((option) => dom.getBoundingClientRect(option));
  const view = dom.getBoundingClientRect(scroller);
  return boxes.some((box) => box.top < view.top + 2 * ONE_ROW) && boxes.some((box) => box.bottom > view.bottom - ONE_ROW);
};

// What it holds.

/** @type {(element: Element) => boolean} */
const isFramed = (element) => {
  const style = styleOf(element);
  const isDrawn = parseFloat(style.borderBottomWidth) > 0 || style.boxShadow !== "none" || style.backgroundColor !== "rgba(0, 0, 0, 0)";
  return isDrawn && !isConcealed(element);
};

/** @type {(control: Element) => Element} The box that a person takes for the field, which shows its value. */
const boxOf = (control) => {
  let box = control;
  if (!isTextField(control) && textsIn(control).length) return box;
  const labels = [...labelsOf(control), ...(dom.ariaLabelledByElements(control) ?? [])].filter((label) => is(label, "label"));
  for (const outer of wrappersOf(control)) {
    const isOtherField = (/** @type {Element} */ field) => !isWithin(control, field) && (isField(field) || roleOf(field) === "combobox");
    const grows = box !== control && dom.getBoundingClientRect(outer).height > dom.getBoundingClientRect(box).height + ONE_ROW && !isFramed(outer);
    if (isFramed(box) || grows || fieldsWithin(outer).some(isOtherField) || labels.some((label) => isWithin(label, outer))) break;
    box = outer;
  }
  return box;
};

/** @type {(control: Element) => HTMLSelectElement | undefined} */
const backingSelectOf = (control) => {
  const around = wrappersOf(control).at(-1) ?? parentOf(control);
  const selects = around ? [...dom.querySelectorAll(around, "select")].filter((select) => is(select, "select")) : [];
  return selects.find((select) => isBackingField(select) && partsOfControl(control).includes(standInFor(select) ?? select));
};

/** @type {(select: HTMLSelectElement) => string[] | null} Null if it carries only keys, which name no option. */
const labelsHeldBy = (select) => {
  const chosen = [...select.selectedOptions];
  if (chosen.some((option) => option.value && !squeeze(option.label))) return null;
  return chosen.map((option) => squeeze(option.label).toWellFormed()).filter(Boolean);
};

/** @type {(control: Element, list: Element | undefined) => {text: string, element: Element}[]} */
const shownBy = (control, list) => {
  const isAside = (/** @type {Element} */ element) => element === list || isField(element) || is(element, "label") || is(element, "legend") || "live" in ariaOf(element);
  return list === control ? [] : textsIn(boxOf(control), isAside).filter(({ text }) => /[\p{L}\p{N}\p{So}]/u.test(text));
};

/** @type {(control: Element, shown: Element) => Element | undefined} The cross on one of several chosen values. */
const removerOf = (control, shown) => {
  const box = boxOf(control);
  const inputs = partsOfControl(control).filter(isTextField);
  const removes = (/** @type {Element} */ element) =>
    !isWithin(shown, element) && isShown(element) && (roleOf(element) === "button" || dom.localName(element) === "svg" || /^[×✕✖]$/.test(dom.textContent(element) ?? ""));
  for (const chip of [shown, ...wrappersOf(shown).slice(0, 3)]) {
    if (chip === box || !isWithin(chip, box) || inputs.some((input) => isWithin(input, chip))) return undefined;
    if (textsIn(chip).filter(({ text }) => /[\p{L}\p{N}]/u.test(text)).some(({ element }) => element !== shown && !findAncestor(element, (outer) => outer !== chip && isWithin(outer, chip) && roleOf(outer) === "button"))) return undefined;
    const remover = findWithin(chip, removes).at(-1);
    if (remover) return remover;
  }
  return undefined;
};

/** @type {(control: Element) => HTMLInputElement | HTMLTextAreaElement | undefined} */
const searchFieldOf = (control) => {
  const list = listOf(control);
  const focused = focusedElement();
  const popup = list && list !== control ? [list, ...wrappersOf(list).slice(0, 2)].filter((outer) => !isWithin(control, outer)).at(-1) : undefined;
  const isOpen = partsOfControl(control).some((part) => isOn(ariaOf(part).expanded));
  const candidates = [control, ...findWithin(control, isTextField), ...(popup ? findWithin(popup, isTextField) : []), ...(isOpen && focused ? [focused] : [])];
  return candidates.filter(isTextField).find((field) => isShown(field) && !field.readOnly && !field.disabled && !isOn(ariaOf(field).readonly));
};

/** @type {WeakMap<Element, {shown: string, marked: string[]}>} It may show several choices as one text, or only count them. */
const lastMarks = new WeakMap();

/** @type {(shown: {text: string}[]) => string} */
const asOneText = (shown) => shown.map(({ text }) => text).join("\n");

/** @type {(list: Element) => boolean} */
const isMultiselectable = (list) => [list, ...findWithin(list, (inner) => "multiselectable" in ariaOf(inner))].some((each) => isOn(ariaOf(each).multiselectable));

/** @type {(control: Element, list: Element | undefined, shown: {text: string}[]) => void} */
const noteMarks = (control, list, shown) => {
  if (list && isMultiselectable(list)) lastMarks.set(control, { shown: asOneText(shown), marked: optionsIn(list).filter(markOn).map(labelOf) });
};

/** @type {(control: Element) => string[]} The names by which what it holds can be chosen again. */
export const heldByDropdown = (control) => {
  const select = backingSelectOf(control);
  const backing = select && labelsHeldBy(select);
  const list = listOf(control);
  if (backing) return backing;
  if (list === control) return optionsIn(control).filter(markOn).map(labelOf);
  const shown = shownBy(control, list);
  const chips = shown.filter(({ element }) => removerOf(control, element));
  const text = isTextField(control) ? control.value.toWellFormed() : "";
  noteMarks(control, list, shown);
  const marks = lastMarks.get(control);
  if (!chips.length && marks?.shown === asOneText(shown)) return marks.marked;
  return text && !chips.length ? [text] : (chips.length ? chips : shown).map((piece) => piece.text);
};

/** @param {number} id Null if it has left the page. */
function dropdownState(id) {
  const control = elementWithId(id);
  if (!control || !dom.isConnected(control)) return null;
  const list = listOf(control);
  if (list && list !== control) lastLists.set(control, list);
  const options = list ? optionsIn(list) : [];
  const select = backingSelectOf(control);
  const shown = shownBy(control, list);
  const takesSeveral = list !== undefined && isMultiselectable(list);
  noteMarks(control, list, shown);
  const isExpanded = partsOfControl(control).some((part) => isOn(ariaOf(part).expanded));
  return {
    name: select ? (nameOf(select) || labelHint(select)).toWellFormed() : "",
    hidden: !isShown(control),
    standing: list === control,
    open: list !== control && (list !== undefined || isExpanded),
    options: options.length,
    multiple: select ? select.multiple : takesSeveral || options.some(hasCheckbox),
    searchable: searchFieldOf(control) !== undefined,
    inDialog: findAncestor(control, (outer) => /dialog/.test(roleOf(outer))) !== null,
    text: isTextField(control) ? control.value.toWellFormed() : "",
    shown: shown.map(({ text }) => text),
    chips: shown.filter(({ element }) => removerOf(control, element)).map(({ text }) => text),
    marked: options.some((option) => markOn(option) !== null) ? options.filter(markOn).map(labelOf) : null,
    backing: select ? labelsHeldBy(select) : null,
  };
}

/** What `fields.py` asks for. */
export const dropdownMethods = {
  dropdownState,
  findOption,

  /** @param {number} id Before it is opened. */
  noteOtherLists(id) {
    const control = dropdownWithId(id);
    const isOpen = partsOfControl(control).some((part) => isOn(ariaOf(part).expanded));
    otherLists.set(control, new Set(isOpen ? shownLists().slice(0, -1) : shownLists()));
  },

  /** @param {number} id Whether its list was still fading out. */
  async awaitFade(id) {
    const control = elementWithId(id);
    const list = control && lastLists.get(control);
    const isDrawn = () => Boolean(list && hasArea(list) && dom.checkVisibility(list, { opacityProperty: true }));
    const wasDrawn = isDrawn();
    for (const end = now() + LONGEST_FADE; isDrawn() && now() < end; ) await nextFrame();
    if (wasDrawn) await nextFrame();
    return wasDrawn;
  },

  /** @param {number} id What to click: itself, or null if it lies under its own value or is too small to be hit. */
  dropdownOpener(id) {
    const control = dropdownWithId(id);
    dom.scrollIntoViewIfNeeded(control);
    const box = boxOf(control);
    const { x, y, width, height } = dom.getBoundingClientRect(isConcealed(control) ? box : control);
    const hit = elementAt(x + width / 2, y + height / 2);
    const isCovered = isWithin(hit, box) && (isConcealed(control) || !isWithin(hit, control));
    return { id: idFor(isCovered ? box : control), byKeys: isCovered, reachable: isWithin(hit, box) };
  },

  /** @param {number} id */
  focusDropdown(id) {
    const control = dropdownWithId(id);
    if (!isWithin(focusedElement(), listOf(control) ?? control)) dom.focus(searchFieldOf(control) ?? control);
  },

  /** @param {number} id */
  blurDropdown(id) {
    const focused = focusedElement();
    if (focused && isTextField(focused) && isWithin(focused, dropdownWithId(id))) focused.blur();
  },

  /** @param {number} id Focuses its search field and selects the text there, which it gives. Null if there is none. */
  enterSearch(id) {
    const field = searchFieldOf(dropdownWithId(id));
    field?.focus();
    if (!field || focusedElement() !== field) return null;
    field.select();
    return field.value.toWellFormed();
  },

  /** @param {{id: number, label: string}} request */
  chipRemover({ id, label }) {
    const control = dropdownWithId(id);
    const chip = shownBy(control, listOf(control)).find(({ text }) => text === label);
    const remover = chip && removerOf(control, chip.element);
    return remover ? idFor(remover) : null;
  },
};
