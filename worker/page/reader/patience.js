// How long each piece of work is worth waiting for, and whether it is worth a mention after that.
import { isIdleTimer } from "./timers.js";

/** @import { Facts } from "../probe/causes.js" */
/**
 * @typedef {object} Progress What the action has shown so far.
 * @property {number} result When it last changed what a person sees: 0 if it has not, or shows a sign of work.
 * @property {boolean} isBusy It shows such a sign.
 * @property {boolean} mayBeBusy It shows what may be one.
 * @property {boolean} isCommand It pressed a button or Enter, and did not just edit or open something.
 * @property {number} ticksSince When the newest of its intervals that still run began.
 * @property {boolean} hasTouched
 * @property {boolean} hasShownEffect
 * @property {boolean} loading Whether it is the document's own load.
 * @property {boolean} isBlank Such a document shows nothing yet.
 * @property {number} grace After a result, any timer that is due this soon is awaited.
 *
 * @typedef {{until: number, isWorthSaying: boolean}} Patience
 */

const LONGEST_AWAITED_TIMER = 1000;
/** A later one is a session's timeout or an autosave, if the action has had any effect. */
const LONGEST_NAMED_TIMER = 2500;
const MOST_FRAMES_AFTER_RESULT = 20;
const ASIDE_PATIENCE = 300;
const JOB_PATIENCE = 1000;
const CHANNEL_PATIENCE = 3000;
const REQUEST_PATIENCE = 2000; // After a result. Without one, requests get the caller's whole limit.
/** The silence that ends an answer in several parts. */
const SILENCE = { worker: 40, socket: 300, stream: 1000 };
// A name is only a hint, so such a request still gets a moment if the action has shown nothing else.
const HOUSEKEEPING = /(^|[/._-])(longpoll|comet|sockjs|socket\.io|analytics|beacon|telemetry|heartbeat|sentry|doubleclick|googletagmanager)([/._-]|$)/i;
const FOREIGN_HOUSEKEEPING = /(^|[/._-])(poll|collect|tracking|track|pixel|rum)([/._-]|$)/i;

/** @type {Patience} */
const NONE = { until: 0, isWorthSaying: false };
/** @type {Set<string>} Long polls: paths that outlasted our patience while the page loaded. */
const standingRequests = new Set();

/** @type {(request: Facts, time: number) => void} */
export const noteUnansweredAtLoad = ({ kind, label, url, started }, time) => {
  if (kind === "request" && label === "GET" && time - started >= REQUEST_PATIENCE) standingRequests.add(new URL(url ?? "").pathname);
};

/** @type {(request: Facts) => boolean} */
const isAside = ({ url, keepalive }) => {
  const { origin, host, pathname } = new URL(url ?? "");
  const isForeign = origin !== location.origin && FOREIGN_HOUSEKEEPING.test(host + pathname);
  return keepalive || isForeign || HOUSEKEEPING.test(host + pathname) || standingRequests.has(pathname);
};

/** @type {(request: Facts, progress: Progress) => Patience} */
const forRequest = (request, { result, mayBeBusy }) => {
  if (request.repeats) return { until: 0, isWorthSaying: !result };
  if (isAside(request)) return result ? NONE : { until: request.started + ASIDE_PATIENCE, isWorthSaying: true };
  return { until: result && !mayBeBusy ? Math.max(result, request.started) + REQUEST_PATIENCE : Infinity, isWorthSaying: true };
};

/** @type {(timer: Facts, progress: Progress) => Patience} */
const forTimer = (timer, { result, isBusy, hasTouched, hasShownEffect, loading, isBlank, grace }) => {
  const { due = 0, delay = 0 } = timer;
  const awaited = { until: due + 500, isWorthSaying: !timer.repeats };
  if (timer.repeats && hasTouched) return NONE;
  if (result && due <= result + grace) return awaited;
  const onlyTidies = isIdleTimer(timer) && hasShownEffect && !isBusy && !loading && delay > grace;
  if (!result && delay <= LONGEST_AWAITED_TIMER && !onlyTidies) return awaited;
  if (isIdleTimer(timer) || timer.repeats) return NONE;
  if (result) return loading || delay > LONGEST_AWAITED_TIMER ? NONE : awaited;
  if (isBlank || (isBusy && !loading)) return awaited;
  return { until: 0, isWorthSaying: delay <= LONGEST_NAMED_TIMER || isBusy || !hasShownEffect };
};

/** @type {(message: Facts, progress: Progress) => Patience} */
const forAnswer = (message, { result, isBusy, isCommand, hasShownEffect, ticksSince, loading }) => {
  const { peer = "worker", started, answered, firstAnswered = 0, pause = 0 } = message;
  const isStanding = message.isUnasked || (loading && peer === "stream");
  const whole = started + (peer === "worker" ? JOB_PATIENCE : CHANNEL_PATIENCE);
  if (!answered) {
    if (isStanding && result && !message.isPromised) return { until: started + SILENCE.socket, isWorthSaying: false };
    const expectsNone = message.isMute && !isBusy && hasShownEffect && (!isCommand || peer === "worker");
    if (expectsNone) return { until: started + ASIDE_PATIENCE, isWorthSaying: false };
    return { until: whole, isWorthSaying: true };
  }
  if (isBusy) return { until: peer === "worker" ? whole : Infinity, isWorthSaying: true };
  // An answer has started a stopwatch or a progress bar, which a later one will stop.
  if (peer !== "worker" && !loading && ticksSince >= firstAnswered) return { until: answered + CHANNEL_PATIENCE, isWorthSaying: true };
  if (message.isChatty && result) return { until: Math.max(firstAnswered + SILENCE.worker, started + ASIDE_PATIENCE), isWorthSaying: false };
  // An answer that shows nothing may be a mere receipt.
  if (!result) return { until: whole, isWorthSaying: isCommand && !loading && !isStanding && peer !== "worker" };
  const usual = isStanding ? SILENCE.socket : SILENCE[peer];
  const silence = result < firstAnswered && peer !== "worker" ? JOB_PATIENCE : Math.max(usual, 2 * pause);
  return { until: answered + silence, isWorthSaying: false };
};

/** @type {(work: Facts, progress: Progress) => Patience} Work that is cut off before `until` is always worth saying. */
export const patienceFor = (work, progress) => {
  if (progress.loading && work.fromInterval) return progress.result ? NONE : { ...patienceFor({ ...work, fromInterval: false }, progress), isWorthSaying: false };
  switch (work.kind) {
    case "request":
      return forRequest(work, progress);
    case "timer":
      return forTimer(work, progress);
    case "message":
      return forAnswer(work, progress);
    case "frame": {
      const most = progress.loading ? 4 : MOST_FRAMES_AFTER_RESULT;
      return progress.result && (work.framesBefore ?? 0) >= most ? NONE : { until: work.started + 200, isWorthSaying: false };
    }
    default:
      return { until: work.started + JOB_PATIENCE, isWorthSaying: true };
  }
};
