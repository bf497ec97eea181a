// What a person sees of an element: whether it is there at all, how its text is set, and its parts in screen order.
// The snapshot and Markdown both go by this.
import { ariaOf, isAriaHidden } from "./aria.js";
import { dom, is, isElement, isField, styleOf } from "./dom.js";
import { checked } from "./doubts.js";
import { childrenOf, findAncestor, focusedElement, generatedIn, isWithin, parentOf, queryEverywhere } from "./flat.js";
import { generatedText } from "./generated.js";
import { perReading } from "./memo.js";
import { inScreenOrder } from "./order.js";
import { undivided } from "./plaintext.js";
import { words } from "./text.js";

/** @import { Aria } from "./aria.js" */

/**
 * @typedef {object} Sight
 * @property {Element} element
 * @property {string} tag
 * @property {string[]} attributes Their names.
 * @property {Aria} aria
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {boolean} inline
 * @property {boolean} visible Whether it is drawn itself. What is in it may be drawn even if it is not.
 * @property {boolean} faded It is transparent. Controls in it may still be there: they show under the pointer.
 * @property {boolean} ariaHidden
 * @property {string} overflow Down the page.
 * @property {Clip} clip What of its content is cut away by a box with no area.
 * @property {boolean} unboxed It is a canvas's fallback content, which has no layout.
 * @property {"" | "super" | "sub" | "inserted"} shift
 *
 * @typedef {"" | "in-flow" | "all-but-fixed"} Clip
 */

export const UNDRAWN = words("script style noscript template head link meta title datalist desc metadata defs symbol clipPath mask");

/** @type {(element: Element) => boolean} */
export const isShown = (element) => dom.checkVisibility(element, { visibilityProperty: true });

/** @type {(box: DOMRect) => boolean} */
const isInViewport = (box) => box.right > 0 && box.bottom > 0 && box.left < innerWidth && box.top < innerHeight;

/** The dialog that makes the rest of the page inert, if there is one. */
export const modalDialog = perReading(() => {
  const open = queryEverywhere("dialog:modal");
  // Only the uppermost can hold the focus, or be hit.
  const uppermost = (/** @type {Element | null} */ start) => findAncestor(start, (element) => open.includes(element));
  return open.length < 2 ? open[0] : (uppermost(focusedElement()) ?? uppermost(document.elementFromPoint(0, 0)) ?? open[open.length - 1]);
});

/** @type {(key: null) => Element[]} */
const ariaModals = perReading(() =>
  queryEverywhere('[role~="dialog" i], [role~="alertdialog" i]').filter(
    (dialog) => isShown(dialog) && (dom.getAttribute(dialog, "aria-modal") === "true" || isWithin(focusedElement(), dialog)),
  ),
);

/** @type {(element: Element) => boolean} Libraries hide each sibling of a modal dialog, and of its ancestors. */
const liesBehindDialog = (element) => {
  const dialogs = ariaModals(null);
  const parent = dialogs.length > 0 && parentOf(element);
  if (!parent || dialogs.some((dialog) => isWithin(dialog, element) && isWithin(focusedElement(), dialog))) return false;
  const isExposed = (/** @type {Element} */ dialog) => !findAncestor(dialog, (outer) => dom.getAttribute(outer, "aria-hidden") === "true");
  return dialogs.some((dialog) => dialog !== parent && isWithin(dialog, parent) && isExposed(dialog));
};

/** @type {(element: Element, style: CSSStyleDeclaration) => boolean} Kept from the eye by one of the usual tricks. */
const isTuckedAway = (element, style) => {
  if (style.opacity === "0" || style.color === "rgba(0, 0, 0, 0)") return !dom.firstElementChild(element) || style.opacity === "0";
  if (style.position !== "absolute" && style.position !== "fixed") return false;
  const box = dom.getBoundingClientRect(element);
  const isCut = style.overflow !== "visible" || style.clip !== "auto" || style.clipPath !== "none";
  return (isCut && (box.width <= 1 || box.height <= 1)) || box.right < -1000 || box.bottom + scrollY < -1000;
};

/** @type {(element: Element, style: CSSStyleDeclaration) => boolean} */
const staysTransparent = (element, style) => {
  if (isField(element) || dom.getAnimations(element).length) return false;
  // What is further down the page may be waiting to fade in when it is scrolled to.
  return style.position === "absolute" || style.position === "fixed" || isInViewport(dom.getBoundingClientRect(element));
};

/** @type {(style: CSSStyleDeclaration) => boolean} */
const holdsAbsolutes = (style) => style.position !== "static" || style.transform !== "none";

/** @type {(element: Element, style: CSSStyleDeclaration, outer: Clip) => Clip} What is left of an ancestor's clip. */
const inheritedClip = (element, style, outer) => {
  const escapes = style.position === "fixed" || (style.position === "absolute" && outer === "in-flow");
  if (escapes || dom.matches(element, ":popover-open, :modal")) return "";
  return holdsAbsolutes(style) ? "all-but-fixed" : outer;
};

/** @type {(element: Element, style: CSSStyleDeclaration) => boolean} For a box that does not let its content overflow. */
const hasNoRoom = (element, style) => !dom.clientHeight(element) || (!dom.clientWidth(element) && style.overflowX !== "visible");

