// What only the page's world knows about elements: closed shadow roots, handlers that were set as properties, and
// `ElementInternals`.
import { SafeMap, SafeSet, WeakRef, append, bare, deref, each, getOwnPropertyDescriptor, getter, method } from "./builtins.js";
import { hookMethod, hookSetter } from "./hooks.js";

/** @typedef {"shadowRoot" | "markup" | "onclick" | "ondrop" | "ondragover" | "listener"} Trait */

const HANDLERS = /** @type {const} */ (["onclick", "ondrop", "ondragover"]);
const ARIA = [
  "role", "ariaChecked", "ariaCurrent", "ariaDescription", "ariaDisabled", "ariaExpanded", "ariaHidden", "ariaInvalid",
  "ariaLabel", "ariaLevel", "ariaModal", "ariaPlaceholder", "ariaPressed", "ariaReadOnly", "ariaRequired", "ariaSelected",
  "ariaSort", "ariaValueMax", "ariaValueMin", "ariaValueNow", "ariaValueText",
];

/** @type {Set<{node: WeakRef<Node>, trait: Trait, present: boolean}>} Those that the reader has yet to take. */
const changes = new SafeSet();
let pruneAt = 10_000;
/** @type {Set<{element: WeakRef<Element>, internals: WeakRef<ElementInternals>}>} */
const customElements = new SafeSet();
/** @type {Map<string, (internals: ElementInternals) => string | null>} */
const ariaGetters = new SafeMap();

/** @type {(node: Node, trait: Trait, present: boolean) => void} */
const note = (node, trait, present) => {
  changes.add({ node: new WeakRef(node), trait, present });
  if (changes.size < pruneAt) return;
  // A page that is never read must not grow for ever.
  changes.forEach((change) => deref(change.node) || changes.delete(change));
  customElements.forEach((entry) => deref(entry.element) || customElements.delete(entry));
  pruneAt = 2 * changes.size + 10_000;
};

export function watchElements() {
  const { Document, Element, ElementInternals, EventTarget, HTMLElement, ShadowRoot, SVGElement, document } = window;
  hookMethod(Element.prototype, "attachShadow", () => (root) => note(root, "shadowRoot", true));
  // These may bring declarative shadow roots, which no call announces.
  const noteMarkup = () => note(document, "markup", true);
  hookMethod(Element.prototype, "setHTMLUnsafe", noteMarkup);
  hookMethod(ShadowRoot.prototype, "setHTMLUnsafe", noteMarkup);
  hookMethod(Document, "parseHTMLUnsafe", noteMarkup);

  each([HTMLElement.prototype, SVGElement.prototype], (prototype) => {
    each(HANDLERS, (name) => {
      hookSetter(prototype, name, (element, values) => () => note(element, name, typeof values[0] === "function"));
    });
  });
  // An anchor with no address, or a word in a line, is a control if it listens to the mouse.
  const inherits = method(window.Object.prototype, "isPrototypeOf");
  hookMethod(EventTarget.prototype, "addEventListener", (target, values) => {
    if (values[0] !== "click" && values[0] !== "mousedown" && values[0] !== "mouseup") return;
    if (inherits(HTMLElement.prototype, target)) note(target, "listener", true);
  });
  if (SETTINGS.late) {
    each(method(Document.prototype, "querySelectorAll")(document, "*"), (/** @type {any} */ element) => {
      each(HANDLERS, (name) => typeof element[name] === "function" && note(element, name, true));
    });
  }

  each(ARIA, (name) => {
    if (getOwnPropertyDescriptor(ElementInternals.prototype, name)) ariaGetters.set(name, getter(ElementInternals.prototype, name));
  });
  hookMethod(HTMLElement.prototype, "attachInternals", (element) => (internals) => {
    customElements.add({ element: new WeakRef(element), internals: new WeakRef(internals) });
  });
}

export const hasChanges = () => changes.size > 0;

/** @param {Node[]} nodes Gets the node of each change. */
export function takeChanges(nodes) {
  /** @type {{trait: Trait, present: boolean}[]} */
  const taken = bare([]);
  changes.forEach(({ node, trait, present }) => {
    if (!deref(node)) return;
    append(nodes, deref(node));
    append(taken, bare({ trait, present }));
  });
  changes.clear();
  return taken;
}

/** @param {Node[]} nodes Gets the element of each set of properties. */
export function readInternals(nodes) {
  /** @type {Record<string, string>[]} */
  const all = bare([]);
  customElements.forEach((entry) => {
    const internals = deref(entry.internals);
    if (!internals) {
      customElements.delete(entry);
      return;
    }
    /** @type {Record<string, string> | undefined} */
    let properties;
    ariaGetters.forEach((read, name) => {
      const value = read(internals);
      if (value !== null) (properties ??= bare(/** @type {Record<string, string>} */ ({})))[name] = value;
    });
    if (!properties || !deref(entry.element)) return;
    append(nodes, deref(entry.element));
    append(all, properties);
  });
  return all;
}
