// A tab's console lines and uncaught errors. One that goes Playwright's way costs 0.5 ms, with a handle for each
// argument. Past an allowance they go as plain text, in bulk, and only as many as the tab's log would keep.
const { Allowance } = require("./allowance.js");

const MOST_HELD = 1000;
const MOST_CHARACTERS = 500_000;
const FIRST_ERRORS = 20;
const LONGEST_TEXT = 8000;
const MOST_ARGUMENTS = 200;

function preview(value) {
  if (value.type === "undefined") return "undefined";
  if ("value" in value) return String(value.value);
  const properties = value.preview?.properties;
  if (properties && value.description === "Object") return `{${properties.map((each) => `${each.name}: ${each.value}`).join(", ")}}`;
  if (properties && value.subtype === "array") return `[${properties.map((each) => each.value).join(", ")}]`;
  return value.unserializableValue ?? value.description ?? "";
}

// Its kind, text, address and line number.
function plain({ method, params }) {
  if (method === "Log.entryAdded") return [params.entry.level, params.entry.text, params.entry.url ?? "", params.entry.lineNumber ?? 0];
  if (method === "Runtime.exceptionThrown") {
    const { exception, text } = params.exceptionDetails;
    return ["error", exception ? (exception.description ?? String(exception.value)) : text, "", 0];
  }
  const place = params.stackTrace?.callFrames[0];
  return [params.type, params.args.slice(0, MOST_ARGUMENTS).map(preview).join(" "), place?.url ?? "", place?.lineNumber ?? 0];
}

// A slice would keep the whole text alive.
const clip = (text) => (text.length > LONGEST_TEXT ? structuredClone(text.slice(0, LONGEST_TEXT)) : text);

class Lines {
  #allowance = new Allowance(200, 50);
  #held = [];
  #characters = 0;
  // Those that have left `#held` and are kept all the same.
  #firstErrors = [];
  #errorsOfPage = 0;
  // Before the oldest line that is held, and after the newest.
  #dropped = 0;
  #skipped = 0;

  // Whether it may go Playwright's way. If not, it is held.
  admit(message) {
    // A worker's line comes a second time in its own session, and Playwright takes that one.
    if (message.params.entry?.source === "worker") return false;
    const cost = 1 + (message.params.args?.length ?? 0) / 10 + (message.size ?? 0) / 10_000;
    if (!this.#held.length && !this.#skipped && this.#allowance.take(cost)) return true;
    const [kind, text, url, lineNumber] = plain(message);
    const isFirstError = (kind === "error" || kind === "assert") && this.#errorsOfPage++ < FIRST_ERRORS;
    const line = { kind, text: clip(text), url: clip(url), lineNumber, isFirstError, droppedBefore: this.#skipped };
    this.#skipped = 0;
    this.#held.push(line);
    this.#characters += line.text.length + line.url.length;
    while (this.#held.length > MOST_HELD || this.#characters > MOST_CHARACTERS) this.#dropOldest();
    return false;
  }

  // The probe has dropped so many before the next.
  skip(count) {
    this.#skipped += count;
  }

  #dropOldest() {
    const line = this.#held.shift();
    this.#characters -= line.text.length + line.url.length;
    this.#dropped += line.droppedBefore;
    if (line.isFirstError) {
      this.#firstErrors.push({ ...line, droppedBefore: this.#dropped });
      this.#dropped = 0;
    } else {
      this.#dropped++;
    }
  }

  pageReplaced() {
    this.#errorsOfPage = 0;
  }

  take() {
    if (!this.#held.length) return [];
    this.#held[0].droppedBefore += this.#dropped;
    const lines = [...this.#firstErrors.splice(0), ...this.#held.splice(0)];
    this.#dropped = 0;
    this.#characters = 0;
    return lines.map((line) => [line.droppedBefore, line.kind, line.text, line.url, line.lineNumber]);
  }
}

module.exports = { Lines };