/** @type {(element: Element, style: CSSStyleDeclaration) => boolean} Such as a closed drawer, or a badge scaled to nothing. */
const isOutOfReach = (element, style) => {
  const { position } = style;
  if (position !== "fixed" && position !== "absolute") return false;
  if (/^matrix\(0, 0, 0,|^matrix\([^,]+, 0, 0, 0,/.test(style.transform)) return !isField(element);
  if (position !== "fixed" || /** @type {HTMLElement} */ (element).offsetParent) return false;
  const box = dom.getBoundingClientRect(element);
  // What is small is meant for screen readers, or comes in when it gets the focus.
  return box.width > 100 && box.height > 100 && !isInViewport(box);
};

/** @type {(tag: string, style: CSSStyleDeclaration) => Sight["shift"]} */
const shiftOf = (tag, style) => {
  if (tag === "sup") return "super";
  if (tag === "ins") return "inserted";
  const alignment = tag === "sub" ? "sub" : style.verticalAlign;
  return alignment === "super" || alignment === "sub" ? alignment : "";
};

/** @type {(element: Element, outer: Sight | null) => Sight | null} Null if nothing in it is there. */
export const sightOf = (element, outer) => {
  const tag = dom.localName(element);
  if (UNDRAWN.has(tag)) return null;
  const style = styleOf(element);
  const { display } = style;
  if (display === "none" || !display) return null;
  const attributes = dom.getAttributeNames(element);
  if (attributes.includes("inert") && outer) return null;
  const aria = ariaOf(element, tag, attributes);
  const inline = display === "inline" || display === "contents";
  const unboxed = outer !== null && (outer.unboxed || outer.tag === "canvas");
  const isBox = !inline && !unboxed && !display.startsWith("table-");

  const ariaHidden = isAriaHidden(aria);
  if (ariaHidden && (unboxed || checked(() => isTuckedAway(element, style) || liesBehindDialog(element)))) return null;
  if (isBox && (style.interactivity === "inert" || isOutOfReach(element, style))) return null;
  const fades = style.opacity === "0" && checked(() => staysTransparent(element, style));
  if (fades && style.pointerEvents === "none") return null;

  let clip = outer?.clip ? inheritedClip(element, style, outer.clip) : "";
  const visible = !clip && style.visibility === "visible";
  // The root's and the body's overflow is the viewport's.
  const overflow = isBox && tag !== "html" && tag !== "body" ? style.overflowY : "visible";
  if (overflow !== "visible" && checked(() => hasNoRoom(element, style))) clip = holdsAbsolutes(style) ? "all-but-fixed" : clip || "in-flow";
  const shift = inline || tag === "sup" || tag === "sub" ? shiftOf(tag, style) || (outer?.shift ?? "") : "";
  const faded = fades || Boolean(outer?.faded);
  return { element, tag, attributes, aria, style, display, inline, visible, faded, ariaHidden: ariaHidden || Boolean(outer?.ariaHidden), overflow, clip, unboxed, shift };
};

/** @type {(sight: Sight) => boolean} Whether the text directly in it can be read. */
export const showsText = (sight) => sight.visible && !sight.faded && !sight.clip;

/** @type {WeakMap<Element, Text[]>} */
const generatedNodes = new WeakMap();

/** @type {(element: Element, position: number, text: string) => Text} The same node each time, so that its line keeps its id. */
const generatedNode = (element, position, text) => {
  const nodes = generatedNodes.get(element) ?? [];
  generatedNodes.set(element, nodes);
  const node = (nodes[position] ??= new Text());
  node.data = text;
  generatedIn.set(node, element);
  return node;
};

/** @type {(sight: Sight) => Node[]} Its drawn children in screen order, with generated text as text nodes. */
export const partsOf = (sight) => {
  const { element, tag, style, display } = sight;
  let parts = undivided(element, childrenOf(element, tag));
  if (parts.length && !sight.inline && !display.startsWith("table-") && style.contentVisibility === "hidden") return [];
  if (tag === "details" && is(element, "details") && !element.open) {
    parts = parts.filter((part) => isElement(part) && dom.matches(part, "summary:first-of-type"));
  }
  parts = inScreenOrder(parts, style, display);
  const [before, after] = generatedText(element, tag) ?? [];
  if (before?.shown) parts.unshift(generatedNode(element, 0, before.shown));
  if (after?.shown) parts.push(generatedNode(element, 1, after.shown));
  return parts;
};

/** @returns {Element[]} The whole page, or else its modal dialog and what pops up over that. */
export function visibleRoots() {
  const modal = modalDialog(null);
  if (!modal) return document.documentElement ? [document.documentElement] : [];
  return [modal, ...queryEverywhere(":popover-open").filter((popover) => !isWithin(popover, modal))];
}

/** @type {(element: Element) => boolean} */
export const isInert = (element) => {
  const modal = modalDialog(null);
  const barrier = findAncestor(element, (outer) => outer === modal || dom.hasAttribute(outer, "inert"));
  return modal ? barrier !== modal : barrier !== null;
};
