// Finds which part of a line of text a name stands for.
import { dom, isText } from "./dom.js";
import { childrenOf } from "./flat.js";
import { adopt, resolve } from "./resolve.js";
import { childElements } from "./scrollers.js";
import { isShown } from "./sight.js";
import { squeeze } from "./text.js";

const MOST_PARTS = 16;
const DEEPEST = 500;

/** @type {(text: string) => string} */
const folded = (text) => text.toLowerCase().replace(/\s+/g, "");

/** @type {(element: Element) => string} */
const textOf = (element) => dom.innerText(element) ?? dom.textContent(element) ?? "";

/** @type {(element: Element, wanted: string, depth: number) => Element[]} The innermost elements that have all of it. */
const holdersOf = (element, wanted, depth) => {
  const children = depth < DEEPEST ? childElements(element).filter((child) => isShown(child) && folded(textOf(child)).includes(wanted)) : [];
  const own = childrenOf(element, dom.localName(element)).some((node) => isText(node) && folded(node.data).includes(wanted));
  const inner = children.flatMap((child) => holdersOf(child, wanted, depth + 1));
  return own || !inner.length ? [element, ...inner] : inner;
};

/** @type {(element: Element, wanted: string) => string} The words of another part that lies at its centre, if one does. */
const otherAtCentre = (element, wanted) => {
  const [box] = dom.getClientRects(element);
  if (!box) return "";
  const x = box.x + box.width / 2;
  const y = box.y + box.height / 2;
  const isOther = (/** @type {Element} */ child) => {
    const text = folded(textOf(child));
    return text !== "" && !text.includes(wanted) && !wanted.includes(text);
  };
  const holdsCentre = (/** @type {DOMRect} */ part) => part.left <= x && x <= part.right && part.top <= y && y <= part.bottom;
  const other = childElements(element).find((child) => [...dom.getClientRects(child)].some(holdsCentre) && isOther(child));
  return other ? squeeze(textOf(other)).slice(0, 200).toWellFormed() : "";
};

/**
 * The elements, at or inside one, that hold some words. Those that hold nothing else come before the rest.
 * @param {{id: number, text: string}} request
 */
export function partsNamed({ id, text }) {
  const line = resolve(id);
  const wanted = folded(text);
  const holders = holdersOf(line, wanted, 0);
  const exact = holders.filter((each) => folded(textOf(each)) === wanted);
  const parts = (exact.length ? exact : holders).slice(0, MOST_PARTS);
  const ids = adopt(parts);
  return parts.map((part, index) => ({
    id: ids[index],
    text: squeeze(textOf(part)).slice(0, 500).toWellFormed(),
    other: otherAtCentre(part, wanted),
  }));
}
