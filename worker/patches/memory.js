// Bounds the memory of Playwright's driver.
const { apply, connectionPrototype, driverInternals, member } = require("./patch.js");

const KEPT = 2500;
const MOST_OPEN = 1500;
const LOGGED = new Set(["Request", "Response", "JSHandle", "WebSocket"]);

// The driver keeps the last 10,000 requests and 100,000 console arguments, each with a twin in the worker: over 400 MB
// there. It has a switch for that limit, but only one for all kinds of object.
apply("logged objects", "a long session takes more memory", (patch) => {
  const setLimit = member(driverInternals(), "setMaxDispatchersForTest", "function");
  patch.before(connectionPrototype(), "maybeDisposeStaleDispatchers", (kind) => {
    if (typeof kind !== "string") throw new TypeError("the kind of an object is not a string");
    setLimit(LOGGED.has(kind) ? KEPT : undefined);
  });
});

function dropOldest(requests) {
  while (member(requests, "size", "number") > MOST_OPEN) requests.delete(requests.keys().next().value);
}

// A request that is open when its page is left never ends, and the driver would keep it for as long as the tab.
apply("open requests", "a long-lived tab takes more memory", (patch) => {
  patch.before(connectionPrototype(), "registerDispatcher", (dispatcher) => {
    if (member(dispatcher, "_gcBucket", "string") !== "Request") return;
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
