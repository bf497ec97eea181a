// Reading and writing what an origin has stored, for the checkpoint. It runs in an isolated world of its own.
import { TooLarge, decode, encode, isPlain } from "./clones.js";

/**
 * @typedef {{name: string, keyPath?: string, keyPathArray?: string[]}} Keyed
 * @typedef {Keyed & {autoIncrement: boolean, nextKey?: number, indexes?: (Keyed & IDBIndexParameters)[]}} StoreSchema
 * @typedef {{name: string, version: number, stores: StoreSchema[]}} Schema
 * @typedef {{reading: number, count: number, size: number, nextKey: number | null}} KnownStore
 * @typedef {{version: number, stores: Record<string, KnownStore>, changed: Record<string, number>}} Known `changed` counts writes.
 * @typedef {{name: string, known: Known | null, room: number, reading: number, tooLargeAt: number | null}} Request
 *   `tooLargeAt` is a count of records from which on it is not worth reading.
 */

const BATCH = 500;
/** @type {Map<string, {reading: number, records: Map<string, string>, probed: boolean}>} What was last sent of each store. */
const sent = new Map();

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @returns {[string, string][]} */
export const readItems = () => Object.keys(localStorage).map((key) => [key, localStorage.getItem(key) ?? ""]);

/**
 * Only what differs is written, so that nobody ever finds the origin empty.
 * @param {{items: [string, string][], keepOthers: boolean}} request
 */
export function writeItems({ items, keepOthers }) {
  const wanted = new Map(items);
  const others = keepOthers ? [] : Object.keys(localStorage).filter((key) => !wanted.has(key));
  const differing = items.filter(([key, value]) => localStorage.getItem(key) !== value);
  for (const key of [...others, ...differing.map(([key]) => key)]) localStorage.removeItem(key);
  for (const [key, value] of differing) localStorage.setItem(key, value);
  return others.length + differing.length > 0;
}

export const listDatabases = async () => (await indexedDB.databases()).map((each) => each.name);

/** @param {IDBObjectStore | IDBIndex} owner */
const keyed = ({ name, keyPath }) => ({ name, ...(keyPath === null ? {} : Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath }) });

/** @param {IDBObjectStore} store */
function describe(store) {
  const indexes = [...store.indexNames].map((name) => store.index(name));
  const described = indexes.map((index) => ({ ...keyed(index), multiEntry: index.multiEntry, unique: index.unique }));
  return { ...keyed(store), autoIncrement: store.autoIncrement, indexes: described };
}

/**
 * @param {IDBObjectStore} store
 * @param {{room: number}} budget
 * @returns {Promise<() => Promise<{records: Map<string, string>, size: number, unsavable: boolean}>>} What is left to
 *   do once the transaction is over, which it would be at the first wait for a blob.
 */
async function readStore(store, budget) {
  /** @type {{key: unknown, record: object, waits: Promise<unknown>[], text: string}[]} */
  const found = [];
  let unsavable = false;
  /** @type {IDBKeyRange | null} */
  let range = null;
  for (let batch = 1; ; batch = Math.min(batch * 4, BATCH)) {
    /** @type {[IDBValidKey[], unknown[]]} */
    const [keys, values] = await Promise.all([done(store.getAllKeys(range, batch)), done(store.getAll(range, batch))]);
    keys.forEach((key, index) => {
      /** @type {Promise<unknown>[]} */
      const waits = [];
      const field = (/** @type {string} */ name, /** @type {unknown} */ value) =>
        isPlain(value) ? { [name]: value } : { [`${name}Encoded`]: encode(value, budget.room, waits) };
      try {
        const record = { ...(store.keyPath === null && field("key", key)), ...field("value", values[index]) };
        const text = JSON.stringify(record);
        if ((budget.room -= text.length) < 0) throw new TooLarge();
        found.push({ key: encode(key, Infinity, waits), record, waits, text });
      } catch (error) {
        if (error instanceof TooLarge) throw error;
        unsavable = true;
      }
    });
    if (keys.length < batch) break;
    range = IDBKeyRange.lowerBound(keys.at(-1), true);
  }
  return async () => {
    const records = new Map();
    let size = 0;
    for (const { key, record, waits, text } of found) {
      if (waits.length && (await Promise.allSettled(waits)).some((each) => each.status === "rejected")) {
        unsavable = true;
        continue;
      }
      const whole = waits.length ? JSON.stringify(record) : text;
      if ((budget.room -= whole.length - text.length) < 0) throw new TooLarge();
      records.set(JSON.stringify(key), whole);
      size += whole.length;
    }
    return { records, size, unsavable };
  };
}

/** @type {(id: string, records: Map<string, string>, known: number | undefined, reading: number) => {whole: boolean, changes: unknown[], probed: boolean}} */
function differences(id, records, known, reading) {
  const last = sent.get(id);
  const before = last && last.reading === known ? last.records : null;
  const changed = [...records].filter(([key, text]) => before?.get(key) !== text);
  const removed = [...(before?.keys() ?? [])].filter((key) => !records.has(key)).map((key) => [key, null]);
  // The browser reports a probe of the key generator as a write. The reading that this causes must not probe again.
  const probed = !before || !last?.probed || changed.length + removed.length > 0;
  sent.set(id, { reading, records, probed });
  return { whole: !before, changes: [...changed, ...removed], probed };
}

/**
 * A generator shows its next key only to a write, which is taken back. Null if it has run out.
 * @param {IDBTransaction} transaction
 */
