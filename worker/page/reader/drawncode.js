// The lines of code that an editor draws for its key sink. They are that field's value, and get no lines of their own.
import { dom, is, styleOf } from "./dom.js";
import { undoubted } from "./doubts.js";
import { findAncestor, parentOf } from "./flat.js";
import { isTerminal, keySinks, sinkBehind, surfaceOfSink } from "./keysinks.js";
import { perReading } from "./memo.js";

/**
 * @typedef {object} DrawnCode
 * @property {Element} surface
 * @property {Element} field What has the editor's line: its sink, or else its surface.
 * @property {Element[]} lines From the top down.
 * @property {Element[]} numbers Those in the gutter, from the top down.
 */

const MOST_TEXTS = 10_000;

/** @type {(key: null) => Map<Element, Element>} */
const sinksBySurface = undoubted(
  perReading(() => new Map(keySinks(null).filter((sink) => !isTerminal(sink)).map((sink) => [surfaceOfSink(sink), sink]))),
);

/** @type {(element: Element) => boolean} */
const isVisible = (element) => Boolean(dom.checkVisibility(element, { visibilityProperty: true }));

/** @type {(element: Element) => boolean} A line may hold all its text in one span that is placed absolutely. */
const isBlock = (element) => {
  const parent = parentOf(element);
  const isLoneSpan = is(element, "span") && parent !== null && dom.childNodes(parent).length === 1;
  return !isLoneSpan && !/^(inline|contents)/.test(styleOf(element).display);
};

/** @type {(element: Element) => string} */
const kindOf = (element) => `${dom.localName(element)} ${dom.classList(element)[0] ?? ""}`;

/** @type {(elements: Element[]) => Element[]} An editor reuses its lines in any order. */
const fromTheTop = (elements) =>
  elements.map((element) => ({ element, top: dom.getBoundingClientRect(element).top })).sort((a, b) => a.top - b.top).map(({ element }) => element);

/** @type {(surface: Element) => Element[]} The blocks that hold text in the type of code. What has a role is a widget. */
const blocksOfCode = (surface) => {
  const walker = document.createTreeWalker(surface, NodeFilter.SHOW_TEXT);
  /** @type {Set<Element>} */
  const blocks = new Set();
  for (let seen = 0; seen < MOST_TEXTS && walker.nextNode(); seen++) {
    const block = findAncestor(walker.currentNode.parentElement, isBlock);
    if (block && block !== surface) blocks.add(block);
  }
  const isWidget = (/** @type {Element} */ element) => !/^(presentation|none|)$/.test(dom.getAttribute(element, "role") ?? "");
  return [...blocks].filter((block) => {
    if (!isVisible(block) || !(dom.localName(block) === "pre" || styleOf(block).fontFamily.includes("monospace"))) return false;
    return !dom.querySelector(block, "input, textarea, select, button") && findAncestor(block, (outer) => outer === surface || isWidget(outer)) === surface;
  });
};

/** @type {(blocks: Element[]) => Element | undefined} */
const commonest = (blocks) => [...Map.groupBy(blocks, kindOf).values()].sort((a, b) => b.length - a.length)[0]?.[0];

/** @type {(surface: Element) => DrawnCode | null} Null unless it is an editor's box. */
export const codeDrawnIn = (surface) => {
  const sink = sinksBySurface(null).get(surface);
  if (!sink || !parentOf(surface) || surface === document.body) return null;
  const box = dom.getBoundingClientRect(surface);
  const blocks = blocksOfCode(surface);
  const isWide = (/** @type {Element} */ block) => dom.clientWidth(block) >= box.width / 2 && dom.clientHeight(block) > 0;
  const isNumber = (/** @type {Element} */ block) =>
    /^\s*\d+\s*$/.test(dom.textContent(block) ?? "") && dom.getBoundingClientRect(block).right <= box.left + box.width / 3;
  const sample = commonest(blocks.filter(isWide));
  // An empty line has no text to be found by.
  const alike = sample ? [...dom.querySelectorAll(surface, dom.localName(sample))].filter((each) => kindOf(each) === kindOf(sample)) : [];
  const isEmptyLine = (/** @type {Element} */ each) => !dom.textContent(each) && isVisible(each) && dom.classList(each).length > 0;
  const lines = alike.filter((each) => isWide(each) && (blocks.includes(each) || isEmptyLine(each)));
  const numbers = blocks.filter(isNumber);
  // Other text with no lines is drawn in a way that is not known here, and is left as it is.
  if (!lines.length && (!numbers.length || numbers.length < blocks.length)) return null;
  const field = sinkBehind(surface) ? surface : sink;
  return { surface, field, lines: fromTheTop(lines), numbers: fromTheTop(numbers) };
};

/** @type {(code: DrawnCode) => string} */
export const textOfCode = ({ lines }) =>
  lines.map((line) => (dom.innerText(line) ?? "").replace(/\n$/, "")).join("\n").replace(/\u00a0/g, " ").replace(/[\u200b\u200c\ufeff]/g, "");

/** @type {(code: DrawnCode, element: Element) => string} That of the line beside it, or else empty. */
export const numberBeside = ({ numbers }, element) => {
  const { top, height } = dom.getBoundingClientRect(element);
  const number = numbers.find((each) => {
    const box = dom.getBoundingClientRect(each);
    return top <= box.top + box.height / 2 && box.top + box.height / 2 <= top + height;
  });
  return number ? (dom.textContent(number) ?? "").trim() : "";
};
