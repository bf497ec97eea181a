// An element's accessible name and description, computed as Chromium does.
import { ariaOf, isAriaHidden } from "./aria.js";
import { dom, is, isElement, isField, isText, rootOf } from "./dom.js";
import { childrenOf, findAncestor } from "./flat.js";
import { generatedText } from "./generated.js";
import { perReading } from "./memo.js";
import { CONTROLS, NAMED_BY_CONTENT, RANGES, isButtonInput, isEditor, isToggle, roleOf } from "./roles.js";
import { UNDRAWN, isShown } from "./sight.js";
import { squeeze, words } from "./text.js";
import { editorText, isSecret, valueOf } from "./values.js";

/** @import { Aria } from "./aria.js" */

/**
 * @typedef {object} Traversal
 * @property {Set<Element>} visited It has the named element from the start, which so stays out of its own label.
 * @property {boolean} referenced Whether it has come through `aria-labelledby`, which is followed only once.
 * @property {boolean} hidden Whether it has started at something hidden, all of whose content then counts.
 * @property {number} depth
 */

const DEEPEST = 150;
const LABELABLE = words("button input meter output progress select textarea");
/** What is in these is no part of the name of something around them. */
const CONTAINERS = words(
  "alert alertdialog application article banner complementary contentinfo dialog document feed figure form grid group " +
    "iframe img listbox log main marquee menu menubar navigation note radiogroup search separator status table tablist " +
    "tabpanel timer toolbar tree treegrid video audio embed blockquote",
);
const DEFAULT_LABELS = new Map(Object.entries({ submit: "Submit", image: "Submit", reset: "Reset", file: "Choose File" }));

/** @type {(root: Document | ShadowRoot) => Map<Element, HTMLLabelElement[]>} `element.labels` would search the tree for each. */
const labelIndex = perReading((root) => {
  const index = new Map();
  for (const label of root.querySelectorAll("label")) {
    if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
  }
  return index;
});

/** @type {(element: Element, tag?: string) => HTMLLabelElement[]} */
export const labelsOf = (element, tag = dom.localName(element)) =>
  LABELABLE.has(tag) || tag.includes("-") ? (labelIndex(rootOf(element)).get(element) ?? []) : [];

/** @type {(element: Element) => boolean} */
const isHidden = (element) =>
  (!isShown(element) && getComputedStyle(element).display !== "contents") ||
  findAncestor(element, (outer) => dom.getAttribute(outer, "aria-hidden") === "true") !== null;

/** @type {(element: Element, tag: string, traversal: Traversal) => string} */
const contentText = (element, tag, traversal) => {
  if (traversal.depth > DEEPEST) return dom.textContent(element) ?? "";
  const inner = { ...traversal, depth: traversal.depth + 1 };
  const [before, after] = generatedText(element, tag) ?? [];
  const isFolded = tag === "details" && is(element, "details") && !element.open;
  let text = before?.spoken ?? "";
  for (const child of childrenOf(element, tag)) {
    if (isFolded && !(isElement(child) && is(child, "summary"))) continue;
    if (isText(child)) text += child.data;
    else if (isElement(child)) text += descendantText(child, inner);
  }
  return text + (after?.spoken ?? "");
};

/** @type {(element: Element, role: string, aria: Aria) => string | null} Of a field that stands in another's name. */
const embeddedValue = (element, role, aria) => {
  if (isSecret(element)) return "";
  if (is(element, "input")) return isButtonInput(element) || isToggle(element) ? null : valueOf(element, aria) || null;
  if (isField(element) || RANGES.has(role)) return valueOf(element, aria) || null;
  return role === "textbox" || role === "searchbox" ? editorText(element) || null : null;
};

/** @type {(element: Element, traversal: Traversal) => string} What it adds to the name of something around it. */
const descendantText = (element, traversal) => {
  const tag = dom.localName(element);
  if (UNDRAWN.has(tag)) return "";
  if (tag === "br" || traversal.visited.has(element)) return " ";
  const style = getComputedStyle(element);
  const aria = ariaOf(element, tag);
  if (!traversal.hidden && (style.display === "none" || isAriaHidden(aria) || dom.hasAttribute(element, "inert"))) return "";
  if (!traversal.hidden && style.visibility !== "visible") {
    const inner = { ...traversal, depth: traversal.depth + 1 };
    return traversal.depth > DEEPEST ? "" : childrenOf(element, tag).filter(isElement).map((child) => descendantText(child, inner)).join("");
  }
  traversal.visited.add(element);
  const role = roleOf(element, tag, aria);
  const stated = embeddedValue(element, role, aria) ?? statedText(element, tag, aria, traversal);
  if (stated || isField(element)) return ` ${stated || lastResort(element, aria)} `;
  const isContainer = CONTAINERS.has(role) && !traversal.referenced && !(role === "table" && !dom.querySelector(element, "th, caption"));
  const text = isContainer ? "" : contentText(element, tag, traversal);
  if (!/\S/.test(text) && role && dom.hasAttribute(element, "title")) return ` ${dom.getAttribute(element, "title")} `;
  return (style.display === "inline" || style.display === "contents") && !CONTROLS.has(role) ? text : ` ${text} `;
};