async function probeGenerator(transaction) {
  const adding = transaction.objectStore(transaction.objectStoreNames[0]).add({});
  const key = await done(adding).catch((error) => (error.name === "ConstraintError" ? null : Promise.reject(error)));
  abort(transaction);
  return key;
}

/** @param {IDBTransaction} transaction */
function abort(transaction) {
  try {
    transaction.abort();
  } catch {
    // It has ended already.
  }
}

/**
 * The stores that have changed, all as of one moment. Null if the database is gone.
 * @param {Request} request
 * @returns {Promise<object | null>}
 */
export async function readDatabase(request) {
  const opening = indexedDB.open(request.name);
  opening.onupgradeneeded = () => opening.transaction?.abort(); // It was deleted, and must not be made again.
  const database = await done(opening).catch((error) => (error.name === "AbortError" ? null : Promise.reject(error)));
  if (!database) return null;
  /** @type {IDBTransaction[]} */
  const transactions = [];
  /** @type {Promise<unknown>[]} */
  const ends = [];
  let gaveWay = false;
  // Only a connection that closes within this event spares the page a `blocked` event. One that is closing does not.
  database.onversionchange = () => {
    gaveWay = true;
    transactions.forEach(abort);
    database.close();
  };
  try {
    return await readOpen(database, request, (names, mode) => {
      const transaction = database.transaction(names, mode);
      transactions.push(transaction);
      ends.push(new Promise((resolve) => (transaction.oncomplete = transaction.onabort = resolve)));
      return transaction;
    });
  } catch (error) {
    if (!gaveWay) throw error;
  } finally {
    await Promise.all(ends);
    database.close();
  }
  return readDatabase(request);
}

/**
 * @param {IDBDatabase} database
 * @param {Request} request
 * @param {(names: string[], mode: IDBTransactionMode) => IDBTransaction} begin
 */
async function readOpen(database, { name, known, room, reading, tooLargeAt }, begin) {
  const names = [...database.objectStoreNames];
  const transaction = names.length ? begin(names, "readonly") : null;
  const stores = transaction ? names.map((each) => transaction.objectStore(each)) : [];
  const schema = { name, version: database.version, stores: stores.map(describe) };
  const counts = await Promise.all(stores.map((store) => done(store.count())));
  const count = counts.reduce((sum, each) => sum + each, 0);
  if (tooLargeAt !== null && count >= tooLargeAt) return { schema, count, tooLarge: true };

  const budget = { room };
  const had = new Map(Object.entries(known?.version === database.version ? known.stores : {}));
  const writes = new Map(Object.entries(known?.changed ?? {}));
  const due = stores.filter((store, index) => had.get(store.name)?.count !== counts[index] || writes.has(store.name));
  for (const store of stores) if (!due.includes(store)) budget.room -= had.get(store.name)?.size ?? 0;
  try {
    const rests = [];
    for (const store of due) rests.push(await readStore(store, budget));
    const read = [];
    for (const [index, store] of due.entries()) {
      const { records, size, unsavable } = await rests[index]();
      const changes = differences(JSON.stringify([name, store.name]), records, had.get(store.name)?.reading, reading);
      const probes = store.autoIncrement && (changes.probed || (writes.get(store.name) ?? 0) > 1);
      const nextKey = probes ? await probeGenerator(begin([store.name], "readwrite")) : had.get(store.name)?.nextKey;
      read.push({ name: store.name, count: counts[stores.indexOf(store)], size, unsavable, nextKey, ...changes });
    }
    return { schema, count, stores: read };
  } catch (error) {
    if (error instanceof TooLarge) return { schema, count, tooLarge: true };
    throw error;
  }
}

/**
 * A generator cannot be set, but it moves past any key that is stored.
 * @type {(store: IDBObjectStore, nextKey: number) => void}
 */
function advanceGenerator(store, nextKey) {
  const key = nextKey - 1;
  const path = /** @type {string | null} */ (store.keyPath);
  if (path === null) store.put(0, key);
  else store.put(path.split(".").reduceRight((inner, name) => ({ [name]: inner }), /** @type {unknown} */ (key)));
  store.delete(key);
}

/**
 * All in one transaction. Gives whether every record could be made again.
 * @param {{schema: Schema, records: string[][]}} request The records of each store.
 */
export async function writeDatabase({ schema, records }) {
  let isWhole = true;
  /** @type {[unknown, IDBValidKey | undefined][][]} */
  const decoded = [];
  for (const texts of records) {
    decoded.push([]);
    for (const record of texts.map((text) => JSON.parse(text))) {
      try {
        const value = "valueEncoded" in record ? await decode(record.valueEncoded) : record.value;
        decoded.at(-1)?.push([value, "keyEncoded" in record ? await decode(record.keyEncoded) : record.key]);
      } catch {
        isWhole = false;
      }
    }
  }
  const opening = indexedDB.open(schema.name, schema.version);
  opening.onupgradeneeded = () => {
    schema.stores.forEach(({ name, keyPath, keyPathArray, autoIncrement, nextKey, indexes }, position) => {
      const store = opening.result.createObjectStore(name, { keyPath: keyPathArray ?? keyPath, autoIncrement });
      if (nextKey && nextKey > 1) advanceGenerator(store, nextKey);
      for (const index of indexes ?? []) store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? "", index);
      for (const [value, key] of decoded[position]) store.put(value, store.keyPath === null ? key : undefined);
    });
  };
  (await done(opening)).close();
  return isWhole;
}
