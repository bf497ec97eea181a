// Gives each node an id that lasts as long as it stands for the same thing.
//
// Lists and panes recycle their nodes, so the DOM node alone is not enough. A node keeps its id while its role, its
// name, the record that it sits in and the titles over it stay the same. A record is known by the text that sets it apart.
import { dom, is } from "./dom.js";
import { findAncestor, generatedIn, isWithin } from "./flat.js";
import { RECORD_ROLES, piecesOf } from "./nodes.js";
import { hasWords } from "./text.js";
import { hasSerialNumber, withoutCounts, withoutSmallNumbers, withoutTicks } from "./ticks.js";
import { isUntouched, noteTitle, replacedTitle, titlesOver } from "./titles.js";

/** @import { View } from "./ticks.js" */
/** @import { Title } from "./titles.js" */
/** @import { TreeNode } from "./nodes.js" */

/**
 * @typedef {object} Cause The action whose result is being read.
 * @property {Element | null} target What got its input.
 * @property {Title[]} titles Those over the target, as it got the input.
 * @property {{element: Element}[]} touched What it changed.
 *
 * @typedef {object} ListRecord One of several alike: a row, a card, an item.
 * @property {Element} element
 * @property {View} view
 * @property {string[]} marks The pieces that set it apart.
 * @property {string | undefined} serial Its first piece with a long number.
 * @property {boolean} namesItself It is more than a row of buttons, and so needs no title.
 * @property {Set<string>} buttons Their names.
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
 * @property {boolean} control
 * @property {string | null} address A link's.
 * @property {Title[]} titles
 * @property {number | null} near
 */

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
/** @type {Cause | null} */
let cause = null;
/** @type {Title[]} */
const NO_TITLES = [];

/** @param {Cause | null} action Null once its result has been read. */
export function readAsResultOf(action) {
  cause = action;
}

/** @type {(start: Element | null) => Element | null} The control that it is, or lies in. */
export const controlAround = (start) => findAncestor(start, (element) => identities.get(element)?.control);

/** @type {(element: Element) => boolean} */
const wasActedIn = (element) => isWithin(cause?.target, element);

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

/** @type {(node: TreeNode) => string[]} */
const buttonsIn = ({ children }) => children.flatMap((child) => (child.role === "button" ? [child.name] : buttonsIn(child)));

/** @type {(node: TreeNode, element: Element, pieces: string[], siblings: Siblings) => ListRecord} */
const newRecord = (node, element, pieces, siblings) => {
  const labels = pieces.filter((piece) => hasWords(withoutTicks(piece)));
  const label = labels.find((piece) => siblings.isUnique(piece, withoutTicks)) ?? labels.at(0);
  // "Order 1001" in a list is its number. "Count: 1" beside "Reset" is not.
  const numbersCount = RECORD_ROLES.has(node.role) || label === undefined || !siblings.isUnique(label, withoutSmallNumbers);
  const view = numbersCount ? withoutTicks : withoutSmallNumbers;
  const marks = label === undefined ? [] : [label];
  if (pieces.length && !hasWords(pieces[0]) && /\d/.test(pieces[0])) marks.push(pieces[0]);
  return {
    element, view, marks: marks.map(view), serial: undefined, buttons: new Set(buttonsIn(node)), label: label ?? pieces[0] ?? "",
    namesItself: RECORD_ROLES.has(node.role) || (!node.control && node.children.some((child) => !child.control)),
    text: "", content: null, outer: null, harmless: false,
  };
};

/** @type {(record: ListRecord, pieces: string[]) => boolean} */
const bearsMarks = (record, pieces) =>
  record.marks.length > 0 && record.marks.every((mark) => pieces.some((piece) => record.view(piece) === mark));

/** @type {(record: ListRecord, pieces: string[]) => boolean} A toolbar shows only under the pointer. */
const hasOnlyLostButtons = ({ text, buttons }, pieces) => {
  const before = text.split("\n");
  return pieces.every((piece) => before.includes(piece)) && before.every((piece) => pieces.includes(piece) || buttons.has(piece));
};

/** @type {(record: ListRecord, pieces: string[]) => boolean} Two orders may have one customer. An edit makes no new order. */
const keepsSerial = ({ serial, element }, pieces) =>
  serial === undefined || wasActedIn(element) || pieces.some((piece) => withoutTicks(piece) === withoutTicks(serial));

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
  const isSame = record && (record.text === text || (bearsMarks(record, pieces) && keepsSerial(record, pieces)) || hasOnlyLostButtons(record, pieces));
  if (!record || !isSame || !continues(record.outer, outer)) {
    if (pieces.length > MOST_PIECES) return outer;
    record = newRecord(node, element, pieces, siblings);
    records.set(element, record);
    const alone = loners.get(element);
    record.harmless = !earlier && (!alone || bearsMarks(record, piecesOf(alone, MOST_PIECES)));
  }
  if (record.text !== text && RECORD_ROLES.has(node.role)) record.serial = pieces.find(hasSerialNumber);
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

/** @type {(before: string, after: string, element: Element) => boolean} */
const isSameName = (before, after, element) => {
  if (before === after || withoutCounts(before) === withoutCounts(after)) return true;
  const changed = cause?.touched.map((each) => each.element) ?? [];
  if (wasActedIn(element) && changed.every((each) => isWithin(each, element))) {
    return withoutSmallNumbers(before) === withoutSmallNumbers(after); // It counts its own clicks.
  }
  // A time or a price ticks by itself. One that an action has changed is another slot, or another bill.
  const wasChanged = changed.some((each) => isWithin(each, element) || isWithin(element, each));
  return !wasChanged && withoutTicks(before) === withoutTicks(after);
};

/** @type {(identity: Identity, titles: Title[]) => boolean} A calendar's arrows outlast the month that they turn. */
const isInSamePane = (identity, titles) => {
  const replaced = replacedTitle(identity.titles, titles);
  return !replaced || Boolean(cause?.titles.some((title) => title.text === replaced.text));
};

/** @type {(identity: Identity, now: Pick<Identity, "role" | "name" | "record" | "address" | "titles">, element: Element) => boolean} */
const isSameThing = (identity, { role, name, record, address, titles }, element) =>
  identity.role === role &&
  continues(identity.record, record) &&
  isSameName(identity.name, name, element) &&
  (identity.address === address || wasActedIn(element)) &&
  isInSamePane(identity, titles);

/** @type {(element: Element) => string | null} */
const addressOf = (element) => {
  const address = dom.getAttribute(element, "href");
  return address && !/^(#$|javascript:)/.test(address) ? address : null;
};

/** @type {(node: TreeNode, source: Element | Text, record: ListRecord | null) => number} */
export const identify = (node, source, record) => {
  const element = /** @type {Element} */ (source);
  const { role, control } = node;
  noteTitle(node, element);
  // Only what can be acted on is known by its name: a cell or a heading may change its text.
  const name = control ? node.name : "";
  const address = control && role === "link" ? addressOf(element) : null;
  const titles = control && !address && !record?.namesItself ? titlesOver(element) : NO_TITLES;
  let identity = identities.get(source);
  if (!identity || !isSameThing(identity, { role, name, record, address, titles }, element)) {
    identity = { id: ++lastId, node: new WeakRef(source), role, name, record, control, address, titles, content: "", label: null, near: null };
    identities.set(source, identity);
    byId.set(identity.id, identity);
  }
  identity.name = name;
  identity.record = record;
  identity.control = control;
  identity.address = address;
  identity.titles = titles;
  if (control) {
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
  if (identity.address && identity.address !== addressOf(element)) return false;
  if (!identity.titles.every(isUntouched)) return false;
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
