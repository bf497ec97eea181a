// Reading a node that may be a form. In every world, a form's fields hide its own properties: with
// `<input name=firstChild>`, `form.firstChild` is that input. So `dom.firstChild(node)` asks the prototype.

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

export const dom = /** @type {Accessors} */ (Object.fromEntries(NAMES.map((name) => [name, accessor(name)])));

/** @type {(node: Node) => node is Element} */
export const isElement = (node) => dom.nodeType(node) === Node.ELEMENT_NODE;

/** @type {(node: Node) => node is Text} */
export const isText = (node) => dom.nodeType(node) === Node.TEXT_NODE;

export const HTML = "http://www.w3.org/1999/xhtml";

/** @type {<Tag extends keyof HTMLElementTagNameMap>(element: Element, tag: Tag) => element is HTMLElementTagNameMap[Tag]} */
export const is = (element, tag) => dom.localName(element) === tag && dom.namespaceURI(element) === HTML;

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/** @type {(element: Element) => element is Field} */
export const isField = (element) => is(element, "input") || is(element, "textarea") || is(element, "select");

/** @type {(element: Element) => Document | ShadowRoot} */
export const rootOf = (element) => /** @type {Document | ShadowRoot} */ (dom.getRootNode(element));
