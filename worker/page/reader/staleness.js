// Finds what has changed since the last reading of a large page. Whenever that cannot be known, all of it is read.
import { dom, isElement } from "./dom.js";
import { shadowRootListeners } from "./flat.js";
import { Keeper, spoil, spoilAll, spoilAround } from "./kept.js";
import { keySinks, surfaceOfSink } from "./keysinks.js";
import { labelIndex } from "./names.js";
import { probe } from "./probe.js";
import { restyled } from "./restyling.js";
import { modalDialog, visibleRoots } from "./sight.js";
import { activeOptions } from "./states.js";
import { runsScripts } from "./time.js";

/** A smaller page is read whole in a few milliseconds. */
const LEAST_ELEMENTS = 800;
/** A page that goes on changing between readings is let go of, and so pays nothing while it is not read. */
const MOST_MUTATIONS = 5000;
const WATCHED = { subtree: true, childList: true, characterData: true, attributes: true, attributeOldValue: true };

let isWatching = false;
let mutationCount = 0;
let designMode = "";
/** @type {Set<Element>} */
let unsteady = new Set();

function stopWatching() {
  if (!isWatching) return;
  isWatching = false;
  observer.disconnect();
  unsteady = new Set();
  spoilAll();
}

/** @param {MutationRecord[]} mutations */
function noteMutations(mutations) {
  mutationCount += mutations.length;
  if (mutationCount > MOST_MUTATIONS) return stopWatching();
  for (const { target, attributeName, oldValue, addedNodes } of mutations) {
    if (attributeName === null) spoilAround(target);
    else if (dom.getAttribute(target, attributeName) !== oldValue || oldValue === null) spoil(target);
    for (const node of addedNodes) if (isElement(node)) spoil(node);
  }
}

const observer = new MutationObserver(noteMutations);
shadowRootListeners.push((root) => isWatching && spoil(root.host));

/** Those that are animated, or that another part of the page points at. */
function singledOut() {
  const animated = document.getAnimations().map(({ effect }) => /** @type {KeyframeEffect | null} */ (effect)?.target);
  const drawn = ["animate", "set"].flatMap((tag) => [...document.getElementsByTagName(tag)]).map((each) => /** @type {SVGAnimationElement} */ (each).targetElement);
  const pointedAt = [...labelIndex(document).keys(), ...activeOptions(document), ...keySinks(null).map(surfaceOfSink)];
  // Which legend of a disabled fieldset comes first decides what is disabled.
  const legends = document.getElementsByTagName("legend");
  return /** @type {Element[]} */ ([...animated, ...drawn, ...pointedAt, ...legends, document.fullscreenElement].filter(Boolean));
}

/** @param {string} obstacle */
function giveUp(obstacle) {
  stopWatching();
  return { keeper: null, obstacle };
}

/** @returns {{keeper: Keeper | null, obstacle: string}} With no keeper, why the page is read whole. */
export function catchUpWithPage() {
  const elements = document.getElementsByTagName("*").length;
  if (elements < LEAST_ELEMENTS) return giveUp("a small page");
  if (document.readyState === "loading") return giveUp("a page that is loading");
  if (runsScripts && !probe.isPresent()) return giveUp("no probe");
  if (modalDialog(null)) {
    visibleRoots().forEach(spoil); // Read without the page around them, their elements may get other ids.
    return { keeper: null, obstacle: "a modal dialog" };
  }
  const styles = restyled(elements);
  if ("obstacle" in styles) return giveUp(styles.obstacle);

  noteMutations(observer.takeRecords());
  if (!isWatching) observer.observe(document, WATCHED);
  isWatching = true;
  mutationCount = 0;
  if (styles.isAll || designMode !== document.designMode) spoilAll();
  else styles.changed.forEach(spoil);
  designMode = document.designMode;

  const before = unsteady;
  unsteady = new Set([...styles.unsteady, ...singledOut()]);
  before.union(unsteady).forEach(spoil);
  return { keeper: new Keeper(unsteady), obstacle: "" };
}
