// An element's accessible name and description, computed as Chromium does.
import { ariaOf, isAriaHidden } from "./aria.js";
import { dom, is, isElement, isField, isText, rootOf, styleOf } from "./dom.js";
import { doubt, undoubted } from "./doubts.js";
import { childrenOf, findAncestor } from "./flat.js";
import { generatedText } from "./generated.js";
import { sinkBehind } from "./keysinks.js";
import { perReading } from "./memo.js";
import { CONTROLS, NAMED_BY_CONTENT, RANGES, isButtonInput, isEditor, isToggle, roleOf } from "./roles.js";
import { UNDRAWN, isShown } from "./sight.js";
import { quote, squeeze, words } from "./text.js";
import { editorText, isSecret, valueOf } from "./values.js";

/** @import { Aria } from "./aria.js" */

/**
 * @typedef {object} Traversal
 * @property {Set<Node>} visited What has been read once is not read again. It has the named element from the start,
 *   which so stays out of its own label.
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
const indexLabels = (root) => {
  const index = new Map();
  for (const label of root.querySelectorAll("label")) {
    if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
  }
  return index;
};

export const labelIndex = undoubted(perReading(indexLabels));

/** @type {(element: Element, tag?: string) => HTMLLabelElement[]} */
export const labelsOf = (element, tag = dom.localName(element)) =>
  LABELABLE.has(tag) || tag.includes("-") ? (labelIndex(rootOf(element)).get(element) ?? []) : [];

/** @type {(element: Element) => boolean} */
const hasBox = (element) => isShown(element) || styleOf(element).display === "contents";

/** @type {(element: Element) => boolean} */
const isHidden = (element) => !hasBox(element) || findAncestor(element, (outer) => dom.getAttribute(outer, "aria-hidden") === "true") !== null;

/** @type {(element: Element, tag: string, traversal: Traversal) => string} */
const contentText = (element, tag, traversal) => {
  if (traversal.depth > DEEPEST) return dom.textContent(element) ?? "";
  const inner = { ...traversal, depth: traversal.depth + 1 };
  const children = childrenOf(element, tag);
  const [before, after] = generatedText(element, tag) ?? [];
  const isFolded = tag === "details" && is(element, "details") && !element.open;
  let text = before?.spoken ?? "";
  for (const child of children) {
    if (isFolded && !(isElement(child) && is(child, "summary"))) continue;
    if (isElement(child)) text += descendantText(child, inner);
    else if (isText(child) && !traversal.visited.has(child)) text += child.data;
    traversal.visited.add(child);
  }
  return text + (after?.spoken ?? "");
};

/** @type {(element: Element, role: string, aria: Aria) => string | null} Of a field that stands in another's name. */
const embeddedValue = (element, role, aria) => {
  if (isField(element)) doubt();
  if (isSecret(element)) return null;
  if (is(element, "input")) return isButtonInput(element) || isToggle(element) ? null : valueOf(element, aria) || null;
  if (isField(element) || RANGES.has(role)) return valueOf(element, aria) || null;
  if (role === "listbox") return [...dom.querySelectorAll(element, '[aria-selected="true"]')].map((option) => option.textContent).join(" ");
  return role === "textbox" || role === "searchbox" ? editorText(element) || null : null;
};

/** @type {(element: Element, traversal: Traversal) => string} What it adds to the name of something around it. */
const descendantText = (element, traversal) => {
  const tag = dom.localName(element);
  if (UNDRAWN.has(tag) || tag === "rt") return "";
  if (tag === "br" || traversal.visited.has(element)) return " ";
  const style = styleOf(element);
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
  // An element may list its own label, and then itself for its content.
  const labels = targets?.filter((target) => is(target, "label")) ?? [];
  const textOf = (/** @type {Element} */ target) => {
    const tag = dom.localName(target);
    const aria = ariaOf(target, tag);
    /** @type {Traversal} */
    const inner = { visited: new Set([owner, target, ...labels]), referenced: true, hidden: isHidden(target), depth: traversal.depth + 1 };
    const value = target === owner ? null : embeddedValue(target, roleOf(target, tag, aria), aria);
    const own = value ?? statedText(target, tag, aria, inner);
    const text = own || (isField(target) ? "" : squeeze(contentText(target, tag, inner))) || lastResort(target, aria);
    if (traversal.depth) for (const node of inner.visited) traversal.visited.add(node);
    return text;
  };
  return squeeze((targets ?? []).map(textOf).join(" "));
};

