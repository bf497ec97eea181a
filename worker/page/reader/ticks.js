// Numbers that change by themselves: times, prices, shares, sizes and small counts in brackets.

/** @typedef {(text: string) => string} View What is left of a piece of text when what may change is taken out. */

const TIME_UNITS = /** @type {const} */ (["millisecond", "second", "minute", "hour", "day"]);
/** They cover the plural forms of most languages. */
const AMOUNTS = [1, 2, 5];
const COUNT = /[(（]\d{1,3}[)）]/g;

/** How this page's language and the browser's write a unit of time. */
function timeUnits() {
  const language = document.documentElement?.lang.match(/^[a-z]{2,3}\b/i)?.[0];
  const units = new Set(["s", "m", "h", "d"]);
  for (const locale of new Set([language ?? navigator.language, navigator.language])) {
    for (const unit of TIME_UNITS) {
      for (const unitDisplay of /** @type {const} */ (["short", "long"])) {
        const format = new Intl.NumberFormat(locale, { style: "unit", unit, unitDisplay });
        for (const part of AMOUNTS.flatMap((amount) => format.formatToParts(amount))) {
          if (part.type === "unit") units.add(part.value.replace(/[^\p{L}\p{M}]/gu, ""));
        }
      }
    }
  }
  // A word may be inflected, as in "vor 2 Tagen".
  return [...units].filter(Boolean).map((unit) => (unit.length > 2 ? `${unit}\\p{L}{0,2}` : unit));
}

const AMOUNT = /\d+:\d\d(:\d\d)?|\p{Sc}\s?\d[\d.,]*|\d[\d.,]*\s?([\p{Sc}%]|[kmg]i?b\b)/giu;
const NUMBER_AND_WORD = /\d\s?\p{L}/u;
/** @type {RegExp | undefined} Made when it is first needed, since `Intl` is slow to start. */
let duration;

/** @type {View} A task that is struck through is the same task. */
export const withoutCounts = (text) => text.replaceAll("~~", "").replace(COUNT, "#");

/** @type {View} */
export const withoutTicks = (text) => {
  if (!/\d/.test(text)) return text.replaceAll("~~", "");
  const rest = withoutCounts(text).replace(AMOUNT, "#");
  if (!NUMBER_AND_WORD.test(rest)) return rest;
  duration ??= new RegExp(String.raw`\d[\d.,]*\s?(${timeUnits().join("|")})(?![\p{sc=Latin}\p{sc=Cyrillic}])`, "giu");
  return rest.replace(duration, "#");
};

/** @type {View} */
export const withoutSmallNumbers = (text) => withoutTicks(text).replace(/(?<![\d#-])\d\d?(?!\d)/g, "#");

/** @type {(text: string) => boolean} Whether it holds what may be the number of an order, a ticket or the like. */
export const hasSerialNumber = (text) => /(?<![\d.,])\d{3,}(?![.,]?\d)/.test(withoutTicks(text));
