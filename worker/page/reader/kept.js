// What each element of a large page gave at its last reading, for as long as that is known to hold.
import { dom } from "./dom.js";
import { doubtCount, stillHold } from "./doubts.js";

/** @import { Check } from "./doubts.js" */
/** @import { TreeNode } from "./nodes.js" */
/**
 * @typedef {object} Kept
 * @property {TreeNode[]} nodes
 * @property {string} setting What it took over from the elements around it.
 * @property {Check[]} checks
 * @property {number} reading
 *
 * @typedef {{setting: string, doubts: number, checks: number}} Start How far the walk had come as it entered an element.
 */

/** @type {WeakMap<Node, Kept>} */
let kept = new WeakMap();
/** @type {WeakMap<Node, number>} Nothing in the node holds from before this reading. */
let spoiled = new WeakMap();
/** The number of the reading that runs, or else of the next. */
let reading = 1;
/** @type {Check[]} */
const NO_CHECKS = [];

/** @param {Node} node It and its ancestors are read anew. Their other children may be reused. */
export function spoilAround(node) {
  for (let outer = /** @type {Node | null} */ (node); outer; outer = dom.parentNode(outer)) kept.delete(outer);
}

/** @param {Node} node With all that is in it. */
export function spoil(node) {
  spoiled.set(node, reading);
  spoilAround(node);
}

export function spoilAll() {
  kept = new WeakMap();
  spoiled = new WeakMap();
}

export const endReading = () => void reading++;

/** @type {(element: Element, outer: number) => number} The oldest reading that holds for it, given that for its parent. */
export const validSince = (element, outer) => Math.max(outer, spoiled.get(element) ?? 0);

/** The store, for one walk. */
export class Keeper {
  /** @type {Check[]} Of the elements that have been entered and not left, and of what is in them. */
  checks = [];

  /** @param {Set<Element>} unsteady Those that are never kept. */
  constructor(unsteady) {
    this.unsteady = unsteady;
  }

  /** @type {(element: Element, since: number, setting: string) => TreeNode[] | null} */
  reuse(element, since, setting) {
    const known = kept.get(element);
    if (!known) return null;
    if (known.reading < since || known.setting !== setting || (known.checks.length && !stillHold(known.checks))) {
      kept.delete(element);
      return null;
    }
    for (const check of known.checks) if (!check.subject) this.checks.push(check);
    return known.nodes;
  }

  /** @type {(setting: string) => Start} */
  start(setting) {
    return { setting, doubts: doubtCount(), checks: this.checks.length };
  }

  /** @type {(element: Element, start: Start, nodes: TreeNode[]) => void} */
  keep(element, start, nodes) {
    if (doubtCount() !== start.doubts) return;
    const made = this.checks.length > start.checks ? this.checks.splice(start.checks) : NO_CHECKS;
    const checks = made.length ? made.filter(({ subject }) => !subject || subject === element) : NO_CHECKS;
    for (const check of checks) if (!check.subject) this.checks.push(check);
    kept.set(element, { nodes, setting: start.setting, checks, reading });
  }
}