/** @type {(element: Element, tag: string, traversal: Traversal) => string} From HTML's and SVG's own ways to name. */
const nativeText = (element, tag, traversal) => {
  /** @type {(source: Element | null) => string} */
  const textIn = (source) => {
    if (!source || traversal.visited.has(source) || !(traversal.hidden || hasBox(source))) return "";
    traversal.visited.add(source);
    const own = squeeze(dom.getAttribute(source, "aria-label") ?? "");
    return own || squeeze(contentText(source, dom.localName(source), traversal));
  };
  const labels = labelsOf(element, tag);
  const label = labels.length > 0 && squeeze(labels.map(textIn).join(" "));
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
  const sink = role === "textbox" && sinkBehind(element);
  if (sink) return nameOf(sink);
  const traversal = startAt(element);
  const stated = statedText(element, tag, aria, traversal);
  if (stated) return stated;
  const fromContent = (!role || NAMED_BY_CONTENT.has(role)) && tag !== "input" && !(!role && isEditor(element));
  if (fromContent) return squeeze(contentText(element, tag, traversal)) || lastResort(element, aria);
  // A label decides even if it is empty or hidden. `labelHint` then tells what the field is for.
  return labelsOf(element, tag).length ? "" : lastResort(element, aria);
};

/** @type {(element: Element, aria: Aria, attributes: string[], name: string) => string} */
export const descriptionOf = (element, aria, attributes, name) => {
  const referenced = aria.describedby === undefined ? "" : referencedText(element, dom.ariaDescribedByElements(element), startAt(element));
  const title = attributes.includes("title") ? squeeze(dom.getAttribute(element, "title") ?? "") : "";
  const description = referenced || squeeze(aria.description ?? "") || (title && title !== squeeze(dom.textContent(element) ?? "") ? title : "");
  return description === name ? "" : description;
};

/** @type {(element: Element) => string} */
export const errorMessageOf = (element) => referencedText(element, dom.ariaErrorMessageElements(element)?.filter(isShown) ?? [], startAt(element));

const ICON = /(?:^|[\s#])(?:fa|bi|mdi|icon|codicon|glyphicon|lucide)-(?!(?:fw|lg|sm|\dx|solid|regular|button)\b)([\w-]+)/;

/** @type {(element: Element) => Element[]} */
const hintedParts = (element) => [element, ...dom.querySelectorAll(element, "i, span, svg, use, [title]")].slice(0, 6);

/** @type {(element: Element) => string} For a field whose label is not drawn, or says nothing. */
export const labelHint = (element) => {
  const labels = labelsOf(element);
  return labels.length ? squeeze(labels.map((label) => label.textContent).join(" ")) || lastResort(element, ariaOf(element)) : "";
};

/** @type {(element: Element) => string} What tells a person what a control with no name is for. */
export const wordedHint = (element) =>
  labelHint(element) || (hintedParts(element).map((part) => squeeze(dom.getAttribute(part, "title") ?? "")).find(Boolean) ?? "");

/** @type {(element: Element) => string} What its author called something that shows only an icon: better than a row of bare buttons. */
export const markupHint = (element) => {
  const icons = hintedParts(element).map((part) => ICON.exec(`${dom.getAttribute(part, "class")} ${dom.getAttribute(part, "href")}`)?.[1]);
  const hint = icons.find(Boolean) || dom.id(element) || dom.classList(element)[0];
  return hint && /^[\w-]+$/.test(hint) ? hint.slice(-40) : "";
};

/** @type {(words: string, markup?: string) => string} */
export const hintState = (words, markup = "") => (words ? ` [hint=${quote(words, 60)}]` : markup && ` [hint=${markup}]`);
