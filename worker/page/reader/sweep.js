// Scrolls through a virtual table or list, taking its rows as they are rendered, and then puts it back.
import { arm } from "./action.js";
import { isPinned, usualSize } from "./collections.js";
import { dom } from "./dom.js";
import { forgetReading } from "./memo.js";
import { probe } from "./probe.js";
import { Sheet } from "./sheet.js";
import { nextFrame, nextTurn, now } from "./time.js";

/** @import { Collection, Row, Runway } from "./collections.js" */
/** @typedef {{rows: number, until: number, isStopped: boolean}} Limits */

/** For rows that are known to be on their way. */
const LOADING_PATIENCE = 8000;
/** For rows that may be. */
const DOUBT_PATIENCE = 1500;
const END_PATIENCE = 300;
const LEAST_ALIKE = 3;

/** @type {(row: Row) => string} */
const textOf = ({ element }) => dom.textContent(element) ?? "";
/** @type {(row: Row) => string} Rows that stand in for others differ in their numbers at most, whichever columns show. */
const shapeOf = ({ element, cells }) => {
  const texts = (cells.length ? cells : [element]).map((each) => (dom.textContent(each) ?? "").replace(/\d+/g, "0").trim());
  return [...new Set(texts)].sort().join("\0");
};

/** What the last scrolling has started and not finished. */
const openWork = () => {
  const pending = probe.report().pending.filter((work) => !work.repeats || work.kind === "frame");
  const isRequest = (/** @type {typeof pending[number]} */ work) => work.kind === "request" && !work.keepalive && now() - work.started < LOADING_PATIENCE;
  return { any: pending.length > 0, request: pending.some(isRequest) };
};

/** The way along one axis. */
class Course {
  /** How much of the view's start is taken by a header or by pinned columns. NaN until the first look. */
  lead = NaN;
  /** The widest gap between rows that has turned out to stay empty. */
  gap = 0;
  /** The same, after the last row. */
  tail = 0;

  /** @param {Collection} collection @param {Runway} runway */
  constructor(collection, { scroller, extent }) {
    this.collection = collection;
    this.scroller = scroller;
    this.extent = extent;
    this.origin = scroller.position;
  }

  /** Where the first row that can be seen may begin. */
  get start() {
    const { view, viewSize } = this.scroller;
    const first = this.extent().start;
    return Number.isNaN(this.lead) ? Math.max(view.start, first) + viewSize / 2 : Math.max(view.start + this.lead, first);
  }

  get isAtEnd() {
    return this.scroller.after < 1 || this.extent().end <= this.scroller.view.end + 1;
  }

  rewind() {
    this.scroller.moveBy(this.extent().start - this.scroller.view.start - this.scroller.viewSize / 2);
  }

  /** @param {Row[]} rows The unbroken run of them that begins at the start of the view, and the gap that ends it. */
  run(rows) {
    const { scroller } = this;
    const parts = this.collection.parts(rows, scroller.axis).filter(({ element }) => !isPinned(element, scroller));
    const spans = parts.map(({ span }) => span).sort((a, b) => a.start - b.start);
    const usual = usualSize(spans);
    const allowed = Math.max(0.9 * usual, this.gap);
    let start = Infinity;
    let end = this.start;
    for (const span of spans) {
      if (span.end <= scroller.view.start) continue;
      if (span.start - end > allowed) return { start, end, usual, gap: span.start - end };
      start = Math.min(start, span.start);
      end = Math.max(end, span.end);
    }
    return { start, end, usual, gap: Infinity };
  }

  /** @param {Row[]} rows Whether they fill the view, or enough of it to go on from. */
  isFilled(rows) {
    const { start, end, usual } = this.run(rows);
    if (start === Infinity) return false;
    if (this.isAtEnd) return this.extent().end - end <= Math.max(0.9 * usual, this.tail);
    return end >= Math.min(this.scroller.view.end - usual, this.start + 2.5 * usual);
  }

  /** @param {Row[]} rows Waiting has not filled the view, so what is empty now is meant to be. */
  acceptGaps(rows) {
    const { end, gap } = this.run(rows);
    if (gap < this.scroller.viewSize) this.gap = gap + 1;
    else if (this.isAtEnd) this.tail = this.extent().end - end + 1;
    else return false;
    return this.tail < this.scroller.viewSize;
  }

