// Decides when an action's result is there. The probe says what is still open; this says what is worth the wait.
import { TIMER_GRACE, closeActionAfter, currentAction, noteChange } from "./action.js";
import { LONGEST_ANIMATION, movingAnimations } from "./animations.js";
import { dom } from "./dom.js";
import { shadowRoots } from "./flat.js";
import { probe } from "./probe.js";
import { isShown } from "./sight.js";
import { after, nextFrame, nextTurn, now } from "./time.js";
import { catchUpWithProbe } from "./traits.js";

/** @import { Action } from "./action.js" */
/** @import { Facts } from "../probe/causes.js" */
/** @typedef {ReturnType<typeof probe.report>} Report */

const SHELL_GRACE = 350; // The grace of a new page with little text, which may be an app's empty shell.
const ASIDE_PATIENCE = 300;
const ANSWER_GRACE = 40; // Answers on a socket come in bursts.
const ANSWER_PATIENCE = 1000;
const REQUEST_PATIENCE = 2000; // After a visible change. Without one, requests get the caller's whole limit.
const LOAD_PATIENCE = 500; // For images and frames, once the page shows something.
const BLANK_PATIENCE = 3000;
/** The worker may come back once a script has loaded. */
export const AFTERMATH = 6000;
const LONGEST_ADDRESS = 2000;
const BUSY_TEXT = /^\W*(loading|searching|saving|sending|please wait|processing|working|fetching|pending|submitting)\b|\w\s?(…|\.\.\.)$|^\[\*\]/i;
const BUSY_MARKUP = '[aria-busy="true"], [role="progressbar"], progress, [class*="spinner" i], [class*="skeleton" i]';
// A name is only a hint, so such a request still gets a moment if the action has shown nothing else.
const HOUSEKEEPING = /(^|[/._-])(poll|longpoll|comet|sockjs|socket\.io|analytics|beacon|collect|telemetry|tracking|track|pixel|heartbeat|sentry|rum|doubleclick|googletagmanager)([/._-]|$)/i;

/** @type {Set<string>} Long polls: paths that once outlasted our patience. */
const standingRequests = new Set();

/** @type {(work: Facts) => Facts["kind"] | "poll" | "aside"} */
const kindOf = (work) => {
  if (work.kind !== "request") return work.kind;
  if (work.repeats) return "poll";
  const { host, pathname } = new URL(work.url ?? "");
  return work.keepalive || HOUSEKEEPING.test(host + pathname) || standingRequests.has(pathname) ? "aside" : "request";
};

/** @typedef {{kind: string, label?: string, url?: string, ms?: number}} Pending `steps/settling.py` has the words for each kind. */

/** @type {(work: Facts) => Pending} */
const describeWork = ({ kind, label, url }) => {
  const address = (kind === "request" ? url : url?.split("?")[0])?.slice(0, LONGEST_ADDRESS);
  const withAddress = kind === "message" ? "socket" : "request";
  const without = kind === "message" ? "answer" : "job";
  return { kind: address ? withAddress : without, label: label?.toWellFormed(), url: address };
};

/** @type {(element: Element) => boolean} */
const looksBusy = (element) => {
  const text = dom.textContent(element)?.trim() ?? "";
  if (text.length < 80 && BUSY_TEXT.test(text)) return true;
  const marker = dom.matches(element, BUSY_MARKUP) ? element : dom.querySelector(element, BUSY_MARKUP);
  return marker !== null && isShown(marker);
};

/** Enough of the page's text to tell an app shell from a page. */
function pageText() {
  const body = document.body ?? document.documentElement;
  if (!body) return "";
  return body.getElementsByTagName("*").length > 1500 ? " ".repeat(3000) : (body.innerText ?? body.textContent).trim();
}

const isBlank = () => !pageText() && !document.querySelector("img, canvas, svg, input, button, iframe, embed, video") && !shadowRoots().length;

