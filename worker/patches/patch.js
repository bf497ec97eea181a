// What the patches share. They reach into Playwright's private parts, which any release may change. One that does not
// fit, at its start or later, says so once on standard error, which is the worker's log, and the driver goes on.
const path = require("node:path");

class Patch {
  #name;
  #cost;
  #warned = false;

  // `cost` says what goes wrong without the patch.
  constructor(name, cost) {
    this.#name = name;
    this.#cost = cost;
  }

  warn(error) {
    if (this.#warned) return;
    this.#warned = true;
    const reason = String(error?.message ?? error).split("\n")[0];
    const problem = `The patch "${this.#name}" does not fit this Playwright (${reason}), so ${this.#cost}.`;
    console.error(`${new Date().toISOString()} WARNING browserfleet.worker.patches: ${problem}`);
  }

  // The result of `work`, or undefined if it throws.
  attempt(work) {
    try {
      return work();
    } catch (error) {
      this.warn(error);
      return undefined;
    }
  }

  // Runs `hook` before each call of a method. If it returns a list, the method gets those arguments.
  before(target, method, hook) {
    const original = member(target, method, "function");
    const patch = this;
    target[method] = function (...args) {
      const changed = patch.attempt(() => hook.apply(this, args));
      return original.apply(this, changed ?? args);
    };
  }

  // Leaves out each call of a method for which `skips` is true.
  unless(target, method, skips) {
    const original = member(target, method, "function");
    const patch = this;
    target[method] = function (...args) {
      return patch.attempt(() => skips.apply(this, args)) ? undefined : original.apply(this, args);
    };
  }
}

// Reading a member that was renamed would give undefined, and a patch would then do nothing in silence.
function member(target, name, type) {
  const value = target?.[name];
  if (value === null || typeof value !== type) throw new TypeError(`there is no ${type} ${name}`);
  return value;
}

function driverInternals() {
  const library = path.join(path.dirname(process.argv[1]), "lib");
  require(path.join(library, "bootstrap"));
  return member(require(path.join(library, "coreBundle")), "server", "object");
}

function connectionPrototype() {
  return member(driverInternals(), "DispatcherConnection", "function").prototype;
}

function apply(name, cost, install) {
  const patch = new Patch(name, cost);
  patch.attempt(() => install(patch));
}

// `install` gets the worker's browser, and a way to the driver's object for one of the worker's. It runs after the hooks
// of `floods.js` are in place, and so its own stand in front of those.
function whenBrowserComes(patch, install) {
  // The first to connect. Later ones run scripts.
  let worker = null;
  patch.before(connectionPrototype(), "registerDispatcher", (dispatcher) => {
    worker ??= dispatcher.connection;
    if (member(dispatcher, "_type", "string") !== "Browser" || dispatcher.connection !== worker) return;
    queueMicrotask(() => patch.attempt(() => install(dispatcher._object, (guid) => worker._dispatcherByGuid.get(guid)._object)));
  });
}

// Answers the worker's DevTools commands that begin with `prefix`. The browser never sees them.
function serveCommands(patch, transport, prefix, run) {
  patch.unless(transport, "send", ({ id, method, params, sessionId }) => {
    if (!method.startsWith(prefix)) return false;
    // In a later turn, since Playwright has yet to note that it waits for an answer.
    const answer = (outcome) => setImmediate(() => transport.onmessage({ id, sessionId, ...outcome }));
    run(method, params).then(
      (result) => answer({ result }),
      (error) => answer({ error: { code: -32000, message: String(error.message) } }),
    );
    return true;
  });
}

module.exports = { apply, connectionPrototype, member, serveCommands, whenBrowserComes };
