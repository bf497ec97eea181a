// One look at the document: its outline, and all else that the worker wants to know after a step.
import { closeActionAfter, currentAction, mayHaveChanged, noteOutline } from "./action.js";
import { dom } from "./dom.js";
import { draftChanges, noteEdits } from "./draft.js";
import { takeEffects } from "./effects.js";
import { takeValidationMessages } from "./fields.js";
import { focusedElement, queryEverywhere } from "./flat.js";
import { takeMiss } from "./guard.js";
import { identityOf, readAsResultOf } from "./identity.js";
import { spoilAll } from "./kept.js";
import { outline, reportedVersion } from "./outline.js";
import { probe } from "./probe.js";
import { AFTERMATH, currentReport, hasShownEffect, settle } from "./settle.js";
import { isShown } from "./sight.js";
import { parsedMarkup } from "./traits.js";

/**
 * @typedef {object} Request
 * @property {number} outline The version that the worker has.
 * @property {number} storage The same.
 * @property {number | null} draft The same. Null if the worker keeps no draft.
 * @property {number | null} limit How long to wait for the open action, in ms.
 * @property {boolean} scrolled
 * @property {boolean} lazy Whether the outline may be left out if the DOM has not changed.
 * @property {boolean} late Whether the probe came after the page's own scripts.
 * @property {boolean} afresh Whether nothing of an earlier reading may be reused.
 */

const MOST_CUSTOM_CONTROLS = 40;

/** Custom elements that may be controls through their `ElementInternals` alone. */
export const possibleCustomControls = () =>
  queryEverywhere("[tabindex]:defined:not([role])")
    .filter((element) => dom.localName(element).includes("-") && isShown(element))
    .slice(0, MOST_CUSTOM_CONTROLS);

/** @type {(known: Pick<Request, "storage" | "draft">, hasNewFields: boolean) => object} */
const storedSince = (known, hasNewFields) => {
  const { storage, cookies } = probe.stored(known.storage);
  const draft = known.draft === null ? null : draftChanges(known.draft, hasNewFields);
  // A blank or sandboxed frame has another origin than its address, and is not saved.
  return { storage: storage?.origin === location.origin ? storage : null, cookies, draft };
};

/** @param {Pick<Request, "storage" | "draft">} known */
export const stored = (known) => storedSince(known, known.draft !== null && noteEdits());

/** What the action has done that no outline shows. */
function reaction() {
  const action = currentAction();
  if (!action || action.loading) return {};
  return {
    restyled: action.restyled.some(({ element }) => isShown(element)),
    scrolled: action.hasScrolled,
    firstWords: action.firstWords.toWellFormed(),
    isUnexplained: action.target !== null && !hasShownEffect(action) && !probe.report().otherRequests,
  };
}

/** @type {(request: Request, pending: object[], missed: object | null) => object} */
const look = (request, pending, missed) => {
  const isCurrent = request.lazy && !mayHaveChanged() && request.outline === reportedVersion();
  const hasNewFields = request.draft !== null && noteEdits();
  if (request.afresh) spoilAll();
  const lines = isCurrent ? null : outline(request.outline);
  noteOutline();
  if (request.limit !== null) readAsResultOf(null);
  return {
    ...storedSince(request, hasNewFields),
    ...takeEffects(),
    ...(request.limit === null ? {} : reaction()),
    outline: lines,
    url: location.href,
    title: document.title.slice(0, 300).toWellFormed(),
    focus: identityOf(focusedElement())?.id ?? 0,
    invalid: takeValidationMessages(),
    markup: parsedMarkup(),
    customControls: request.late ? possibleCustomControls().length : 0,
    pending,
    missed,
  };
};

/** @param {Request} request */
export async function observe(request) {
  const missed = takeMiss();
  const wasSwallowed = missed !== null && missed.reason !== "slipped";
  const pending = request.limit === null || wasSwallowed ? [] : await settle(request.limit, request.scrolled);
  return look(request, pending, missed);
}

/** @param {Request} request Null if there is something to wait for. */
export function observeIfIdle(request) {
  if (currentAction()?.steps !== 0 || document.readyState !== "complete" || currentReport().elementsChanged) return null;
  closeActionAfter(AFTERMATH);
  readAsResultOf(null);
  return look(request, [], null);
}
