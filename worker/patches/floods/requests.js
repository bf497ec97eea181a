// Telling the worker of a tab's requests. Past an allowance they wait in line and are told at a steady pace, and the
// line is only as long as the tab's log. The requests themselves are never held up.
const { Allowance } = require("./allowance.js");

const MOST_WAITING = 1000;
const KEPT_AT_NAVIGATION = 50;
const TURN_MS = 50;
const PER_TURN = { overflowing: 1, steady: 5, wanted: 25 };

// Those that the worker has not been told of, each with how to tell it.
const untold = new WeakMap();

class Requests {
  #allowance = new Allowance(200, 20);
  // A call waits for code, and must say what was written, so these go past the line.
  #codeAllowance = new Allowance(1000, 50);
  #writeAllowance = new Allowance(300, 20);
  #waiting = [];
  #dropped = 0;
  #isOverflowing = false;
  #hadResponses = false;
  #timer = null;
  #catchingUp = [];
  #patch;
  #report;

  // `report` sends what `take` gives.
  constructor(patch, report) {
    this.#patch = patch;
    this.#report = report;
  }

  // Whether the worker is to be told now. If not, `tell` may be called later.
  admit(request, tell) {
    if (request.isNavigationRequest()) {
      if (!request.frame().parentFrame()) this.#leavePage();
      return true;
    }
    if (["script", "stylesheet"].includes(request.resourceType()) && this.#codeAllowance.take()) return true;
    if (request.method() !== "GET" && this.#writeAllowance.take()) return true;
    if (!this.#waiting.length && this.#allowance.take()) return true;
    untold.set(request, tell);
    this.#waiting.push(request);
    this.#keepNewest(MOST_WAITING);
    this.#timer ??= setInterval(() => this.#patch.attempt(() => this.#takeTurn()), TURN_MS);
    return false;
  }

  // Whether the worker is to be told how it went on.
  admitOutcome(request) {
    if (!untold.has(request)) return true;
    this.#hadResponses = true;
    return false;
  }

  #keepNewest(count) {
    while (this.#waiting.length > count) {
      this.#waiting.shift();
      this.#dropped++;
      this.#isOverflowing = true;
    }
  }

  #leavePage() {
    this.#keepNewest(KEPT_AT_NAVIGATION);
    this.#tell(KEPT_AT_NAVIGATION);
  }

  #tell(count) {
    if (this.#dropped) this.#report();
    for (const request of this.#waiting.splice(0, count)) {
      const tell = untold.get(request);
      untold.delete(request);
      tell();
    }
  }

  #takeTurn() {
    const pace = this.#catchingUp.length ? "wanted" : this.#isOverflowing ? "overflowing" : "steady";
    this.#isOverflowing = false;
    this.#tell(PER_TURN[pace]);
    this.#catchingUp = this.#catchingUp.filter(({ last, done }) => this.#waiting.includes(last) || void done());
    if (!this.#waiting.length) this.close();
  }

  // Resolves once each request that has begun so far is told or dropped.
  async catchUp() {
    if (this.#waiting.length) await new Promise((done) => this.#catchingUp.push({ last: this.#waiting.at(-1), done }));
  }

  take() {
    const news = { droppedRequests: this.#dropped, hadResponses: this.#hadResponses };
    this.#dropped = 0;
    this.#hadResponses = false;
    return news;
  }

  close() {
    clearInterval(this.#timer);
    this.#timer = null;
    this.#waiting = [];
    for (const { done } of this.#catchingUp.splice(0)) done();
  }
}

module.exports = { Requests };
