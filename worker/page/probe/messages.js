// Follows messages to sockets and workers. One that was sent something owes an answer; what it says unasked is background.
import { SafeWeakMap, each, getter, listen, now } from "./builtins.js";
import { BACKGROUND, arrive, begin, currentAction, enter, finish, isCaused } from "./causes.js";
import { hookConstructor, hookMethod } from "./hooks.js";

/** @import { Facts, Work } from "./causes.js" */

/** @type {WeakMap<object, Work>} */
const questions = new SafeWeakMap();
const questionTo = (/** @type {object} */ peer) => questions.get(peer) ?? BACKGROUND;

/** @param {object} peer */
function watchAnswers(peer) {
  if (questions.has(peer)) return;
  questions.set(peer, BACKGROUND);
  const onMessage = () => {
    const question = questionTo(peer);
    enter(question);
    if (question.action && question.action === currentAction()) {
      question.facts.answered = now();
      question.action.onProgress();
    }
  };
  listen(peer, "message", onMessage, true);
  listen(peer, "close", () => finish(questionTo(peer)), true);
}

/** @type {(peer: object, facts: Partial<Facts>) => void} */
const expectAnswer = (peer, facts) => {
  watchAnswers(peer);
  if (!isCaused()) return;
  finish(questionTo(peer));
  questions.set(peer, begin("message", facts));
};

export function followMessages() {
  const { MessagePort, WebSocket, Worker } = window;
  const urlOf = getter(WebSocket.prototype, "url");

  hookMethod(WebSocket.prototype, "send", (socket) => () => expectAnswer(socket, { label: "the WebSocket", url: urlOf(socket) }));
  hookMethod(Worker.prototype, "postMessage", (worker) => () => expectAnswer(worker, { label: "a web worker" }));
  hookConstructor(window, "WebSocket", (socket) => {
    watchAnswers(socket);
    const work = begin("connection", { label: "connecting to", url: urlOf(socket) });
    each(["open", "error"], (type) => listen(socket, type, () => arrive(work), true));
  });
  hookConstructor(window, "EventSource", (source) => {
    watchAnswers(source);
    each(["open", "error"], (type) => listen(source, type, () => enter(BACKGROUND), true));
  });

  // Frameworks schedule their rendering through message ports, which is over in the next turn.
  hookMethod(MessagePort.prototype, "postMessage", () => {
    const action = currentAction();
    if (action && isCaused()) action.steps++;
  });
}
