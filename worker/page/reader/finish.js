// Gives a node its final shape, once its children are known: what says nothing goes, and nothing is said twice.
import { hasTwin, isDropZone, scrollState } from "./boxes.js";
import { dom, isField } from "./dom.js";
import { isKnownRecord, rememberLoner } from "./identity.js";
import { LEAF_TAGS, addAddress } from "./leaves.js";
import { hintState, markupHint, wordedHint } from "./names.js";
import { RECORD_ROLES, piecesOf } from "./nodes.js";
import { CONTROLS, NAMED_BY_CONTENT, isEditor } from "./roles.js";
import { essence, squeeze, withoutMarks, words } from "./text.js";
import { editorText, valueOf } from "./values.js";

/** @import { TreeNode } from "./nodes.js" */
/** @import { Sight } from "./sight.js" */

const MOST_PIECES = 50;
const NOTHING_IF_EMPTY = words("paragraph caption code");
const WHOLLY_STRUCK = /^~~((?:(?!~~).)*)~~$/s;

/** @type {(nodes: TreeNode[]) => TreeNode[]} */
const controlsIn = (nodes) => nodes.flatMap((node) => (CONTROLS.has(node.role) ? [node] : controlsIn(node.children)));

/** @type {(node: TreeNode) => string} */
const contentOf = ({ children }) => {
  if (children.length === 1 && children[0].role === "text") return children[0].text;
  return children.filter((child) => child.role !== "group").flatMap((child) => piecesOf(child, MOST_PIECES)).join(" ");
};

/** @type {(node: TreeNode) => boolean} */
const isPlain = (node) => !node.control && !node.states && node.role !== "iframe" && !node.children.length;

/** @type {(node: TreeNode) => boolean} Only text and pictures, in any wrappers. */
const isPlainInside = (node) => !node.control && !node.states && node.role !== "iframe" && node.children.every(isPlainInside);

/** @type {(node: TreeNode) => boolean} */
const isBareWrapper = (node) => node.role === "generic" && !node.control && !node.name && !node.states && !node.repeated;

/** @type {(node: TreeNode, element: Element) => boolean} A click on it would land on the one control that it holds. */
const onlyWrapsControl = ({ role, name, text, children }, element) => {
  if (role !== "generic" || name || text || children.length !== 1 || !CONTROLS.has(children[0].role)) return false;
  const outer = dom.getBoundingClientRect(element);
  const inner = dom.getBoundingClientRect(/** @type {Element} */ (children[0].source));
  const x = outer.x + outer.width / 2;
  const y = outer.y + outer.height / 2;
  return inner.left <= x && x <= inner.right && inner.top <= y && y <= inner.bottom && dom.getAttribute(element, "draggable") !== "true";
};

/** @param {TreeNode} node Its content is its name, unless it has another. */
function nameByContent(node) {
  const isControl = CONTROLS.has(node.role);
  const plain = node.children.every(isControl ? isPlainInside : isPlain);
  if (!node.children.length || !(plain || node.role === "heading")) return;
  const content = contentOf(node);
  if (node.children.length === 1 && node.children[0].role === "text" && (node.name ? node.name === content : !isControl)) {
    node.name = content;
    node.children = [];
    return;
  }
  const isName = node.name ? essence(node.name) === essence(content) : !isControl;
  const hasMarks = content !== withoutMarks(content);
  if (isName && (!node.name || hasMarks)) node.name = content;
  const isPartOfName = isControl && !hasMarks && essence(node.name).includes(essence(content));
  if (plain && (isName || isPartOfName) && piecesOf({ ...node, name: "" }, MOST_PIECES).length <= MOST_PIECES) node.children = [];
}

/** @param {TreeNode} node A name stays what it was when its line is struck through, as a task's is when it is done. */
function noteStrike(node) {
  const field = node.name ? "name" : "text";
  const struck = node[field].startsWith("~~") && WHOLLY_STRUCK.exec(node[field]);
  if (!struck) return;
  node[field] = struck[1];
  node.states += " [struck]";
}

/** @type {(node: TreeNode, sight: Sight) => void} */
const fillFromChildren = (node, { element, tag, aria, attributes }) => {
  if ((attributes.includes("contenteditable") || tag === "body") && isEditor(element)) {
    node.text = editorText(element);
    node.children = controlsIn(node.children);
    return;
  }
  // Text alone in a canvas is for browsers that have none.
  if (tag === "canvas") node.children = node.children.filter((child) => child.control || !/^(text|paragraph|generic|img)$/.test(child.role) || child.children.length);
  if (tag === "pre" && node.children.length > 1 && node.children.every((child) => /^(text|generic)$/.test(child.role) && isPlain(child))) {
    node.text = node.children.splice(0).map((line) => line.text).join("\n");
  }
  const [only] = node.children;
  if (node.children.length === 1 && isBareWrapper(only)) node.children = only.text ? [{ ...only, role: "text", flat: null }] : [...only.children];
  if (NAMED_BY_CONTENT.has(node.role)) nameByContent(node);
  const hasValue = aria.valuenow !== undefined || aria.valuetext !== undefined;
  if (hasValue) node.text = valueOf(element, aria);
  if (node.children.length === 1 && node.children[0].role === "text" && (!hasValue || node.children[0].text === node.text)) {
    const [{ text }] = node.children.splice(0);
    if (text !== node.name) node.text = text;
  }
  noteStrike(node);
  if (node.role === "generic" && node.control && !node.name && !node.text) node.name = squeeze(dom.getAttribute(element, "title") ?? "");
  const isBlank = !node.name && !node.text && !node.children.length;
  if (isBlank && (node.control || (node.role === "generic" && isDropZone(element)))) node.states += hintState(wordedHint(element), markupHint(element));
  if (node.role === "link") addAddress(node, element);
};

/** @type {(node: TreeNode, element: Element) => TreeNode[]} A wrapper says nothing, unless it groups one record of a list. */
const finishWrapper = (node, element) => {
  const { children } = node;
  if (!children.length && !node.text) return isDropZone(element) ? [node] : [];
  node.repeated = isKnownRecord(element) || (children.length > 1 && hasTwin(element));
  if (node.repeated) return [node];
  if (children.length > 1) rememberLoner(element, node);
  const groupsText = children.length > 1 && children.some((child) => child.role === "text");
  return node.text || groupsText ? [node] : children;
};

/** @type {(node: TreeNode, sight: Sight) => TreeNode[]} What takes its place among its siblings. */
export const finishNode = (node, sight) => {
  const { element, tag } = sight;
  if (!LEAF_TAGS.has(tag)) fillFromChildren(node, sight);
  const scrolls = node.children.length > 0 && tag !== "select" && scrollState(sight);
  if (scrolls) node.states += scrolls;
  if (node.role === "generic" && !node.control && !node.name && !scrolls) return finishWrapper(node, element);
  if (node.control && onlyWrapsControl(node, element)) return node.children;
  if (RECORD_ROLES.has(node.role)) node.repeated = true;
  else if (node.control) node.repeated = !isField(element) && (isKnownRecord(element) || hasTwin(element));
  else if (NOTHING_IF_EMPTY.has(node.role) && !node.name && !node.text && !node.children.length) return [];
  return [node];
};
