// Joins pieces of inline text as the browser lays them out, keeping indentation and formatting that carries meaning.
import { MARKS, isTidy, words } from "./text.js";

/** @import { Sight } from "./sight.js" */
/** @typedef {keyof typeof MARKS} Mark */

// Stand-ins for white space that must survive when the rest collapses. They are noncharacters, which no text has.
const KEPT = new Map(Object.entries({ " ": "\ufdd0", "\t": "\ufdd1", "\n": "\ufdd2" }));
const RESTORED = new Map([...KEPT].map(([space, standIn]) => [standIn, space]));
const KEEPS_SPACES = words("preserve break-spaces");
const MAY_BE_KEPT = /[\n\t\u00a0]| {2}|^ /;

/** @type {(text: string, sight: Sight) => string} */
export const protectSpaces = (text, sight) => {
  if (!MAY_BE_KEPT.test(text)) return text;
  const mode = sight.style.whiteSpaceCollapse;
  // Editors indent with no-break spaces.
  const spaced = text.replace(/\u00a0{2,}/g, (run) => "\ufdd0".repeat(run.length));
  if (mode === "collapse") return spaced;
  return spaced.replace(KEEPS_SPACES.has(mode) ? /[ \t\n]/g : /\n/g, (space) => KEPT.get(space) ?? space);
};

/** @type {(text: string) => string} */
export const restoreSpaces = (text) => text.replace(/[\ufdd0-\ufdd2]/g, (standIn) => RESTORED.get(standIn) ?? standIn);

/** @type {(sight: Sight) => Mark | ""} */
export const markOf = (sight) => (sight.style.webkitTextDecorationsInEffect?.includes("line-through") ? "struck" : sight.shift);

/** One run of text, while it is being gathered. */
export class Prose {
  text = "";
  /** @type {Mark | ""} */
  #mark = "";
  /** @type {Text | null} Its first piece that is not blank. */
  source = null;

  /** @param {Text} node @param {Sight} sight That of its parent. */
  add(node, sight) {
    const { data } = node;
    if (!/\S/.test(data)) {
      // Blank text between blocks is the commonest node of all, and its style is not worth asking for.
      this.text += this.source || sight.inline || sight.tag === "pre" || !data.includes("\n") ? protectSpaces(data, sight) : " ";
      return;
    }
    this.source ??= node;
    const text = protectSpaces(data, sight);
    const mark = markOf(sight);
    if (mark === this.#mark) {
      this.text += text;
      return;
    }
    this.#closeMark();
    this.#mark = mark;
    this.text += mark ? text.replace(/^[\s\ufdd0-\ufdd2]*/, (space) => space + MARKS[mark][0]) : text;
  }

  /** @param {Sight} sight That of its parent. */
  addBreak(sight) {
    this.text += protectSpaces("\n", sight);
  }

  #closeMark() {
    if (!this.#mark) return;
    let end = this.text.length;
    while (/[\s\ufdd0-\ufdd2]/.test(this.text[end - 1])) end--;
    this.text = this.text.slice(0, end) + MARKS[this.#mark][1] + this.text.slice(end);
    this.#mark = "";
  }

  /** The run's text. It then starts anew. */
  take() {
    this.#closeMark();
    const gathered = this.source ? this.text : "";
    this.text = "";
    this.source = null;
    if (isTidy(gathered)) return gathered;
    const collapsed = gathered.replace(/[\u200b\u00ad\p{Co}]/gu, "").replace(/\s+/g, " ").trim();
    if (!/[\ufdd0-\ufdd2]/.test(collapsed)) return collapsed;
    return restoreSpaces(collapsed).trimEnd().replace(/^(?:[ \t]*\n)+/, "");
  }
}
