// The gates of one browser: which message belongs to which, and the commands with which the worker talks to them.
const { member } = require("../patch.js");
const { Gate } = require("./gate.js");
const { cutHugeEvents } = require("./pipe.js");

// Chromium leaves a larger body out of its event, unless the request is a navigation or is intercepted.
const NETWORK = { maxPostDataSize: 2 ** 20 };
const PAUSED = "Fetch.requestPaused";
const CUT_ABOVE = new Map([
  ["Runtime.consoleAPICalled", 2 ** 18],
  ["Runtime.exceptionThrown", 2 ** 18],
  ["Log.entryAdded", 2 ** 18],
  ["Network.requestWillBeSent", 2 ** 23],
  ["Network.responseReceived", 2 ** 23],
  ["Network.webSocketFrameSent", 2 ** 23],
  ["Network.webSocketFrameReceived", 2 ** 23],
  ["Network.eventSourceMessageReceived", 2 ** 18],
  [PAUSED, 2 ** 23],
]);

class Gates {
  // A script's route may send a request's body on itself, so it needs all of it.
  scriptsRoute = false;
  #byTarget = new Map();
  #bySession = new Map();
  #workerScript = null;
  #newWorkers = new Set();
  #patch;
  #connection;
  #forward;
  #findRequest;

  constructor(patch, browser, findRequest) {
    this.#patch = patch;
    this.#findRequest = findRequest;
    this.#connection = member(browser, "_connection", "object");
    member(this.#connection, "_sessions", "object");
    const transport = member(this.#connection, "_transport", "object");
    this.#forward = member(transport, "onmessage", "function");
    patch.unless(transport, "onmessage", (message) => !this.#admit(message));
    patch.unless(transport, "send", (message) => this.#serve(message));
    // An attached browser's messages come whole, over a WebSocket.
    if (transport._pipeRead) cutHugeEvents(transport, (method) => (this.#keepsBodies(method) ? null : CUT_ABOVE.get(method)) ?? Infinity);
    for (const [targetId, page] of member(browser, "_crPages", "object")) {
      for (const session of page._networkManager._sessions.keys()) {
        this.#bySession.set(member(session, "_sessionId", "string"), this.#open(targetId));
        void session._sendMayFail("Network.enable");
      }
    }
  }

  of(request) {
    const worker = request.serviceWorker();
    return worker ? this.#bySession.get(worker._session._sessionId) : this.#byTarget.get(request.frame()._page.delegate._targetId);
  }

  #keepsBodies(method) {
    return this.scriptsRoute && method === PAUSED;
  }

  #open(targetId) {
    if (!this.#byTarget.has(targetId)) this.#byTarget.set(targetId, new Gate(this.#patch, this.#forward));
    return this.#byTarget.get(targetId);
  }

  #admit(message) {
    const { method, params } = message;
    const gate = this.#bySession.get(message.sessionId);
    if (method === "Target.attachedToTarget") {
      const { type, targetId } = params.targetInfo;
      if (type !== "browser") this.#bySession.set(params.sessionId, gate ?? this.#open(targetId));
      if (type === "worker") this.#newWorkers.add(params.sessionId);
    } else if (method === "Target.detachedFromTarget") {
      this.#detached(params.sessionId);
    }
    return gate?.admit(message, this.#keepsBodies(method)) ?? true;
  }

  #detached(sessionId) {
    this.#newWorkers.delete(sessionId);
    this.#bySession.get(sessionId)?.report();
    // Chromium says nothing of the sessions of a closed tab's frames and workers.
    for (const id of this.#bySession.keys()) {
      if (id === sessionId || !this.#connection._sessions.has(id)) this.#bySession.delete(id);
    }
    const used = new Set(this.#bySession.values());
    for (const [targetId, gate] of this.#byTarget) {
      if (used.has(gate)) continue;
      gate.close();
      this.#byTarget.delete(targetId);
    }
  }

  // Whether the command is one of ours, which the browser does not get.
  #serve(message) {
    const { id, method, sessionId } = message;
    if (method === "Network.enable") message.params = { ...NETWORK, ...message.params };
    if (method === "Runtime.runIfWaitingForDebugger" && this.#newWorkers.delete(sessionId) && this.#workerScript) {
      void this.#connection._sessions.get(sessionId)._sendMayFail("Runtime.evaluate", { expression: this.#workerScript, silent: true });
    }
    if (!method.startsWith("Floods.")) return false;
    // In a later turn, since Playwright has yet to note that it waits for an answer.
    const answer = (outcome) => setImmediate(() => this.#forward({ id, sessionId, ...outcome }));
    this.#run(message).then(
      (result) => answer({ result }),
      (error) => {
        if (error instanceof TypeError) this.#patch.warn(error);
        answer({ error: { code: -32001, message: String(error.message) } });
      },
    );
    return true;
  }

  async #run({ method, params, sessionId }) {
    if (method === "Floods.prepareWorkers") {
      this.#workerScript = params.script;
      return {};
    }
    const gate = this.#bySession.get(sessionId);
    if (!gate) throw new Error("The tab is closed");
    if (method === "Floods.requestBody") return { base64: (await bodyOf(this.#findRequest(params.request))).toString("base64") };
    if (method === "Floods.enable") {
      gate.reportTo(sessionId, params.announcement, member(this.#connection._sessions.get(sessionId), "_eventListener", "function"));
    } else {
      await gate.requests.catchUp();
      gate.report();
    }
    return {};
  }
}

async function bodyOf(request) {
  const mark = request && Object.getOwnPropertySymbols(request).find((each) => each.description === "InterceptableRequest");
  const source = request?.[mark];
  if (!source) throw new Error("The request is no longer known");
  const body = await source.session.send("Network.getRequestPostData", { requestId: source._requestId });
  return Buffer.from(body.postData, body.base64Encoded ? "base64" : "utf8");
}

module.exports = { Gates };
