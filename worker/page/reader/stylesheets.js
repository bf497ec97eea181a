// Which elements the style sheets may give a `::before` or `::after` with text. Asking every element would double
// the time of a reading.
import { dom, rootOf } from "./dom.js";
import { undoubted } from "./doubts.js";
import { hasShadowRoots, shadowOf } from "./flat.js";
import { perReading } from "./memo.js";

/**
 * @typedef {object} Subjects What the selectors of such rules end in.
 * @property {Set<string>} classes
 * @property {string[]} selectors Those that end in no class.
 * @property {boolean} anything A sheet could not be read, or has a selector that reaches out of its own tree.
 */

const PSEUDO_ELEMENT = /::?(?:before|after)\b.*$/;
const REACHES_OUT = /:host|::slotted|::part|:scope|&/;

/** @type {WeakMap<CSSStyleSheet, {length: number, first?: CSSRule, last?: CSSRule, imports: CSSImportRule[], subjects: Subjects}>} */
const scanned = new WeakMap();
/** Of rules that style elements outside the tree of their sheet. */
let outreaching = false;

/** @type {(text: string, separator: RegExp) => string[]} Outside of brackets, strings and escapes. */
export const splitSelector = (text, separator) => {
  const parts = [""];
  let depth = 0;
  for (const [piece] of text.matchAll(/\\[\da-f]{1,6} ?|\\.|"(?:\\.|[^"])*"|./gis)) {
    if (piece === "(" || piece === "[") depth++;
    if (piece === ")" || piece === "]") depth--;
    if (!depth && piece.length === 1 && separator.test(piece)) parts.push("");
    else parts[parts.length - 1] += piece;
  }
  return parts;
};

/** @type {(selector: string, subjects: Subjects) => void} */
const addSubject = (selector, subjects) => {
  const owner = selector.trim().replace(PSEUDO_ELEMENT, "").replace(/(^|[\s>+~])$/, "$1*");
  const compound = splitSelector(owner, /[\s>+~]/).at(-1) ?? "";
  const className = /^[\w-]*(?:#[\w-]+)?\.([\w-]+)(?![\w\\-]|[^\0-\x7f])/.exec(compound)?.[1];
  if (className && !/::(slotted|part)/.test(compound)) subjects.classes.add(className);
  else if (REACHES_OUT.test(owner)) subjects.anything = true;
  else subjects.selectors.push(owner);
};

/** @type {(rules: CSSRuleList, outerSelector: string, subjects: Subjects) => void} */
const scanRules = (rules, outerSelector, subjects) => {
  for (const rule of /** @type {Iterable<CSSStyleRule>} */ (/** @type {unknown} */ (rules))) {
    const content = rule.style?.content;
    const hasText = content && !/^(""|none|normal|"\p{Co}")$/u.test(content);
    if (!hasText && !rule.cssRules?.length) continue;
    const selector = rule.selectorText?.replaceAll("&", outerSelector ? `:is(${outerSelector})` : "&") ?? outerSelector;
    for (const part of hasText ? splitSelector(selector, /,/) : []) {
      if (PSEUDO_ELEMENT.test(part)) addSubject(part, subjects);
    }
    if (rule.cssRules) scanRules(rule.cssRules, selector, subjects);
  }
};

/** @type {(sheet: CSSStyleSheet) => Subjects[]} With those of its imports. */
const subjectsOfSheet = (sheet) => {
  /** @type {Subjects} */
  const subjects = { classes: new Set(), selectors: [], anything: false };
  let rules;
  try {
    rules = sheet.cssRules;
  } catch {
    return [{ ...subjects, anything: true }]; // It is another origin's.
  }
  let known = scanned.get(sheet);
  if (known?.length !== rules.length || known.first !== rules[0] || known.last !== rules[rules.length - 1]) {
    scanRules(rules, "", subjects);
    const imports = [...rules].filter((rule) => rule instanceof CSSImportRule);
    known = { length: rules.length, first: rules[0], last: rules[rules.length - 1], imports, subjects };
    scanned.set(sheet, known);
  }
  return [known.subjects, ...known.imports.flatMap((rule) => (rule.styleSheet ? subjectsOfSheet(rule.styleSheet) : []))];
};

/** @type {(root: Document | ShadowRoot) => (element: Element) => boolean} */
const makeTest = (root) => {
  const all = [...(root.styleSheets ?? []), ...(root.adoptedStyleSheets ?? [])].flatMap(subjectsOfSheet);
  if (all.some((subjects) => subjects.anything)) {
    outreaching = true;
    return () => true;
  }
  const selectors = all.flatMap((subjects) => subjects.selectors);
  // `:is` passes over a selector that it cannot parse.
  const matching = new Set(selectors.length ? root.querySelectorAll(`:is(${selectors.join(",")})`) : []);
  const classSets = all.map((subjects) => subjects.classes).filter((classes) => classes.size);
  /** @type {Map<string, boolean>} */
  const verdicts = new Map();
  return (element) => {
    if (matching.has(element)) return true;
    const classes = classSets.length > 0 && dom.getAttribute(element, "class");
    if (!classes) return false;
    if (!verdicts.has(classes)) verdicts.set(classes, classes.split(/\s+/).some((name) => classSets.some((set) => set.has(name))));
    return verdicts.get(classes) === true;
  };
};

const testFor = undoubted(perReading(makeTest));

/** @type {(element: Element) => boolean} */
export const mayHaveGeneratedText = (element) => {
  if (!hasShadowRoots()) return testFor(document)(element);
  const shadow = shadowOf(element);
  if (shadow) testFor(shadow); // Its sheets may style the host.
  return testFor(rootOf(element))(element) || outreaching;
};
