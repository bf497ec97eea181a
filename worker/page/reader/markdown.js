// The page as Markdown. A frame becomes a placeholder line, which the worker fills in.
import { dom, is, isElement, isField, isText } from "./dom.js";
import { markerOf } from "./generated.js";
import { identityOf } from "./identity.js";
import { FRAME_ROLES } from "./leaves.js";
import { markOf, protectSpaces, restoreSpaces } from "./prose.js";
import { isToggle } from "./roles.js";
import { partsOf, showsText, sightOf } from "./sight.js";
import { checkedState } from "./states.js";
import { MARKS, squeeze, words } from "./text.js";
import { valueOf } from "./values.js";

/** @import { Sight } from "./sight.js" */

/**
 * @typedef {{sight: Sight, text: string}} Piece
 * @typedef {Map<Element, string>} Substitutes Markdown that stands for an element: a whole table, for its first row.
 * @typedef {{sight: Sight, parts: Node[], next: number, inCode: boolean, pieces: (Piece | string)[]}} Visit
 */

const INDENT = "\ufdd0";
const FRAME = "\ufdd3";
const TICKED_ROLES = words("checkbox radio switch menuitemcheckbox menuitemradio");
const WITHOUT_PARTS = words("input textarea select img iframe frame embed video audio");

/** @type {(text: string) => string} */
const block = (text) => `\n\n${text.trim()}\n\n`;
/** @type {(text: string) => string} */
const oneLine = (text) => squeeze(text.replaceAll("\ufdd2", " "));

/** @type {(text: string, before: string, after?: string) => string} The marks go inside any space at its ends. */
const wrap = (text, before, after = before) => {
  const core = text.trim();
  return core ? text.replace(core, () => before + core + after) : text;
};

/** @type {(header: string[] | null, rows: string[][]) => string} Markdown has no table without a header. */
export const markdownTable = (header, rows) => {
  const all = header ? [header, ...rows] : rows;
  if (!all[0]?.length) return "";
  const lines = all.toSpliced(1, 0, all[0].map(() => "---")).map((row) => `| ${row.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`);
  return block(lines.join("\n"));
};

/** @type {(rows: string[][]) => string} */
export const markdownList = (rows) => block(rows.map((row) => `- ${row.filter(Boolean).join(" | ")}`).join("\n"));

/** @type {(items: Piece[]) => string} */
const list = (items) => {
  const lines = items.map(({ sight, text }) => {
    const marker = sight.display === "list-item" && markerOf(sight.element, sight.style);
    const bullet = marker ? `${marker}. ` : "- ";
    const body = text.trim().replace(/ *\n\s*\n/g, "\n");
    return body && bullet + body.replace(/\n */g, `\n${INDENT.repeat(bullet.length)}`);
  });
  return block(lines.filter(Boolean).join("\n"));
};

/** @type {(text: string) => string} */
const codeBlock = (text) => {
  const fence = text.includes("```") ? "~~~~" : "```";
  return /[^\s\ufdd0-\ufdd2]/.test(text) ? block(`${fence}\n${text.replace(/^\n|[\n\ufdd2]$/g, "").replaceAll("\n", "\ufdd2")}\n${fence}`) : "";
};

/** @type {(rows: string[][]) => string} */
export const markdownCode = (rows) => codeBlock(rows.map(([line]) => line.replaceAll(" ", INDENT).replaceAll("\t", "\ufdd1")).join("\n"));

/** @type {(element: Element) => boolean} */
const isDrawnToggle = (element) => TICKED_ROLES.has(dom.getAttribute(element, "role") ?? "");

/** @type {(toggle: Element) => string} */
const tickOf = (toggle) => (checkedState(toggle) === "true" ? "[x] " : "[ ] ");

/** @type {(sight: Sight, isPlain: boolean) => string | null} Null unless it is an element whose children are not its content. */
const leafText = (sight, isPlain) => {
  const { element, tag } = sight;
  const identity = identityOf(element);
  if (identity && FRAME_ROLES.has(identity.role)) return isPlain ? "" : block(FRAME + identity.id + FRAME);
  if (!WITHOUT_PARTS.has(tag)) return null;
  if (!sight.visible) return "";
  if (is(element, "img") && isPlain) return sight.faded ? "" : ` ${element.alt} `;
  if (is(element, "img")) return element.alt && !sight.faded ? `![${squeeze(element.alt)}](${element.src.startsWith("data:") ? "" : element.src})` : "";
  if (is(element, "input") && isToggle(element)) return tickOf(element);
  return isField(element) ? ` ${protectSpaces(valueOf(element), sight)} ` : "";
};

