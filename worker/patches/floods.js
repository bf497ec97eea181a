// All tabs of a browser share one driver and one worker. This bounds what each tab sends through them, and tells the
// worker what was left out (`tabs/floods.py`).
const { Gates } = require("./floods/gates.js");
const { apply, connectionPrototype, member } = require("./patch.js");

// The first to connect. Later ones run scripts.
let worker = null;
let gates = null;
const paced = new WeakSet();

// Tells the worker of a request, and of how far it has come since.
function tellLate(context, request) {
  if (context._disposed || request.frame()?._page.isClosed()) return;
  const emit = (name, value) => context._eventListeners.find((each) => each.eventName === name).handler(value);
  emit("request", request);
  const response = request._existingResponse();
  if (response) emit("response", response);
  if (request.failure()) emit("requestfailed", request);
  else if (response?._finishedPromise.isDone()) emit("requestfinished", { request, response });
}

function paceRequests(patch, context) {
  const prototype = Object.getPrototypeOf(context);
  if (paced.has(prototype)) return;
  paced.add(prototype);
  const decided = new WeakSet();
  patch.unless(prototype, "_shouldDispatchNetworkEvent", function (request, event) {
    const gate = this.connection === worker && gates?.of(request);
    if (!gate) return false;
    const isNew = event === "request" && !decided.has(request);
    decided.add(request);
    if (isNew ? gate.requests.admit(request, () => tellLate(this, request)) : gate.requests.admitOutcome(request)) return false;
    gate.reportSoon();
    return true;
  });
}

apply("floods", "a page that floods its console or the network slows other sessions", (patch) => {
  const connections = connectionPrototype();
  patch.before(connections, "registerDispatcher", (dispatcher) => {
    const type = member(dispatcher, "_type", "string");
    worker ??= dispatcher.connection;
    if (dispatcher.connection !== worker) return;
    if (type === "Browser") gates = new Gates(patch, dispatcher._object, (guid) => worker._dispatcherByGuid.get(guid)?._object);
    if (type === "BrowserContext") paceRequests(patch, dispatcher);
  });
  // Playwright sends these to every client, and the worker has no use for them.
  patch.unless(connections, "sendEvent", (dispatcher, event) => {
    return dispatcher.connection === worker && (event === "frameSent" || event === "frameReceived");
  });
  patch.before(connections, "dispatch", function (message) {
    if (gates && this !== worker && message.method === "setNetworkInterceptionPatterns") gates.scriptsRoute = true;
  });
});
