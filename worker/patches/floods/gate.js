// What one tab, with its frames and workers, may send on. A service worker has a gate of its own, which reports to no one.
const { Allowance } = require("./allowance.js");
const { Lines } = require("./lines.js");
const { Load } = require("./load.js");
const { Requests } = require("./requests.js");
const { States } = require("./states.js");

const REPORT_MS = 200;
const SMALL_REQUEST = 50_000;
const LINES = new Set(["Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded"]);
const REQUESTS = new Set(["Network.requestWillBeSent", "Fetch.requestPaused"]);
// Playwright's `setContent` waits for a line of its own.
const PLAYWRIGHTS_LINE = "--playwright--set--content--";

class Gate {
  #lines = new Lines();
  #states = new States();
  #load = new Load();
  #bodyAllowance = new Allowance(16e6, 1e5);
  #announcementAllowance = new Allowance(20, 20);
  #announcements = new Map();
  #cutMessages = 0;
  #timer = null;
  #listener = null;
  #patch;
  #forward;

  // `forward` gives a message to Playwright.
  constructor(patch, forward) {
    this.#patch = patch;
    this.#forward = forward;
    this.requests = new Requests(patch, () => this.report());
  }

  // The worker's own session with the tab gets the reports. Lines that start with `announcement` are the probe's.
  reportTo(sessionId, announcement, send) {
    this.#listener = { sessionId, announcement, send };
    this.reportSoon();
  }

  // Whether it goes on to Playwright now.
  admit(message, keepsBodies) {
    const { method, params } = message;
    if (!method) {
      this.report(); // So that what a command has caused is known by the time of its answer.
      return true;
    }
    const load = this.#load.count(message);
    if (load) this.report(load);
    if (LINES.has(method)) return this.#admitLine(message) || this.#hold();
    if (message.sessionId === this.#listener?.sessionId && isState(method)) return this.#states.admit(message) || this.#hold();
    if (REQUESTS.has(method) && !keepsBodies) this.#boundBody(message);
    // What is held belongs to the documents as they were before this.
    if (/^(Page|Target|Inspector)\.|^Runtime\.executionContext/.test(method)) this.report();
    if (method === "Page.frameNavigated" && !params.frame.parentId) {
      this.#lines.pageReplaced();
      this.#load.pageReplaced();
    }
    return true;
  }

  #admitLine(message) {
    const text = message.params.type === "debug" ? message.params.args[0]?.value : null;
    if (typeof text === "string" && text.startsWith(PLAYWRIGHTS_LINE)) return true;
    if (typeof text === "string" && this.#listener && text.startsWith(this.#listener.announcement)) return this.#admitAnnouncement(message, text);
    leaveOutProbe(message.params.stackTrace);
    if (message.isCut) {
      this.#cutMessages++;
      this.reportSoon();
    }
    return this.#lines.admit(message);
  }

  #admitAnnouncement(message, text) {
    const news = text.slice(this.#listener.announcement.length);
    if (news.startsWith('{"dropped":')) {
      const { dropped, cut } = JSON.parse(news);
      this.#lines.skip(dropped);
      this.#cutMessages += cut;
      return false;
    }
    if (!this.#announcements.size && this.#announcementAllowance.take()) return true;
    this.#announcements.delete(text); // Only a repeat is left out.
    this.#announcements.set(text, message);
    return false;
  }

  // Half a body would pass for the whole. The worker asks the browser for one that it lacks.
  #boundBody({ params, size = 0, isCut }) {
    if (!isCut && (size < SMALL_REQUEST || this.#bodyAllowance.take(size))) return;
    delete params.request.postData;
    delete params.request.postDataEntries;
  }

  #hold() {
    this.reportSoon();
    return false;
  }

  reportSoon() {
    this.#timer ??= setTimeout(() => this.#patch.attempt(() => this.report()), REPORT_MS);
  }

  report(load = null) {
    if (!(this.#timer || load)) return;
    clearTimeout(this.#timer);
    this.#timer = null;
    if (!this.#listener) return;
    for (const message of this.#announcements.values()) this.#forward(message);
    this.#announcements.clear();
    const report = { lines: this.#lines.take(), events: this.#states.take(), cutMessages: this.#cutMessages, load, ...this.requests.take() };
    this.#cutMessages = 0;
    this.#listener.send("Floods.report", { json: JSON.stringify(report) });
  }

  close() {
    this.report();
    this.requests.close();
  }
}

// A line's place is that of its first caller, which would be `probe/floods.js`.
function leaveOutProbe(stack) {
  const [first] = stack?.callFrames ?? [];
  if (first?.functionName === "passConsoleLine") stack.callFrames = stack.callFrames.filter((each) => each.scriptId !== first.scriptId);
}

function isState(method) {
  return method.startsWith("DOMStorage.") || method === "Page.navigatedWithinDocument";
}

module.exports = { Gate };