/** @type {(owner: Element, targets: readonly Element[] | null, traversal: Traversal) => string} */
const referencedText = (owner, targets, traversal) => {
  const textOf = (/** @type {Element} */ target) => {
    const tag = dom.localName(target);
    const aria = ariaOf(target, tag);
    const inner = { visited: new Set([owner, target]), referenced: true, hidden: isHidden(target), depth: traversal.depth + 1 };
    const value = target === owner ? null : embeddedValue(target, roleOf(target, tag, aria), aria);
    const own = value ?? statedText(target, tag, aria, inner);
    return own || (isField(target) ? "" : squeeze(contentText(target, tag, inner))) || lastResort(target, aria);
  };
  return squeeze((targets ?? []).map(textOf).join(" "));
};

/** @type {(element: Element, tag: string, traversal: Traversal) => string} From HTML's and SVG's own ways to name. */
const nativeText = (element, tag, traversal) => {
  /** @type {(source: Element | null) => string} */
  const textIn = (source) => {
    if (!source || traversal.visited.has(source)) return "";
    traversal.visited.add(source);
    const own = squeeze(dom.getAttribute(source, "aria-label") ?? "");
    return own || squeeze(contentText(source, dom.localName(source), { ...traversal, hidden: traversal.hidden || !isShown(source) }));
  };
  const label = squeeze(labelsOf(element, tag).map(textIn).join(" "));
  if (label) return label;
  switch (tag) {
    case "input":
      if (!is(element, "input") || !isButtonInput(element)) return "";
      return (element.type === "file" ? "" : (element.type === "image" && element.alt) || element.value) || element.title || (DEFAULT_LABELS.get(element.type) ?? "");
    case "img":
    case "area":
      return dom.getAttribute(element, "alt") ?? "";
    case "option":
    case "optgroup":
      return is(element, "option") || is(element, "optgroup") ? element.label : "";
    case "fieldset":
      return textIn(dom.querySelector(element, ":scope > legend"));
    case "table":
      return textIn(dom.querySelector(element, ":scope > caption"));
    default:
      return element instanceof SVGElement ? (element.querySelector(":scope > title")?.textContent ?? "") : "";
  }
};

/** @type {(element: Element, tag: string, aria: Aria, traversal: Traversal) => string} */
const statedText = (element, tag, aria, traversal) => {
  const followsLabels = aria.labelledby !== undefined && !traversal.referenced;
  const referenced = followsLabels ? referencedText(element, dom.ariaLabelledByElements(element), traversal) : "";
  return referenced || (aria.label && squeeze(aria.label)) || squeeze(nativeText(element, tag, traversal));
};

/** @type {(element: Element, aria: Aria) => string} */
const lastResort = (element, aria) =>
  squeeze(dom.getAttribute(element, "title") || (isField(element) && dom.getAttribute(element, "placeholder")) || aria.placeholder || "");

/** @type {(element: Element) => Traversal} */
const startAt = (element) => ({ visited: new Set([element]), referenced: false, hidden: false, depth: 0 });

/** @type {(element: Element, tag: string, aria: Aria) => string} The name that an author gave, as opposed to its content. */
export const statedName = (element, tag, aria) => statedText(element, tag, aria, startAt(element));

/** @type {(element: Element) => string} What a person reads in it. */
export const readText = (element) => squeeze(contentText(element, dom.localName(element), startAt(element)));

/** @type {(element: Element, tag?: string, aria?: Aria, role?: string) => string} */
export const nameOf = (element, tag = dom.localName(element), aria = ariaOf(element), role = roleOf(element)) => {
  const traversal = startAt(element);
  const stated = statedText(element, tag, aria, traversal);
  if (stated) return stated;
  const fromContent = (!role || NAMED_BY_CONTENT.has(role)) && tag !== "input" && !(!role && isEditor(element));
  return (fromContent && squeeze(contentText(element, tag, traversal))) || lastResort(element, aria);
};

/** @type {(element: Element, aria: Aria, attributes: string[], name: string) => string} */
export const descriptionOf = (element, aria, attributes, name) => {
  const referenced = aria.describedby === undefined ? "" : referencedText(element, dom.ariaDescribedByElements(element), startAt(element));
  const description = referenced || squeeze(aria.description || (attributes.includes("title") && dom.getAttribute(element, "title")) || "");
  return description === name ? "" : description;
};

/** @type {(element: Element) => string} */
export const errorMessageOf = (element) => referencedText(element, dom.ariaErrorMessageElements(element)?.filter(isShown) ?? [], startAt(element));

const ICON = /(?:^|[\s#])(?:fa|bi|mdi|icon|codicon|glyphicon|lucide)-(?!(?:fw|lg|sm|\dx|solid|regular|button)\b)([\w-]+)/;

/** @type {(element: Element) => string} What its author called something that shows only an icon: better than a row of bare buttons. */
export const hintFor = (element) => {
  const parts = [element, ...dom.querySelectorAll(element, "i, span, svg, use, [title]")].slice(0, 6);
  const title = parts.map((part) => squeeze(dom.getAttribute(part, "title") ?? "")).find(Boolean);
  if (title) return ` [hint=${JSON.stringify(title.slice(0, 60).toWellFormed())}]`;
  const icons = parts.map((part) => ICON.exec(`${dom.getAttribute(part, "class")} ${dom.getAttribute(part, "href")}`)?.[1]);
  const hint = icons.find(Boolean) || dom.id(element) || dom.classList(element)[0];
  return hint && /^[\w-]+$/.test(hint) ? ` [hint=${hint.slice(-40)}]` : "";
};
