// Reads tables and lists whole: one as rows of text, or all of them within a page's Markdown.
import { collectionsAt, findCollections } from "./collections.js";
import { dom } from "./dom.js";
import { findAncestor, isWithin } from "./flat.js";
import { identityOf } from "./identity.js";
import { markdownCode, markdownList, markdownTable, toMarkdown } from "./markdown.js";
import { currentLines } from "./outline.js";
import { isPdf } from "./pdf.js";
import { resolve } from "./resolve.js";
import { Sheet } from "./sheet.js";
import { visibleRoots } from "./sight.js";
import { canBeScrolled, sweep } from "./sweep.js";
import { now } from "./time.js";

/** @import { Collection } from "./collections.js" */
/** @import { Limits } from "./sweep.js" */
/** @typedef {{id: number, rows: number, seconds: number}} Request */

/** @type {Limits | null} */
let running = null;

/** @type {(request: Request) => Limits} */
const begin = ({ rows, seconds }) => {
  currentLines(); // Which gives frames and tables their ids.
  return (running = { rows, until: now() + seconds * 1000, isStopped: false });
};

export function stopReading() {
  if (running) running.isStopped = true;
}

/** @param {Collection} collection As it is rendered now. */
const survey = (collection) => {
  const rows = collection.rows();
  const down = collection.runway(rows, "y");
  const across = collection.runway(rows, "x");
  const body = rows.filter((row) => !row.isHeader);
  const rendered = collection.isTable ? new Set(body.map((row) => Math.round(row.box.top))).size : body.length;
  const named = findAncestor(collection.element, (element) => identityOf(element) && element !== document.body);
  const facts = { id: identityOf(named)?.id ?? 0, rows: rendered, stated: collection.statedRows(rows) };
  return { collection, rows, down, across, facts, isVirtual: down !== null || across !== null };
};

/** @typedef {ReturnType<typeof survey>} Survey */

/** @type {(collections: Collection[]) => Survey[]} Without those in the rows of a virtual one, which come and go. */
const surveyAll = (collections) => {
  /** @type {Survey[]} */
  const surveys = [];
  /** @type {Element[]} */
  const virtual = [];
  for (const collection of collections) {
    if (virtual.some((outer) => isWithin(collection.element, outer))) continue;
    const each = survey(collection);
    surveys.push(each);
    if (each.isVirtual) virtual.push(collection.element);
  }
  return surveys;
};

/** @type {(each: Survey, isPlain: boolean, limits: Limits) => Promise<{header: string[] | null, rows: string[][], extent: {lacksRows: boolean}}>} */
const gather = async ({ collection, down, across, facts, isVirtual }, isPlain, limits) => {
  const scrolled = isVirtual && (await canBeScrolled(down)) && (await canBeScrolled(across));
  const swept = scrolled ? await sweep(collection, down, across, isPlain, limits) : null;
  const sheet = swept?.sheet.length ? swept.sheet : new Sheet(collection, isPlain);
  if (!sheet.length) sheet.add(collection.rows());
  const { header, rows } = sheet.table();
  const kept = swept?.cut === "rows" ? rows.slice(0, limits.rows) : rows;
  const hasGaps = swept !== null && (swept.hasGaps || sheet.hasGaps || (!swept.cut && rows.length < facts.rows && !across));
  const stated = collection.statedRows(collection.rows());
  const extent = { ...facts, stated, rows: kept.length, scrolled, lacksRows: isVirtual && !scrolled, cut: swept?.cut ?? "", hasGaps };
  return { header, rows: kept, extent };
};

/** @type {(each: Survey, all: Survey[]) => boolean} The numbers beside an editor's lines. */
const isGutter = ({ down, rows }, all) =>
  down !== null &&
  rows.every(({ element }) => !/\p{L}/u.test(dom.textContent(element) ?? "")) &&
  all.some((other) => other.collection.isCode && other.rows !== rows && other.down?.scroller.element === down.scroller.element);

