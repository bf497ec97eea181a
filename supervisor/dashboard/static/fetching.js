// Keeping a list fresh while its page is shown.
import { isConnected } from "./api.js";
import { report, state, update, watch } from "./state.js";

const EVERY_MS = 5000;
const TYPING_MS = 150;

/** Puts what `load` gives into the state under `key`. Gives a function for when its question has changed. */
export function keepFetching(page, key, load) {
  let latest = 0;
  let askedAt = 0;
  let timer;
  async function run() {
    if (state.page !== page || !isConnected() || document.hidden) return;
    const mine = ++latest;
    askedAt = Date.now();
    try {
      const found = await load();
      if (mine === latest) update({ [key]: found });
    } catch (error) {
      report(error);
    }
  }
  watch(["page", "connection"], run);
  watch(["now"], () => state.now - askedAt > EVERY_MS && run());
  watch(["search"], () => {
    clearTimeout(timer);
    timer = setTimeout(run, TYPING_MS);
  });
  return run;
}
