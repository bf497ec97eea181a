// The reader runs in an isolated world, where the page cannot change it. `reader.py` is its facade, and calls `call`.
import { connect } from "../channel.js";
import { TIMER_GRACE, arm, currentAction, noteChange, openAction } from "./action.js";
import { contentMethods } from "./content.js";
import { dom } from "./dom.js";
import { watchDraft } from "./draft.js";
import { dragMethods } from "./dragging.js";
import { drop } from "./drop.js";
import { noteActivation, noteAsked, noteCopied } from "./effects.js";
import { fieldMethods } from "./fields.js";
import { addShadowRoot } from "./flat.js";
import { expectPress, takeTestKey } from "./guard.js";
import { elementWithId } from "./identity.js";
import { forgetReading } from "./memo.js";
import { observe, observeIfIdle, possibleCustomControls, stored } from "./observe.js";
import { personMethods } from "./person.js";
import { pointThrough } from "./points.js";
import { probe, probeHandlers } from "./probe.js";
import { refillMethods } from "./refill.js";
import { Refusal, adopt, resolve } from "./resolve.js";
import { settle, stillPending } from "./settle.js";
import { useStorage } from "./storage.js";
import { activate, elementStates, prepare } from "./targets.js";
import { after, nextFrame } from "./time.js";
import { setInternals } from "./traits.js";

/** @import { Point } from "./points.js" */

const MOST_MATCHES = 16;
/** @type {{search: string, elements: Element[]} | null} What a selector of Playwright's has matched. */
let matches = null;
/** @type {{ticket: string, element: WeakRef<Element>} | null} */
let lent = null;

Object.assign(probeHandlers, {
  arm: () => arm(),
  wake: () => currentAction()?.wake(),
  copied: noteCopied,
  asked: (/** @type {[string, string]} */ [kind, detail]) => noteAsked(kind, detail),
  activated: (/** @type {null} */ _, /** @type {Element[]} */ [element]) => noteActivation(element),
  // As text, which nothing in the page's world can bend.
  observeIfIdle(/** @type {string} */ request) {
    const seen = observeIfIdle(JSON.parse(request));
    return seen && JSON.stringify(seen);
  },
});

connect(SETTINGS.selectorKey, "reader", {
  matched(search, [element]) {
    if (!matches || matches.search !== search) matches = { search, elements: [] };
    if (matches.elements.length < MOST_MATCHES) matches.elements.push(/** @type {Element} */ (element));
  },
  redeem(ticket, _, answerNodes) {
    const element = lent?.ticket === ticket && lent?.element.deref();
    if (element) answerNodes.push(element);
  },
});

/** @type {(id: number) => Element} As it is, whatever it stands for now. */
const connected = (id) => {
  const element = elementWithId(id);
  if (!element || !dom.isConnected(element)) throw new Refusal("gone");
  return element;
};

/** @type {Record<string, (argument: any) => unknown>} */
const methods = {
  arm: (grace) => arm(grace ?? undefined),
  settle: (limit) => settle(limit, false),
  stillPending,
  observe,
  stored,
  prepare,
  activate,
  elementStates,
  takeTestKey,
  ...dragMethods,
  ...fieldMethods,
  ...contentMethods,
  ...refillMethods,
  ...personMethods,
  drop,
  useStorage,
  viewport: () => [innerWidth, innerHeight],
  painted: (delay) => nextFrame().then(nextFrame).then(() => new Promise((done) => after(delay, () => done(null)))),

  /** @param {{id: number, point: Point, mustReach: boolean, guard: boolean}} request */
  async pointThrough({ id, point, mustReach, guard }) {
    const outer = await pointThrough(connected(id), point, mustReach);
    if (guard) expectPress(null);
    return outer;
  },

  /** @param {string} number */
  takeMatches(number) {
    const elements = matches?.search === `search${number}` ? matches.elements : [];
    matches = null;
    return adopt(elements);
  },

  /** @param {number} id */
  lend(id) {
    lent = { ticket: `ticket${Math.random().toString(36).slice(2)}`, element: new WeakRef(resolve(id)) };
    return lent.ticket;
  },
};

/** @param {string} message Arguments and results cross as JSON text, which is quicker than DevTools' own encoding. */
export async function call(message) {
  const [method, argument] = JSON.parse(message);
  forgetReading();
  try {
    return JSON.stringify({ value: (await methods[method](argument)) ?? null });
  } catch (error) {
    if (error instanceof Refusal) return JSON.stringify({ refusal: error });
    throw error;
  }
}

// What follows takes or gives nodes, which the worker passes to DevTools by their handles.

export { elementWithId, possibleCustomControls };

/** @param {ShadowRoot[]} roots */
export function addShadowRoots(...roots) {
  roots.forEach(addShadowRoot);
}

/** @param {Record<string, string>[]} properties @param {Element[]} elements */
export function describeCustomControls(properties, ...elements) {
  elements.forEach((element, index) => setInternals(element, properties[index]));
  noteChange();
}

export const hasProbe = probe.isPresent;

export function beginLoad() {
  openAction(TIMER_GRACE, true);
  watchDraft();
}
