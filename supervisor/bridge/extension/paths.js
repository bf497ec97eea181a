// mcp:resource.PATH and mcp:tool.PATH. They go through the debugger, which no Content-Security-Policy stops.
import { attached, relay } from "./debugging.js";
import { Refusal } from "./refusal.js";
import { sharedTabs } from "./sharing.js";
import { valueTools } from "./page_values.js";

// With no tab named, it is the shared one that the person looked at last.
export async function callPath(named, path, given) {
  const tab = named ?? sharedTabs()[0]?.id;
  if (!tab) throw new Refusal("tab_gone", "No tab is shared. Share one in the extension's popup.");
  const attachment = await attached(tab);
  if (attachment.dialog) throw new Refusal("dialog_open", `The page shows the dialog ${JSON.stringify(attachment.dialog.message)}. Answer it first.`);
  const values = JSON.stringify(JSON.stringify(given ?? null));
  const expression = `(${valueTools})().reach(${JSON.stringify(path)}, window.JSON.parse(${values}))`;
  const { promise: interrupted, resolve: wake } = Promise.withResolvers();
  const evaluated = relay(tab, "Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true, userGesture: Boolean(given) });
  attachment.waiting.add(wake);
  try {
    const outcome = await Promise.race([interrupted, evaluated.then(({ result }) => result.value)]);
    if (typeof outcome !== "object") throw new Refusal("outcome_unknown", "The page was left during the call. Look at it before you repeat this.");
    if (outcome.error) throw new Refusal(outcome.error.code, outcome.error.message);
    return outcome.result;
  } finally {
    attachment.waiting.delete(wake);
  }
}