/** @type {(visit: Visit, inner: string, children: Piece[]) => string} */
const format = ({ sight, inCode }, inner, children) => {
  const { element, tag, display } = sight;
  if (tag === "br") return "\n";
  if (tag === "pre") return codeBlock(inner.replace(/\n+/g, "\n"));
  if (inCode) return sight.inline || display.startsWith("inline") ? inner : `\n${inner}\n`;
  if (/^h[1-6]$/.test(tag)) return /\S/.test(inner) ? block(`${"#".repeat(Number(tag[1]))} ${oneLine(inner)}`) : "";
  switch (tag) {
    case "hr":
      return block("---");
    case "b":
    case "strong":
      return wrap(inner, "**");
    case "i":
    case "em":
      return wrap(inner, "*");
    case "code":
    case "kbd":
      return wrap(inner, "`");
    case "a":
      if (!is(element, "a") || !/^(https?|mailto|file):/.test(element.href) || !inner.trim()) return inner;
      return inner.replace(inner.trim(), (label) => `[${oneLine(label)}](${element.href})`);
    case "blockquote":
      return block(inner.trim().replace(/\n\s*\n/g, "\n\n").replace(/^/gm, "> "));
    case "ul":
    case "ol":
      return children.length ? list(children) : block(inner);
  }
  if (sight.inline) return inner;
  if (display.startsWith("inline")) return ` ${inner} `;
  // Each line of an editor is a block, and no blank line lies between them.
  return sight.style.whiteSpaceCollapse === "collapse" || tag === "p" ? block(inner) : `\n${inner.replace(/^\n|\n$/g, "")}\n`;
};

/** @type {(visit: Visit, isPlain: boolean) => Piece} */
const finish = (visit, isPlain) => {
  const { sight, pieces } = visit;
  const children = pieces.filter((piece) => typeof piece !== "string");
  let inner = "";
  // Asking `inner` itself would join all its pieces anew each time.
  let endsLine = false;
  for (const piece of pieces) {
    const text = typeof piece === "string" ? piece : piece.text;
    const joinsLines = endsLine && /^\n[^\n]/.test(text);
    inner += joinsLines ? text.slice(1) : text;
    if (text) endsLine = text.endsWith("\n");
  }
  if (sight.visible && isDrawnToggle(sight.element) && !/\[[x ]\] /.test(inner)) inner = tickOf(sight.element) + inner;
  if (!isPlain) return { sight, text: format(visit, inner, children) };
  return { sight, text: sight.inline && sight.tag !== "br" ? inner : ` ${inner} ` };
};

/** @type {(node: Text, visit: Visit) => string} */
const textOf = (node, { sight }) => {
  const text = protectSpaces(node.data.replace(/[\ufdd0-\ufdd3\p{Co}]/gu, ""), sight).replace(/\s+/g, " ");
  const mark = /\S/.test(text) && markOf(sight);
  return mark ? wrap(text, MARKS[mark][0], MARKS[mark][1]) : text;
};

/**
 * It keeps its own stack, since a page may nest deeper than calls can.
 * @type {(root: Element, isPlain: boolean, substitutes?: Substitutes) => string}
 */
const convert = (root, isPlain, substitutes) => {
  /** @type {Visit[]} */
  const stack = [];
  let result = "";
  /** @type {(element: Element, outer: Visit | undefined) => void} */
  const enter = (element, outer) => {
    const sight = sightOf(element, outer?.sight ?? null);
    const leaf = sight && (substitutes?.get(element) ?? leafText(sight, isPlain));
    if (sight && leaf === null) {
      const parts = partsOf(sight).filter((part) => sight.tag !== "canvas" || isElement(part));
      stack.push({ sight, parts, next: 0, inCode: Boolean(outer?.inCode) || outer?.sight.tag === "pre", pieces: [] });
    } else if (outer) outer.pieces.push(leaf ?? "");
    else result = leaf ?? "";
  };
  enter(root, undefined);
  while (stack.length) {
    const visit = stack[stack.length - 1];
    const part = visit.parts[visit.next++];
    if (!part) {
      stack.pop();
      const piece = finish(visit, isPlain);
      stack.at(-1)?.pieces.push(piece);
      result = piece.text;
    } else if (isText(part)) {
      if (showsText(visit.sight)) visit.pieces.push(textOf(part, visit));
    } else if (isElement(part)) {
      enter(part, visit);
    }
  }
  return result;
};

/** @type {(element: Element, isPlain: boolean) => string} On one line. Plain text has no links or emphasis. */
export const lineOf = (element, isPlain) => oneLine(restoreSpaces(convert(element, isPlain))).toWellFormed();

/** @type {(roots: Element[], substitutes: Substitutes) => string} */
export const toMarkdown = (roots, substitutes) => {
  const text = roots.map((root) => convert(root, false, substitutes)).join("\n\n").replace(/ {2,}/g, " ").replace(/ ?\n ?/g, "\n").replace(/\n{3,}/g, "\n\n").trim();
  return restoreSpaces(text).toWellFormed();
};
