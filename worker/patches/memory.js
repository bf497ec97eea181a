// Bounds the memory of Playwright's driver.
const { apply, connectionPrototype, member } = require("./patch.js");

const MOST_OPEN = 1500;
// A tab's log has 1,000 entries, and a tenth is dropped at a time.
const KEPT_BY_TAB = 1200;
const KEPT_IN_ALL = 4000;
// A response goes with its request.
const LOGGED = new Set(["Request", "JSHandle", "WebSocket"]);

function tabOf(dispatcher) {
  let owner = dispatcher;
  while (owner._parent && !["Page", "BrowserContext"].includes(owner._type)) owner = owner._parent;
  return owner;
}

function dropOldestTenth(connection, guids) {
  for (const guid of [...guids].slice(0, guids.size / 10 + 1)) connection._dispatcherByGuid.get(guid)?._dispose("gc");
}

// The driver keeps the last 10,000 requests and 100,000 console arguments, each with a twin in the worker: over 400 MB
// there. And it drops the oldest, whoever's they are. Here the tab that has the most loses its own.
apply("logged objects", "a long session takes more memory, and a busy tab pushes out the requests of others", (patch) => {
  patch.before(connectionPrototype(), "registerDispatcher", function (dispatcher) {
    const kind = member(dispatcher, "_gcBucket", "string");
    if (!LOGGED.has(kind)) return;
    const buckets = member(this, "_dispatchersByBucket", "object");
    dispatcher._gcBucket = `${kind} of ${tabOf(dispatcher)._guid}`;
    let total = 0;
    let largest = new Set();
    for (const [name, guids] of buckets) {
      if (!name.startsWith(`${kind} of `)) continue;
      if (!guids.size) buckets.delete(name);
      total += guids.size;
      if (guids.size > largest.size) largest = guids;
    }
    if (largest.size >= KEPT_BY_TAB || total >= KEPT_IN_ALL) dropOldestTenth(this, largest);
  });
});

function dropOldest(requests) {
  while (member(requests, "size", "number") > MOST_OPEN) requests.delete(requests.keys().next().value);
}

// A request that is open when its page is left never ends, and the driver would keep it for as long as the tab.
apply("open requests", "a long-lived tab takes more memory", (patch) => {
  patch.before(connectionPrototype(), "registerDispatcher", (dispatcher) => {
    if (member(dispatcher, "_type", "string") !== "Request") return;
    const frame = dispatcher._object.frame();
    if (!frame) return; // A service worker sent it.
    const network = member(frame._page.delegate, "_networkManager", "object");
    dropOldest(network._requestIdToRequest);
    dropOldest(network._responseExtraInfoTracker._requests);
  });
});

// With gigabytes free, V8 would let garbage pile up to four times what is in use.
apply("heap growth", "the driver takes more memory", () => {
  require("node:v8").setFlagsFromString("--heap-growing-percent=30");
});
