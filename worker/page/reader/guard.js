// Sees that a press arrives where it was meant to. The page can change between our check and the mouse going down, and
// a press that would land elsewhere is swallowed.
import { dom } from "./dom.js";
import { elementAt, isWithin } from "./flat.js";
import { identityOf } from "./identity.js";
import { reaches, rivalAt } from "./points.js";
import { Refusal, standsFor } from "./resolve.js";
import { now } from "./time.js";

/** @import { Identity } from "./identity.js" */
/** @import { Aim } from "./points.js" */

const PRESS_EVENTS = /** @type {const} */ (["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"]);
const GUARD_MS = 5000;
/** Their presses go to another document. */
const HOLDS_DOCUMENT = "iframe, frame, embed, object";
/** No keyboard has it. The worker sends it to learn whether the page gets input. */
const TEST_KEY = "F24";

/**
 * @typedef {object} Guard
 * @property {Element | null} target Null if the press is meant for a frame, so that none should arrive here.
 * @property {Element | null} standIn
 * @property {Identity | undefined} identity
 * @property {string | null} text
 * @property {number} until
 * @property {boolean} isHeard
 * @property {boolean} isPressed
 * @property {boolean} isSwallowed
 * @property {Refusal | null} missed
 */

/** @type {Guard | null} */
let guard = null;
let heardTestKey = false;

/** @type {(target: Element | null, aim?: Aim) => void} */
export const expectPress = (target, aim) => {
  const hit = aim && elementAt(...aim.point);
  guard = {
    target,
    standIn: aim?.standIn ?? null,
    identity: identityOf(target),
    text: target && dom.textContent(target),
    until: now() + GUARD_MS,
    isHeard: !hit || dom.matches(hit, HOLDS_DOCUMENT),
    isPressed: false,
    isSwallowed: false,
    missed: null,
  };
};

/** Ends the guard, and says why its target got no click, if it got none. */
export function takeMiss() {
  const missed = guard && (guard.missed ?? (guard.isHeard ? null : new Refusal("unheard")));
  guard = null;
  return missed;
}

export function takeTestKey() {
  const heard = heardTestKey;
  heardTestKey = false;
  return heard;
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** @type {(guard: Guard, hit: Element | null) => Refusal | null} */
const faultOfPress = ({ target, standIn, identity }, hit) => {
  if (!target) return new Refusal("covered", hit);
  const rival = rivalAt(hit, target);
  const isRight = (standIn !== null && isWithin(hit, standIn) && (!rival || rival === standIn)) || (reaches(hit, target) && !rival);
  if (!isRight) return new Refusal(rival ? "unsteady" : "covered", hit);
  return identity && !standsFor(target, identity) ? new Refusal("unsteady") : null;
};

/** @type {(guard: Guard, event: MouseEvent) => boolean} A click needs the press and the release on one element. */
const hasSlipped = ({ target, standIn, text }, { clientX, clientY }) => {
  const hit = elementAt(clientX, clientY);
  if (!target || !hit || standIn || reaches(hit, target)) return false;
  if (!dom.isConnected(target)) return Boolean(text) && dom.textContent(hit) === text && dom.localName(hit) === dom.localName(target);
  // One that is only covered has opened a menu, as the press was meant to.
  const { left, right, top, bottom, width } = dom.getBoundingClientRect(target);
  return width > 1 && (clientX < left || clientX > right || clientY < top || clientY > bottom);
};

/** @param {MouseEvent} event */
function checkPress(event) {
  if (!guard || !event.isTrusted) return;
  guard.isHeard = true;
  if (now() > guard.until) return;
  if (event.type === "pointerdown" && !guard.isPressed) {
    guard.missed = faultOfPress(guard, elementAt(event.clientX, event.clientY));
    guard.isSwallowed = guard.missed !== null;
    guard.isPressed = true;
  } else if (event.type === "pointerup" && !guard.isSwallowed) {
    if (event.button === 0 && hasSlipped(guard, event)) guard.missed = new Refusal("slipped");
    guard.until = 0; // What the first click of a double click brings up may take the second.
  }
  if (guard.isSwallowed) swallow(event);
}

/** @param {KeyboardEvent} event */
function checkKey(event) {
  if (event.key !== TEST_KEY || event.code) return;
  heardTestKey = true;
  swallow(event);
}

export function guardPresses() {
  for (const type of PRESS_EVENTS) addEventListener(type, checkPress, true);
  addEventListener("keyup", checkKey, true);
}
