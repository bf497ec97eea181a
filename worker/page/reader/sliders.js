// Reads a slider, native or ARIA. `tools/sliders.py` moves it.
import { ariaOf, isOn, token } from "./aria.js";
import { dom, is } from "./dom.js";
import { focusedElement, isWithin } from "./flat.js";
import { elementWithId } from "./identity.js";
import { Refusal, resolve } from "./resolve.js";
import { nextFrame, nextTurn } from "./time.js";

/** @type {(text: string | undefined, otherwise: number) => number} */
const numberIn = (text, otherwise) => (Number.isFinite(parseFloat(text ?? "")) ? parseFloat(text ?? "") : otherwise);

/** @param {{id: number, drawn: boolean}} request Null if it has left the page. `drawn` waits for a frame first. */
async function sliderState({ id, drawn }) {
  if (drawn) await nextFrame();
  await nextTurn().then(nextTurn);
  const slider = elementWithId(id);
  if (!slider || !dom.isConnected(slider)) return null;
  const aria = ariaOf(slider);
  const input = is(slider, "input") && slider.type === "range" ? slider : null;
  const least = numberIn(input?.min || aria.valuemin, 0);
  return {
    now: numberIn(input?.value ?? aria.valuenow, least),
    least,
    most: numberIn(input?.max || aria.valuemax, 100),
    step: input && input.step !== "any" ? numberIn(input.step, 1) : 0,
    text: (aria.valuetext ?? "").trim().toWellFormed(),
    native: input !== null,
    vertical: token(aria.orientation) === "vertical",
    readOnly: isOn(aria.readonly),
    focused: isWithin(focusedElement(), slider),
  };
}

/** What `fields.py` asks for. */
export const sliderMethods = {
  sliderState,

  /** @param {number} id */
  focusSlider: (id) => dom.focus(resolve(id)),

  /** @param {{id: number, value: number, final: boolean}} request As a drag does, which is over only if `final`. */
  slideTo({ id, value, final }) {
    const input = elementWithId(id);
    if (!input || !is(input, "input")) throw new Refusal("gone");
    input.value = String(value);
    dom.dispatchEvent(input, new Event("input", { bubbles: true, composed: true }));
    if (final) dom.dispatchEvent(input, new Event("change", { bubbles: true }));
  },
};
