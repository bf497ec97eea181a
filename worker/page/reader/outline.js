// Flattens the tree into lines, and reports only the lines that the worker does not have yet.
import { isWithin } from "./flat.js";
import { Siblings, elementWithId, forgetRemovedNodes, identify, recordOf } from "./identity.js";
import { FRAME_ROLES } from "./leaves.js";
import { buildTree } from "./tree.js";

/** @import { ListRecord } from "./identity.js" */
/** @import { TreeNode } from "./nodes.js" */

/**
 * A property has the negative of its owner's id.
 * @typedef {[id: number, depth: number, role: string, name: string, states: string, text: string, flags: number]} Line
 */

const CONTROL = 1;
const RECORD = 2;
/** @type {{version: number, lines: Line[], positions: Map<number, number>}} */
let reported = { version: 0, lines: [], positions: new Map() };

export const reportedVersion = () => reported.version;

/** Reads the page, which also brings every identity up to date. */
export function currentLines() {
  /** @type {Line[]} */
  const lines = [];
  /** @type {(parent: TreeNode, parentId: number, depth: number, outer: ListRecord | null) => void} */
  const visit = (parent, parentId, depth, outer) => {
    let siblings;
    for (const node of parent.children) {
      const record = node.repeated ? recordOf(node, (siblings ??= new Siblings(parent)), outer) : outer;
      const id = node.source ? identify(node, node.source, record) : -parentId;
      const flags = (node.control ? CONTROL : 0) | (node.repeated ? RECORD : 0);
      lines.push([id, depth, node.role, node.name, node.states, node.text, flags]);
      if (node.children.length) visit(node, id, depth + 1, record);
    }
  };
  visit(buildTree(), 0, 0, null);
  forgetRemovedNodes(lines.length);
  return lines;
}

/** @type {(a: Line, b: Line) => boolean} */
const isSameLine = (a, b) => a[1] === b[1] && a[2] === b[2] && a[3] === b[3] && a[4] === b[4] && a[5] === b[5] && a[6] === b[6];

/**
 * `parts` rebuilds the outline: [start, count] copies from the version that the worker has, and a line is itself.
 * `frames` are the ids of the lines that may hold another document.
 * @param {number} knownVersion
 */
export function outline(knownVersion) {
  const previous = knownVersion === reported.version ? reported : { lines: [], positions: new Map() };
  const lines = currentLines();
  const positions = new Map();
  /** @type {(Line | number[])[]} */
  const parts = [];
  /** @type {number[]} */
  const frames = [];
  /** @type {number[] | null} */
  let copy = null;
  lines.forEach((line, index) => {
    positions.set(line[0], index);
    const before = previous.positions.get(line[0]);
    if (before === undefined || !isSameLine(previous.lines[before], line)) {
      copy = null;
      parts.push([line[0], line[1], line[2], line[3].toWellFormed(), line[4], line[5].toWellFormed(), line[6]]);
    } else if (copy && copy[0] + copy[1] === before) {
      copy[1]++;
    } else {
      copy = [before, 1];
      parts.push(copy);
    }
    if (FRAME_ROLES.has(line[2])) frames.push(line[0]);
  });
  reported = { version: reported.version + 1, lines, positions };
  return { version: reported.version, parts, frames };
}

export const reportedIds = () => reported.lines.map(([id]) => id);

/** @type {(element: Element) => number[]} Of the reported lines that lie inside it. */
export const idsWithin = (element) => reportedIds().filter((id) => isWithin(elementWithId(id), element));
