// Finds a page's tables, grids and repeated lists, and tells whether they keep room for rows that are not rendered.
import { dom, is, isElement, styleOf } from "./dom.js";
import { isWithin, parentOf, shadowOf } from "./flat.js";
import { inScreenOrder } from "./order.js";
import { roleOf } from "./roles.js";
import { childElements, scrollersAround, spanOf, walkElements } from "./scrollers.js";
import { UNDRAWN, isShown } from "./sight.js";
import { words } from "./text.js";

/** @import { Axis, Scroller, Span } from "./scrollers.js" */

/**
 * @typedef {object} Row One element of a row. A grid with pinned columns has several for each.
 * @property {Element} element
 * @property {Element[]} cells
 * @property {DOMRect} box
 * @property {boolean} isHeader
 *
 * @typedef {{scroller: Scroller, extent: () => Span}} Runway What scrolls over the room that a virtual list keeps.
 */

const TABLES = words("table grid treegrid");
const LISTS = words("list listbox feed tree menu");
const CELLS = words("cell gridcell columnheader rowheader");
const PICTURES = "img, svg, canvas, video, iframe, input, select, textarea";
/** How far a list's parts may lie below the box that keeps room for them. */
const MOST_WRAPPERS = 5;

/** @type {(element: Element) => string} Quick for the many elements that can be no part of a table or list. */
const structuralRole = (element) =>
  dom.hasAttribute(element, "role") || /^(table|t[rdh]|[uo]l|menu)$|-/.test(dom.localName(element)) ? roleOf(element) : "";

/** @type {(element: Element) => boolean} */
const hasContent = (element) =>
  /\S/.test(dom.textContent(element) ?? "") || Boolean(shadowOf(element)) || is(element, "slot") || dom.matches(element, PICTURES) || dom.querySelector(element, PICTURES) !== null;

/** @type {(element: Element) => Element[]} */
export const drawnChildren = (element) => {
  const style = styleOf(element);
  const children = childElements(element).flatMap((child) => (is(child, "slot") ? childElements(child) : [child]));
  const drawn = children.filter((child) => !UNDRAWN.has(dom.localName(child)) && styleOf(child).display !== "none");
  return inScreenOrder(drawn, style, style.display).filter(isElement);
};

/** @type {(root: Element, isWanted: (role: string) => boolean) => Element[]} Not those of a table inside it. */
const partsOfTable = (root, isWanted) => {
  /** @type {Element[]} */
  const found = [];
  walkElements(drawnChildren(root), (element) => {
    const role = structuralRole(element);
    if (isWanted(role)) found.push(element);
    return !isWanted(role) && !TABLES.has(role);
  });
  return found;
};

/** @type {(element: Element, cells: Element[]) => DOMRect} A row may have no box but those of its cells. */
const boxOfRow = (element, cells) => {
  const box = dom.getBoundingClientRect(element);
  return box.height ? box : dom.getBoundingClientRect(cells[0] ?? childElements(element)[0] ?? element);
};

/** @type {(row: Row) => boolean} */
const isDrawn = ({ element, cells, box }) => box.height > 0 && (isShown(element) || cells.some(isShown) || styleOf(element).display === "contents");

/** @type {(table: Element) => Row[]} */
const rowsOfTable = (table) => {
  let isAtTop = true;
  const rows = partsOfTable(table, (role) => role === "row").map((element) => {
    const cells = partsOfTable(element, (role) => CELLS.has(role));
    const roles = cells.map((cell) => (hasContent(cell) ? structuralRole(cell) : ""));
    const hasHeadings = roles.includes("columnheader") && roles.every((role) => !role || role === "columnheader");
    // Further down a <table>, a row of headings starts a group, or holds totals.
    const isHeader = is(element, "tr") ? dom.matches(element, "thead > *") || (hasHeadings && isAtTop) : hasHeadings;
    isAtTop &&= isHeader;
    return { element, cells, box: boxOfRow(element, cells), isHeader };
  });
  return rows.filter((row) => isDrawn(row) && (row.cells.length > 0 || hasContent(row.element)));
};

