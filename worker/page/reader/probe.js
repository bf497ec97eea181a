// The reader's side of the channel to the probe. Every question has an answer for when there is no probe.
import { connect } from "../channel.js";
import { runsScripts } from "./time.js";

/** @import { Handlers } from "../channel.js" */
/** @import { Facts, Report } from "../probe/causes.js" */
/** @import { Trait } from "../probe/elements.js" */
/** @import { StorageChanges } from "../probe/storage.js" */

/** @type {Handlers} What the probe may ask. `main.js` fills it in. */
export const probeHandlers = {};
const ask = connect(SETTINGS.secret, "reader", probeHandlers);

const NO_REPORT = { steps: 0, longTimer: null, otherRequests: 0, lastInterval: 0, pending: [], unfollowed: runsScripts ? ["timers", "requests"] : [], elementsChanged: false };

export const probe = {
  /** @returns {boolean} Whether there is a probe. */
  arm: () => ask("probe", "arm") !== null,
  disarm: () => void ask("probe", "disarm"),
  isPresent: () => ask("probe", "isCaused") !== null,
  /** @returns {boolean} Whether what happens in this task is the open action's doing. */
  isCaused: () => ask("probe", "isCaused")?.value ?? true,
  /** @returns {Report & {unfollowed: string[], elementsChanged: boolean}} It wakes us at its next progress. */
  report: () => ask("probe", "report")?.value ?? NO_REPORT,

  /** @type {(hold: {values: string[], isStrict: boolean} | null) => number} As `probe/holding.js` says. */
  holdMessages: (hold) => ask("probe", "holdMessages", hold)?.value ?? 0,

  /** @returns {Facts[]} Those of the open action. */
  firedTimers: () => ask("probe", "firedTimers")?.value ?? [],

  /** @returns {{node: Node, trait: Trait, present: boolean}[]} */
  takeElementChanges() {
    const answer = ask("probe", "elementChanges");
    return answer?.nodes.map((node, index) => ({ node, ...answer.value[index] })) ?? [];
  },

  /** @returns {Map<Node, Record<string, string>>} ARIA properties, such as `ariaChecked`, by custom element. */
  internals() {
    const answer = ask("probe", "internals");
    return new Map(answer?.nodes.map((node, index) => [node, answer.value[index]]));
  },

  /** @type {(knownVersion: number) => {storage: StorageChanges | null, cookies: boolean}} */
  stored: (knownVersion) => ask("probe", "stored", knownVersion)?.value ?? { storage: null, cookies: false },
};
