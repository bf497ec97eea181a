// Checking that an action can reach an element.
import { arm } from "./action.js";
import { dom, is, isField } from "./dom.js";
import { expectPress, takeMiss } from "./guard.js";
import { pointOn, surfacesOf } from "./points.js";
import { Refusal, describe, controlOf, resolve } from "./resolve.js";
import { isInert, isShown, modalDialog } from "./sight.js";
import { isDisabled } from "./states.js";
import { isSecret } from "./values.js";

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

/**
 * Checks that the element is still what was shown and meets `needs`, then marks the start of an action.
 * @param {{id: number, needs: Need[], grace: number | null}} request
 */
export async function prepare({ id, needs, grace }) {
  const named = resolve(id);
  const description = describe(named);
  const element = needs.includes("editable") ? controlOf(named) : named;
  if (needs.length) check(element, needs);
  const place = needs.includes("point") ? await pointOn(element, needs.includes("scroll")) : {};
  takeMiss();
  if (needs.includes("guard")) expectPress(element);
  arm(grace ?? undefined);
  return { element: description, tag: dom.localName(element), secret: isSecret(element), ...place };
}