/** @type {(item: Element) => Element[]} What lies side by side in it, below any wrappers. */
const columnsOf = (item) => {
  let parts = drawnChildren(item);
  while (parts.length === 1) parts = drawnChildren(parts[0]);
  return parts;
};

/** @type {(items: Element[]) => boolean} Most have one tag, and one class, or else one height. */
const areAlike = (items) => {
  const sample = items[items.length >> 1];
  const classes = [...dom.classList(sample)];
  const { height } = dom.getBoundingClientRect(sample);
  const isLikeSample = (/** @type {Element} */ item) => {
    if (dom.localName(item) !== dom.localName(sample)) return false;
    const own = dom.classList(item);
    if (classes.length ? classes.some((name) => own.contains(name)) : !own.length) return true;
    return styleOf(item).position === "absolute" || dom.getBoundingClientRect(item).height === height;
  };
  const alike = items.slice(0, 100).filter(isLikeSample).length;
  return styleOf(sample).display !== "inline" && alike >= 3 && alike >= 0.6 * Math.min(items.length, 100);
};

/** @type {(element: Element, scroller: Scroller) => boolean} It stays where it is when the rest scrolls. */
export const isPinned = (element, scroller) => {
  const sticks = (/** @type {Element} */ each) => {
    const { position, top, bottom, left, right } = styleOf(each);
    return position === "sticky" && (scroller.axis === "y" ? [top, bottom] : [left, right]).some((inset) => inset !== "auto");
  };
  const parent = parentOf(element);
  return !isWithin(element, scroller.element) || sticks(element) || (parent !== null && dom.matches(parent, "thead, tfoot") && sticks(parent));
};

/** @type {(spans: Span[]) => number} */
export const usualSize = (spans) => spans.map(({ start, end }) => end - start).sort((a, b) => a - b)[spans.length >> 1] ?? 0;

/** @type {(element: Element) => boolean} Its size may be that of a taller neighbour. */
const isStretched = (element) => {
  const parent = parentOf(element);
  const style = parent && styleOf(parent);
  const isInLine = style !== null && (/grid|table-row$/.test(style.display) || (style.display.endsWith("flex") && style.flexDirection.startsWith("row")));
  return isInLine && !/px$/.test(String(Element.prototype.computedStyleMap.call(element).get("height")));
};

/** @type {(parts: {element: Element, span: Span}[], scroller: Scroller) => Runway | null} */
const runwayIn = (parts, scroller) => {
  const { axis, view } = scroller;
  const spans = parts.map(({ span }) => span).sort((a, b) => a.start - b.start);
  const usual = usualSize(spans);
  const least = Math.max(0.9 * usual, 16);
  const filled = { start: spans[0].start, end: spans.reduce((end, span) => Math.max(end, span.end), -Infinity) };
  // A grid keeps its focused row, however far that is scrolled away.
  const hasHole = spans.some((span, index) => index > 0 && span.start - spans[index - 1].end > Math.max(3 * usual, scroller.viewSize));
  const reachesEnd = filled.end > view.end - 2 * usual;
  const reachesStart = filled.start < view.start + scroller.viewSize / 2;
  let inner = parts[parts.length >> 1].element;
  const own = new Set(parts.map(({ element }) => element));
  const isPlaced = styleOf(inner).position === "absolute";
  for (let level = 0; level <= MOST_WRAPPERS && inner !== scroller.element; level++) {
    const outer = parentOf(inner);
    if (!outer || outer === document.body || outer === document.documentElement) break;
    for (const other of childElements(outer)) {
      if (other === inner || own.has(other) || !hasContent(other) || !isShown(other)) continue;
      const span = spanOf(dom.getBoundingClientRect(other), axis);
      // A layer over the whole list, or a column beside it, does not fill its room.
      if (span.start <= spans[0].start && span.end >= filled.end) continue;
      filled.start = Math.min(filled.start, span.start);
      filled.end = Math.max(filled.end, span.end);
    }
    const { start, end } = outer === scroller.element ? scroller.content : spanOf(dom.getBoundingClientRect(outer), axis);
    // The box that keeps room for columns is a row, which will be gone.
    const isLasting = () => outer !== scroller.element && axis === "y" && dom.isConnected(outer);
    const extent = () => (isLasting() ? spanOf(dom.getBoundingClientRect(outer), axis) : scroller.content);
    // A document's margins are wider than a line of it. A scroller that holds only the list has none.
    const margin = scroller.isPage || level > 3 ? Math.max(3 * usual, 300) : least + (isPlaced ? 0 : 24);
    const keepsRoom = (reachesStart && Math.min(filled.start, view.start) - start > margin) || (reachesEnd && end - Math.max(filled.end, view.end) > margin);
    // Then only spacers among its children tell of room that is kept.
    const mayBeStretched = axis === "y" && outer !== scroller.element && isStretched(outer);
    const isSpacer = (/** @type {Element} */ child) => !hasContent(child) && dom.getBoundingClientRect(child).height > margin;
    if (mayBeStretched && !childElements(outer).some(isSpacer)) break;
    if (keepsRoom || (hasHole && isPlaced && end - start >= filled.end - filled.start)) return { scroller, extent };
    inner = outer;
  }
  return null;
};