  /** @param {{start: number, end: number, usual: number}} run Until its last rows start the view. Whether it moved. */
  advance({ start, end, usual }) {
    const { scroller } = this;
    if (Number.isNaN(this.lead)) this.lead = Math.max(0, Math.min(start - scroller.view.start, scroller.viewSize / 2));
    const overlap = Math.min(1.5 * usual, scroller.viewSize / 3);
    const distance = end - overlap - this.lead - scroller.view.start;
    return scroller.moveBy(Math.max(distance, start === Infinity ? scroller.viewSize / 2 : overlap));
  }
}

class Sweep {
  /** @type {Map<string, boolean>} For each shape that several rows in a row have had, whether it stands in for data. */
  #shapes = new Map();
  /** @type {WeakMap<Element, {text: string, place: number}>} */
  #taken = new WeakMap();
  /** @type {Row[]} */
  #rows = [];
  hasGaps = false;
  /** @type {"" | "rows" | "time"} */
  cut = "";

  /** @param {Collection} collection @param {Course | null} down @param {Course | null} across @param {Sheet} sheet @param {Limits} limits */
  constructor(collection, down, across, sheet, limits) {
    this.collection = collection;
    this.down = down;
    this.across = across;
    this.sheet = sheet;
    this.limits = limits;
    this.courses = [down, across].filter((course) => course !== null);
  }

