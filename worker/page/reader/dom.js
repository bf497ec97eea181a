// Reading a node that may be a form. In every world, a form's fields hide its own properties: with
// `<input name=firstChild>`, `form.firstChild` is that input. So `dom.firstChild(node)` asks the prototype.
import { doubt } from "./doubts.js";

const NAMES = /** @type {const} */ ([
  "ariaActiveDescendantElement", "ariaDescribedByElements", "ariaErrorMessageElements", "ariaLabelledByElements",
  "assignedSlot", "checkVisibility", "childElementCount", "childNodes", "children", "classList", "clientHeight",
  "clientWidth", "closest", "dispatchEvent", "firstChild", "firstElementChild", "focus", "getAnimations", "getAttribute",
  "getAttributeNames", "getBoundingClientRect", "getClientRects", "getRootNode", "hasAttribute", "id", "innerText",
  "isConnected", "isContentEditable", "localName", "matches", "namespaceURI", "nextElementSibling", "nextSibling",
  "nodeType", "parentElement", "parentNode", "previousElementSibling", "querySelector", "querySelectorAll",
  "scrollHeight", "scrollIntoView", "scrollIntoViewIfNeeded", "shadowRoot", "tabIndex", "textContent",
]);

/**
 * @typedef {{[Name in typeof NAMES[number]]: HTMLElement[Name] extends (...values: infer Values) => infer Result
 *   ? (node: Node, ...values: Values) => Result : (node: Node) => HTMLElement[Name]}} Accessors
 */

/** These depend on the layout, or on another part of the page. */
const DOUBTFUL = /^(aria|client|scrollHeight|innerText|getBoundingClientRect|getClientRects)/;

/** @type {(read: (node: Node) => unknown) => (node: Node) => unknown} */
const inDoubt = (read) => (node) => {
  doubt();
  return read(node);
};

/** @param {string} name */
function accessor(name) {
  for (const { prototype } of [EventTarget, Node, Element]) {
    const descriptor = Object.getOwnPropertyDescriptor(prototype, name);
    if (descriptor) return Function.prototype.call.bind(descriptor.get ?? descriptor.value);
  }
  // SVG has its own version of these, or none.
  const descriptor = Object.getOwnPropertyDescriptor(HTMLElement.prototype, name);
  const native = descriptor?.get ?? descriptor?.value;
  return (/** @type {any} */ element) => {
    if (element.localName === "form" || typeof element.localName !== "string") return native?.call(element);
    return descriptor?.get ? element[name] : element[name]?.();
  };
}

export const dom = /** @type {Accessors} */ (Object.fromEntries(NAMES.map((name) => [name, DOUBTFUL.test(name) ? inDoubt(accessor(name)) : accessor(name)])));

// `instanceof` costs next to nothing, but fails for a node that has been moved here from another frame.

/** @type {(node: Node) => node is Element} */
export const isElement = (node) => node instanceof Element || (!(node instanceof Text) && dom.nodeType(node) === Node.ELEMENT_NODE);

/** @type {(node: Node) => node is Text} */
export const isText = (node) => node instanceof Text || (!(node instanceof Element) && dom.nodeType(node) === Node.TEXT_NODE);

export const HTML = "http://www.w3.org/1999/xhtml";

/** @type {<Tag extends keyof HTMLElementTagNameMap>(element: Element, tag: Tag) => element is HTMLElementTagNameMap[Tag]} */
export const is = (element, tag) => dom.localName(element) === tag && dom.namespaceURI(element) === HTML;

const FIELD_TAGS = new Set(["input", "textarea", "select"]);

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/** @type {(element: Element) => element is Field} */
export const isField = (element) => FIELD_TAGS.has(dom.localName(element)) && dom.namespaceURI(element) === HTML;

/** @type {(element: Element) => Document | ShadowRoot} */
export const rootOf = (element) => /** @type {Document | ShadowRoot} */ (dom.getRootNode(element));

/** @type {WeakMap<Element, CSSStyleDeclaration>} They are live, and making one costs more than reading it. */
const styles = new WeakMap();

/** @type {(element: Element) => CSSStyleDeclaration} */
export const styleOf = (element) => {
  let style = styles.get(element);
  if (!style) styles.set(element, (style = getComputedStyle(element)));
  return style;
};
