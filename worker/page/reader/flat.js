// The flat tree: the DOM as it is drawn, through shadow roots and slots.
import { dom, is, isElement } from "./dom.js";
import { doubt } from "./doubts.js";

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
/** @type {WeakSet<ShadowRoot>} */
const knownRoots = new WeakSet();
/** @type {Set<WeakRef<ShadowRoot>>} */
const rootReferences = new Set();
/** @type {((root: ShadowRoot) => void)[]} */
export const shadowRootListeners = [];
/** @type {WeakMap<Node, Element>} The element that a node of generated text stands in. */
export const generatedIn = new WeakMap();

/** @param {ShadowRoot} root */
export function addShadowRoot(root) {
  if (knownRoots.has(root)) return;
  knownRoots.add(root);
  rootReferences.add(new WeakRef(root));
  if (root.mode === "closed") closedRoots.set(root.host, root);
  for (const listener of shadowRootListeners) listener(root);
}

/** Those that were attached under the probe's eyes, or that a walk has passed. */
export function shadowRoots() {
  const roots = [];
  for (const reference of rootReferences) {
    const root = reference.deref();
    if (root) roots.push(root);
    else rootReferences.delete(reference);
  }
  return roots;
}

export const hasShadowRoots = () => rootReferences.size > 0;

/** @type {(element: Element) => ShadowRoot | undefined} */
export const shadowOf = (element) => dom.shadowRoot(element) ?? closedRoots.get(element);

/** @type {(node: Node) => Element | null} */
export const parentOf = (node) => {
  const parent = dom.parentNode(node);
  if (!parent) return generatedIn.get(node) ?? null;
  if (!isElement(parent)) return /** @type {ShadowRoot} */ (parent).host ?? null;
  // `assignedSlot` would keep quiet about a slot in a closed root.
  const closed = closedRoots.get(parent);
  if (closed) return [...closed.querySelectorAll("slot")].find((slot) => slot.assignedNodes().includes(node)) ?? parent;
  return (isElement(node) ? dom.assignedSlot(node) : /** @type {Text} */ (node).assignedSlot) ?? parent;
};

/** @type {(element: Element, tag: string) => Node[]} */
export const childrenOf = (element, tag) => {
  const assigned = tag === "slot" && is(element, "slot") ? element.assignedNodes() : [];
  if (assigned.length) return assigned;
  const shadow = shadowOf(element);
  if (shadow) {
    addShadowRoot(shadow);
    doubt(); // Neither its changes nor its style sheets are followed.
  }
  const children = [];
  for (let node = dom.firstChild(shadow ?? element); node; node = dom.nextSibling(node)) children.push(node);
  return children;
};

/** @type {(start: Node | null | undefined, matches: (element: Element) => unknown) => Element | null} It may be `start`. */
export const findAncestor = (start, matches) => {
  let element = !start || isElement(start) ? start : parentOf(start);
  while (element && !matches(element)) element = parentOf(element);
  return element ?? null;
};

/** @type {(node: Node | null | undefined, ancestor: Element) => boolean} */
export const isWithin = (node, ancestor) => findAncestor(node, (element) => element === ancestor) !== null;

/** @type {(selector: string) => Element[]} In the document and its known shadow roots. */
export const queryEverywhere = (selector) =>
  [document, ...shadowRoots()].flatMap((root) => (root.isConnected ? [...root.querySelectorAll(selector)] : []));

export function focusedElement() {
  let element = document.activeElement;
  for (let inner = element; inner; inner = shadowOf(inner)?.activeElement ?? null) element = inner;
  return element;
}

/** @type {(x: number, y: number) => Element | null} */
export const elementAt = (x, y) => {
  let element = document.elementFromPoint(x, y);
  for (let root = element && shadowOf(element); root; ) {
    const scope = root;
    let inner = root.elementFromPoint(x, y);
    // Slotted text belongs to the host, but is drawn in an element of the root.
    if (inner === element) inner = root.elementsFromPoint(x, y).find((each) => dom.getRootNode(each) === scope) ?? null;
    if (!inner) break;
    element = inner;
    root = shadowOf(inner) === scope ? undefined : shadowOf(inner);
  }
  return element;
};
