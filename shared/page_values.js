// Runs in a page's own world, for the worker and for the extension: reaching a value by its path, and making it JSON.

/**
 * Takes the built-ins that it needs when it is called, and needs nothing from outside, so that the extension can send
 * its source.
 */
export function valueTools() {
  const { Array, Element, Error, Function, JSON, Node, Object, Reflect, RegExp, String, Symbol } = window;
  const { apply, getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
  const { keys, hasOwn, setPrototypeOf } = Object;
  const { isArray } = Array;
  const { stringify } = JSON;
  const { iterator } = Symbol;

  /** @type {(native: any) => (self: any, ...values: any[]) => any} */
  const uncurry = (native) => apply(Function.prototype.bind, Function.prototype.call, [native]);
  /** @type {(owner: object, name: string) => (self: any) => any} */
  const getter = (owner, name) => uncurry(getOwnPropertyDescriptor(owner, name)?.get);
  const slice = uncurry(String.prototype.slice);
  const wellFormed = uncurry(String.prototype.toWellFormed);
  const inherits = uncurry(Object.prototype.isPrototypeOf);
  const errorText = uncurry(Error.prototype.toString);
  const nodeName = getter(Node.prototype, "nodeName");
  const localName = getter(Element.prototype, "localName");
  const idOf = getter(Element.prototype, "id");

  /** @type {<T extends object>(object: T) => T} Out of reach of a `toJSON` on a prototype. */
  const bare = (object) => setPrototypeOf(object, null);
  /** @type {(item: unknown, kind: Function) => boolean} */
  const isA = (item, kind) => inherits(kind.prototype, item);

  /**
   * Nodes, cycles and other things that JSON lacks become short descriptions.
   * @param {unknown} value
   * @param {{values: number, characters: number}} room Bounds the result, and is used up.
   * @returns {any}
   */
  function plainData(value, room) {
    /** @typedef {{item: object, outer: Path, depth: number} | null} Path */

    /** @param {string} text */
    function plainText(text) {
      const kept = slice(text, 0, room.characters > 0 ? room.characters : 0);
      room.characters -= kept.length;
      return wellFormed(kept) + (kept.length < text.length ? `… (${text.length - kept.length} more characters)` : "");
    }

    /** @type {(item: any, path: Path) => unknown[]} */
    const plainList = (item, path) => {
      /** @type {unknown[]} */
      const members = bare([]);
      const add = (/** @type {unknown} */ member) => {
        if (room.values >= 0) members[members.length] = plain(member, path);
      };
      if (isArray(item)) for (let index = 0; index < item.length && room.values >= 0; index++) add(item[index]);
      else {
        const source = item[iterator]();
        for (let next = source.next(); !next.done && room.values >= 0; next = source.next()) add(next.value);
      }
      return members;
    };

    /** @type {(item: any, path: Path) => object} */
    const plainObject = (item, path) => {
      const members = bare(/** @type {Record<string, unknown>} */ ({}));
      // Inherited ones too: the browser's own objects, such as `screen`, keep theirs on the prototype.
      for (const key in item) {
        if (!hasOwn(item, key) && hasOwn(Object.prototype, key)) continue;
        try {
          if (hasOwn(item, key) || typeof item[key] !== "function") members[plainText(key)] = plain(item[key], path);
        } catch {
          members[plainText(key)] = "[unreadable]";
        }
        if (room.values < 0) break;
      }
      return members;
    };

    /** @type {(item: any, outer: Path) => unknown} */
    const plain = (item, outer) => {
      if (--room.values < 0 || (outer && outer.depth > 100)) return "[too much]";
      if (typeof item === "string") return plainText(item);
      if (typeof item === "bigint" || typeof item === "symbol" || (typeof item === "number" && item - item !== 0)) return String(item);
      if (typeof item === "function") return `[function ${item.name}]`;
      if (item === null || typeof item !== "object") return item;
      for (let parent = outer; parent; parent = parent.outer) if (parent.item === item) return "[circular]";
      if (item.window === item) return "[window]";
      if (isA(item, Element)) return wellFormed(`[element: <${localName(item)}${idOf(item) ? ` id=${idOf(item)}` : ""}>]`);
      if (isA(item, Node)) return `[${nodeName(item)}]`;
      if (isA(item, Error)) return plainText(errorText(item));
      if (isA(item, RegExp)) return plainText(`/${item.source}/${item.flags}`);
      const path = { item, outer, depth: outer ? outer.depth + 1 : 1 };
      // Old libraries give every array or object a `toJSON` that returns finished text.
      const isOrdinary = isArray(item) || getPrototypeOf(item) === Object.prototype;
      const converts = isOrdinary ? hasOwn(item, "toJSON") : item.toJSON !== /** @type {any} */ (Object.prototype).toJSON;
      if (converts && typeof item.toJSON === "function") return plain(item.toJSON(), path);
      return isArray(item) || typeof item[iterator] === "function" ? plainList(item, path) : plainObject(item, path);
    };

    return plain(value, null);
  }

  const bounded = (/** @type {unknown} */ value) => plainData(value, { values: 5000, characters: 200_000 });

  /** @type {(error: unknown) => string} */
  const describeError = (error) => (isA(error, Error) ? bounded(error) : `${stringify(bounded(error))}`);

  /** @type {(code: string, message: string) => object} */
  const failure = (code, message) => bare({ error: bare({ code, message: bounded(message) }) });

  /** @param {string} path */
  function namesIn(path) {
    const names = [""];
    for (let index = 0; index < path.length; index++) {
      const character = path[index];
      if (character !== "." && character !== "[" && character !== "]") names[names.length - 1] += character;
      else if (names[names.length - 1]) names[names.length] = "";
    }
    if (!names[names.length - 1]) names.length--;
    return names;
  }

  /** @param {unknown} value */
  function listKeys(value) {
    const known = keys(Object(value));
    let listing = "";
    for (let index = 0; index < known.length && index < 20; index++) listing += (index ? ", " : "") + known[index];
    return listing && ` It has: ${listing}.`;
  }

  /**
   * Reads the property at a path such as `editor.scene.children[0]`, or with `given` calls it.
   * @param {string} path
   * @param {any[] | null} given
   */
  async function reach(path, given) {
    const names = namesIn(path);
    /** @type {any} */
    let value = window;
    let owner = value;
    let place = "";
    try {
      for (let index = 0; index < names.length; index++) {
        const name = names[index];
        if (value == null || !(name in Object(value))) {
          return failure("not_found", `${place || "window"} has no ${name}.${place && listKeys(value)} Check the path.`);
        }
        owner = value;
        value = value[name];
        place += (place && ".") + name;
      }
      if (given && typeof value !== "function") return failure("invalid_argument", `${path} is no function. Read it instead.`);
      const last = names[names.length - 1];
      const isDialog = owner === window && (last === "alert" || last === "confirm" || last === "prompt");
      if (given) value = apply(value, owner, isDialog && given[0]?.message !== undefined ? [given[0].message] : given);
      return bare({ result: bounded(await value) ?? null });
    } catch (error) {
      return failure("script_error", `${path} threw ${describeError(error)}`);
    }
  }

  return { plainData, describeError, reach };
}
