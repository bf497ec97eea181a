// What the reader has been told about elements, since its own world cannot see it.
import { dom } from "./dom.js";
import { checked } from "./doubts.js";
import { addShadowRoot } from "./flat.js";
import { spoilAround } from "./kept.js";
import { perReading } from "./memo.js";
import { probe } from "./probe.js";

const handlers = { onclick: new WeakSet(), ondrop: new WeakSet(), ondragover: new WeakSet(), listener: new WeakSet() };
let markupVersion = 1;
/** @type {WeakMap<Node, Record<string, string>>} */
const internalsFromBrowser = new WeakMap();

export function catchUpWithProbe() {
  for (const { node, trait, present } of probe.takeElementChanges()) {
    if (trait === "shadowRoot") addShadowRoot(/** @type {ShadowRoot} */ (node));
    else if (trait === "markup") markupVersion++;
    else if (present) handlers[trait].add(node);
    else handlers[trait].delete(node);
    spoilAround(node);
  }
}

/** Grows whenever HTML has been parsed that may hold closed shadow roots. Only the browser can hand those over. */
export const parsedMarkup = () => (document.readyState === "loading" ? 0 : markupVersion);

/** @type {(element: Element, name: keyof typeof handlers, attributes?: string[]) => boolean} */
export const hasHandler = (element, name, attributes) =>
  handlers[name].has(element) || (attributes ? attributes.includes(name) : dom.hasAttribute(element, name));

const internalsFromProbe = perReading(() => probe.internals());

/** @type {(element: Element) => Record<string, string> | undefined} The ARIA properties of its `ElementInternals`. */
export const internalsOf = (element) => {
  const text = checked(() => JSON.stringify(internalsFromProbe(null).get(element) ?? internalsFromBrowser.get(element)));
  return text && JSON.parse(text);
};

/** @type {(element: Element, properties: Record<string, string>) => void} For an element that is older than the probe. */
export const setInternals = (element, properties) => void internalsFromBrowser.set(element, properties);
