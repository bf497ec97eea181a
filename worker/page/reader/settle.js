// Decides when an action's result is there. The probe says what is still open, and the DOM shows what it cannot follow.
import { TIMER_GRACE, closeActionAfter, currentAction, noteChange } from "./action.js";
import { LONGEST_ANIMATION, movingAnimations } from "./animations.js";
import { declaresWork, readsAsBusy, signOfWork } from "./busy.js";
import { hasEffects } from "./effects.js";
import { isWithin, queryEverywhere, shadowRoots } from "./flat.js";
import { noteUnansweredAtLoad, patienceFor } from "./patience.js";
import { probe } from "./probe.js";
import { isShown } from "./sight.js";
import { after, nextFrame, nextTurn, now } from "./time.js";
import { catchUpWithProbe } from "./traits.js";

/** @import { Action } from "./action.js" */
/** @import { Sign } from "./busy.js" */
/** @import { Progress } from "./patience.js" */
/** @import { Facts } from "../probe/causes.js" */
/** @typedef {ReturnType<typeof probe.report>} Report */

const SHELL_GRACE = 350; // The grace of a new page with little text, which may be an app's empty shell.
const LOAD_PATIENCE = 500; // For images and frames, once the page shows something.
const BLANK_PATIENCE = 3000;
const SIGN_PATIENCE = 3000;
/** A sign may go by a cause that is not followed, which wakes no one. */
const SIGN_INTERVAL = 50;
const SCROLL_PATIENCE = 1500;
const SCROLL_PAUSE = 150;
/** Before input is said to have had no effect. */
const WATCH = 300;
/** The worker may come back once a script has loaded. */
export const AFTERMATH = 6000;
const LONGEST_DOUBT = 8000;
const LONGEST_ADDRESS = 2000;

/** @typedef {{kind: string, label?: string, url?: string, ms?: number}} Pending `steps/settling.py` has the words for each kind. */

/** @type {(work: Facts) => Pending} */
const describeWork = ({ kind, label, url }) => {
  if (kind === "frame") return { kind: "frames" };
  const address = (kind === "request" ? url : url?.split("?")[0])?.slice(0, LONGEST_ADDRESS);
  const withAddress = kind === "message" ? "socket" : "request";
  const without = kind === "message" ? "answer" : "job";
  return { kind: address ? withAddress : without, label: label?.toWellFormed(), url: address };
};

/** Enough of the page's text to tell an app shell from a page. */
function pageText() {
  const body = document.body ?? document.documentElement;
  if (!body) return "";
  return body.getElementsByTagName("*").length > 1500 ? " ".repeat(3000) : (body.innerText ?? body.textContent).trim();
}

/** @type {(part: Element) => boolean} Whether it shows anything that `innerText` leaves out. */
const showsMoreThanText = (part) =>
  queryEverywhere("img, canvas, input, button, iframe, embed, video").some((element) => isWithin(element, part) && isShown(element)) ||
  shadowRoots().some((root) => isWithin(root.host, part) && [...root.children].some((child) => isShown(child) && child.textContent?.trim()));

const isBlank = () => !pageText() && !(document.documentElement && showsMoreThanText(document.documentElement));

/** An app often draws its menus before its content. */
function hasEmptyMain() {
  const main = [...document.querySelectorAll("main, [role=main]")].find(isShown);
  if (!(main instanceof HTMLElement) || main.getElementsByTagName("*").length > 100) return false;
  return !main.innerText.trim() && !main.querySelector("svg, textarea, [contenteditable]") && !showsMoreThanText(main);
}

/** @param {Action} action An app's code may start by steps that cannot be followed, such as evaluating modules. */
const awaitsApp = (action) =>
  action.loading && window === top && document.querySelector("script[src], script[type=module]") !== null && (isBlank() || hasEmptyMain());

/** @type {(action: Action, report: Report, sign: Sign | undefined) => Progress} */
const progressOf = (action, report, sign) => {
  const { loading, grace } = action;
  const changed = action.touched.findLast(({ element }) => isShown(element))?.time ?? 0;
  const progress = {
    result: sign?.isSure ? 0 : changed,
    isBusy: Boolean(sign?.isSure),
    mayBeBusy: Boolean(sign),
    isCommand: action.isCommand,
    ticksSince: report.lastInterval,
    hasTouched: action.touched.length > 0,
    hasShownEffect: hasShownEffect(action),
    isBlank: false,
    loading,
    grace,
  };
  if (!loading) return progress;
  const text = pageText();
  const isShort = text.length < 3000;
  const isBusy = (Boolean(sign) && isShort) || (isShort && text.split("\n").some((line) => readsAsBusy(line.trim()) && line.length < 25));
  const result = !text || isBusy ? 0 : changed || (action.parsed ||= now());
  return { ...progress, result, isBusy, isBlank: isBlank(), grace: text.length < 200 ? SHELL_GRACE : TIMER_GRACE };
};

/** @param {Action} action Whether a person would have seen anything of it. */
export const hasShownEffect = (action) =>
  action.loading || action.hasEdited || action.touched.length > 0 || action.restyled.length > 0 || action.hasScrolled || action.invalid.size > 0;

/** @param {Action} action Whether one is running. The action is woken when it ends. */
function awaitsAnimation(action) {
  const [moving] = action.animationsOver ? [] : movingAnimations(action.started);
  if (moving && action.awaitedAnimation !== moving) {
    action.awaitedAnimation = moving;
    const ended = () => {
      action.animationsOver = !movingAnimations(action.started).length || now() > action.started + 2 * LONGEST_ANIMATION;
      nextFrame().then(() => action.wake()); // Its end event fires with the next frame.
    };
    moving.finished.then(ended, ended);
  }
  return Boolean(moving);
}

