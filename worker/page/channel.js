// Synchronous calls between the JavaScript worlds of one frame, which share nothing but the DOM.
//
// They travel as events on `performance`, under names that no page knows. It is no node, so it passes on nodes of
// closed shadow roots as they are, and `document.open()` leaves its listeners alone.
// This file also runs in the page's world, and keeps the rules of `probe/builtins.js`.

const { CustomEvent, EventTarget, FocusEvent, JSON, Object, Reflect, performance } = window;
const { addEventListener, dispatchEvent } = EventTarget.prototype;
const { parse, stringify } = JSON;
const { setPrototypeOf } = Object;
const { apply, getOwnPropertyDescriptor } = Reflect;
const detailOf = /** @type {() => string} */ (getOwnPropertyDescriptor(CustomEvent.prototype, "detail")?.get);
const nodeOf = /** @type {() => Node} */ (getOwnPropertyDescriptor(FocusEvent.prototype, "relatedTarget")?.get);

/**
 * @typedef {{value: any, nodes: Node[]}} Message `value` is JSON data.
 * @typedef {Record<string, (value: any, nodes: Node[], answerNodes: Node[]) => unknown>} Handlers
 * @typedef {(to: string, method: string, value?: unknown, nodes?: Node[]) => Message | null} Ask
 */

/**
 * Answers to the name `self`. The function that it returns asks another world, and gives null if none has answered.
 * @param {string} key
 * @param {string} self
 * @param {Handlers} handlers
 * @returns {Ask}
 */
export function connect(key, self, handlers) {
  /** @type {Node[]} */
  let received = [];
  /** @type {Message | null} */
  let answer = null;

  /** @type {(to: string, kind: string, message: object, nodes: Node[]) => void} */
  const post = (to, kind, message, nodes) => {
    const detail = stringify(setPrototypeOf(message, null));
    for (let index = 0; index < nodes.length; index++) {
      const carrier = new FocusEvent(`${key} ${to} node`, setPrototypeOf({ relatedTarget: nodes[index] }, null));
      apply(dispatchEvent, performance, [carrier]);
    }
    apply(dispatchEvent, performance, [new CustomEvent(`${key} ${to} ${kind}`, setPrototypeOf({ detail }, null))]);
  };

  /** @type {(kind: string, listener: (event: Event) => void) => void} */
  const on = (kind, listener) => apply(addEventListener, performance, [`${key} ${self} ${kind}`, listener]);

  const takeNodes = () => {
    const nodes = received;
    received = [];
    return nodes;
  };

  on("node", (event) => {
    received[received.length] = apply(nodeOf, event, []);
  });
  on("answer", (event) => {
    answer = { value: parse(apply(detailOf, event, [])).value, nodes: takeNodes() };
  });
  on("call", (event) => {
    const { from, method, value } = parse(apply(detailOf, event, []));
    /** @type {Node[]} */
    const answerNodes = [];
    try {
      post(from, "answer", { value: handlers[method](value, takeNodes(), answerNodes) ?? null }, answerNodes);
    } catch {
      // The caller gets no answer. An error that left this listener would reach the page's `onerror`.
    }
  });

  return (to, method, value = null, nodes = []) => {
    post(to, "call", { from: self, method, value }, nodes);
    const given = answer;
    answer = null;
    return given;
  };
}