/** @param {Request} request */
export async function markdown(request) {
  if (isPdf()) return { text: "", extents: [], isPdf: true };
  const limits = begin(request);
  const element = request.id ? resolve(request.id) : null;
  const isRead = (/** @type {Survey} */ { collection, rows }) =>
    !element || isWithin(collection.element, element) || isWithin(collection.heading, element) || rows.filter((row) => isWithin(row.element, element)).length > 1;
  const surveys = surveyAll(element ? collectionsAt(element) : findCollections(visibleRoots())).filter(isRead);
  const texts = new Map();
  const extents = [];
  for (const each of surveys) {
    if (!each.isVirtual && !each.collection.hasColumns) {
      extents.push(each.facts);
      continue;
    }
    if (isGutter(each, surveys)) {
      texts.set(each.collection, "");
      continue;
    }
    const { header, rows, extent } = await gather(each, false, limits);
    const { hasColumns, isCode } = each.collection;
    if (hasColumns || !extent.lacksRows) texts.set(each.collection, hasColumns ? markdownTable(header, rows) : isCode ? markdownCode(rows) : markdownList(rows));
    extents.push(extent);
  }
  /** @type {Map<Element, string>} */
  const substitutes = new Map();
  for (const [collection, text] of texts) {
    const rows = /** @type {Collection} */ (collection).rows();
    for (const row of rows) substitutes.set(row.element, "");
    const inside = rows.filter((row) => !element || isWithin(row.element, element));
    const first = inside.find((row) => !row.isHeader) ?? inside[0];
    substitutes.set(first?.element ?? collection.element, text);
  }
  return { text: toMarkdown(element ? [element] : visibleRoots(), substitutes), extents };
}

/** @type {(each: Survey) => number} Many rows with much in them, and not a few boxes of which one holds the whole page. */
const weightOf = ({ rows, collection, isVirtual }) => {
  const lengths = rows.map(({ element }) => dom.textContent(element)?.trim().length ?? 0).sort((a, b) => a - b);
  const isMenu = dom.closest(collection.element, "nav, [role=navigation], [role=menu], [role=menubar], footer") !== null;
  return rows.length * Math.sqrt(1 + (lengths[lengths.length >> 1] ?? 0)) * (isVirtual ? 10 : 1) * (isMenu ? 0.1 : 1);
};

/** @type {(element: Element | null) => Survey[]} Those that may be meant, the likeliest first. */
const candidatesFor = (element) => {
  const all = surveyAll(element ? collectionsAt(element) : findCollections(visibleRoots()));
  const inside = all.filter(({ collection }) => !element || isWithin(collection.element, element) || isWithin(collection.heading, element));
  const named = inside.filter(({ collection }) => collection.element === element && dom.matches(element, "table, ul, ol, [role]:not([role=main])"));
  if (named.length) return named;
  const around = all.filter((each) => !inside.includes(each)).reverse();
  const isSure = (/** @type {Survey} */ each) => each.collection.hasColumns || each.isVirtual;
  const byWeight = (/** @type {Survey[]} */ surveys) => surveys.map((each) => ({ each, weight: weightOf(each) })).sort((a, b) => b.weight - a.weight).map(({ each }) => each);
  if (inside.some(isSure)) return byWeight(inside.filter(isSure));
  // What is inside a row is its fields, and no list of its own.
  const holder = around.find((each) => isSure(each) || !inside.length);
  return holder ? [holder] : byWeight(inside);
};

/** @param {Request} request Null if there is none. */
export async function table(request) {
  const limits = begin(request);
  const [best, ...others] = candidatesFor(request.id ? resolve(request.id) : null);
  if (!best) return null;
  const separate = others.filter(({ collection }) => !isWithin(collection.element, best.collection.element) && !isWithin(best.collection.element, collection.element));
  return { ...(await gather(best, true, limits)), others: separate.map(({ facts }) => facts.id) };
}

/** The tables and lists of which only a part is rendered. */
export const partlyRendered = () =>
  surveyAll(findCollections(visibleRoots()))
    .filter(({ isVirtual, facts }) => isVirtual || facts.stated > facts.rows + 1)
    .map(({ facts, down, across }) => ({ ...facts, lacksRows: down !== null, lacksColumns: across !== null }));
