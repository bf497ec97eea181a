// Gives the worker further DevTools connections to its browser (`cdp/tunnel.py`), with no debugging port. Each is a
// session of its own on the driver's pipe. Through Playwright's API, a message would cost several times as much.
const net = require("node:net");
const readline = require("node:readline");
const { apply, member, serveCommands, whenBrowserComes } = require("./patch.js");

// Chromium refuses a command for an unknown session on the root session, so no id may be one of Playwright's.
const FIRST_ID = -10_000;
const LAST_ID = -(2 ** 31);

class Tunnels {
  #sessions = new Map();
  #commands = new Map();
  #lastId = FIRST_ID;
  #connection;
  #transport;
  #findContext;

  constructor(patch, browser, findContext) {
    this.#findContext = findContext;
    this.#connection = member(browser, "_connection", "object");
    this.#transport = member(this.#connection, "_transport", "object");
    patch.unless(this.#transport, "onmessage", (message) => this.#divert(message));
    serveCommands(patch, this.#transport, "Tunnels.", (method, params) => this.#run(method, params));
  }

  async #run(method, params) {
    if (method === "Tunnels.contextId") return { id: this.#findContext(params.context)._browserContextId };
    const { sessionId } = await this.#connection.rootSession.send("Target.attachToBrowserTarget");
    const socket = typeof params.address === "number" ? net.connect(params.address, "127.0.0.1") : net.connect(params.address);
    const tunnel = { socket, root: sessionId };
    this.#sessions.set(sessionId, { tunnel, parent: null });
    socket.setNoDelay(true);
    socket.write(`${params.secret}\n`);
    socket.on("close", () => this.#close(tunnel));
    const lines = readline.createInterface({ input: socket, crlfDelay: Infinity });
    lines.on("error", () => socket.destroy());
    lines.on("line", (line) => this.#send(tunnel, JSON.parse(line)));
    return {};
  }

  #send(tunnel, { id, method, params, sessionId = tunnel.root }) {
    if (this.#transport._closed) return;
    this.#lastId = this.#lastId === LAST_ID ? FIRST_ID : this.#lastId - 1;
    this.#commands.set(this.#lastId, { tunnel, id, sessionId });
    this.#transport.send({ id: this.#lastId, method, params, sessionId });
  }

  // Whether the message is a tunnel's, which Playwright does not get.
  #divert(message) {
    const command = this.#commands.get(message.id);
    if (command) {
      this.#commands.delete(message.id);
      write(command.tunnel, command.sessionId, { id: command.id, result: message.result, error: message.error });
      return true;
    }
    const { method, params, sessionId } = message;
    const tunnel = this.#sessions.get(sessionId)?.tunnel;
    if (!(tunnel && method)) return false;
    if (method === "Target.attachedToTarget") this.#sessions.set(params.sessionId, { tunnel, parent: sessionId });
    if (method === "Target.detachedFromTarget") this.#forget(params.sessionId);
    // Half a body would pass for the whole.
    if (message.isCut && params.request) params.request = { ...params.request, postData: undefined, postDataEntries: undefined };
    write(tunnel, sessionId, { method, params });
    return true;
  }

  // Chromium says nothing more of a detached session: neither of its commands, nor of the sessions under it.
  #forget(sessionId) {
    this.#sessions.delete(sessionId);
    for (const [number, command] of this.#commands) if (command.sessionId === sessionId) this.#commands.delete(number);
    for (const [child, { parent }] of this.#sessions) if (parent === sessionId) this.#forget(child);
  }

  #close(tunnel) {
    this.#forget(tunnel.root);
    void this.#connection.rootSession._sendMayFail("Target.detachFromTarget", { sessionId: tunnel.root });
  }
}

function write(tunnel, sessionId, message) {
  if (tunnel.socket.writable) tunnel.socket.write(`${JSON.stringify({ ...message, sessionId: sessionId === tunnel.root ? undefined : sessionId })}\n`);
}

apply("tunnels", "no script can connect over CDP", (patch) => {
  whenBrowserComes(patch, (browser, findContext) => new Tunnels(patch, browser, findContext));
});
