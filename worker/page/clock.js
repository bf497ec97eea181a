// Gives a page or a worker another date, and a seeded Math.random. It runs again whenever the settings change.
//
// Timers are left alone, so that a page works as it always does.

const { Date, Intl, Math, Proxy, Reflect, Temporal, BigInt } = /** @type {any} */ (globalThis);
const { apply, construct, defineProperty, getOwnPropertyDescriptor } = Reflect;
const { imul } = Math;
// As for the probe, so that the page gets no new global. A worker crashes if asked for its `location` this early.
const holder = "document" in globalThis ? globalThis.location : Math;
/** @param {object} object Out of reach of what a page has put on `Object.prototype`. */
const bare = (object) => Reflect.setPrototypeOf(object, null) && object;

/** @typedef {{fixed: number | null, offset: number | null, random: (() => number) | null}} State */

/** @type {(seed: number) => () => number} The "small fast counter" generator, with 53 bits a number. */
function generatorFor(seed) {
  let a = 0;
  let b = seed >>> 0;
  let c = (seed / 2 ** 32) >>> 0;
  let counter = 1;
  const next = () => {
    const word = (a + b + counter++) | 0;
    a = b ^ (b >>> 9);
    b = imul(c, 9);
    c = (((c << 21) | (c >>> 11)) + word) | 0;
    return word >>> 0;
  };
  for (let round = 0; round < 15; round++) next();
  return () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
}

/** @type {(owner: any, name: string, call: (original: Function, self: any, values: any[]) => unknown) => void} */
function replace(owner, name, call) {
  if (typeof owner?.[name] === "function") owner[name] = new Proxy(owner[name], bare({ apply: call }));
}

/** @param {() => number} now */
function replaceDates(now) {
  const { toString } = Date.prototype;
  const Replacement = new Proxy(Date, bare({
    apply: () => apply(toString, new Date(now()), []),
    construct: (/** @type {Function} */ target, /** @type {unknown[]} */ values, /** @type {Function} */ kind) => construct(target, values.length ? values : [now()], kind),
  }));
  replace(Date, "now", now);
  /** @type {any} */ (globalThis).Date = Date.prototype.constructor = Replacement;

  /** @type {(original: Function, self: any, values: any[]) => unknown} */
  const ofNowByDefault = (original, self, values) => apply(original, self, [values[0] === undefined ? now() : values[0]]);
  const formats = Intl.DateTimeFormat.prototype;
  const formatOf = getOwnPropertyDescriptor(formats, "format").get;
  const bound = (/** @type {Function} */ getter, /** @type {unknown} */ self) => new Proxy(apply(getter, self, []), bare({ apply: ofNowByDefault }));
  defineProperty(formats, "format", bare({ get: new Proxy(formatOf, bare({ apply: bound })) }));
  replace(formats, "formatToParts", ofNowByDefault);

  if (!Temporal) return;
  const instant = () => new Temporal.Instant(BigInt(now()) * 1_000_000n);
  const zoned = (/** @type {unknown[]} */ values) => instant().toZonedDateTimeISO(values[0] ?? Temporal.Now.timeZoneId());
  replace(Temporal.Now, "instant", instant);
  replace(Temporal.Now, "zonedDateTimeISO", (_, __, values) => zoned(values));
  replace(Temporal.Now, "plainDateTimeISO", (_, __, values) => zoned(values).toPlainDateTime());
  replace(Temporal.Now, "plainDateISO", (_, __, values) => zoned(values).toPlainDate());
  replace(Temporal.Now, "plainTimeISO", (_, __, values) => zoned(values).toPlainTime());
}

/** @returns {State} */
export function install() {
  /** @type {State} */
  const state = { fixed: null, offset: null, random: null };
  const realNow = Date.now;
  replaceDates(() => state.fixed ?? realNow() + (state.offset ?? 0));
  replace(Math, "random", (original) => (state.random ?? original)());
  defineProperty(holder, SETTINGS.entry, bare({ value: state }));
  return state;
}

const wanted = /** @type {{fixed: number | null, offset: number | null, seed: number | null}} */ (/** @type {unknown} */ (SETTINGS));
if (holder[SETTINGS.entry] || wanted.fixed !== null || wanted.offset !== null || wanted.seed !== null) {
  /** @type {State} */
  const state = holder[SETTINGS.entry] ?? install();
  state.fixed = wanted.fixed;
  state.offset = wanted.offset;
  state.random = wanted.seed === null ? null : generatorFor(wanted.seed);
}