/** @type {(element: Element) => boolean} */
const isCodeLine = (element) => {
  const style = styleOf(dom.querySelector(element, ":scope > pre") ?? element);
  return style.whiteSpaceCollapse !== "collapse" && /monospace/.test(style.fontFamily);
};

export class Collection {
  /** @param {Element} element @param {boolean} isTable */
  constructor(element, isTable) {
    this.element = element;
    this.isTable = isTable;
    /** @type {Element | null} A table that holds only the header, which a page sets apart so that it stays in view. */
    this.heading = null;
    const line = isTable ? undefined : drawnChildren(element).find(hasContent);
    /** It holds the lines of a code editor. */
    this.isCode = line !== undefined && isCodeLine(line);
  }

  get hasColumns() {
    return this.isTable || this.heading !== null;
  }

  /** @returns {Row[]} Those that are rendered now. */
  rows() {
    const header = this.heading ? rowsOfTable(this.heading) : [];
    if (this.isTable) return [...header, ...rowsOfTable(this.element)];
    const isItem = (/** @type {Element} */ child) => hasContent(child) || (this.isCode && dom.querySelector(child, "br, pre") !== null);
    const items = drawnChildren(this.element).filter(isItem).map((element) => {
      const cells = this.heading ? columnsOf(element) : [];
      return { element, cells, box: boxOfRow(element, cells), isHeader: false };
    });
    return [...header, ...items.filter(isDrawn)];
  }

  /** @param {Row[]} rows @param {Axis} axis What follows on one another along an axis: rows, or the cells of a row. */
  parts(rows, axis) {
    const body = rows.filter((row) => !row.isHeader);
    if (axis === "y" || !this.isTable) return body.map(({ element, box }) => ({ element, span: spanOf(box, axis) }));
    const widest = body.reduce((best, row) => (row.cells.length > best.length ? row.cells : best), /** @type {Element[]} */ ([]));
    return widest.map((element) => ({ element, span: spanOf(dom.getBoundingClientRect(element), axis) }));
  }

  /** @param {Row[]} rows @param {Axis} axis @returns {Runway | null} Null if all is rendered along this axis. */
  runway(rows, axis) {
    const all = this.parts(rows, axis);
    if (all.length < 2) return null;
    const isSpread = all.some(({ span }) => span.start >= all[0].span.end - 1 || span.end <= all[0].span.start + 1);
    const around = isSpread ? scrollersAround(parentOf(all[all.length >> 1].element), axis) : [];
    for (const scroller of around.slice(0, 3)) {
      const parts = all.filter(({ element }) => !isPinned(element, scroller));
      const runway = parts.length > 1 && runwayIn(parts, scroller);
      if (runway) return runway;
    }
    return null;
  }

