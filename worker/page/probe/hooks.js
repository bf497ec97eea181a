// Watching calls of a built-in, so that the page gets what it would get without us.
import { Proxy, SafeWeakMap, apply, bare, construct, defineProperty, getOwnPropertyDescriptor } from "./builtins.js";

/**
 * Runs before the native call, and may put a wrapper into `values`. A function that it returns is given the native
 * result, and may return another in its place.
 * @typedef {(self: any, values: any[]) => ((result: any) => unknown) | null | void} Watcher
 */

/** @type {WeakMap<object, Function>} */
const originals = new SafeWeakMap();

/**
 * A fault of ours must never become the page's.
 * @template T
 * @param {() => T} work
 * @returns {T | undefined}
 */
export function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** @type {(original: any, traps: ProxyHandler<any>) => any} */
const proxy = (original, traps) => {
  const replacement = new Proxy(original, bare(traps));
  originals.set(replacement, originals.get(original) ?? original);
  return replacement;
};

/** @type {(original: Function, watcher: Watcher) => Function} */
const watched = (original, watcher) =>
  proxy(original, {
    apply(target, self, values) {
      const afterwards = attempt(() => watcher(self, values));
      const result = apply(target, self, values);
      return afterwards ? (attempt(() => afterwards(result)) ?? result) : result;
    },
  });

/** @type {(owner: any, name: string | symbol, watcher: Watcher) => void} */
export const hookMethod = (owner, name, watcher) => {
  if (typeof owner?.[name] === "function") owner[name] = watched(owner[name], watcher);
};

/** @type {(owner: any, name: string, call: (original: Function, self: any, values: any[]) => unknown) => void} */
export const replaceMethod = (owner, name, call) => {
  if (typeof owner?.[name] === "function") owner[name] = proxy(owner[name], { apply: call });
};

/** @type {(owner: object, name: string, watcher: Watcher) => void} */
export const hookSetter = (owner, name, watcher) => {
  const set = getOwnPropertyDescriptor(owner, name)?.set;
  if (set) defineProperty(owner, name, bare({ set: /** @type {() => void} */ (watched(set, watcher)) }));
};

/** @type {(owner: any, name: string, onInstance: (instance: any) => void) => void} */
export const hookConstructor = (owner, name, onInstance) => {
  const Original = owner[name];
  owner[name] = Original.prototype.constructor = proxy(Original, {
    construct(target, values, newTarget) {
      const instance = construct(target, values, newTarget);
      attempt(() => onInstance(instance));
      return instance;
    },
  });
};

// A proxy prints without its name, and libraries tell a native function from a polyfill by how it prints.
export function keepFunctionNames() {
  const { prototype } = window.Function;
  prototype.toString = proxy(prototype.toString, {
    apply: (target, self, values) => apply(target, originals.get(self) ?? self, values),
  });
}