  get #isOver() {
    return this.limits.isStopped || now() > this.limits.until;
  }

  async #look() {
    await nextFrame();
    await nextTurn();
    forgetReading();
    this.#rows = this.collection.rows();
    return this.#rows.map((row) => `${Math.round(row.box.top)} ${textOf(row)}`).join("\n");
  }

  /** @param {Row} row */
  #placeOf(row) {
    return row.box.top - (this.down?.scroller.content.start ?? 0);
  }

  /** The shapes of rows that may stand in for others. */
  #doubtfulShapes() {
    const shapes = this.#rows.filter((row) => !row.isHeader && !this.collection.isCode).map(shapeOf);
    const isRepeated = (/** @type {number} */ end) => end >= LEAST_ALIKE - 1 && shapes.slice(end + 1 - LEAST_ALIKE, end).every((other) => other === shapes[end]);
    return new Set(shapes.filter((shape, index) => this.#shapes.get(shape) ?? (!shape || isRepeated(index))));
  }

  /** @param {Set<string>} doubted A shape stood in for data if some of its text has gone while we waited. */
  #learn(doubted) {
    const present = new Set(doubted.size ? this.#rows.filter((row) => !row.isHeader).flatMap((row) => shapeOf(row).split("\0")) : []);
    for (const shape of doubted) {
      if (!this.#shapes.get(shape)) this.#shapes.set(shape, shape.split("\0").some((text) => !present.has(text)));
    }
  }

  /** Whether a row has been moved to a new place, and still has the text of its old one. */
  #hasStaleRow() {
    const scroller = this.down?.scroller;
    return this.#rows.some((row) => {
      const before = this.#taken.get(row.element);
      if (!scroller || row.isHeader || before?.text !== textOf(row)) return false;
      return Math.abs(before.place - this.#placeOf(row)) > scroller.viewSize / 2 && !isPinned(row.element, scroller);
    });
  }

  /** Waits until the rows in view are rendered and hold their data, then takes them. */
  async #take() {
    const started = now();
    /** @type {Set<string>} */
    const doubted = new Set();
    let before = "";
    for (let lastWork = started; !this.#isOver; ) {
      const seen = await this.#look();
      const work = openWork();
      const waited = now() - started;
      if (work.any) lastWork = now();
      const doubtful = this.#doubtfulShapes();
      if (seen === before) for (const shape of doubtful) doubted.add(shape);
      const unfilled = this.courses.filter((course) => !course.isFilled(this.#rows));
      const isBusy = [this.collection.element, ...this.#rows.map((row) => row.element)].some((each) => dom.getAttribute(each, "aria-busy") === "true");
      const isLoading = work.request || isBusy || [...doubtful].some((shape) => this.#shapes.get(shape));
      const isEmpty = doubtful.has("") || unfilled.some((course) => !course.isAtEnd);
      const isDoubted = doubtful.size > 0 || unfilled.length > 0 || this.#hasStaleRow();
      const mayChange = seen !== before && waited < DOUBT_PATIENCE && (!before || isDoubted || work.any);
      before = seen;
      if (isLoading && waited < LOADING_PATIENCE) continue;
      if (mayChange || (isEmpty && waited < 2 * DOUBT_PATIENCE)) continue;
      if (isDoubted && waited < DOUBT_PATIENCE && (work.any || (unfilled.length > 0 && now() - lastWork < END_PATIENCE))) continue;
      this.#learn(doubted);
      const hasStandIns = isBusy || [...doubtful].some((shape) => this.#shapes.get(shape));
      if (unfilled.filter((course) => !course.acceptGaps(this.#rows)).length || hasStandIns) this.hasGaps = true;
      for (const row of this.#rows) this.#taken.set(row.element, { text: textOf(row), place: this.#placeOf(row) });
      return this.sheet.add(this.#rowsNearView());
    }
    this.cut = "time";
    return null;
  }

  /** Without one that is kept far away for its focus, whose place is only an estimate. */
  #rowsNearView() {
    const { down } = this;
    if (!down) return this.#rows;
    const { end } = down.run(this.#rows);
    const { start } = down.scroller.view;
    return this.#rows.filter((row) => row.isHeader || (row.box.bottom > start && row.box.top < end) || isPinned(row.element, down.scroller));
  }

  /** Gives the run of rows that was there at every stop. A grid may render fewer while it moves sideways. */
  async #takeAllColumns() {
    const { down, across } = this;
    const looks = [];
    const runs = [];
    across?.rewind();
    do {
      const look = await this.#take();
      if (!look) return null;
      looks.push(look);
      if (down) runs.push(down.run(this.#rows));
    } while (across && !across.isAtEnd && across.advance(across.run(this.#rows)));
    this.sheet.finishRows(looks);
    return runs.sort((a, b) => a.end - b.end).at(0);
  }

  /** @param {Course} down Whether reaching the end has made it load more. */
  async #grows(down) {
    const { size } = down.scroller;
    const started = now();
    for (let work = openWork(); !this.#isOver && down.scroller.size <= size; work = openWork()) {
      if (!work.request && !(work.any && now() - started < DOUBT_PATIENCE)) break;
      await nextFrame();
    }
    await this.#look();
    return !down.isAtEnd;
  }

  async run() {
    const { down } = this;
    arm();
    down?.rewind();
    for (let run = await this.#takeAllColumns(); run && down; run = await this.#takeAllColumns()) {
      if (down.isAtEnd) {
        // The last row may have been a sign of loading, so this view is taken again.
        if (await this.#grows(down)) continue;
        return;
      }
      if (this.sheet.length > this.limits.rows) return void (this.cut = "rows");
      arm();
      if (!down.advance(run)) return void (this.hasGaps = true);
    }
  }

  async putBack() {
    // Twice, since a list that has measured its rows on the way corrects its position once.
    for (let round = 0; round < 2; round++) {
      for (const { scroller, origin } of this.courses) scroller.moveBy(origin - scroller.position);
      await this.#look();
      await this.#look();
    }
  }
}

/** @param {Runway | null} runway A box that hides its overflow may be moved only by the page's own script. */
export const canBeScrolled = async (runway) => {
  if (!runway || runway.scroller.isNative) return true;
  const { scroller } = runway;
  const origin = scroller.position;
  scroller.moveBy(scroller.after >= 1 ? 1 : -1);
  await nextFrame().then(nextFrame);
  const isKept = scroller.position !== origin;
  scroller.moveBy(origin - scroller.position);
  return isKept;
};

/** @type {(collection: Collection, down: Runway | null, across: Runway | null, isPlain: boolean, limits: Limits) => Promise<Sweep>} */
export const sweep = async (collection, down, across, isPlain, limits) => {
  const sheet = new Sheet(collection, isPlain, down?.scroller, across?.scroller);
  const work = new Sweep(collection, down && new Course(collection, down), across && new Course(collection, across), sheet, limits);
  try {
    await work.run();
    if (work.cut) sheet.dropUnfinishedRows();
  } finally {
    await work.putBack();
  }
  return work;
};
