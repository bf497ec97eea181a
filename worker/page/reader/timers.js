// What each of the page's timers has turned out to do. Most only tidy up, and are neither awaited nor mentioned again.

/** @import { Facts } from "../probe/causes.js" */

/** Frameworks draw a little after the callback that asked for it. */
const DRAWING = 80;
const MOST_SITES = 500;

/** @type {Map<string, boolean>} Whether a timer has ever led to a change, by its site. */
const hasMattered = new Map();

/** @type {(fired: Facts[], changes: number[]) => void} With the times at which the page changed. */
export const learnFromTimers = (fired, changes) => {
  if (hasMattered.size > MOST_SITES) hasMattered.clear();
  for (const { site = "", fired: time = 0, hasSequel } of fired) {
    const matters = hasSequel || changes.some((change) => change >= time && change < time + DRAWING);
    hasMattered.set(site, Boolean(matters || hasMattered.get(site)));
  }
};

/** @type {(timer: Facts) => boolean} */
export const isIdleTimer = ({ site = "" }) => hasMattered.get(site) === false;
