// Gathers the rows of a table or list, from one look at it or from many as it scrolls, into one table of text.
import { drawnChildren, isPinned } from "./collections.js";
import { dom, isText, styleOf } from "./dom.js";
import { childrenOf } from "./flat.js";
import { lineOf } from "./markdown.js";
import { spanOf } from "./scrollers.js";

/** @import { Collection, Row } from "./collections.js" */
/** @import { Scroller } from "./scrollers.js" */

/**
 * @typedef {object} Entry One row.
 * @property {number} index As the page states it, or else NaN.
 * @property {number} top In all that scrolls.
 * @property {number} left
 * @property {number} height
 * @property {Map<number | string, string>} cells By column: its number or place, or for a list's field its path.
 *
 * @typedef {{top: number, height: number, index: number, isHeader: boolean, rows: Row[]}} Line Elements side by side.
 */

const WIDEST_SPAN = 1000;
const MOST_FIELDS = 60;
const FAR = 1e9;

/** @type {(element: Element, name: string) => number} */
const numberIn = (element, name) => parseInt(dom.getAttribute(element, name) ?? "");

/** @type {(cell: Element, name: string) => number} */
const spanIn = (cell, name) => Math.min(Math.max(numberIn(cell, name) || numberIn(cell, `aria-${name}`) || 1, 1), WIDEST_SPAN);

/** @type {(line: Element) => string} With its indentation, and without a number beside it. */
const codeOf = (line) => (dom.textContent(dom.querySelector(line, ":scope > pre") ?? line) ?? "").replaceAll("\u200b", "").replaceAll("\u00a0", " ").toWellFormed();

/** @type {(item: Element, isPlain: boolean) => Map<string, string>} By their paths, so that a missing one shifts no other. */
const fieldsOf = (item, isPlain) => {
  const fields = new Map();
  const stack = [{ element: item, path: "" }];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { element, path } = next;
    const children = drawnChildren(element);
    const hasOwnText = childrenOf(element, dom.localName(element)).some((node) => isText(node) && /\S/.test(node.data));
    const isLink = !isPlain && dom.matches(element, "a[href]");
    if (hasOwnText || isLink || !children.length || dom.matches(element, "svg, select") || fields.size + stack.length > MOST_FIELDS) {
      const text = lineOf(element, isPlain);
      if (text) fields.set(path, text);
    } else if (styleOf(element).opacity !== "0") {
      const counts = new Map();
      const parts = children.map((child) => {
        const kind = `${dom.localName(child)}.${dom.classList(child)[0] ?? ""}`;
        counts.set(kind, (counts.get(kind) ?? 0) + 1);
        return { element: child, path: `${path}/${kind}${counts.get(kind)}` };
      });
      for (const part of parts.reverse()) stack.push(part);
    }
  }
  return fields;
};

/** @type {(entries: Entry[]) => (number | string)[][]} Each column is the paths that fill it. No item has two of them. */
const columnsOfFields = (entries) => {
  /** @type {(number | string)[][]} */
  const columns = [];
  const known = new Map();
  for (const { cells } of entries.toSorted((a, b) => b.cells.size - a.cells.size)) {
    let place = 0;
    for (const path of cells.keys()) {
      if (!known.has(path)) {
        // A class may tell a field's state, such as paid or overdue. It is the same field if it stands in the same place.
        const isFree = columns[place]?.every((other) => !cells.has(other));
        if (!isFree) columns.splice(place, 0, []);
        columns[place].push(path);
        known.set(path, columns[place]);
      }
      place = columns.indexOf(known.get(path)) + 1;
    }
  }
  return columns;
};

export class Sheet {
  /** @type {Entry[]} */
  #header = [];
  /** @type {Entry[]} */
  #body = [];
  /** @type {Map<string, Entry>} */
  #keyed = new Map();
  /** How far the rows have shifted, as a list does that corrects its estimates of their heights. */
  #drift = 0;
  /** @type {Map<string, number>} The places of the last look's rows, by their text. NaN for a text that several have. */
  #landmarks = new Map();
  #position = NaN;
  /** @type {Set<Entry>} Those that have been seen at every stop on the way across. */
  #whole = new Set();

  /** @param {Collection} collection @param {boolean} isPlain @param {Scroller | null} down @param {Scroller | null} across */
  constructor(collection, isPlain, down = null, across = null) {
    this.collection = collection;
    this.isPlain = isPlain;
    this.down = down;
    this.across = across;
  }

