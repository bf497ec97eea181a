// Runs the user's own Lighthouse on a Playwright page. Lighthouse expects a Puppeteer page, and would need a debugging
// port for one, which would open the browser to every local program. It uses so little that the page is imitated.
const { EventEmitter } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

async function puppeteerSession(page) {
  const inner = await page.context().newCDPSession(page);
  const session = Object.assign(new EventEmitter().setMaxListeners(0), {
    id: () => "page",
    connection: () => undefined,
    detach: () => inner.detach().catch(() => {}),
    // Playwright would drop the messages of child sessions, and leave their frames paused for ever.
    send: async (method, params) => (method === "Target.setAutoAttach" ? {} : inner.send(method, params)),
  });
  inner.on("event", ({ method, params }) => {
    session.emit(method, params);
    session.emit("*", method, params);
  });
  return session;
}

function summary({ categories, audits, finalDisplayedUrl }) {
  const failed = Object.values(audits).filter((audit) => audit.score !== null && audit.score < 1 && audit.scoreDisplayMode !== "informative");
  const nodes = (audit) => (Array.isArray(audit.details?.items) ? audit.details.items : []).flatMap((item) => item.node?.snippet ?? []);
  return [
    `## Lighthouse audit of ${finalDisplayedUrl}`,
    ...Object.values(categories).map(({ title, score }) => `- ${title}: ${score === null ? "no score" : Math.round(score * 100)}`),
    `### Failed audits: ${failed.length}`,
    ...failed.flatMap((audit) => [`- ${audit.id}: ${audit.title}`, ...nodes(audit).slice(0, 3).map((snippet) => `  ${snippet}`)]),
  ].join("\n");
}

module.exports = async (page, { package: home, mode, device, folder }) => {
  const lighthouse = await import(pathToFileURL(path.join(home, "core/index.js")));
  const sessions = [];
  const createCDPSession = async () => sessions[sessions.push(await puppeteerSession(page)) - 1];
  const imitation = { url: () => page.url(), createCDPSession, target: () => ({ createCDPSession }) };
  const options = {
    config: device === "desktop" ? lighthouse.desktopConfig : undefined,
    flags: {
      onlyCategories: ["accessibility", "seo", "best-practices"],
      disableStorageReset: true, // Or it would log the session out.
      skipAudits: ["bf-cache"], // It would take the tab to a page of the browser's own.
      enableErrorReporting: false,
      output: ["json", "html"],
    },
  };
  try {
    const { lhr, report } = await (mode === "snapshot" ? lighthouse.snapshot(imitation, options) : lighthouse.navigation(imitation, page.url(), options));
    if (lhr.runtimeError) throw new Error(lhr.runtimeError.message);
    ["json", "html"].forEach((kind, index) => fs.writeFileSync(path.join(folder, `report.${kind}`), report[index]));
    return summary(lhr);
  } finally {
    await Promise.all(sessions.map((session) => session.detach()));
  }
};
