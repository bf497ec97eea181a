// The debugger on shared tabs. It is attached when first needed, and detached the moment a tab is withdrawn.
import { Policy } from "./policy.js";
import { Refusal } from "./refusal.js";
import * as sharing from "./sharing.js";

const attachments = new Map();

function checkShared(tab) {
  if (!sharing.isShared(tab)) throw new Refusal("tab_gone", "That tab is not shared, or no longer. Share it in the extension's popup.");
}

export async function describeTab({ id, url, title }) {
  const target = (await chrome.debugger.getTargets()).find((each) => each.tabId === id);
  return { tab: id, url, title, targetId: target?.id };
}

export async function describeTabs() {
  const described = await Promise.all(sharing.sharedTabs().map(describeTab));
  return described.filter(({ tab, targetId }) => targetId && sharing.isShared(tab));
}

export async function attached(tab) {
  checkShared(tab);
  if (!attachments.has(tab)) {
    const attachment = { policy: new Policy(tab), watcher: null, dialog: null, waiting: new Set() };
    attachment.ready = (async () => {
      await chrome.debugger.detach({ tabId: tab }).catch(() => {}); // What a suspended worker left.
      await chrome.debugger.attach({ tabId: tab }, "1.3");
      chrome.debugger.sendCommand({ tabId: tab }, "Page.enable").catch(() => {}); // Not awaited: a dialog may be open.
    })();
    attachment.ready.catch(() => attachments.delete(tab));
    attachments.set(tab, attachment);
  }
  const attachment = attachments.get(tab);
  await attachment.ready;
  return attachment;
}

export function detach(tab) {
  if (attachments.delete(tab)) chrome.debugger.detach({ tabId: tab }).catch(() => {});
}

// Afresh, since a new client must hear everything from the start.
export async function watch(tab, connection) {
  const watcher = attachments.get(tab)?.watcher;
  if (watcher && watcher !== connection) throw new Refusal("conflict", "Another server is driving that tab.");
  attachments.delete(tab);
  (await attached(tab)).watcher = connection;
}

export function release(connection) {
  for (const [tab, { watcher }] of attachments) if (watcher === connection || !watcher) detach(tab);
}

export async function relay(tab, method, params) {
  const { policy } = await attached(tab);
  const outcome = await chrome.debugger.sendCommand({ tabId: tab }, method, policy.command(method, params)).then(
    (result) => ({ result }),
    (error) => ({ error }),
  );
  checkShared(tab);
  if (outcome.error) throw new Error(/"message":"(.*?)"[,}]/.exec(outcome.error.message)?.[1] ?? outcome.error.message);
  return policy.result(method, outcome.result);
}

chrome.debugger.onEvent.addListener(({ tabId, sessionId }, method, params = {}) => {
  if (method === "Page.frameNavigated" && !params.frame.parentId) sharing.noteAddress(tabId, params.frame.unreachableUrl ?? params.frame.url);
  const attachment = attachments.get(tabId);
  if (!attachment || sessionId) return;
  if (method === "Page.javascriptDialogOpening") {
    attachment.dialog = { type: params.type, message: params.message };
    for (const wake of attachment.waiting) wake({ result: { dialog: attachment.dialog } });
  }
  if (method === "Page.javascriptDialogClosed") attachment.dialog = null;
  const passed = attachment.policy.event(method, params);
  if (passed) attachment.watcher?.notify("cdp.event", { tab: tabId, method, params: passed });
});

// "Cancel" on Chrome's own bar is the person's way to say stop. Chrome also detaches when another extension puts a
// frame into the page, and gives the same reason as for a tab that was closed.
chrome.debugger.onDetach.addListener(async ({ tabId }, reason) => {
  await sharing.ready;
  const watcher = attachments.get(tabId)?.watcher;
  attachments.delete(tabId);
  if (reason === "canceled_by_user") sharing.CHOICES.withdrawTab(tabId);
  const tab = reason === "target_closed" && (await chrome.tabs.get(tabId).catch(() => null));
  const staysOpen = Boolean(tab && /^(https?|file):/.test(tab.pendingUrl ?? tab.url ?? ""));
  watcher?.notify("cdp.detached", { tab: tabId, stays_open: staysOpen });
});
