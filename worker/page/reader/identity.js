// Gives each node an id that lasts as long as it stands for the same thing.
//
// Lists recycle their nodes, so the DOM node alone is not enough. A node keeps its id while its role, its name
// (numbers apart) and the record that it sits in stay the same. A record is known by the text that sets it apart.
import { dom, is } from "./dom.js";
import { generatedIn, isWithin } from "./flat.js";
import { RECORD_ROLES, piecesOf } from "./nodes.js";
import { hasWords } from "./text.js";

/** @import { TreeNode } from "./nodes.js" */

/**
 * @typedef {(text: string) => string} View What is left of a piece of text when what may tick is taken out.
 *
 * @typedef {object} ListRecord One of several alike: a row, a card, an item.
 * @property {Element} element
 * @property {View} view
 * @property {string[]} marks The pieces that set it apart.
 * @property {string} label
 * @property {string} text
 * @property {string | null} content
 * @property {ListRecord | null} outer
 * @property {boolean} harmless It became a record only by gaining a twin.
 *
 * @typedef {object} Identity
 * @property {number} id
 * @property {WeakRef<Element | Text>} node
 * @property {string} role
 * @property {string} name
 * @property {ListRecord | null} record
 * @property {string | null} content
 * @property {string | null} label
 * @property {number | null} near
 */

const TICKING = new RegExp(
  String.raw`\d+:\d\d(:\d\d)?|\(\d+\)|[$€£¥]\s?[\d.,]+|\b\d[\d.,]*\s?(%|(m?s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|[kmg]i?b)\b)`,
  "gi",
);
/** @type {View} A task that is struck through is the same task. */
const withoutTicks = (text) => text.replaceAll("~~", "").replace(TICKING, "#");
/** @type {View} */
const withoutNumbers = (text) => text.replaceAll("~~", "").replace(/\d[\d.,]*/g, "#");
const MOST_PIECES = 60; // Anything larger is layout, not a record.

/** @type {WeakMap<Node, Identity>} */
const identities = new WeakMap();
/** @type {Map<number, Identity>} */
const byId = new Map();
/** @type {WeakMap<Element, ListRecord>} */
const records = new WeakMap();
/** @type {WeakMap<Element, TreeNode>} What a box held while it had no twin, and so was not yet known to be a record. */
const loners = new WeakMap();
let lastId = 0;

/** @type {(node: Node | null) => Identity | undefined} */
export const identityOf = (node) => (node ? identities.get(node) : undefined);
/** @type {(id: number) => Identity | undefined} The node may stand for something else by now. */
export const identityWithId = (id) => byId.get(id);
/** @type {(id: number) => Element | undefined} */
export const elementWithId = (id) => /** @type {Element | undefined} */ (byId.get(id)?.node.deref());
/** @type {(element: Element) => boolean} */
export const isKnownRecord = (element) => records.has(element);
/** @type {(element: Element, node: TreeNode) => void} */
export const rememberLoner = (element, node) => void loners.set(element, node);

/** How often each piece of text occurs among the records of one parent. Only counted when a record is new. */
export class Siblings {
  /** @type {Map<View, Map<string, number>>} */
  #counts = new Map();

  /** @param {TreeNode} parent */
  constructor(parent) {
    this.parent = parent;
  }

  /** @param {string} piece @param {View} view */
  isUnique(piece, view) {
    let counts = this.#counts.get(view);
    if (!counts) {
      this.#counts.set(view, (counts = new Map()));
      for (const child of this.parent.children) {
        if (!child.repeated) continue;
        for (const each of new Set(piecesOf(child, MOST_PIECES).map(view))) counts.set(each, (counts.get(each) ?? 0) + 1);
      }
    }
    return counts.get(view(piece)) === 1;
  }
}

/** @type {(node: TreeNode, element: Element, pieces: string[], siblings: Siblings) => ListRecord} */
const newRecord = (node, element, pieces, siblings) => {
  const labels = pieces.filter((piece) => hasWords(withoutTicks(piece)));
  const label = labels.find((piece) => siblings.isUnique(piece, withoutTicks)) ?? labels.at(0);
  // "Order 1001" in a list is its number. "Count: 1" beside "Reset" is not.
  const numbersCount = RECORD_ROLES.has(node.role) || label === undefined || !siblings.isUnique(label, withoutNumbers);
  const view = numbersCount ? withoutTicks : withoutNumbers;
  const marks = label === undefined ? [] : [label];
  if (pieces.length && !hasWords(pieces[0]) && /\d/.test(pieces[0])) marks.push(pieces[0]);
  return { element, view, marks: marks.map(view), label: label ?? pieces[0] ?? "", text: "", content: null, outer: null, harmless: false };
};

