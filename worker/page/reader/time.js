// Waiting. It goes by the scheduler: a page can clear the timers of every world, and they never fire in a document
// that may not run scripts.

export const now = () => performance.now();

/** @type {(delay: number, callback: () => void) => () => void} Gives the function that cancels it. */
export const after = (delay, callback) => {
  const controller = new AbortController();
  const task = scheduler.postTask(callback, { delay: Math.max(0, Math.ceil(delay)), signal: controller.signal });
  task.catch((error) => {
    if (!controller.signal.aborted) throw error;
  });
  return () => controller.abort();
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
