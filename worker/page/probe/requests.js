// Follows `fetch` and `XMLHttpRequest`, and the reading of their answers.
import { SafeWeakMap, each, getOwnPropertyDescriptor, getter, listen } from "./builtins.js";
import { BACKGROUND, arrive, begin, countCauses, currentAction, enter, finish, follow, isCaused } from "./causes.js";
import { attempt, hookMethod } from "./hooks.js";
import { expectNews } from "./messages.js";

/** @import { Work } from "./causes.js" */

const MOST_REPEATS = 5;
const ACCEPTED = 202;

/** @type {(request: Work, status: number) => void} A server may tell the outcome over a connection that is already open. */
const noteStatus = ({ facts }, status) => {
  const reads = facts.label === "GET" || facts.label === "get";
  if (status === ACCEPTED || (!reads && !facts.repeats && !facts.keepalive)) expectNews(status === ACCEPTED);
};

export function followRequests() {
  const { Node, ReadableStream, ReadableStreamBYOBReader, ReadableStreamDefaultReader, Request, Response, URL, XMLHttpRequest } = window;
  const baseOf = getter(Node.prototype, "baseURI");
  const hrefOf = getter(URL.prototype, "href");
  const pathOf = getter(URL.prototype, "pathname");
  const requestUrl = getter(Request.prototype, "url");
  const requestMethod = getter(Request.prototype, "method");
  const requestKeepalive = getter(Request.prototype, "keepalive");
  const bodyOf = getter(Response.prototype, "body");
  const statusOf = getter(Response.prototype, "status");

  /** @type {(verb: unknown, target: unknown, keepalive: boolean) => Work} */
  const beginRequest = (verb, target, keepalive) => {
    const action = currentAction();
    if (action && !isCaused()) action.otherRequests++;
    if (!isCaused()) return BACKGROUND;
    // Converting any other object would run the page's `toString` a second time.
    const address = typeof target === "string" ? target : (attempt(() => hrefOf(target)) ?? "");
    const parsed = new URL(address, baseOf(window.document));
    const url = hrefOf(parsed);
    const path = pathOf(parsed);
    // An answer that leads straight to the same request is a poll.
    const repeats = countCauses((work) => work.facts.url === url) > 0 || countCauses((work) => work.path === path) >= MOST_REPEATS;
    const work = begin("request", { label: typeof verb === "string" ? verb : "GET", url, repeats, keepalive });
    work.path = path;
    return work;
  };

  /** @type {(options: any, name: string) => unknown} Without running a getter of the page's. */
  const option = (options, name) => (options && typeof options === "object" ? getOwnPropertyDescriptor(options, name)?.value : undefined);

  /** @type {(input: unknown, options: unknown) => Work} */
  const beginFetch = (input, options) => {
    const url = typeof input === "object" && attempt(() => requestUrl(input));
    const verb = option(options, "method") ?? (url && requestMethod(input));
    return beginRequest(verb, url || input, !!(option(options, "keepalive") ?? (url && requestKeepalive(input))));
  };

  /** @type {WeakMap<object, Work>} The request behind a response, its body, and that body's reader. */
  const answers = new SafeWeakMap();

  hookMethod(window, "fetch", (_, values) => (promise) => {
    const work = beginFetch(values[0], values[1]);
    return follow(promise, work, (response) => {
      noteStatus(work, statusOf(response));
      answers.set(response, work);
      if (bodyOf(response)) answers.set(bodyOf(response), work);
    });
  });

  /** @type {(request: Work | undefined) => Work} */
  const beginReading = (request) => {
    if (!request?.action || request.action !== currentAction()) return BACKGROUND;
    enter(request);
    return begin("request", request.facts);
  };

  each(["json", "text", "blob", "arrayBuffer", "formData", "bytes"], (name) => {
    hookMethod(Response.prototype, name, (response) => (promise) => follow(promise, beginReading(answers.get(response))));
  });
  /** @type {(source: object, derived: object) => void} */
  const passOn = (source, derived) => {
    const request = answers.get(source);
    if (request) answers.set(derived, request);
  };
  each(["getReader", "pipeThrough", "values", window.Symbol.asyncIterator], (name) => {
    hookMethod(ReadableStream.prototype, name, (stream) => (derived) => passOn(stream, derived));
  });
  hookMethod(ReadableStream.prototype, "tee", (stream) => (branches) => each(branches, (/** @type {object} */ branch) => passOn(stream, branch)));
  hookMethod(Response.prototype, "clone", (response) => (copy) => {
    passOn(response, copy);
    each([response, copy], (holder) => bodyOf(holder) && passOn(response, bodyOf(holder)));
  });

  /** @type {(owner: object, name: string) => void} */
  const followReading = (owner, name) =>
    hookMethod(owner, name, (reader) => (answers.has(reader) ? (promise) => follow(promise, beginReading(answers.get(reader))) : null));
  followReading(ReadableStreamDefaultReader.prototype, "read");
  followReading(ReadableStreamBYOBReader.prototype, "read");
  followReading(ReadableStream.prototype, "pipeTo");
  followReading(window.Reflect.getPrototypeOf(/** @type {any} */ (new ReadableStream()).values()) ?? {}, "next");

  /** @type {WeakMap<object, {verb: unknown, target: unknown, work: Work}>} */
  const exchanges = new SafeWeakMap();
  const stateOf = getter(XMLHttpRequest.prototype, "readyState");
  const exchangeStatusOf = getter(XMLHttpRequest.prototype, "status");

  hookMethod(XMLHttpRequest.prototype, "open", (request, values) => () => {
    const workOf = () => exchanges.get(request)?.work ?? BACKGROUND;
    if (!exchanges.has(request)) {
      each(["readystatechange", "load", "error"], (type) => listen(request, type, () => enter(workOf()), true));
      listen(request, "load", () => noteStatus(workOf(), exchangeStatusOf(request)), true);
      listen(request, "loadend", () => arrive(workOf()), true);
    }
    finish(workOf());
    exchanges.set(request, { verb: values[0], target: values[1], work: BACKGROUND });
  });
  hookMethod(XMLHttpRequest.prototype, "send", (request) => () => {
    const exchange = exchanges.get(request);
    // A synchronous one is over by now.
    if (exchange && stateOf(request) === 1) exchange.work = beginRequest(exchange.verb, exchange.target, false);
  });
}
