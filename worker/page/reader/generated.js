// The text that CSS draws: `::before`, `::after` and list markers.
import { counterValues, formatCounter, itemNumbers } from "./counters.js";
import { dom } from "./dom.js";
import { checked } from "./doubts.js";
import { mayHaveGeneratedText } from "./stylesheets.js";
import { words } from "./text.js";

/**
 * @typedef {object} Generated
 * @property {string} shown Without the glyphs of icon fonts, which mean nothing as text.
 * @property {string} spoken What goes into a name: its alternative text, if it has one.
 */

const STRING = String.raw`"(?:\\.|[^"\\])*"`;
const PIECE = new RegExp(String.raw`${STRING}|[\w-]+\((?:${STRING}|\((?:${STRING}|[^)])*\)|[^)])*\)|[\w-]+|/`, "gs");
const COUNTER = new RegExp(String.raw`^counters?\(([^,)]+)(?:, (${STRING}))?(?:, ([^)]+))?\)$`, "s");
const REPLACED = words("img input textarea select iframe embed object video audio canvas svg br");
const QUOTES = new Map(Object.entries({ "open-quote": "“", "close-quote": "”" }));

/** @type {(literal: string) => string} */
const unquote = (literal) =>
  literal.slice(1, -1).replace(/\\([\da-f]{1,6}) ?|\\(.)/gis, (_, code, character) => character ?? String.fromCodePoint(parseInt(code, 16)));

/** @type {(piece: string, element: Element, pseudo: string) => string} */
const textOfPiece = (piece, element, pseudo) => {
  if (piece.startsWith('"')) return unquote(piece);
  const [, name, separator, style = "decimal"] = COUNTER.exec(piece) ?? [];
  if (!name) return QUOTES.get(piece) ?? "";
  const numbers = counterValues(element, pseudo, name).map((value) => formatCounter(value, style));
  return separator ? numbers.join(unquote(separator)) : numbers[numbers.length - 1];
};

/** @type {(element: Element, pseudo: string) => Generated | null} */
const readPseudo = (element, pseudo) => {
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (content === "none" || content === '""' || style.display === "none" || style.visibility !== "visible") return null;
  const pieces = content.match(PIECE) ?? /** @type {string[]} */ ([]);
  const slash = pieces.includes("/") ? pieces.indexOf("/") : pieces.length;
  const gap = style.display === "inline" ? "" : " ";
  const join = (/** @type {string[]} */ some) => some.map((piece) => textOfPiece(piece, element, pseudo)).join("").replace(/\p{Co}/gu, "");
  const drawn = join(pieces.slice(0, slash));
  const hasAlternative = slash < pieces.length;
  const alternative = hasAlternative ? join(pieces.slice(slash + 1)) : "";
  const isFaded = style.opacity === "0" || style.fontSize === "0px";
  return {
    shown: isFaded ? "" : gap + (drawn || alternative) + gap,
    spoken: hasAlternative ? alternative && ` ${alternative} ` : gap + drawn + gap,
  };
};

/** @type {(element: Element, tag: string) => [Generated | null, Generated | null] | null} Before and after its content. */
export const generatedText = (element, tag) => {
  if (tag !== "q" && (!mayHaveGeneratedText(element) || REPLACED.has(tag))) return null;
  return [readPseudo(element, "::before"), readPseudo(element, "::after")];
};

/** @type {(item: Element, style: CSSStyleDeclaration) => string} Its number or letter in a list. A bullet says nothing. */
export const markerOf = (item, style) => {
  const kind = style.listStyleType;
  const list = dom.parentElement(item);
  if (kind.startsWith('"')) return unquote(kind).trim();
  if (!list || !formatCounter(1, kind)) return "";
  return formatCounter(checked(() => itemNumbers(list).get(item), item) ?? 1, kind);
};
