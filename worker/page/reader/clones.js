// Structured-clone values as JSON. This is the encoding of Playwright's storage state, with `x` for the types that it lacks.

/** @type {Record<string, any>} */
const VIEWS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f16: /** @type {any} */ (globalThis).Float16Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
  dv: DataView,
};
/** @type {Record<string, unknown>} */
const SPECIAL = { undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 };
/** @type {Record<string, string>} The function that makes each from its JSON. */
const GEOMETRY = { DOMPoint: "fromPoint", DOMRect: "fromRect", DOMMatrix: "fromMatrix", DOMQuad: "fromQuad" };
const world = /** @type {any} */ (globalThis);

/** Such as a key that may not be exported, or a file handle. */
export class Unsavable extends Error {}
export class TooLarge extends Error {}

/** @param {ArrayBufferLike} buffer */
function toBase64(buffer, offset = 0, length = buffer.byteLength) {
  const bytes = /** @type {any} */ (new Uint8Array(buffer, offset, length));
  return bytes.toBase64?.() ?? btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** @type {(text: string) => ArrayBuffer} */
const fromBase64 = (text) => (world.Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (c) => c.charCodeAt(0))).buffer;

/** @type {(value: any) => boolean} */
const isDense = (array) => Object.keys(array).length === array.length && (!array.length || Object.keys(array).at(-1) === `${array.length - 1}`);

/**
 * Whether JSON gives it back as it is.
 * @param {any} value
 * @returns {boolean}
 */
export function isPlain(value, seen = new Set()) {
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== "object") return typeof value === "string" || typeof value === "boolean";
  if (value === null) return true;
  if (seen.has(value) || !(Array.isArray(value) ? isDense(value) : Object.getPrototypeOf(value) === Object.prototype)) return false;
  seen.add(value);
  return Object.values(value).every((each) => isPlain(each, seen));
}

/**
 * @param {unknown} root
 * @param {number} room How many bytes it may hold.
 * @param {Promise<unknown>[]} waits Gets what must end before the result is complete.
 */
export function encode(root, room, waits) {
  /** @type {Map<object, number>} */
  const containers = new Map();
  /** @type {Map<object, any>} */
  const leaves = new Map();
  let shared = 0;

  /** @type {(bytes: number) => void} */
  const spend = (bytes) => {
    if ((room -= bytes) < 0) throw new TooLarge();
  };

  /** @type {(value: any) => any} */
  function visit(value) {
    if (typeof value === "bigint") return { bi: `${value}` };
    if (typeof value !== "object" || value === null) {
      return value !== null && isPlain(value) ? value : { v: Object.is(value, -0) ? "-0" : `${value}` };
    }
    if (containers.has(value)) return { ref: containers.get(value) };
    if (leaves.has(value)) {
      leaves.get(value).shared ??= ++shared;
      return leaves.get(value);
    }
    const type = Object.prototype.toString.call(value).slice(8, -1);
    if (!["Array", "Object", "Map", "Set"].includes(type)) {
      leaves.set(value, leaf(value, type));
      return leaves.get(value);
    }
    containers.set(value, containers.size + 1);
    if (type === "Map") return ["m", ...[...value].flat().map(visit)];
    if (type === "Set") return ["s", ...[...value].map(visit)];
    if (type === "Array" && isDense(value)) return ["a", ...value.map(visit)];
    const properties = Object.entries(value).flatMap(([name, each]) => [name, visit(each)]);
    return type === "Array" ? { x: type, length: value.length, properties } : ["o", ...properties];
  }

  /** @type {(value: any, type: string) => object} */
  function leaf(value, type) {
    if (type === "Date") return { d: value.toJSON() ?? "invalid" };
    if (type === "RegExp") return { r: { p: value.source, f: value.flags } };
    if (type === "DOMException") return { x: type, name: value.name, message: value.message };
    if (type === "Error") {
      const cause = "cause" in value ? { cause: encode(value.cause, room, waits) } : {};
      return { e: { n: value.name, m: value.message, s: value.stack }, ...cause };
    }
    if (["Boolean", "Number", "String", "BigInt"].includes(type)) return { x: "Boxed", value: visit(value.valueOf()) };
    if (type === "ArrayBuffer") {
      spend(value.byteLength);
      return { ab: { b: toBase64(value) } };
    }
    if (ArrayBuffer.isView(value)) {
      const k = Object.keys(VIEWS).find((name) => VIEWS[name]?.name === type);
      const { buffer, byteOffset, byteLength } = value;
      if (byteLength < buffer.byteLength) return { x: "View", k, buffer: visit(buffer), byteOffset, byteLength };
      spend(byteLength);
      return { ta: { b: toBase64(buffer), k } };
    }
    if (type === "Blob" || type === "File") {
      spend(value.size);
      const blob = { x: type, type: value.type, name: value.name, lastModified: value.lastModified, b: "" };
      waits.push(value.arrayBuffer().then((/** @type {ArrayBuffer} */ bytes) => (blob.b = toBase64(bytes))));
      return blob;
    }
    if (type === "ImageData") return { x: type, data: visit(value.data), width: value.width, colorSpace: value.colorSpace };
    if (type.replace("ReadOnly", "") in GEOMETRY) return { x: "Geometry", type, value: value.toJSON() };
    if (type === "CryptoKey" && value.extractable) {
      const key = { x: type, algorithm: encode(value.algorithm, room, waits), usages: value.usages, jwk: {} };
      waits.push(crypto.subtle.exportKey("jwk", value).then((jwk) => (key.jwk = jwk)));
      return key;
    }
    throw new Unsavable(type);
  }

  return visit(root);
}

