// The page can change between our check and the mouse going down. A press that would land elsewhere is swallowed.
import { elementAt } from "./flat.js";
import { identityOf } from "./identity.js";
import { reaches } from "./points.js";
import { Refusal, standsFor } from "./resolve.js";
import { now } from "./time.js";

/** @import { Identity } from "./identity.js" */

const PRESS_EVENTS = /** @type {const} */ (["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"]);
const GUARD_MS = 5000;

/** @type {{target: Element | null, identity?: Identity, until: number, missed: Refusal | null, passed: boolean} | null} */
let guard = null;

/** @param {Element | null} target Null if the press is meant for a frame, so that none should arrive here. */
export function expectPress(target) {
  guard = { target, identity: identityOf(target), until: now() + GUARD_MS, missed: null, passed: false };
}

/** Ends the guard, and says why the press was swallowed, if it was. */
export function takeMiss() {
  const missed = guard?.missed ?? null;
  guard = null;
  return missed;
}

/** @param {MouseEvent} event */
function checkPress(event) {
  if (!guard || guard.passed || !event.isTrusted || now() > guard.until) return;
  if (!guard.missed) {
    const { target, identity } = guard;
    const hit = elementAt(event.clientX, event.clientY);
    if (!target || !reaches(hit, target)) guard.missed = new Refusal("covered", hit);
    else if (identity && !standsFor(target, identity)) guard.missed = new Refusal("unsteady");
    guard.passed = !guard.missed;
  }
  if (guard.missed) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

export function guardPresses() {
  for (const type of PRESS_EVENTS) addEventListener(type, checkPress, true);
}