  /** @param {Row[]} rows How many rows it says it has below its header. 0 if it does not say, -1 if it does not know. */
  statedRows(rows) {
    const headers = new Set(rows.filter((row) => row.isHeader).map((row) => Math.round(row.box.top))).size;
    const last = rows.at(-1)?.element;
    const isFlat = last && !dom.hasAttribute(last, "aria-level");
    const count = Number(this.isTable ? dom.getAttribute(this.element, "aria-rowcount") : isFlat && dom.getAttribute(last, "aria-setsize"));
    return count > 0 ? Math.max(0, Math.trunc(count) - (this.isTable ? headers : 0)) : count < 0 ? -1 : 0;
  }
}

/** @type {(table: Element) => boolean} It holds other tables, and has no header of its own. */
const isLayout = (table) =>
  is(table, "table") && !dom.hasAttribute(table, "role") && dom.querySelector(table, "table") !== null && !rowsOfTable(table).some((row) => row.isHeader);

/** @type {(heading: Element, body: Collection) => boolean} The body's rows start under it, and have its columns. */
const heads = (heading, body) => {
  let shared = parentOf(heading);
  for (let level = 0; shared && level < 3 && !isWithin(body.element, shared); level++) shared = parentOf(shared);
  if (!shared || !isWithin(body.element, shared)) return false;
  const rows = body.rows();
  const lefts = rowsOfTable(heading).flatMap(({ cells }) => cells.map((cell) => dom.getBoundingClientRect(cell).left));
  const sample = rows[rows.length >> 1];
  const cells = !sample || rows.some((row) => row.isHeader) ? [] : body.isTable ? sample.cells : columnsOf(sample.element);
  return cells.length > 1 && cells.every((cell) => lefts.some((left) => Math.abs(left - dom.getBoundingClientRect(cell).left) < 20));
};

/** @type {(roots: Element[]) => Collection[]} Outer ones come before those inside them. */
export const findCollections = (roots) => {
  /** @type {Collection[]} */
  const found = [];
  /** @type {Element | null} */
  let heading = null;
  /** @type {Set<Element>} */
  const taken = new Set();
  walkElements(roots, (element) => {
    if (taken.has(element) || dom.matches(element, "svg, select, pre")) return false;
    const role = structuralRole(element);
    const isTable = TABLES.has(role) && !isLayout(element);
    const rows = isTable ? rowsOfTable(element) : [];
    const mayBeList = !rows.length && (LISTS.has(role) || dom.childElementCount(element) >= 3 || Boolean(shadowOf(element)));
    const items = mayBeList ? drawnChildren(element).filter(hasContent) : [];
    if (!rows.length && !(items.length && ((LISTS.has(role) && items.length > 1) || areAlike(items)))) return true;
    const collection = new Collection(element, rows.length > 0);
    if (heading && heads(heading, collection)) {
      collection.heading = heading;
      found.splice(found.findIndex((each) => each.element === heading), 1);
      heading = null;
    }
    if (rows.length && rows.every((row) => row.isHeader)) heading = element;
    found.push(collection);
    if (collection.hasColumns) for (const row of collection.isTable ? rows : collection.rows()) taken.add(row.element);
    return true;
  });
  return found;
};

/** @type {(element: Element) => Collection[]} Those inside it, and those of which it is a part. */
export const collectionsAt = (element) => {
  const isRelated = (/** @type {Element | null} */ other) => other && (isWithin(other, element) || isWithin(element, other));
  const found = findCollections([document.documentElement]).filter((each) => isRelated(each.element) || isRelated(each.heading));
  if (!found.some((each) => each.hasColumns && each.element !== element && isWithin(element, each.element))) return found;
  // The walk does not enter rows, so a table or list in a cell is found only from there.
  const inCell = findCollections([element]).filter((each) => each.isTable || LISTS.has(structuralRole(each.element)));
  return [...found, ...inCell];
};