/**
 * @param {unknown} root
 * @returns {Promise<any>}
 */
export function decode(root) {
  /** @type {any[]} */
  const containers = [];
  const shared = new Map();

  /** @type {(target: any, pairs: any[]) => Promise<any>} */
  async function fill(target, pairs) {
    containers.push(target);
    for (let index = 0; index < pairs.length; index += 2) {
      if (target instanceof Map) target.set(await visit(pairs[index]), await visit(pairs[index + 1]));
      else Object.defineProperty(target, pairs[index], { value: await visit(pairs[index + 1]), enumerable: true, configurable: true });
    }
    return target;
  }

  /** @type {(value: any) => Promise<any>} */
  async function visit(value) {
    if (typeof value !== "object" || value === null) return value;
    // Earlier versions of Playwright wrote these two as objects.
    if (value.a) return visit(["a", ...value.a]);
    if (value.o) return visit(["o", ...value.o.flatMap((/** @type {any} */ each) => [each.k, each.v])]);
    if (Array.isArray(value)) {
      const [tag, ...members] = value;
      if (tag === "o" || tag === "m") return fill(tag === "o" ? {} : new Map(), members);
      /** @type {any} */
      const list = tag === "s" ? new Set() : [];
      containers.push(list);
      for (const member of members) list[tag === "s" ? "add" : "push"](await visit(member));
      return list;
    }
    if ("ref" in value) return containers[value.ref - 1];
    if (!value.shared) return leaf(value);
    if (!shared.has(value.shared)) shared.set(value.shared, await leaf(value));
    return shared.get(value.shared);
  }

  /** @type {(value: any) => Promise<any>} */
  async function leaf(value) {
    if ("v" in value) return SPECIAL[value.v];
    if ("d" in value) return new Date(value.d);
    if ("bi" in value) return BigInt(value.bi);
    if ("r" in value) return new RegExp(value.r.p, value.r.f);
    if ("ab" in value) return fromBase64(value.ab.b);
    if ("ta" in value) return new VIEWS[value.ta.k](fromBase64(value.ta.b));
    if ("e" in value) {
      const Kind = world[value.e.n]?.prototype instanceof Error ? world[value.e.n] : Error;
      const options = "cause" in value ? { cause: await decode(value.cause) } : {};
      return Object.assign(new Kind(value.e.m, options), { stack: value.e.s });
    }
    switch (value.x) {
      case "Array":
        return fill(new Array(value.length), value.properties);
      case "Boxed":
        return Object(await visit(value.value));
      case "DOMException":
        return new DOMException(value.message, value.name);
      case "View":
        return new VIEWS[value.k](await visit(value.buffer), value.byteOffset, value.byteLength / (VIEWS[value.k].BYTES_PER_ELEMENT ?? 1));
      case "Blob":
        return new Blob([fromBase64(value.b)], value);
      case "File":
        return new File([fromBase64(value.b)], value.name, value);
      case "ImageData":
        return new ImageData(await visit(value.data), value.width, undefined, { colorSpace: value.colorSpace });
      case "Geometry":
        return world[value.type][GEOMETRY[value.type.replace("ReadOnly", "")]](value.value);
      case "CryptoKey":
        return crypto.subtle.importKey("jwk", value.jwk, await decode(value.algorithm), true, value.usages);
      default:
        throw new Unsavable(Object.keys(value).join());
    }
  }

  return visit(root);
}