  get length() {
    return this.#body.length;
  }

  /** Whether there are rows that were seen only in part, or not at all, going by the numbers of the others. */
  get hasGaps() {
    const indexes = this.#body.map(({ index }) => index).sort((a, b) => a - b);
    return indexes[indexes.length - 1] - indexes[0] >= indexes.length || this.#body.some((entry) => !this.#whole.has(entry));
  }

  /** @param {Row[]} rows Gives their entries. */
  add(rows) {
    const lines = this.#linesOf(rows);
    if (this.down && this.down.position !== this.#position) this.#realign(lines, this.down);
    /** @type {Map<number, {text: string, rows: number}>} Cells that reach down into later rows. */
    const hanging = new Map();
    const recent = new Set(this.#body.slice(-(this.across ? 50 : 4) * lines.length));
    return lines.map((line, order) => {
      const entry = this.#entryFor(line, order, recent);
      recent.delete(entry);
      if (this.collection.hasColumns) this.#fill(entry, line, hanging);
      else if (this.collection.isCode) entry.cells.set(0, codeOf(line.rows[0].element));
      else entry.cells = fieldsOf(line.rows[0].element, this.isPlain);
      return entry;
    });
  }

  /** @param {Entry[][]} looks At one height, from left to right. */
  finishRows(looks) {
    for (const entry of looks.flat()) {
      if (!this.collection.hasColumns || looks.every((look) => look.includes(entry))) this.#whole.add(entry);
    }
  }

  dropUnfinishedRows() {
    this.#body = this.#body.filter((entry) => this.#whole.has(entry));
  }

  /** @type {(rows: Row[]) => Line[]} In the order of the screen, with the pinned parts of each row joined. */
  #linesOf(rows) {
    const { isTable } = this.collection;
    const name = isTable ? "aria-rowindex" : "aria-posinset";
    const isNumbered = rows.every(({ element, isHeader }) => isHeader || (dom.hasAttribute(element, name) && (isTable || !dom.hasAttribute(element, "aria-level"))));
    /** @type {Map<unknown, Line>} */
    const lines = new Map();
    const origin = this.down?.content.start ?? 0;
    for (const row of rows) {
      const { element, box, isHeader } = row;
      const index = isNumbered ? numberIn(element, name) : NaN;
      const isWhole = !isTable || styleOf(element).display === "table-row";
      const key = isWhole && !(isTable && index) ? element : `${isHeader} ${index || Math.round(box.top)}`;
      const line = lines.get(key) ?? { top: box.top - origin, height: box.height, index, isHeader, rows: [] };
      line.rows.push(row);
      lines.set(key, line);
    }
    // Text in columns, and rows that stick, are in the right order as they are.
    const isPlaced = rows.some(({ element }) => styleOf(element).position === "absolute" || styleOf(element).transform !== "none");
    const rank = (/** @type {Line} */ line) => (line.isHeader ? -1 : Number(dom.matches(line.rows[0].element, "tfoot > *")));
    return [...lines.values()].sort((a, b) => rank(a) - rank(b) || a.index - b.index || (isPlaced ? Math.round(a.top - b.top) : 0));
  }

  /** @param {Line[]} lines @param {Scroller} down */
  #realign(lines, down) {
    const places = new Map();
    for (const { rows, top, isHeader } of lines) {
      const text = dom.textContent(rows[0].element);
      if (!isHeader && !isPinned(rows[0].element, down)) places.set(text, places.has(text) ? NaN : top);
    }
    const shifts = [...places].map(([text, top]) => Number(this.#landmarks.get(text)) - top).filter((shift) => Math.abs(shift) < down.viewSize / 2);
    this.#drift += shifts.sort((a, b) => Math.abs(a) - Math.abs(b))[0] ?? 0;
    this.#landmarks = places;
    this.#position = down.position;
  }

  /** @type {(line: Line, order: number, recent: Set<Entry>) => Entry} The one that this row had in an earlier look, or a new one. */
  #entryFor({ top, height, index, isHeader, rows: [{ element, box }] }, order, recent) {
    const { down, across } = this;
    const left = this.collection.isTable ? 0 : box.left - (across?.content.start ?? 0);
    const entry = { index, top: down ? top + this.#drift : order, left, height, cells: new Map() };
    let key = isHeader ? `header ${index || order}` : index ? `row ${index}` : "";
    if (!key && down && isPinned(element, down)) {
      key = `pinned ${dom.textContent(element)}`;
      if (box.top > (down.view.start + down.view.end) / 2 && !dom.matches(element, "tbody > *")) entry.top += FAR;
    }
    if (!down && across && !this.collection.isTable) entry.top = top;
    const distanceTo = (/** @type {Entry} */ other) => Math.abs(other.top - entry.top);
    const isSame = (/** @type {Entry} */ other) =>
      distanceTo(other) < (down ? Math.min(height, other.height) / 2 : 0.5) && Math.abs(other.left - left) <= box.width / 2;
    const earlier = key ? this.#keyed.get(key) : [...recent].filter(isSame).sort((a, b) => distanceTo(a) - distanceTo(b))[0];
    if (earlier) return Object.assign(earlier, { top: key ? earlier.top : entry.top, height });
    if (key) this.#keyed.set(key, entry);
    (isHeader ? this.#header : this.#body).push(entry);
    return entry;
  }

  /** @type {(entry: Entry, line: Line, hanging: Map<number, {text: string, rows: number}>) => void} */
  #fill(entry, { rows, isHeader }, hanging) {
    const cells = rows.toSorted((a, b) => a.box.left - b.box.left).flatMap((row) => row.cells);
    const covered = new Set(hanging.keys());
    for (const [column, above] of hanging) {
      entry.cells.set(column, above.text);
      if (!--above.rows) hanging.delete(column);
    }
    let next = 1;
    for (const cell of cells.length ? cells : [rows[0].element]) {
      while (covered.has(next)) next++;
      const stated = numberIn(cell, "aria-colindex");
      const column = stated || (this.across ? this.#placeOf(cell, next, this.across) : next);
      const text = lineOf(cell, this.isPlain);
      const columns = spanIn(cell, "colspan");
      const below = spanIn(cell, "rowspan") - 1;
      for (let each = 0; each < (isHeader || below ? columns : 1); each++) {
        const shown = each && !isHeader ? "" : text;
        // A grid empties the cells that are about to leave its view.
        if (shown || !entry.cells.has(column + each)) entry.cells.set(column + each, shown);
        if (below) hanging.set(column + each, { text: shown, rows: below });
      }
      next = (stated || next) + columns;
    }
  }

  /** @type {(cell: Element, ordinal: number, across: Scroller) => number} For virtual columns that have no numbers. */
  #placeOf(cell, ordinal, across) {
    const { start, end } = spanOf(dom.getBoundingClientRect(cell), "x");
    const { view, content } = across;
    if (styleOf(cell).position !== "sticky" || !isPinned(cell, across)) return Math.round(start - content.start);
    return start + end < view.start + view.end ? ordinal - FAR : FAR + Math.round(start);
  }

  /** @returns {{header: string[] | null, rows: string[][]}} */
  table() {
    const isOrdered = !this.down && !this.across;
    let body = isOrdered ? this.#body : this.#body.toSorted((a, b) => a.index - b.index || Math.round(a.top - b.top) || a.left - b.left);
    const { hasColumns } = this.collection;
    const isMatrix = !hasColumns && this.down && this.across && body.every(({ cells }) => cells.size <= 1);
    if (isMatrix) body = asRows(body);
    const numbers = () => [...new Set([...this.#header, ...body].flatMap(({ cells }) => [...cells.keys()]))].map(Number).sort((a, b) => a - b);
    const columns = hasColumns || isMatrix ? numbers().map((number) => [number]) : columnsOfFields(body);
    const textsOf = (/** @type {Entry} */ { cells }) => columns.map((keys) => keys.map((key) => cells.get(key) ?? "").join(""));
    const levels = this.#header.map(textsOf);
    const header = levels.length ? columns.map((_, column) => [...new Set(levels.map((level) => level[column]).filter(Boolean))].join(" / ")) : null;
    // A row with nothing in it is a spacer, unless the page has given it a number.
    return { header, rows: body.filter(({ index, cells }) => index || this.collection.isCode || [...cells.values()].some(Boolean)).map(textsOf) };
  }
}

/** @type {(cells: Entry[]) => Entry[]} For a grid that places each cell by itself, and has no elements for its rows. */
const asRows = (cells) => {
  /** @type {Entry[]} */
  const rows = [];
  for (const { top, left, cells: fields } of cells) {
    if (!rows.length || top - rows[rows.length - 1].top > 1) rows.push({ index: NaN, top, left: 0, height: 0, cells: new Map() });
    rows[rows.length - 1].cells.set(Math.round(left), [...fields.values()].join(""));
  }
  return rows;
};
