// Tracks the work that an action started, and what that work starts in turn.
//
// JavaScript has no way to follow a cause through promises, so this works the other way round. While an action is
// open, all new work counts as its doing, unless it starts inside a callback that is known not to be: a timer, an
// answer or a message that was already due. That is how polling and idle sockets stay out.
import { SafeMap, SafeSet, append, bare, inNextTurn, now, then } from "./builtins.js";
import { attempt } from "./hooks.js";

/**
 * @typedef {object} Facts What the reader is told about a piece of work.
 * @property {"timer" | "frame" | "request" | "message" | "connection"} kind
 * @property {number} started
 * @property {string} [label] What it is, or a request's method.
 * @property {string} [url]
 * @property {number} [due]
 * @property {number} [delay]
 * @property {string} [site] Tells a timer that the page sets again and again from others.
 * @property {number} [restarts] How often work that is not the action's has cleared this timer and set it again.
 * @property {number} [fired]
 * @property {number} [framesBefore]
 * @property {boolean} [hasSequel] Its callback has started work that takes a while.
 * @property {"socket" | "stream" | "worker"} [peer] Who owes an answer.
 * @property {boolean} [isUnasked] The peer was sent nothing, but may pass on the result of a request.
 * @property {boolean} [isPromised] That request's status says that its result is still to come.
 * @property {boolean} [isChatty] The peer was talking anyway.
 * @property {boolean} [isMute] The peer has left a message unanswered before.
 * @property {number} [firstAnswered]
 * @property {number} [answered]
 * @property {number} [pause] The longest between two answers.
 * @property {boolean} [repeats] It is the same as a piece of work that led to it.
 * @property {boolean} [keepalive]
 * @property {boolean} [fromInterval]
 *
 * @typedef {{action: Action | null, cause: Work | null, depth: number, delay: number, path: string, facts: Facts}} Work
 * @typedef {{pending: Set<Work>, steps: number, longTimer: number, otherRequests: number, fired: Facts[], intervals: Map<number, number>, onProgress: () => void}} Action
 * @typedef {{steps: number, longTimer: number | null, otherRequests: number, lastInterval: number, pending: Facts[]}} Report
 */

/** @type {Work} */
export const BACKGROUND = { action: null, cause: null, depth: 0, delay: -1, path: "", facts: bare({ kind: "timer", started: 0 }) };
const LONGEST_CHAIN = 1000;

/** @type {Action | null} */
let action = null;
/** @type {Work | null} The work whose callback the current task belongs to, if known. */
let running = null;

/** @param {() => void} onProgress */
export function openAction(onProgress) {
  running = null;
  action = { pending: new SafeSet(), steps: 0, longTimer: 1 / 0, otherRequests: 0, fired: bare([]), intervals: new SafeMap(), onProgress };
  return action;
}

export function closeAction() {
  action = running = null;
}

export const currentAction = () => action;
export const currentWork = () => running;
export const isCaused = () => action !== null && (running === null || running.action === action);

/** @param {Work | null} work Null stands for the person's input, or the load. */
export function enter(work) {
  if (!action || running === work) return;
  running = work;
  if (!work) return;
  // Promise callbacks run before the next task, so they count as this work's.
  inNextTurn(() => {
    if (running === work) running = null;
  });
}

/**
 * @param {Facts["kind"]} kind
 * @param {Partial<Facts>} details
 * @returns {Work}
 */
export function begin(kind, details) {
  if (!action || !isCaused()) return BACKGROUND;
  const facts = bare({ fromInterval: running?.facts.fromInterval, ...details, kind, started: now() });
  const cause = running && running.depth < LONGEST_CHAIN ? running : null;
  const work = { action, cause, depth: cause ? cause.depth + 1 : 1, delay: -1, path: "", facts };
  if (running && kind !== "frame" && (kind !== "timer" || details.site)) running.facts.hasSequel = true;
  action.pending.add(work);
  action.steps++;
  return work;
}

/** @param {Work} work */
export function finish(work) {
  if (!work.action?.pending.delete(work)) return;
  work.action.steps++;
  if (work.action === action) action.onProgress();
}

/** @param {Work} work Its callback is about to run. */
export function arrive(work) {
  attempt(() => {
    enter(work);
    finish(work);
  });
}

/** @param {(work: Work) => boolean} matches How many of the works that led to the current task it holds for. */
export function countCauses(matches) {
  let count = 0;
  for (let work = running; work; work = work.cause) if (matches(work)) count++;
  return count;
}

/**
 * The page gets a derived promise, so that a failure which it ignores is still reported as unhandled.
 * @param {Promise<unknown>} promise
 * @param {Work} work
 * @param {((value: any) => void) | null} onValue
 */
export function follow(promise, work, onValue = null) {
  const fulfilled = (/** @type {unknown} */ value) => {
    arrive(work);
    if (onValue) attempt(() => onValue(value));
    return value;
  };
  const rejected = (/** @type {unknown} */ error) => {
    arrive(work);
    throw error;
  };
  const derived = attempt(() => then(promise, fulfilled, rejected));
  if (!derived) finish(work);
  return derived;
}

/** @returns {Report} `lastInterval` is when the newest of the action's intervals that still run began. */
export function report() {
  /** @type {Facts[]} */
  const pending = bare([]);
  action?.pending.forEach((work) => append(pending, work.facts));
  let lastInterval = 0;
  action?.intervals.forEach((started) => (lastInterval = started));
  return bare({ lastInterval, steps: action?.steps ?? 0, longTimer: action?.longTimer ?? null, otherRequests: action?.otherRequests ?? 0, pending });
}
