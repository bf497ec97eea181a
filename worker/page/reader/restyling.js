// Which elements the style sheets may have restyled, though no attribute of theirs or of an ancestor has changed.
//
// No event tells of a hover, of a sibling that has come, or of a rule that a script has edited. So each selector that
// depends on more than attributes is matched anew, and the sheets are compared as text.
import { splitSelector } from "./stylesheets.js";

/** These only paint or place. A reading learns of them through `checked` or in doubt, if at all. */
const UNREAD = /^(background|border|outline|margin|padding|inset|(box|text)-shadow|fill|stroke|transition|animation|font-(weight|style)|line-height|letter-spacing|text-(align|underline|decoration-(color|style|thickness))|z-index|scroll-|user-select|(min-|max-)?(width|height)$|(top|left|right|bottom|color)$)/;
const BEYOND_ATTRIBUTES = /[+~]|:(?!(?:is|not|where|root)\b)/;
/** A value may depend on the layout, or on a condition of its own. */
const CONDITIONAL = /\b(if|sibling-index|sibling-count|anchor-size)\(|\dcq/;
/** The browser's own sheet goes by it. */
const OPEN_POPOVER = ":popover-open";
/** Beyond these, looking for changes costs about as much as reading. */
const MOST_SELECTORS = 400;
const MOST_CHARACTERS_PER_ELEMENT = 300;

class Rules {
  /** @type {Map<string, Element[]>} What each selector matched at the last reading. */
  restless = new Map([[OPEN_POPOVER, []]]);
  /** @type {Set<string>} Whether their rules apply cannot be asked. */
  conditional = new Set();
  /** @type {Map<string, MediaQueryList>} */
  media = new Map();
  mediaAnswers = "";
  /** Why they cannot be followed. */
  obstacle = "";

  /** @param {string} text @param {CSSStyleSheet[]} sheets */
  constructor(text, sheets) {
    this.text = text;
    for (const sheet of sheets) {
      this.#addMedia(sheet.media);
      this.#scan(sheet.cssRules, "", false);
    }
    if (this.restless.size + this.conditional.size > MOST_SELECTORS) this.obstacle = "many selectors";
  }

  /** @param {MediaList | undefined} list */
  #addMedia(list) {
    if (list?.mediaText && !this.media.has(list.mediaText)) this.media.set(list.mediaText, matchMedia(list.mediaText));
  }

  /** @type {(rules: CSSRuleList, outer: string, isConditional: boolean) => void} */
  #scan(rules, outer, isConditional) {
    for (const rule of /** @type {Iterable<CSSStyleRule & {media?: MediaList}>} */ (/** @type {unknown} */ (rules))) {
      const kind = rule.constructor.name;
      if (kind === "CSSPageRule") continue;
      if (kind === "CSSScopeRule") this.obstacle = "@scope";
      this.#addMedia(rule.media);
      let selector = outer;
      // A nested selector is always given with its `&`.
      if (rule.selectorText) selector = outer ? rule.selectorText.replaceAll("&", () => `:is(${outer})`) : rule.selectorText;
      if (selector && rule.style) this.#add(selector, rule.style, isConditional);
      if (rule.cssRules?.length) this.#scan(rule.cssRules, selector, isConditional || kind === "CSSContainerRule");
    }
  }

  /** @type {(selector: string, style: CSSStyleDeclaration, isConditional: boolean) => void} */
  #add(selector, style, isConditional) {
    const isOpen = isConditional || CONDITIONAL.test(style.cssText);
    if (!(isOpen || BEYOND_ATTRIBUTES.test(selector)) || [...style].every((name) => UNREAD.test(name))) return;
    for (const part of splitSelector(selector, /,/)) {
      const bare = part.replace(/\\.|\[(?:\\.|"(?:\\.|[^"])*"|[^\]])*\]/gs, (quoted) => "_".repeat(quoted.length));
      const end = bare.includes("::") ? bare.indexOf("::") : bare.length;
      const owner = part.slice(0, end) + (/(^|[\s>+~])$/.test(bare.slice(0, end)) ? "*" : "");
      if (isOpen) this.conditional.add(owner);
      else if (BEYOND_ATTRIBUTES.test(bare.slice(0, end))) this.restless.set(owner, []);
    }
  }

  /** Those that a selector has begun or ceased to match. */
  rematch() {
    /** @type {Element[][]} */
    const changed = [];
    for (const [selector, before] of this.restless) {
      const found = document.querySelectorAll(selector);
      if (found.length === before.length && before.every((element, index) => element === found[index])) continue;
      const now = [...found];
      this.restless.set(selector, now);
      changed.push([...new Set(now).symmetricDifference(new Set(before))]);
    }
    return changed.flat();
  }
}

/** @type {Rules | null} */
let rules = null;

/** @type {(sheet: CSSStyleSheet) => CSSStyleSheet[]} */
const withImports = (sheet) => {
  const sheets = [sheet];
  for (const rule of sheet.cssRules) {
    if (rule instanceof CSSImportRule && rule.styleSheet) sheets.push(...withImports(rule.styleSheet));
    else if (rule instanceof CSSStyleRule) break; // No import comes after one.
  }
  return sheets;
};

/** @type {(sheet: CSSStyleSheet) => string} */
const textOf = (sheet) => `${sheet.disabled} ${sheet.media.mediaText} ${Array.from(sheet.cssRules, (rule) => rule.cssText).join("")}`;

/**
 * @param {number} elements How many the page has.
 * @returns {{obstacle: string} | {isAll: boolean, changed: Element[], unsteady: Element[]}}
 */
export function restyled(elements) {
  if (rules && rules.text.length > MOST_CHARACTERS_PER_ELEMENT * elements) return { obstacle: "long style sheets" };
  try {
    const sheets = [...document.styleSheets, ...document.adoptedStyleSheets].flatMap(withImports);
    const text = sheets.map(textOf).join("\n");
    const isNew = rules?.text !== text;
    if (isNew || !rules) rules = new Rules(text, sheets);
    if (rules.obstacle) return { obstacle: rules.obstacle };
    const before = rules.mediaAnswers;
    rules.mediaAnswers = [innerWidth, innerHeight, ...[...rules.media.values()].map(({ matches }) => matches)].join();
    const unsteady = [...rules.conditional].flatMap((selector) => [...document.querySelectorAll(selector)]);
    return { isAll: rules.mediaAnswers !== before, changed: rules.rematch(), unsteady };
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    return { obstacle: error.name === "SecurityError" ? "another origin's style sheet" : "a selector that cannot be asked for" };
  }
}
