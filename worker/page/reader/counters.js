// The numbers that CSS draws: counters in generated text, and the markers of ordered lists. No API gives them.
import { dom, is, isElement, styleOf } from "./dom.js";
import { childrenOf } from "./flat.js";
import { perReading } from "./memo.js";

const ROMAN = Object.entries({ m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 });

/** @type {(value: number) => string} */
const roman = (value) => {
  let text = "";
  for (const [digits, worth] of ROMAN) for (; value >= worth; value -= worth) text += digits;
  return text;
};

/** @type {(value: number) => string} */
const latin = (value) => (value > 0 ? latin(Math.floor((value - 1) / 26)) + String.fromCharCode(97 + ((value - 1) % 26)) : "");

/** @type {(value: number, style: string) => string} Other scripts' digits are written as decimals. */
export const formatCounter = (value, style) => {
  if (/^(none|disc|circle|square|disclosure-)/.test(style)) return "";
  if (style === "decimal-leading-zero") return String(value).padStart(2, "0");
  const [, letterCase, system] = /^(lower|upper)-(roman|alpha|latin)$/.exec(style) ?? [];
  if (!system || value < 1 || value > 3999) return String(value);
  const text = system === "roman" ? roman(value) : latin(value);
  return letterCase === "upper" ? text.toUpperCase() : text;
};

/** @type {(list: Element) => Map<Element, number>} */
export const itemNumbers = perReading((list) => {
  const items = [...dom.children(list)].filter((item) => styleOf(item).display.includes("list-item"));
  const step = is(list, "ol") && list.reversed ? -1 : 1;
  let next = is(list, "ol") && list.hasAttribute("start") ? list.start : step > 0 ? 1 : items.length;
  const numbers = new Map();
  for (const item of items) {
    if (is(item, "li") && item.hasAttribute("value")) next = item.value;
    numbers.set(item, next);
    next += step;
  }
  return numbers;
});

/** @typedef {{name: string, value: number, scope: Element | null}} Counter `scope` is the parent of what created it. */

/** @type {(declared: string) => [string, number][]} */
const pairsIn = (declared) => [...declared.matchAll(/(\S+) (-?\d+)/g)].map(([, name, value]) => [name, Number(value)]);

/** @type {(counters: Counter[], style: CSSStyleDeclaration, parent: Element | null) => void} */
const applyStyle = (counters, style, parent) => {
  const create = (/** @type {string} */ name) => counters[counters.push({ name, value: 0, scope: parent }) - 1];
  const innermost = (/** @type {string} */ name) => counters.findLast((counter) => counter.name === name);
  for (const [name, value] of pairsIn(style.counterReset)) {
    const sibling = innermost(name);
    (sibling?.scope === parent ? sibling : create(name)).value = value;
  }
  for (const [name, value] of pairsIn(style.counterIncrement)) (innermost(name) ?? create(name)).value += value;
  for (const [name, value] of pairsIn(style.counterSet)) (innermost(name) ?? create(name)).value = value;
};

/** @type {(key: null) => Map<Element, Record<string, Counter[]>>} What each pseudo-element that shows a counter can see. */
const countDocument = perReading(() => {
  const seen = new Map();
  /** @type {Counter[]} */
  let counters = [];
  /** @type {(element: Element, pseudo: string) => void} */
  const visitPseudo = (element, pseudo) => {
    const style = getComputedStyle(element, pseudo);
    if (style.content === "none" || style.display === "none") return;
    applyStyle(counters, style, element);
    if (style.content.includes("counter")) seen.set(element, { ...seen.get(element), [pseudo]: counters.map((each) => ({ ...each })) });
  };
  /** @type {{element: Element, parent: Element | null, leaving: boolean}[]} */
  const stack = [{ element: document.documentElement, parent: null, leaving: false }];
  for (let visit = stack.pop(); visit; visit = stack.pop()) {
    const { element, parent, leaving } = visit;
    if (leaving) {
      visitPseudo(element, "::after");
      counters = counters.filter((counter) => counter.scope !== element);
      continue;
    }
    const style = styleOf(element);
    if (style.display === "none") continue;
    applyStyle(counters, style, parent);
    if (is(element, "ol") || is(element, "ul")) counters.push({ name: "list-item", value: 0, scope: element });
    const item = parent && style.display.includes("list-item") && counters.findLast((counter) => counter.name === "list-item");
    if (item) item.value = itemNumbers(parent).get(element) ?? item.value + 1;
    visitPseudo(element, "::before");
    stack.push({ element, parent, leaving: true });
    for (const child of childrenOf(element, dom.localName(element)).reverse()) {
      if (isElement(child)) stack.push({ element: child, parent: element, leaving: false });
    }
  }
  return seen;
});

/** @type {(element: Element, pseudo: string, name: string) => number[]} Outermost first. */
export const counterValues = (element, pseudo, name) => {
  const counters = countDocument(null).get(element)?.[pseudo]?.filter((counter) => counter.name === name);
  return counters?.length ? counters.map((counter) => counter.value) : [0];
};
