// Follows timers and animation frames.
import { SafeMap, append, apply, each, method, now } from "./builtins.js";
import { BACKGROUND, arrive, begin, countCauses, currentAction, currentWork, enter, finish, isCaused } from "./causes.js";
import { hookMethod } from "./hooks.js";

/** @import { Work } from "./causes.js" */

const LONGEST_TIMER = 5000;
const LONGEST_TICK = 1000;
const MOST_FIRED = 100;
const SITE_CHARACTERS = 120;
const MOST_FRAMES = 60; // An animation loop asks for frames for ever.
const MOST_QUICK_TIMERS = 25;
const MOST_CAUSES = 100;
const QUICK = 20;
const MOST_RESTARTS = 3; // A poll may put a timer off for ever.

const sourceOf = method(window.Function.prototype, "toString");
const slice = method(window.String.prototype, "slice");
const nextFrame = method(window, "requestAnimationFrame");

/** The timer that the page has cleared last, until it sets another. */
let cleared = BACKGROUND;

/** @type {(callback: Function, given: unknown, repeating: boolean) => Work} A debounce stays the action's, whoever starts it over. */
const beginTimer = (callback, given, repeating) => {
  // Converting an object would run the page's `valueOf` a second time.
  const delay = typeof given === "number" || typeof given === "string" ? +given || 0 : 0;
  const { action, cause, facts } = cleared;
  const isRestart = action === currentAction() && facts.site && facts.site === siteOf(callback, delay);
  const restarts = (facts.restarts ?? 0) + (isCaused() ? 0 : 1);
  cleared = BACKGROUND;
  if (!isRestart || restarts > MOST_RESTARTS) return beginNewTimer(callback, delay, repeating);
  const running = currentWork();
  enter(cause);
  const work = beginNewTimer(callback, delay, repeating);
  enter(running);
  if (work.action) work.facts.restarts = restarts;
  return work;
};

/** @type {(callback: Function, delay: number) => string} */
const siteOf = (callback, delay) => (delay <= QUICK ? "" : `${delay} ${slice(sourceOf(callback), 0, SITE_CHARACTERS)}`);

/** @type {(callback: Function, delay: number, repeating: boolean) => Work} */
const beginNewTimer = (callback, delay, repeating) => {
  const action = currentAction();
  if (!action || !isCaused()) return BACKGROUND;
  const due = now() + delay;
  if (delay > LONGEST_TIMER) {
    if (due < action.longTimer) action.longTimer = due;
    return BACKGROUND;
  }
  // A timer that its own callback sets again and again is a poll or an animation.
  const isQuick = delay <= QUICK;
  const repeats = countCauses((earlier) => (isQuick ? earlier.delay >= 0 && earlier.delay <= QUICK : earlier.delay === delay));
  const cause = currentWork();
  if (repeats >= (isQuick ? MOST_QUICK_TIMERS : 2) || (cause && cause.depth > MOST_CAUSES)) return BACKGROUND;
  const site = siteOf(callback, delay);
  const work = begin("timer", { due, delay, site, repeats: !isQuick && repeats > 0, fromInterval: repeating || cause?.facts.fromInterval });
  work.delay = delay;
  return work;
};

const beginFrame = () => {
  const frames = countCauses((work) => work.facts.kind === "frame");
  return frames >= MOST_FRAMES ? BACKGROUND : begin("frame", { framesBefore: frames });
};

/** For what the browser reports once it has drawn a frame. */
const followDrawing = () => {
  const work = beginFrame();
  if (work.action) nextFrame(window, () => nextFrame(window, () => finish(work)));
  return work;
};

/** @param {Work} work */
function noteFiring({ action, facts }) {
  if (!action || !facts.site || action.fired.length >= MOST_FIRED) return;
  facts.fired = now();
  append(action.fired, facts);
}

/** @type {(name: string, table: Map<number, Work>, beginWork: (callback: Function, delay: unknown) => Work) => void} */
const hookScheduler = (name, table, beginWork) =>
  hookMethod(window, name, (_, values) => {
    const callback = values[0];
    if (typeof callback !== "function") return null;
    let work = BACKGROUND;
    let id = 0;
    values[0] = /** @this {unknown} */ function (/** @type {unknown[]} */ ...given) {
      table.delete(id);
      noteFiring(work);
      arrive(work);
      work = BACKGROUND; // Only an interval's first tick is a result.
      return apply(callback, this, given);
    };
    return (result) => {
      id = result;
      work = beginWork(callback, values[1]);
      if (work.action) table.set(id, work);
      if (name === "setInterval" && work.delay <= LONGEST_TICK) work.action?.intervals.set(id, now());
    };
  });

/** @type {(name: string, table: Map<number, Work>) => void} */
const hookCancel = (name, table) =>
  hookMethod(window, name, (_, values) => {
    cleared = table.get(values[0]) ?? BACKGROUND;
    finish(cleared);
    table.delete(values[0]);
    const action = currentAction();
    if (name !== "cancelAnimationFrame" && action?.intervals.delete(values[0])) action.onProgress();
  });

export function followTimers() {
  const timers = new SafeMap();
  const frames = new SafeMap();
  const idlers = new SafeMap();
  hookScheduler("setTimeout", timers, (callback, delay) => beginTimer(callback, delay, false));
  hookScheduler("setInterval", timers, (callback, delay) => beginTimer(callback, delay, true));
  hookScheduler("requestAnimationFrame", frames, beginFrame);
  hookScheduler("requestIdleCallback", idlers, beginFrame);
  hookCancel("cancelIdleCallback", idlers);
  hookCancel("clearTimeout", timers);
  hookCancel("clearInterval", timers);
  hookCancel("cancelAnimationFrame", frames);
  each([window.IntersectionObserver, window.ResizeObserver], (Observer) => {
    /** @type {Work | null} A list observes each of its rows. */
    let latest = null;
    hookMethod(Observer.prototype, "observe", () => {
      if (!latest || !currentAction()?.pending.has(latest)) latest = followDrawing();
    });
  });
  hookMethod(window.Document.prototype, "startViewTransition", () => void followDrawing());
}
