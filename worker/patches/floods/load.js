// What a tab's events cost browser and driver even if they are dropped here, by which the worker picks a suspect.

// What each is a sign of, and its cost in ms.
const COSTS = new Map([
  ["Runtime.consoleAPICalled", ["console lines", 0.05]],
  ["Log.entryAdded", ["console lines", 0.05]],
  ["Runtime.exceptionThrown", ["uncaught errors", 0.05]],
  ["Network.requestWillBeSent", ["requests", 1.5]],
  ["Network.webSocketCreated", ["WebSockets", 1.5]],
  ["Network.webSocketFrameSent", ["WebSocket messages", 0.05]],
  ["Network.webSocketFrameReceived", ["WebSocket messages", 0.05]],
  ["DOMStorage.domStorageItemAdded", ["storage writes", 0.05]],
  ["DOMStorage.domStorageItemUpdated", ["storage writes", 0.05]],
  ["DOMStorage.domStorageItemRemoved", ["storage writes", 0.05]],
  ["Page.navigatedWithinDocument", ["history entries", 1.5]],
  ["Page.frameAttached", ["frames", 15]],
  ["Page.frameNavigated", ["page loads", 5]],
  ["Page.windowOpen", ["popups", 200]],
  ["Page.downloadWillBegin", ["downloads", 10]],
  ["Target.attachedToTarget", ["frames or workers", 20]],
]);
const OTHER = ["events", 0.02];
const BYTES_PER_MS = 50_000;
const LEAST_SHARE = 0.1;
// Each is heard on two sessions. As many popups as a session may have tabs are a page's work, however slow they are.
const FREE_POPUP_EVENTS = 100;

class Load {
  #since = performance.now();
  #spent = new Map();
  #isNewPage = false;
  #popupEvents = 0;

  pageReplaced() {
    this.#isNewPage = true;
    this.#popupEvents = 0;
  }

  // At the end of each second that was heavy: what most of it was, and the processor time that it took.
  count({ method, size = 0 }) {
    if (method === "Page.windowOpen" && ++this.#popupEvents <= FREE_POPUP_EVENTS) return null;
    const [what, cost] = COSTS.get(method) ?? OTHER;
    this.#spent.set(what, (this.#spent.get(what) ?? 0) + cost + size / BYTES_PER_MS);
    const elapsed = performance.now() - this.#since;
    if (elapsed < 1000) return null;
    const spent = [...this.#spent].sort((one, other) => other[1] - one[1]);
    this.#since += elapsed;
    this.#spent.clear();
    const total = spent.reduce((sum, each) => sum + each[1], 0);
    if (total / elapsed < LEAST_SHARE) return null;
    const isNewPage = this.#isNewPage;
    this.#isNewPage = false;
    return { what: spent[0][0], seconds: total / 1000, isNewPage };
  }
}

module.exports = { Load };
