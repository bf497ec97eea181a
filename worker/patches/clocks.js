// Gives one tab a script, a time zone and a locale, with its frames, workers and popups, before any of them runs.
// Playwright has these only for a whole context, which sessions may share, and only from that context's start.
const { apply, member, serveCommands, whenBrowserComes } = require("./patch.js");

const TIMEZONE = "Emulation.setTimezoneOverride";
const LOCALE = "Emulation.setLocaleOverride";
const USER_AGENT = "Emulation.setUserAgentOverride";
const PLAYWRIGHTS_OWN = { [TIMEZONE]: { timezoneId: "" }, [LOCALE]: {}, [USER_AGENT]: { userAgent: "" } };

class Clocks {
  // By session: its target and parent, whether it is Playwright's own, and what has been sent on it.
  #sessions = new Map();
  #byPage = new Map();
  #byContext = new Map();
  #isSending = false;
  #connection;

  constructor(patch, browser) {
    this.#connection = member(browser, "_connection", "object");
    const transport = member(this.#connection, "_transport", "object");
    for (const [targetId, page] of member(browser, "_crPages", "object")) {
      const own = { [TIMEZONE]: { timezoneId: page._browserContext._options.timezoneId ?? "" }, [LOCALE]: { locale: page._browserContext._options.locale } };
      own[USER_AGENT] = { userAgent: page._browserContext._options.userAgent ?? "", acceptLanguage: page._browserContext._options.locale };
      this.#sessions.set(page._mainFrameSession._client._sessionId, { info: { type: "page", targetId }, page: targetId, isRunning: true, own });
    }
    patch.before(transport, "onmessage", (message) => this.#hear(message));
    patch.before(transport, "send", (message) => this.#sending(message));
    serveCommands(patch, transport, "Clocks.", (_, params) => this.#set(params));
  }

  #hear({ method, params, sessionId }) {
    if (method === "Target.attachedToTarget") {
      const info = params.targetInfo;
      const page = info.type === "page" ? info.targetId : this.#sessions.get(sessionId)?.page;
      this.#sessions.set(params.sessionId, { info, page, parent: sessionId, isRunning: false, own: {} });
      if (info.type === "page" && this.#byPage.has(info.openerId) && !this.#byPage.has(page)) this.#byPage.set(page, this.#byPage.get(info.openerId));
    } else if (method === "Target.detachedFromTarget") {
      this.#forget(params.sessionId);
    }
  }

  #forget(sessionId) {
    const session = this.#sessions.get(sessionId);
    this.#sessions.delete(sessionId);
    if (session?.isRunning && session.info.type === "page") this.#byPage.delete(session.page);
    for (const [child, { parent }] of this.#sessions) if (parent === sessionId) this.#forget(child);
  }

  #clockOf({ page, info }) {
    return this.#byPage.get(page) ?? this.#byContext.get(info.browserContextId);
  }

  #sending({ method, params, sessionId }) {
    const session = this.#sessions.get(sessionId);
    if (!session || this.#isSending) return;
    if (method in PLAYWRIGHTS_OWN) session.own[method] = params;
    // A script's sessions, and further ones with a page, are unknown to Playwright's connection or never sent this.
    if (method !== "Runtime.runIfWaitingForDebugger" || !this.#connection._sessions.has(sessionId)) return;
    session.isRunning = true;
    const clock = this.#clockOf(session);
    if (clock) for (const sent of this.#send(sessionId, clock)) sent.catch(() => {});
  }

  // Commands run in the order in which they are sent.
  #send(sessionId, clock) {
    const session = this.#sessions.get(sessionId);
    const client = this.#connection._sessions.get(sessionId);
    if (!client) return [];
    this.#isSending = true;
    try {
      if (session.info.type !== "page" && session.info.type !== "iframe") {
        const language = clock.locale && client._sendMayFail(USER_AGENT, { userAgent: "", acceptLanguage: clock.locale });
        return [Promise.resolve(language), client._sendMayFail("Runtime.evaluate", { expression: clock.script, silent: true })];
      }
      void session.script?.then(({ identifier }) => client._sendMayFail("Page.removeScriptToEvaluateOnNewDocument", { identifier }), () => {});
      session.script = client.send("Page.addScriptToEvaluateOnNewDocument", { source: clock.script, runImmediately: true });
      const own = { ...PLAYWRIGHTS_OWN, ...session.own };
      const wanted = {
        [TIMEZONE]: clock.timezone && { timezoneId: clock.timezone },
        [LOCALE]: clock.locale && { locale: clock.locale },
        [USER_AGENT]: clock.locale && { ...own[USER_AGENT], acceptLanguage: clock.locale },
      };
      const changed = Object.keys(wanted).filter((method) => wanted[method] || session.wanted?.[method]);
      session.wanted = wanted;
      return [session.script, ...changed.map((method) => client.send(method, wanted[method] || own[method]).catch(unlessSetInItsProcess))];
    } finally {
      this.#isSending = false;
    }
  }

  // `context` is given if all of it is this session's. Then its service workers have the clock too.
  async #set({ page, context, clock }) {
    this.#byPage.set(page, clock);
    if (context) this.#byContext.set(context, clock);
    const inUse = new Set([...this.#sessions.values()].map(({ info }) => info.browserContextId));
    for (const each of this.#byContext.keys()) if (!inUse.has(each)) this.#byContext.delete(each);
    const isMeant = (session) => (session.page ? session.page === page : context && session.info.browserContextId === context);
    const sent = [...this.#sessions].filter(([, session]) => session.isRunning && isMeant(session)).map(([id, session]) => [session, this.#send(id, clock)]);
    // Only the page's own answer counts: a frame or a worker may be on its way out.
    await Promise.all(sent.map(([session, all]) => (session.info.type === "page" ? Promise.all(all) : void Promise.allSettled(all))));
    return {};
  }
}

// A time zone and a locale hold for a whole process, and only the first of its pages can set them.
function unlessSetInItsProcess(error) {
  if (!/already in effect/.test(error.message)) throw error;
}

apply("clocks", "no session can set its clock", (patch) => whenBrowserComes(patch, (browser) => new Clocks(patch, browser)));
