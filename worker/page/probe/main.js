// The probe: the least that must run in the page's own world. It is installed in each frame before the page's scripts.
import { connect } from "../channel.js";
import { Promise, append, bare, defineProperty, each, inNextTurn, listen, parse, setTimeout, stringify, then } from "./builtins.js";
import { closeAction, currentAction, enter, isCaused, openAction, report } from "./causes.js";
import { hasChanges, readInternals, takeChanges, watchElements } from "./elements.js";
import { boundConsole, paceCalls } from "./floods.js";
import { gateMessages, holdMessages } from "./holding.js";
import { attempt, keepFunctionNames } from "./hooks.js";
import { followJobs } from "./jobs.js";
import { followMessages } from "./messages.js";
import { followRequests } from "./requests.js";
import { runPath, runScript } from "./scripts.js";
import { watchSilentCalls } from "./silent.js";
import { watchStorage } from "./storage.js";
import { followTimers } from "./timers.js";

/** @import { Handlers } from "../channel.js" */

const LOAD_MS = 60_000;
const INPUT_EVENTS = ["pointerdown", "pointerup", "pointermove", "keydown", "keyup", "beforeinput", "selectionchange", "invalid"];

/** @type {string[]} What cannot be followed, since a late probe found the built-ins for it replaced. */
const unfollowed = bare([]);
let readerWaits = false;

// Where scripts may not run there is nothing to follow, and each listener of ours would put an error into the console.
const runsScripts = !attempt(() => window.matchMedia("(scripting: none)").matches);
const stored = runsScripts && SETTINGS.checkpoints ? attempt(watchStorage) : undefined;
const flushConsole = runsScripts && SETTINGS.boundsFloods ? attempt(boundConsole) : undefined;
if (flushConsole) attempt(paceCalls);

/** @type {Handlers} */
const handlers = {
  arm,
  disarm: closeAction,
  isCaused,
  holdMessages,
  firedTimers: () => currentAction()?.fired,
  report() {
    readerWaits = true;
    return bare({ ...report(), unfollowed, elementsChanged: hasChanges() });
  },
  elementChanges: (_, __, nodes) => takeChanges(nodes),
  internals: (_, __, nodes) => readInternals(nodes),
  stored(knownVersion) {
    flushConsole?.(); // Each call ends with this, and its reply tells of what was logged.
    return stored?.(knownVersion);
  },
};
const ask = runsScripts ? connect(SETTINGS.secret, "probe", handlers) : () => null;

function wakeReader() {
  if (!readerWaits) return;
  readerWaits = false;
  ask("reader", "wake");
}

/** @param {Event} event */
function startAfresh(event) {
  if (event.isTrusted) enter(null);
}

function arm() {
  openAction(wakeReader);
  // Again each time: `document.open()` drops listeners.
  each(INPUT_EVENTS, (type) => listen(window, type, startAfresh, true));
  listen(window.document, "readystatechange", startAfresh);
}

function armForLoad() {
  if (!runsScripts) return;
  arm();
  const load = currentAction();
  setTimeout(() => currentAction() === load && closeAction(), LOAD_MS);
}

/**
 * A script that started nothing is answered with the page as well, which spares a round trip.
 * @param {{source: string, path: string | null, given: unknown[] | null, observe: object | null, room: number}} request
 * @param {Element[]} elements
 */
async function evaluate({ source, path, given, observe, room }, elements) {
  const answers = ask("reader", "arm") !== null;
  const action = currentAction();
  const outcome = bare({ result: "", threw: false, seen: null });
  await (path === null ? runScript(source, elements, given, room, outcome) : runPath(path, given, outcome));
  if (observe && answers && action && !outcome.threw && !SETTINGS.late) {
    for (let turn = 0; turn < 2 && !action.steps; turn++) await new Promise((resolve) => inNextTurn(() => resolve(0)));
    const isIdle = !action.steps && action.longTimer === 1 / 0;
    if (isIdle) outcome.seen = ask("reader", "observeIfIdle", stringify(bare(observe)))?.value ?? null;
  }
  return stringify(outcome);
}

/**
 * The worker's way in. With no request it marks a load, for a new document that has inherited this window.
 * @param {string} secret
 * @param {string} request
 * @param {Element[]} elements
 */
function entry(secret, request, ...elements) {
  if (secret !== SETTINGS.secret) return undefined;
  if (!request) return armForLoad();
  const answer = evaluate(parse(request), elements);
  // DevTools waits by calling `then`, which the page may have replaced.
  defineProperty(answer, "then", bare({ value: (/** @type {any} */ done, /** @type {any} */ failed) => then(answer, done, failed) }));
  return answer;
}

/** @type {(what: string, install: () => void) => void} */
const follow = (what, install) => {
  try {
    install();
  } catch {
    append(unfollowed, what);
  }
};

// A page can neither replace nor shadow `location`, and gets no new global this way.
defineProperty(window.location, SETTINGS.entry, bare({ value: entry }));
if (runsScripts) {
  follow("timers", followTimers);
  follow("requests", followRequests);
  follow("messages", followMessages);
  follow("files and databases", followJobs);
  each([gateMessages, keepFunctionNames, watchElements, () => watchSilentCalls(ask)], attempt);
}
armForLoad();
