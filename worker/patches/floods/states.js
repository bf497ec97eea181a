// Events that tell a state, such as a stored value or an address. Past an allowance, only the last of each is sent.
const { Allowance } = require("./allowance.js");

const CLEARED = "DOMStorage.domStorageItemsCleared";

class States {
  #allowance = new Allowance(100, 50);
  // By storage area or frame, then by key.
  #held = new Map();

  // Whether it may go on now. If not, it is held.
  admit({ method, params, size = 0 }) {
    if (!this.#held.size && this.#allowance.take(1 + size / 10_000)) return true;
    const area = params.storageId;
    const subject = area ? `${area.isLocalStorage} ${area.storageKey ?? area.securityOrigin}` : params.frameId;
    if (method === CLEARED || !this.#held.has(subject)) this.#held.set(subject, new Map());
    if (params.oldValue) params.oldValue = "";
    this.#held.get(subject).set(params.key, [method, params]);
    return false;
  }

  take() {
    const events = [...this.#held.values()].flatMap((byKey) => [...byKey.values()]);
    this.#held.clear();
    return events;
  }
}

module.exports = { States };