/** @param {Action} action When it last changed what a person sees, or 0 if it has not, or shows only a sign to wait. */
function resultTime(action) {
  const shown = action.touched.filter(({ element }) => isShown(element));
  if (shown.some(({ element }) => looksBusy(element))) return 0;
  if (!action.loading) return shown.at(-1)?.time ?? 0;
  const text = pageText();
  if (!text || (text.length < 3000 && /^(loading|please wait)\b.{0,40}$/im.test(text))) return 0;
  action.grace = text.length < 200 ? SHELL_GRACE : TIMER_GRACE;
  return shown.at(-1)?.time ?? (action.parsed ||= now());
}

/** @type {(work: Facts, action: Action, result: number) => number} Until when one piece of work is worth waiting for. */
const patienceFor = (work, action, result) => {
  if (action.loading && result && work.fromInterval) return 0;
  switch (kindOf(work)) {
    case "poll":
      return 0;
    case "aside":
      return result ? 0 : work.started + ASIDE_PATIENCE;
    case "timer": {
      const due = work.due ?? 0;
      if (work.repeats && action.touched.length) return 0;
      return result && due > result + action.grace ? 0 : due + 500;
    }
    case "frame":
      return work.started + 200;
    case "message":
      return work.answered && result ? Math.max(work.answered, result) + ANSWER_GRACE : work.started + ANSWER_PATIENCE;
    case "connection":
      return work.started + ANSWER_PATIENCE;
    default:
      return result ? Math.max(result, work.started) + REQUEST_PATIENCE : Infinity;
  }
};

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

/** @type {(action: Action, report: Report) => number} Until when to wait: 0 if nothing is worth it. */
const waitUntil = (action, { pending, longTimer }) => {
  if (document.readyState === "loading") return Infinity;
  const isLoading = action.loading && document.readyState !== "complete";
  const result = pending.length || isLoading ? resultTime(action) : 0;
  let until = pending.reduce((latest, work) => Math.max(latest, patienceFor(work, action, result)), 0);
  if (action.loading) {
    action.parsed ||= now();
    if (isLoading) until = Math.max(until, action.parsed + (result ? LOAD_PATIENCE : BLANK_PATIENCE));
    // A blank page has nothing to show but what its longer timers draw.
    else if (longTimer && longTimer < action.parsed + BLANK_PATIENCE && isBlank()) until = Math.max(until, longTimer + 50);
  }
  if (until > now()) return until;
  return awaitsAnimation(action) ? now() + LONGEST_ANIMATION : 0;
};

/** @type {(action: Action, report: Report) => Pending[]} */
const describePending = (action, { pending, longTimer, unfollowed }) => {
  /** @type {Pending[]} */
  const notes = [];
  if (document.readyState !== "complete") notes.push({ kind: document.readyState === "loading" ? "document" : "resources" });
  const hasResult = (pending.length > 0 || longTimer !== null || unfollowed.length > 0) && resultTime(action) > 0;
  let soonest = Infinity;
  for (const work of pending) {
    if (action.loading && work.fromInterval) continue;
    const kind = kindOf(work);
    if (kind === "timer" && !work.repeats) soonest = Math.min(soonest, work.due ?? Infinity);
    if (kind === "message" && !(work.answered && hasResult)) notes.push(describeWork(work));
    if (kind === "request" || kind === "connection" || ((kind === "poll" || kind === "aside") && !hasResult)) notes.push(describeWork(work));
    const isStanding = kind === "request" && action.loading && work.label === "GET" && now() - work.started >= REQUEST_PATIENCE;
    if (isStanding) standingRequests.add(new URL(work.url ?? "").pathname);
  }
  if (soonest === Infinity && longTimer && longTimer > now() && !hasResult) soonest = longTimer;
  if (soonest < Infinity) notes.push({ kind: "timer", ms: Math.max(0, Math.round(soonest - now())) });
  if (unfollowed.length && !hasResult) notes.push({ kind: "unfollowed", label: unfollowed.join(" or ") });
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