/** @type {(action: Action, sign: Sign | undefined) => number} For what only the DOM shows. */
const backstop = (action, sign) => {
  const time = now();
  if (action.loading) return awaitsApp(action) && time < (action.parsed ||= time) + BLANK_PATIENCE ? time + SIGN_INTERVAL : 0;
  if (sign?.isSure && time < action.started + SIGN_PATIENCE) {
    action.lingersUntil = time + 2 * SIGN_INTERVAL;
    return time + SIGN_INTERVAL;
  }
  if (time > action.started + SCROLL_PATIENCE && action.hasScrolled) return 0;
  const watch = action.target && !hasShownEffect(action) && !hasEffects() ? action.started + WATCH : 0;
  return Math.max(watch, action.lingersUntil, action.scrolling && action.scrolling + SCROLL_PAUSE);
};

/** @type {(action: Action, report: Report) => number} Until when to wait: 0 if nothing is worth it. */
const waitUntil = (action, report) => {
  const { pending } = report;
  if (document.readyState === "loading") return Infinity;
  const isLoading = action.loading && document.readyState !== "complete";
  const sign = action.loading && !pending.length && !isLoading ? undefined : signOfWork(action);
  let until = backstop(action, sign);
  const isWatchingSign = until > now() && sign?.isSure;
  if (!isWatchingSign && (pending.length || isLoading)) {
    const progress = progressOf(action, report, sign);
    until = pending.reduce((latest, work) => Math.max(latest, patienceFor(work, progress).until), until);
    if (action.loading) action.parsed ||= now();
    if (isLoading) until = Math.max(until, action.parsed + (progress.result ? LOAD_PATIENCE : BLANK_PATIENCE));
    if (progress.isBusy) until = Math.min(until, now() + SIGN_INTERVAL);
  }
  if (until > now()) return until;
  return awaitsAnimation(action) ? now() + LONGEST_ANIMATION : 0;
};

/** @type {(action: Action, report: Report) => Pending[]} */
const describePending = (action, report) => {
  const { pending, longTimer, unfollowed } = report;
  /** @type {Pending[]} */
  const notes = [];
  const sign = signOfWork(action);
  const isParsing = document.readyState === "loading";
  if (awaitsApp(action)) notes.push({ kind: "app" });
  if (!sign && !isParsing && !pending.length && longTimer === null && !unfollowed.length && document.readyState === "complete") return notes;
  const progress = progressOf(action, report, sign);
  if (isParsing) notes.push({ kind: "document" });
  else if (document.readyState !== "complete" && action.loading && !progress.result) notes.push({ kind: "resources" });
  let soonest = longTimer && longTimer > now() && (progress.isBusy || !progress.hasShownEffect || progress.isBlank) ? longTimer : Infinity;
  for (const work of pending) {
    const { until, isWorthSaying } = patienceFor(work, progress);
    if (action.loading) noteUnansweredAtLoad(work, now());
    if (!isWorthSaying && until <= now()) continue;
    if (work.kind === "timer") soonest = Math.min(soonest, work.due ?? Infinity);
    else notes.push(describeWork(work));
  }
  if (soonest < Infinity) notes.push({ kind: "timer", ms: Math.max(0, Math.round(soonest - now())) });
  if (unfollowed.length && !progress.result) notes.push({ kind: "unfollowed", label: unfollowed.join(" or ") });
  if (sign?.isSure && !action.loading && !notes.length) notes.push({ kind: sign.text ? "words" : "sign", label: sign.text.toWellFormed() });
  return [...new Map(notes.map((note) => [JSON.stringify(note), note])).values()].slice(0, 5);
};

export function currentReport() {
  const report = probe.report();
  if (report.elementsChanged) {
    catchUpWithProbe();
    noteChange();
  }
  return report;
}

/** @type {(action: Action, until: number) => Promise<void>} Or until something happens. */
const sleep = (action, until) =>
  new Promise((resolve) => {
    const cancel = after(until - now() + 1, resolve);
    action.wake = () => {
      cancel();
      resolve();
    };
  });

/**
 * Waits for what the open action started, and says what of it is still to come.
 * @param {number} limit
 * @param {boolean} scrolled
 */
export async function settle(limit, scrolled) {
  const action = currentAction();
  if (!action) return [];
  const deadline = now() + limit;
  if (scrolled) await nextFrame().then(nextFrame); // Scroll events and observers fire with a frame.
  let report = currentReport();
  for (let quietTurns = 0; action === currentAction() && quietTurns < 2 && now() < deadline; ) {
    const steps = action.steps + report.steps;
    const until = Math.min(waitUntil(action, report), deadline);
    if (until > now()) await sleep(action, until);
    await nextTurn();
    report = currentReport();
    quietTurns = action.steps + report.steps === steps && until <= 0 ? quietTurns + 1 : 0;
  }
  if (action === currentAction()) closeActionAfter(AFTERMATH);
  return describePending(action, report);
}

/** What of the last action is still to come, or else what the page says of itself. */
export function stillPending() {
  const action = currentAction();
  if (action) closeActionAfter(AFTERMATH);
  const report = currentReport();
  // Many a message is never answered.
  const pending = report.pending.filter((work) => work.kind !== "message" || now() < (work.answered ?? work.started) + LONGEST_DOUBT);
  const notes = action ? describePending(action, { ...report, pending, longTimer: null, unfollowed: [] }) : [];
  return notes.length || !declaresWork() ? notes : [{ kind: "sign" }];
}
