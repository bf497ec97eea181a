// Waiting. `setTimeout` never fires in a document that may not run scripts, but the scheduler does.

export const now = () => performance.now();

/** @type {(delay: number, callback: () => void) => () => void} Gives the function that cancels it. */
export const after = (delay, callback) => {
  let cancelled = false;
  scheduler.postTask(() => cancelled || callback(), { delay: Math.max(0, Math.ceil(delay)) });
  return () => (cancelled = true);
};

/** @returns {Promise<void>} */
export const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => resolve());
    after(100, resolve); // A hidden tab draws no frames.
  });

export const runsScripts = !matchMedia("(scripting: none)").matches;
const turns = new MessageChannel();
/** @type {(() => void)[]} */
const waiting = [];
turns.port1.onmessage = () => waiting.shift()?.();

/** @returns {Promise<void>} After the messages that the page has already posted, by which frameworks schedule their work. */
export const nextTurn = () =>
  new Promise((resolve) => {
    if (!runsScripts) return void after(0, resolve);
    waiting.push(resolve);
    turns.port2.postMessage(0);
  });
