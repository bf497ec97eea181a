// What of the DevTools protocol reaches a shared tab, and what comes back. One shared tab must not open other logins.
import { Refusal } from "./refusal.js";
import { mayShow, originOf, originsFor } from "./sharing.js";

const RELAYED = {
  Accessibility: "getPartialAXTree",
  DOM: "describeNode getBoxModel getContentQuads getFrameOwner getOuterHTML resolveNode scrollIntoViewIfNeeded",
  Emulation:
    "clearDeviceMetricsOverride setCPUThrottlingRate setDefaultBackgroundColorOverride setDeviceMetricsOverride " +
    "setEmulatedMedia setFocusEmulationEnabled setTouchEmulationEnabled",
  Input: "dispatchDragEvent dispatchKeyEvent dispatchMouseEvent insertText setInterceptDrags",
  Inspector: "enable",
  Log: "enable",
  Network: "emulateNetworkConditions enable getResponseBody",
  Page:
    "addScriptToEvaluateOnNewDocument bringToFront captureScreenshot createIsolatedWorld enable getFrameTree " +
    "getLayoutMetrics getNavigationHistory handleJavaScriptDialog navigate navigateToHistoryEntry printToPDF reload " +
    "removeScriptToEvaluateOnNewDocument screencastFrameAck setInterceptFileChooserDialog setLifecycleEventsEnabled " +
    "startScreencast stopLoading stopScreencast",
  Runtime:
    "addBinding callFunctionOn disable enable evaluate getProperties releaseObject releaseObjectGroup " +
    "runIfWaitingForDebugger terminateExecution",
};
const MOST_BODIES = 2000;

export class Policy {
  #contexts = new Set();
  #readable = new Set();

  constructor(tab) {
    this.tab = tab;
  }

  // A script may be queued behind a navigation, and so checks for itself where it has landed. `origin` on `location`
  // cannot be replaced by a page.
  guarded(source) {
    const elsewhere = [...originsFor(this.tab), "null"].map((origin) => `location.origin !== ${JSON.stringify(origin)}`);
    return `if (${elsewhere.join(" && ")} || (location.origin === "null" && location.protocol !== "about:")) throw "Not a shared site";\n${source}`;
  }

  // The parameters to send on.
  command(method, params = {}) {
    const [domain, name] = method.split(".");
    const refuse = (why) => {
      throw new Refusal("forbidden", why);
    };
    if (!RELAYED[domain]?.split(" ").includes(name)) refuse(`The extension does not relay ${method}. Use a launched browser for this`);
    const context = params.contextId ?? params.executionContextId;
    if (params.uniqueContextId || (context !== undefined && !this.#contexts.has(context))) refuse("Cannot find context with specified id");
    if (method === "Page.navigate" && !mayShow(this.tab, params.url)) refuse("That site is not shared. Ask the person to share it in the extension's popup");
    if (method === "Network.getResponseBody" && !this.#readable.has(params.requestId)) refuse("That answer is from a site that is not shared");
    // A node's number can be guessed, and may be that of another site's frame.
    if (method === "DOM.getOuterHTML") return { objectId: params.objectId, includeShadowDOM: params.includeShadowDOM };
    if (method === "Accessibility.getPartialAXTree") return { objectId: params.objectId, fetchRelatives: false };
    if (method === "Runtime.evaluate") return { ...params, expression: this.guarded(params.expression) };
    if (method === "Page.addScriptToEvaluateOnNewDocument") return { ...params, source: this.guarded(params.source) };
    if (method === "Page.createIsolatedWorld") return { ...params, grantUniveralAccess: false };
    if (method === "Page.reload") return { ignoreCache: params.ignoreCache };
    return params;
  }

  result(method, result) {
    if (method !== "Page.getNavigationHistory") return result;
    return { ...result, entries: result.entries.map((entry) => (mayShow(this.tab, entry.url) ? entry : { id: entry.id, url: "", title: "" })) };
  }

  // The event as it may be passed on, or null.
  event(method, params) {
    if (method === "Runtime.executionContextsCleared") this.#contexts.clear();
    if (method === "Runtime.executionContextCreated") {
      const { id, origin } = params.context;
      if (originOf(origin) && !mayShow(this.tab, origin)) return null;
      this.#contexts.add(id);
    }
    if (params.executionContextId && !this.#contexts.has(params.executionContextId)) return null;
    if (method === "Network.responseReceived" && mayShow(this.tab, params.response.url)) {
      this.#readable.add(params.requestId);
      if (this.#readable.size > MOST_BODIES) this.#readable.delete(this.#readable.values().next().value);
    }
    if (!method.endsWith("ExtraInfo")) return params;
    const headers = Object.fromEntries(Object.entries(params.headers).filter(([name]) => !/cookie|authorization/i.test(name)));
    return { requestId: params.requestId, statusCode: params.statusCode, connectTiming: params.connectTiming, headers };
  }
}
