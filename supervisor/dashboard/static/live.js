// Following the open session's tabs, and holding it. What a person does leaves from here, in order.
import { confirmTakingFromOther } from "./actions.js";
import { ask, get, isConnected } from "./api.js";
import { pause } from "./dom.js";
import { openSession, report, state, update } from "./state.js";

const DRIVING_MS = 30;
const WATCHING_MS = 250;
const INPUT_MS = 60_000;
const MOST_GESTURES = 200;
const CLOSED = { opened: null, view: null, picture: null, driver: "agent", chosenTab: null, picker: null, steps: [], stepsNote: "" };

/** What is yet to be sent: `{ id, gestures }`, or `{ id, action, done }`. */
const outbox = [];
let isSending = false;
/** Moves when a change of hold begins and when it ends. An answer that spans one may be from before it. */
let holdChanges = 0;
let holdsUnderWay = 0;

export function goToSession(id) {
  location.hash = id ? `${state.page}&open=${id}` : state.page;
  // `hashchange` comes in a later task, and a key pressed before it would go to what has just been left.
  if (!id) closeSession();
  else if (id !== state.opened?.id) showSession(id);
}

export function showSession(id) {
  closeSession();
  const opened = { id };
  update({ opened });
  follow(opened);
}

export function closeSession() {
  if (!state.opened) return;
  if (state.driver === "you") changeHold("leave", "agent");
  update(CLOSED);
}

addEventListener("pagehide", () => {
  if (state.driver === "you") ask(`sessions/${state.opened.id}/leave`, { body: {}, keepalive: true }).catch(report);
});

async function follow(opened) {
  while (state.opened === opened) {
    if (!document.hidden && isConnected() && openSession()) await look(opened);
    await pause(state.driver === "you" ? DRIVING_MS : WATCHING_MS);
  }
}

async function look(opened) {
  const changesBefore = holdChanges;
  const chosenBefore = state.chosenTab;
  let view;
  try {
    view = await get(`sessions/${opened.id}/view`, { tab: chosenBefore, known: state.picture?.digest });
  } catch (error) {
    if (error.status !== 404) report(error);
    return pause(WATCHING_MS);
  }
  if (state.opened !== opened || state.chosenTab !== chosenBefore) return;
  if (changesBefore === holdChanges && !holdsUnderWay) noteDriver(view.driver);
  const chosenTab = tabToFollow(view);
  // A view with no tabs says nothing of them, and the next is compared with those that were known.
  update({ view: view.tabs.length ? view : { ...view, lastTabs: knownTabs() }, picture: pictureAfter(view), chosenTab });
  if (view.state !== "live" && view.state !== "silent") update({ picker: null });
}

const knownTabs = () => state.view?.lastTabs ?? state.view?.tabs ?? [];

function noteDriver(driver) {
  if (state.driver === "you" && driver === "other") report(new Error("Someone else has taken over from you."));
  if (state.driver === "you" && driver === "agent") report(new Error("Your take-over has ended: you were away for two minutes, or the supervisor restarted."));
  update({ driver });
}

/** As in a browser, a popup comes to the front, and its opener does when it closes. */
function tabToFollow(view) {
  if (!view.tabs.length) return state.chosenTab;
  const before = knownTabs();
  const isInvolved = state.driver !== "agent" || openSession()?.needs_person !== null;
  const current = view.tabs.find((tab) => tab.is_current);
  const isNew = (tab) => (before.length ? !before.some(({ number }) => number === tab.number) : tab.opener === current?.number);
  const popup = view.tabs.findLast((tab) => tab.opener !== null && isNew(tab));
  if (popup && isInvolved) return popup.number;
  const isOpen = (number) => view.tabs.some((tab) => tab.number === number);
  if (state.chosenTab === null || isOpen(state.chosenTab)) return state.chosenTab;
  const opener = before.find(({ number }) => number === state.chosenTab)?.opener;
  return isOpen(opener) ? opener : null;
}

function pictureAfter(view) {
  if (view.jpeg) return { source: `data:image/jpeg;base64,${view.jpeg}`, tab: view.tab, digest: view.digest, at: Date.now() };
  if (view.digest && state.picture) return { ...state.picture, tab: view.tab, at: Date.now() };
  const isOfAnother = view.state === "no_tab" || (view.tab !== null && view.tab !== state.picture?.tab);
  return isOfAnother ? null : state.picture;
}

async function changeHold(action, driver) {
  const { opened, driver: before } = state;
  holdChanges++;
  holdsUnderWay++;
  update({ driver, picker: null });
  const error = await new Promise((done) => post({ id: opened.id, action, done }));
  holdChanges++;
  holdsUnderWay--;
  if (error && state.opened === opened) update({ driver: driver === "you" ? before : "agent" });
}

export async function takeOver() {
  if (state.driver !== "other") changeHold("take-over", "you");
  else if ((await confirmTakingFromOther()) && state.opened) changeHold("take-over?force", "you");
}

export function handBack() {
  changeHold("hand-back", "agent");
  update({ chosenTab: null });
}

/** It goes to the tab whose picture the person saw, whichever has come to the front since. */
export function send(gesture) {
  if (state.driver !== "you") return;
  const { id } = state.opened;
  const whole = { tab: state.view?.tab ?? state.picture?.tab ?? null, ...gesture };
  const gestures = outbox.at(-1)?.id === id && outbox.at(-1).gestures;
  if (!gestures || gestures.length >= MOST_GESTURES) return post({ id, gestures: [whole] });
  const last = gestures.at(-1);
  if (last.kind !== whole.kind || !["move", "wheel", "swipe"].includes(whole.kind)) gestures.push(whole);
  else gestures[gestures.length - 1] = { ...whole, ...(whole.delta && { delta: whole.delta.map((each, axis) => each + last.delta[axis]) }) };
}

async function post(entry) {
  outbox.push(entry);
  if (isSending) return;
  isSending = true;
  while (outbox.length) await deliver(outbox.shift());
  isSending = false;
}

async function deliver({ id, gestures, action = "input", done = () => {} }) {
  try {
    const response = await ask(`sessions/${id}/${action}`, { body: gestures ?? {}, patience: INPUT_MS });
    const picker = gestures && (await response.json()).picker;
    if (picker && state.opened?.id === id) update({ picker: { ...picker, tab: gestures.at(-1).tab } });
    done(null);
  } catch (error) {
    const onlyMoved = gestures?.every(({ kind }) => kind === "move" || kind === "up");
    if (!onlyMoved && !(action === "leave" && error.status === 404)) report(error);
    // What was typed after it was meant for a page that had got it.
    while (gestures && !onlyMoved && outbox[0]?.gestures) outbox.shift();
    done(error);
  }
}
