// Checking that an action can reach an element.
import { arm } from "./action.js";
import { ariaOf } from "./aria.js";
import { dom, is, isField } from "./dom.js";
import { findAncestor, isWithin } from "./flat.js";
import { elementWithId, identityOf } from "./identity.js";
import { expectPress, takeMiss } from "./guard.js";
import { isSpeck, pointOn, surfacesOf } from "./points.js";
import { Refusal, describe, controlOf, resolve } from "./resolve.js";
import { isToggle } from "./roles.js";
import { isInert, isShown, modalDialog } from "./sight.js";
import { checkedState, isDisabled } from "./states.js";
import { isSecret, privacyOf } from "./values.js";

/** @import { Aim } from "./points.js" */
/** @typedef {"enabled" | "editable" | "point" | "scroll" | "guard"} Need */

/** @type {(element: Element, needs: Need[]) => void} */
const check = (element, needs) => {
  if (needs.includes("point") && is(element, "option") && element.closest("select") && !isShown(element)) {
    throw new Refusal("closed_select");
  }
  if (needs.includes("editable")) {
    if (!isField(element) && !dom.isContentEditable(element)) throw new Refusal("no_field");
    if (isField(element) && !is(element, "select") && element.readOnly) throw new Refusal("read_only");
  }
  const isDrawn = needs.includes("editable") ? isShown(element) : surfacesOf(element).length > 0;
  if (!isDrawn) throw new Refusal("hidden");
  if (needs.includes("enabled") && isDisabled(element)) throw new Refusal("disabled");
  if (isInert(element)) {
    const modal = modalDialog(null);
    throw modal ? new Refusal("covered", modal) : new Refusal("inert");
  }
};

/** @type {(element: Element, needs: Need[]) => Promise<Aim | null>} Null for a control that no pointer is meant to reach. */
const aimAt = async (element, needs) => {
  try {
    return await pointOn(element, needs.includes("scroll"), needs.includes("guard"));
  } catch (error) {
    const isOffered = identityOf(element)?.control && !findAncestor(element, (outer) => dom.getAttribute(outer, "aria-hidden") === "true");
    if (error instanceof Refusal && needs.includes("guard") && isOffered && surfacesOf(element).every(isSpeck)) return null;
    throw error;
  }
};

/**
 * Checks that the element is still what was shown and meets `needs`, then marks the start of an action.
 * @param {{id: number, needs: Need[], grace: number | null}} request
 */
export async function prepare({ id, needs, grace }) {
  const named = resolve(id);
  const description = describe(named);
  const element = needs.includes("editable") ? controlOf(named) : named;
  if (needs.length) check(element, needs);
  const aim = needs.includes("point") ? await aimAt(element, needs) : null;
  takeMiss();
  if (aim && needs.includes("guard")) expectPress(element, aim);
  arm(grace ?? undefined);
  const cover = aim?.standIn && !isWithin(aim.standIn, element) ? describe(aim.standIn) : null;
  return { element: description, tag: dom.localName(element), secret: isSecret(element), privacy: privacyOf(element), point: aim?.point, scrolled: aim?.scrolled, cover };
}

/** @param {number} id Does what a screen reader does. */
export function activate(id) {
  const element = resolve(id);
  dom.focus(element);
  dom.dispatchEvent(element, new PointerEvent("click", { bubbles: true, cancelable: true, composed: true, view: window }));
}

/** @param {number} id As `browser_wait_for` names them. */
export function elementStates(id) {
  const named = elementWithId(id);
  if (!named || !dom.isConnected(named)) throw new Refusal("gone");
  const element = controlOf(named);
  const states = [surfacesOf(element).length ? "visible" : "hidden", isDisabled(element) ? "disabled" : "enabled"];
  const canBeChecked = (is(element, "input") && isToggle(element)) || ariaOf(element).checked !== undefined;
  const checked = canBeChecked ? checkedState(element) : null;
  if (checked === "true") states.push("checked");
  if (checked === "false") states.push("unchecked");
  return states;
}
