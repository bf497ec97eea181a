// Flattens the tree into lines, and reports only the lines that the worker does not have yet.
import { isWithin } from "./flat.js";
import { Siblings, elementWithId, forgetRemovedNodes, identify, recordOf } from "./identity.js";
import { FRAME_ROLES } from "./leaves.js";
import { areSameTitles, titleCount, titlesOver } from "./titles.js";
import { buildTree } from "./tree.js";

/** @import { ListRecord } from "./identity.js" */
/** @import { TreeNode } from "./nodes.js" */
/** @import { Title } from "./titles.js" */

/**
 * A property has the negative of its owner's id.
 * @typedef {[id: number, depth: number, role: string, name: string, states: string, text: string, flags: number]} Line
 * @typedef {{lines: Line[], depth: number, outer: ListRecord | null, titles: Title[]}} Flat A node's lines, and where it stood.
 */

const CONTROL = 1;
const RECORD = 2;
/** @type {{version: number, lines: Line[]}} */
let reported = { version: 0, lines: [] };

export const reportedVersion = () => reported.version;

/** Reads the page, which also brings every identity up to date. */
export function currentLines() {
  const { root, entered, obstacle } = buildTree();
  /** @type {Line[]} */
  const lines = [];
  /** @type {(parent: TreeNode, parentId: number, depth: number, outer: ListRecord | null) => void} */
  const visit = (parent, parentId, depth, outer) => {
    let siblings;
    for (const node of parent.children) {
      const titles = obstacle || !node.source || node.role === "text" ? null : titlesOver(/** @type {Element} */ (node.source));
      const { flat } = node;
      if (titles && flat?.depth === depth && flat.outer === outer && areSameTitles(flat.titles, titles)) {
        for (const line of flat.lines) lines.push(line);
        continue;
      }
      const start = lines.length;
      const titlesBefore = titleCount();
      const record = node.repeated ? recordOf(node, (siblings ??= new Siblings(parent)), outer) : outer;
      const id = node.source ? identify(node, node.source, record) : -parentId;
      const flags = (node.control ? CONTROL : 0) | (node.repeated ? RECORD : 0);
      lines.push([id, depth, node.role, node.name, node.states, node.text, flags]);
      if (node.children.length) visit(node, id, depth + 1, record);
      // A title reaches beyond its node, and has to be met at each reading.
      node.flat = titles && titleCount() === titlesBefore ? { lines: lines.slice(start), depth, outer, titles } : null;
    }
  };
  visit(root, 0, 0, null);
  forgetRemovedNodes(lines.length);
  return { lines, entered, obstacle };
}

/** @type {(a: Line, b: Line) => boolean} */
const isSameLine = (a, b) =>
  a === b || (a[0] === b[0] && a[1] === b[1] && a[2] === b[2] && a[3] === b[3] && a[4] === b[4] && a[5] === b[5] && a[6] === b[6]);

/** @type {(old: Line[], lines: Line[]) => [number, number]} How many are the same at the start, and at the end. */
const commonEnds = (old, lines) => {
  const most = Math.min(old.length, lines.length);
  let start = 0;
  while (start < most && isSameLine(old[start], lines[start])) start++;
  let end = 0;
  while (end < most - start && isSameLine(old[old.length - 1 - end], lines[lines.length - 1 - end])) end++;
  return [start, end];
};

/**
 * `parts` rebuilds the outline: [start, count] copies from the version that the worker has, and a line is itself.
 * `frames` are the ids of the lines that may hold another document.
 * @param {number} knownVersion
 */
export function outline(knownVersion) {
  const old = knownVersion === reported.version ? reported.lines : [];
  const { lines, entered, obstacle } = currentLines();
  const [start, end] = commonEnds(old, lines);
  /** @type {Map<number, number>} */
  const positions = new Map();
  for (let index = start; index < old.length - end; index++) positions.set(old[index][0], index);
  /** @type {(Line | number[])[]} */
  const parts = start ? [[0, start]] : [];
  /** @type {number[] | null} */
  let copy = null;
  for (const line of lines.slice(start, lines.length - end)) {
    const before = positions.get(line[0]);
    if (before === undefined || !isSameLine(old[before], line)) {
      copy = null;
      parts.push([line[0], line[1], line[2], line[3].toWellFormed(), line[4], line[5].toWellFormed(), line[6]]);
    } else if (copy && copy[0] + copy[1] === before) {
      copy[1]++;
    } else {
      copy = [before, 1];
      parts.push(copy);
    }
  }
  if (end) parts.push([old.length - end, end]);
  reported = { version: reported.version + 1, lines };
  const frames = lines.filter((line) => FRAME_ROLES.has(line[2])).map(([id]) => id);
  return { version: reported.version, parts, frames, entered, obstacle };
}

export const reportedIds = () => reported.lines.map(([id]) => id);

/** @type {(element: Element) => number[]} Of the reported lines that lie inside it. */
export const idsWithin = (element) => reportedIds().filter((id) => isWithin(elementWithId(id), element));
