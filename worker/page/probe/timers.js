// Follows timers and animation frames.
import { SafeMap, apply, now } from "./builtins.js";
import { BACKGROUND, arrive, begin, countCauses, currentAction, currentWork, finish, isCaused } from "./causes.js";
import { hookMethod } from "./hooks.js";

/** @import { Work } from "./causes.js" */

const LONGEST_TIMER = 1000;
const MOST_FRAMES = 4; // An animation loop asks for frames for ever.
const MOST_QUICK_TIMERS = 25;
const MOST_CAUSES = 60;
const QUICK = 20;

/** @type {(given: unknown, repeating: boolean) => Work} */
const beginTimer = (given, repeating) => {
  const action = currentAction();
  if (!action || !isCaused()) return BACKGROUND;
  // Converting an object would run the page's `valueOf` a second time.
  const delay = typeof given === "number" || typeof given === "string" ? +given || 0 : 0;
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
  const work = begin("timer", { due, repeats: !isQuick && repeats > 0, fromInterval: repeating || cause?.facts.fromInterval });
  work.delay = delay;
  return work;
};

const beginFrame = () => (countCauses((work) => work.facts.kind === "frame") >= MOST_FRAMES ? BACKGROUND : begin("frame", {}));

/** @type {(name: string, table: Map<number, Work>, beginWork: (values: any[]) => Work) => void} */
const hookScheduler = (name, table, beginWork) =>
  hookMethod(window, name, (_, values) => {
    const callback = values[0];
    if (typeof callback !== "function") return null;
    let work = BACKGROUND;
    let id = 0;
    values[0] = /** @this {unknown} */ function (/** @type {unknown[]} */ ...given) {
      table.delete(id);
      arrive(work);
      work = BACKGROUND; // Only an interval's first tick is a result.
      return apply(callback, this, given);
    };
    return (result) => {
      id = result;
      work = beginWork(values);
      if (work.action) table.set(id, work);
    };
  });

/** @type {(name: string, table: Map<number, Work>) => void} */
const hookCancel = (name, table) =>
  hookMethod(window, name, (_, values) => {
    finish(table.get(values[0]) ?? BACKGROUND);
    table.delete(values[0]);
  });

export function followTimers() {
  const timers = new SafeMap();
  const frames = new SafeMap();
  hookScheduler("setTimeout", timers, (values) => beginTimer(values[1], false));
  hookScheduler("setInterval", timers, (values) => beginTimer(values[1], true));
  hookScheduler("requestAnimationFrame", frames, beginFrame);
  hookCancel("clearTimeout", timers);
  hookCancel("clearInterval", timers);
  hookCancel("cancelAnimationFrame", frames);
}
