// The built-ins that the probe uses, taken before the page can replace them.
//
// Once a page runs, no global and no prototype can be trusted. So the probe names no global but `window`, calls no
// method that it has not captured, and has no `for…of`, spread or array pattern, since those call iterators.

const { Function, JSON, Map, MessageChannel, Object, Promise, Proxy, Reflect, Set, WeakMap, WeakRef } = window;
const { apply, construct, defineProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
const { parse, stringify } = JSON;
const { setPrototypeOf } = Object;
const { bind, call } = Function.prototype;
export { Promise, Proxy, WeakRef, apply, construct, defineProperty, getOwnPropertyDescriptor, parse, stringify };

/** @typedef {(self: any, ...values: any[]) => any} Uncurried A method that takes its `this` as the first argument. */

/** @type {(owner: any, name: string) => Uncurried} */
export const method = (owner, name) => apply(bind, call, [owner[name]]);

/** @type {(owner: any, name: string) => Uncurried} */
export const getter = (owner, name) => apply(bind, call, [getOwnPropertyDescriptor(owner, name)?.get]);

/**
 * Cuts an object or array off from its prototype, where a page may have put `toJSON`, `then` or `get`.
 * @type {<T extends object>(object: T) => T}
 */
export const bare = (object) => setPrototypeOf(object, null);

/** @type {<T>(list: T[], item: T) => void} */
export const append = (list, item) => {
  list[list.length] = item;
};

/** @type {<T>(list: ArrayLike<T>, visit: (item: T) => void) => void} */
export const each = (list, visit) => {
  for (let index = 0; index < list.length; index++) visit(list[index]);
};

/** @type {<T>(Base: T) => T} */
const withOwnMethods = (/** @type {any} */ Base) => {
  class Safe extends Base {
    constructor() {
      super();
    }
  }
  each(ownKeys(Base.prototype), (name) => {
    defineProperty(Safe.prototype, name, bare(getOwnPropertyDescriptor(Base.prototype, name) ?? {}));
  });
  return /** @type {any} */ (Safe);
};

export const SafeMap = withOwnMethods(Map);
export const SafeSet = withOwnMethods(Set);
export const SafeWeakMap = withOwnMethods(WeakMap);

export const deref = method(WeakRef.prototype, "deref");
export const then = method(Promise.prototype, "then");
export const listen = method(window.EventTarget.prototype, "addEventListener");
/** @type {() => number} */
export const now = apply(bind, window.performance.now, [window.performance]);
/** @type {(callback: () => void, delay: number) => number} */
export const setTimeout = apply(bind, window.setTimeout, [window]);

const turns = new MessageChannel();
const { port2 } = turns;
const postMessage = method(port2, "postMessage");
/** @type {Map<number, () => void>} */
const waiting = new SafeMap();
let posted = 0;
let delivered = 0;

turns.port1.onmessage = () => {
  const callback = waiting.get(++delivered);
  waiting.delete(delivered);
  callback?.();
};

/** @param {() => void} callback Runs in a task of its own, after those that are already queued. */
export function inNextTurn(callback) {
  waiting.set(++posted, callback);
  postMessage(port2, 0);
}
