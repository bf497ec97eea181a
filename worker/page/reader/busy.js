// Signs by which a page says that it is working, in any language.
import { dom, is, styleOf } from "./dom.js";
import { findAncestor, isWithin, queryEverywhere } from "./flat.js";
import { CONTROLS, roleOf } from "./roles.js";
import { isShown } from "./sight.js";

/** @import { Action } from "./action.js" */
/** @typedef {{element: Element, text: string, isSure: boolean}} Sign An unsure one may be an ordinary part of the page. */

const TRAILS_OFF = /\p{L}\s?(…+|\.\.\.|。。。)$/u;
/** As a notebook marks the cell that runs. */
const STAR = /^\p{L}{0,3}\s?\[\*\]/u;
const LONGEST_SIGN = 40;
const SURE_MARKUP = '[aria-busy="true"], [role="progressbar"]:not([aria-valuenow]), progress:not([value])';
const UNSURE_MARKUP = '[role="progressbar"], progress, [class*="spinner" i], [class*="skeleton" i]';
const PICTURES = 'img[alt], :is(svg, [role="img"], [role="status"])[aria-label]';
/** A caret and a status light are smaller. */
const SMALLEST_SPINNER = 10;

/** @type {(text: string) => boolean} */
export const readsAsBusy = (text) => text.length <= 2 * LONGEST_SIGN && (TRAILS_OFF.test(text) || STAR.test(text));

/** @type {(marker: Element) => boolean} Kits keep an idle progress bar in the page, flat or transparent. A busy region may well be empty. */
const isOnShow = (marker) => {
  if (dom.matches(marker, '[aria-busy="true"]')) return isShown(marker);
  if (!dom.checkVisibility(marker, { visibilityProperty: true, opacityProperty: true })) return false;
  const { width, height } = dom.getBoundingClientRect(marker);
  return (width > 0 && height > 0) || (styleOf(marker).overflow === "visible" && dom.childElementCount(marker) > 0);
};

/** @type {(element: Element, markup: string) => Element | undefined} */
const shownMarker = (element, markup) => [element, ...dom.querySelectorAll(element, markup)].find((each) => dom.matches(each, markup) && isOnShow(each));

/** @type {(element: Element) => boolean} On itself, or on a veil that CSS draws over it. */
const hasBusyCursor = (element) =>
  isShown(element) &&
  [null, "::before", "::after"].some((part) => {
    const { cursor, content } = getComputedStyle(element, part);
    return (cursor === "progress" || cursor === "wait") && (part === null || content !== "none");
  });

/** @type {(picture: Element) => string} */
const labelOf = (picture) => dom.getAttribute(picture, "aria-label") ?? dom.getAttribute(picture, "alt") ?? "";

/** @type {(picture: Element) => boolean} */
const isBusyPicture = (picture) => labelOf(picture).length <= LONGEST_SIGN && TRAILS_OFF.test(labelOf(picture)) && isShown(picture);

/** @type {(element: Element, action: Action) => boolean} Such as a menu's "Save as…", or a dropdown's "Choose…". */
const mayBeLabel = (element, action) => {
  const control = findAncestor(element, (outer) => CONTROLS.has(roleOf(outer)));
  if (control) return !(is(control, "button") && isWithin(action.target, control));
  const around = dom.parentElement(element);
  const isBesideField = around !== null && around !== document.body && dom.querySelector(around, ":scope > * > input, :scope > input") !== null;
  return isBesideField || dom.querySelector(element, "a, button, [role], [tabindex]") !== null;
};

/** @type {(element: Element, action: Action) => Sign | undefined} */
const signIn = (element, action) => {
  const text = dom.childElementCount(element) < 5 ? (dom.textContent(element)?.trim() ?? "") : "";
  if (readsAsBusy(text)) return { element, text, isSure: text.length <= LONGEST_SIGN && !mayBeLabel(element, action) };
  const label = [element, ...dom.querySelectorAll(element, PICTURES)].filter((each) => dom.matches(each, PICTURES)).find(isBusyPicture);
  if (label) return { element: label, text: labelOf(label), isSure: !mayBeLabel(label, action) };
  const sure = shownMarker(element, SURE_MARKUP);
  const marker = sure ?? shownMarker(element, UNSURE_MARKUP);
  return marker && { element: marker, text: "", isSure: Boolean(sure) };
};

/** @type {(since: number) => Element | undefined} What has begun to turn or pulse without end. */
const spinnerSince = (since) => {
  for (const { effect, playState, startTime } of document.getAnimations()) {
    const target = /** @type {KeyframeEffect | null} */ (effect)?.target;
    if (!target || playState !== "running" || Number(startTime ?? Infinity) < since - 20) continue;
    if (effect?.getTiming().iterations !== Infinity || !dom.checkVisibility(target, { visibilityProperty: true, opacityProperty: true })) continue;
    const { width, height } = dom.getBoundingClientRect(target);
    if (width >= SMALLEST_SPINNER && height > 1) return target;
  }
  return undefined;
};

/** @type {(action: Action) => Sign | undefined} One that the action has put up, and that is still there. */
export const signOfWork = (action) => {
  const signs = [...new Set(action.touched.map(({ element }) => element))].filter(isShown).map((element) => signIn(element, action));
  for (const element of new Set([...action.reclassed, ...action.restyled.map(({ element }) => element)])) {
    if (dom.matches(element, `${SURE_MARKUP}, ${UNSURE_MARKUP}`) && isShown(element)) signs.push(signIn(element, action));
    if (hasBusyCursor(element)) signs.push({ element, text: "", isSure: true });
  }
  const spinner = action.steps > 0 ? spinnerSince(action.started) : undefined;
  if (spinner) signs.push({ element: spinner, text: "", isSure: true });
  return signs.find((sign) => sign?.isSure) ?? signs.find(Boolean);
};

export const declaresWork = () => queryEverywhere(SURE_MARKUP).some(isOnShow);
