// Elements whose line does not come from walking their children: fields, pictures, frames.
import { ariaOf } from "./aria.js";
import { dom, is, rootOf } from "./dom.js";
import { hintState, labelHint, nameOf } from "./names.js";
import { makeNode, makeProperty } from "./nodes.js";
import { statesOf } from "./states.js";
import { squeeze, words } from "./text.js";
import { valueOf } from "./values.js";

/** @import { TreeNode } from "./nodes.js" */
/** @import { Sight } from "./sight.js" */

export const LEAF_TAGS = words("input textarea select img iframe frame embed video audio progress meter");
export const FRAME_ROLES = words("iframe embed");

/** @type {(element: Element, role: string, inDisabled: boolean) => TreeNode} For what has no box of its own. */
export const unboxedNode = (element, role, inDisabled) => {
  const facts = { element, tag: dom.localName(element), aria: ariaOf(element), attributes: dom.getAttributeNames(element) };
  const node = makeNode(element, role, nameOf(element));
  node.states = statesOf(facts, role, node.name, inDisabled);
  node.control = role !== "option" && role !== "group";
  return node;
};

/** @type {(node: TreeNode, element: Element) => void} */
export const addAddress = (node, element) => {
  const address = dom.getAttribute(element, "href");
  if (address && !/^(#$|javascript:)/.test(address)) node.children.unshift(makeProperty("/url", address));
};

/** @type {(select: HTMLSelectElement) => TreeNode[]} */
const optionsOf = (select) => {
  /** @type {TreeNode[]} */
  const nodes = [];
  for (const option of select.options) {
    const group = option.closest("optgroup");
    if ([option, group].some((element) => element && (element.hidden || element.style.display === "none"))) continue;
    if (group && nodes.at(-1)?.source !== group) nodes.push(unboxedNode(group, "group", false));
    const node = makeNode(option, "option", squeeze(option.ariaLabel || option.label));
    node.states = (option.selected ? " [selected]" : "") + (option.disabled || group?.disabled || select.disabled ? " [disabled]" : "");
    (group ? nodes[nodes.length - 1].children : nodes).push(node);
  }
  return nodes;
};

/** @type {(image: Element) => TreeNode[]} */
const areasOf = (image) => {
  const name = dom.getAttribute(image, "usemap")?.split("#")[1];
  const map = [...rootOf(image).querySelectorAll("map")].find((each) => each.name === name || each.id === name);
  return [...(map?.querySelectorAll("area[href], area[onclick]") ?? [])].map((area) => {
    const node = unboxedNode(area, "link", false);
    addAddress(node, area);
    return node;
  });
};

/** @type {(element: Element, least: number) => boolean} */
export const isLargerThan = (element, least) => dom.clientWidth(element) >= least && dom.clientHeight(element) >= least;

/** @type {(node: TreeNode, sight: Sight) => boolean} False if it turns out to show nothing. */
export const fillLeaf = (node, { element, tag, aria, attributes }) => {
  if (tag === "iframe" || tag === "frame" || tag === "embed" || tag === "object") {
    node.role = tag === "embed" || tag === "object" ? "embed" : "iframe";
    node.name ||= squeeze(dom.getAttribute(element, "title") ?? "");
    return isLargerThan(element, 2);
  }
  const hint = node.name ? "" : labelHint(element);
  if (tag === "img") {
    if (attributes.includes("usemap")) node.children = areasOf(element);
    node.name ||= squeeze(dom.getAttribute(element, "title") ?? "");
  } else if (is(element, "select")) {
    node.children = optionsOf(element);
  } else {
    node.text = valueOf(element, aria);
    const placeholder = squeeze(dom.getAttribute(element, "placeholder") ?? "");
    if (placeholder && placeholder !== node.name && !hint.includes(placeholder)) node.children.push(makeProperty("/placeholder", placeholder));
    if (is(element, "input") && /^(date|time|month|week|color|file)/.test(element.type)) node.states += ` [type=${element.type}]`;
  }
  node.states += hintState(hint);
  return true;
};

/** @type {(object: Element) => boolean} Its children have boxes only when it could not load what it names. */
export const showsFallback = (object) => {
  const range = document.createRange();
  range.selectNodeContents(object);
  return range.getClientRects().length > 0;
};
