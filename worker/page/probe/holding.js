// Keeps a page from telling its server, over a WebSocket, of the values that are being put back after a crash. The
// worker holds back requests itself, but the browser gives it no hold on a socket.
import { apply, each, method } from "./builtins.js";
import { isCaused } from "./causes.js";
import { attempt, replaceMethod } from "./hooks.js";

const includes = method(window.String.prototype, "includes");

/** @type {{values: string[], isStrict: boolean} | null} If strict, all that an action causes is held, whatever it says. */
let hold = null;
let held = 0;

/** @param {typeof hold} next How many messages have been held since this was last called. */
export function holdMessages(next) {
  const count = held;
  hold = next;
  held = 0;
  return count;
}

/** @param {unknown} message */
function mayPass(message) {
  if (!hold) return true;
  let isHeld = hold.isStrict && isCaused();
  if (typeof message === "string") each(hold.values, (value) => (isHeld ||= includes(message, value)));
  if (isHeld) held++;
  return !isHeld;
}

export function gateMessages() {
  replaceMethod(window.WebSocket.prototype, "send", (send, socket, values) => (attempt(() => mayPass(values[0])) === false ? undefined : apply(send, socket, values)));
}
