// Follows messages to sockets and workers. One that was sent something owes an answer; what it says unasked is background.
import { SafeSet, SafeWeakMap, each, getter, listen, now } from "./builtins.js";
import { BACKGROUND, arrive, begin, currentAction, currentWork, enter, finish, isCaused } from "./causes.js";
import { hookConstructor, hookMethod } from "./hooks.js";

/** @import { Facts, Work } from "./causes.js" */
/** @typedef {{facts: Partial<Facts>, question: Work, heard: number, isMute: boolean}} Peer */

/** No reply is made this soon after an answer, so a message that recent was none. */
const CHATTER = 200;
/** A longer one is the time that some work took, and not the rhythm of a stream. */
const LONGEST_PAUSE = 700;

/** @type {WeakMap<object, Peer>} */
const peers = new SafeWeakMap();
/** @type {Set<Peer>} The sockets and event streams that are open. */
const channels = new SafeSet();

/** @param {Peer} peer */
function onMessage(peer) {
  const { facts, action } = peer.question;
  peer.heard = now();
  enter(peer.question);
  if (!action) return;
  const pause = peer.heard - (facts.answered ?? peer.heard);
  if (pause > (facts.pause ?? 0) && pause < LONGEST_PAUSE) facts.pause = pause;
  facts.answered = peer.heard;
  facts.firstAnswered ??= peer.heard;
  if (action === currentAction()) action.onProgress();
}

/** @type {(target: object, facts: Partial<Facts>) => Peer} */
const watch = (target, facts) => {
  const known = peers.get(target);
  if (known) return known;
  const peer = { facts, question: BACKGROUND, heard: -1 / 0, isMute: false };
  peers.set(target, peer);
  listen(target, "message", () => onMessage(peer), true);
  return peer;
};

/** @type {(peer: Peer, details?: Partial<Facts>) => void} */
const expectAnswer = (peer, details = {}) => {
  if (!isCaused()) return;
  const last = peer.question;
  const isFollowUp = last.action === currentAction();
  const isChatty = isFollowUp ? last.facts.isChatty : now() - peer.heard < CHATTER;
  if (!isFollowUp && last.action !== null && !last.facts.isUnasked && !last.facts.answered) peer.isMute = true;
  // An acknowledgement of what the peer has just said is no new question.
  if (isFollowUp && last.facts.answered && currentWork() === last) return;
  finish(last);
  peer.question = begin("message", { ...peer.facts, ...details, isChatty, isMute: peer.isMute && !details.isUnasked });
};

/** @param {boolean} isPromised A request has been answered, and any open channel may bring what follows from it. */
export function expectNews(isPromised) {
  channels.forEach((peer) => {
    if (isPromised || peer.question.action !== currentAction()) expectAnswer(peer, { isUnasked: true, isPromised });
  });
}

/** @param {Peer | undefined} peer */
function hangUp(peer) {
  if (!peer) return;
  channels.delete(peer);
  finish(peer.question);
}

function followSockets() {
  const { WebSocket } = window;
  const urlOf = getter(WebSocket.prototype, "url");
  const watchSocket = (/** @type {WebSocket} */ socket) => {
    if (!peers.has(socket)) listen(socket, "close", () => hangUp(peers.get(socket)), true);
    return watch(socket, { peer: "socket", label: "the WebSocket", url: urlOf(socket) });
  };
  hookMethod(WebSocket.prototype, "send", (socket) => () => expectAnswer(watchSocket(socket)));
  hookConstructor(window, "WebSocket", (socket) => {
    const peer = watchSocket(socket);
    const work = begin("connection", { label: "connecting to", url: urlOf(socket) });
    const onOpen = () => {
      arrive(work);
      channels.add(peer);
      expectAnswer(peer, { isUnasked: true });
    };
    listen(socket, "open", onOpen, true);
    listen(socket, "error", () => arrive(work), true);
  });
}

function followEventStreams() {
  const { EventSource } = window;
  const urlOf = getter(EventSource.prototype, "url");
  /** @type {WeakMap<object, Set<string>>} */
  const heardTypes = new SafeWeakMap();
  hookConstructor(window, "EventSource", (source) => {
    const peer = watch(source, { peer: "stream", label: "the event stream", url: urlOf(source) });
    const types = new SafeSet();
    each(["message", "open", "error"], (type) => types.add(type));
    heardTypes.set(source, types);
    expectAnswer(peer);
    listen(source, "open", () => channels.add(peer), true);
    listen(source, "error", () => hangUp(peer), true);
    each(["open", "error"], (type) => listen(source, type, () => enter(peer.question), true));
  });
  hookMethod(EventSource.prototype, "close", (source) => () => hangUp(peers.get(source)));
  // A stream may name its events, and no listener hears them all.
  hookMethod(window.EventTarget.prototype, "addEventListener", (source, values) => {
    const types = heardTypes.get(source);
    const peer = types && peers.get(source);
    if (!types || !peer || typeof values[0] !== "string" || types.has(values[0])) return;
    types.add(values[0]);
    listen(source, values[0], () => onMessage(peer), true);
  });
}

export function followMessages() {
  const { MessagePort, SharedWorker, Worker } = window;
  /** @type {Partial<Facts>} */
  const worker = { peer: "worker", label: "a web worker" };
  followSockets();
  followEventStreams();
  hookMethod(Worker.prototype, "postMessage", (target) => () => expectAnswer(watch(target, worker)));
  if (SharedWorker) {
    const portOf = getter(SharedWorker.prototype, "port");
    hookConstructor(window, "SharedWorker", (shared) => watch(portOf(shared), worker));
  }

  // Frameworks schedule their rendering through message ports, which is over in the next turn.
  hookMethod(MessagePort.prototype, "postMessage", (port) => {
    const peer = peers.get(port);
    if (peer) expectAnswer(peer);
    const action = currentAction();
    if (action && isCaused()) action.steps++;
  });
}
