// The nodes of the tree that a reading builds.
import { isElement, isField } from "./dom.js";
import { NAMED_BY_CONTENT } from "./roles.js";
import { clip, words } from "./text.js";

/** @import { Flat } from "./outline.js" */
/**
 * @typedef {object} TreeNode
 * @property {Element | Text | null} source Null for a property, such as a link's address.
 * @property {string} role
 * @property {string} name
 * @property {string} states
 * @property {string} text
 * @property {TreeNode[]} children
 * @property {boolean} control
 * @property {boolean} repeated It is one record of a list.
 * @property {Flat | null} flat Only a node that is reused has it from the start.
 */

export const RECORD_ROLES = words("row listitem option treeitem article");

/** @type {(source: Element | Text | null, role: string, name?: string, text?: string) => TreeNode} */
export const makeNode = (source, role, name = "", text = "") => ({
  source, role, name, states: "", text, children: [], control: false, repeated: false, flat: null,
});

/** @type {(role: string, text: string) => TreeNode} */
export const makeProperty = (role, text) => makeNode(null, role, "", clip(text, 300));

/** @type {(node: TreeNode) => boolean} */
const holdsValue = ({ role, source }) => role === "textbox" || (source !== null && isElement(source) && isField(source));

/** @type {(node: TreeNode, most: number, pieces?: string[]) => string[]} A subtree's text, without the values of fields. */
export const piecesOf = (node, most, pieces = []) => {
  if (node.name) pieces.push(node.name);
  if (node.control && holdsValue(node)) return pieces;
  if (node.text && node.source) pieces.push(node.text);
  for (const child of node.children) {
    if (pieces.length > most || (node.name && NAMED_BY_CONTENT.has(node.role))) break;
    piecesOf(child, most, pieces);
  }
  return pieces;
};