/** @type {(record: ListRecord, pieces: string[]) => boolean} */
const bearsMarks = (record, pieces) =>
  record.marks.length > 0 && record.marks.every((mark) => pieces.some((piece) => record.view(piece) === mark));

/**
 * A box that gains a twin becomes a record. That is harmless to what is in it, if it still holds what it held.
 * @type {(before: ListRecord | null, record: ListRecord | null) => boolean}
 */
const continues = (before, record) => {
  while (record !== before && record?.harmless) record = record.outer;
  return record === before;
};

/** @type {(node: TreeNode, siblings: Siblings, outer: ListRecord | null) => ListRecord | null} */
export const recordOf = (node, siblings, outer) => {
  const element = /** @type {Element} */ (node.source);
  const pieces = piecesOf(node, MOST_PIECES);
  const text = pieces.join("\n");
  const earlier = records.get(element);
  let record = earlier;
  if (!record || !continues(record.outer, outer) || !(record.text === text || bearsMarks(record, pieces))) {
    if (pieces.length > MOST_PIECES) return outer;
    record = newRecord(node, element, pieces, siblings);
    records.set(element, record);
    const alone = loners.get(element);
    record.harmless = !earlier && (!alone || bearsMarks(record, piecesOf(alone, MOST_PIECES)));
  }
  record.text = text;
  record.outer = outer;
  record.content = dom.textContent(element);
  return record;
};

/** @type {(element: Element) => number | null} It grows when the element's box gains a twin. */
const nearCount = (element) => {
  const parent = dom.parentElement(element);
  const grandparent = parent && dom.parentElement(parent);
  return grandparent && dom.childElementCount(grandparent);
};

/** @type {(node: TreeNode, source: Element | Text, record: ListRecord | null) => number} */
export const identify = (node, source, record) => {
  let identity = identities.get(source);
  // Only what can be acted on is known by its name: a cell or a heading may change its text.
  const name = node.control ? node.name : "";
  const renamed = identity && identity.name !== name && withoutNumbers(identity.name) !== withoutNumbers(name);
  if (!identity || renamed || identity.role !== node.role || !continues(identity.record, record)) {
    identity = { id: ++lastId, node: new WeakRef(source), role: node.role, name, record, content: "", label: null, near: null };
    identities.set(source, identity);
    byId.set(identity.id, identity);
  }
  identity.name = name;
  identity.record = record;
  if (node.control) {
    const element = /** @type {Element} */ (source);
    identity.content = dom.textContent(element);
    identity.label = dom.getAttribute(element, "aria-label");
    identity.near = record ? null : nearCount(element);
  }
  return identity.id;
};

/** @type {(element: Element, identity: Identity) => boolean} A cheap test that nothing which decides its identity has changed. */
export const looksUntouched = (element, identity) => {
  if (identities.get(element) !== identity) return false;
  if (!identity.record && identity.near !== nearCount(element)) return false;
  if (is(element, "input") && identity.role === "button") return false; // Its name is its value.
  if (identity.name && (identity.content !== dom.textContent(element) || identity.label !== dom.getAttribute(element, "aria-label"))) return false;
  for (let record = identity.record; record; record = record.outer) {
    if (record.content !== dom.textContent(record.element) || !isWithin(element, record.element)) return false;
  }
  return true;
};

/** @param {number} lines How many the page has now. */
export function forgetRemovedNodes(lines) {
  if (byId.size < 2 * lines + 5000) return;
  for (const [id, identity] of byId) {
    const node = identity.node.deref();
    if (node && dom.isConnected(generatedIn.get(node) ?? node) && identities.get(node) === identity) continue;
    byId.delete(id);
    // If the node comes back, it gets a new id, which can be resolved again.
    if (node && identities.get(node) === identity) identities.delete(node);
  }
}
