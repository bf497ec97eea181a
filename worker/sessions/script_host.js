// Runs browser_run_code's functions with Playwright's JavaScript API, on a page of the worker's browser.
// Reads one JSON request a line, and answers each with one JSON line.

const readline = require("node:readline");
const { inspect } = require("node:util");
const vm = require("node:vm");

const [playwrightFolder] = process.argv.slice(2);
const { chromium, selectors } = require(playwrightFolder);
const answer = process.stdout.write.bind(process.stdout);
process.stdout.write = () => true; // The user's console.log must not land among the answers.
process.on("unhandledRejection", () => {});

const targetIds = new WeakMap();
let browser;

async function pageOf(targetId) {
  for (const page of browser.contexts().flatMap((context) => context.pages()).reverse()) {
    if (!targetIds.has(page)) {
      const session = await page.context().newCDPSession(page).catch(() => null);
      if (!session) continue;
      targetIds.set(page, (await session.send("Target.getTargetInfo")).targetInfo.targetId);
      session.detach().catch(() => {});
    }
    if (targetIds.get(page) === targetId) return page;
  }
  throw new Error("The tab is gone");
}

function present(value) {
  try {
    return JSON.stringify(value) ?? "undefined";
  } catch {
    return inspect(value, { depth: 2 });
  }
}

async function run({ endpoint, targetId, testIdAttribute, code, audit }) {
  if (testIdAttribute) selectors.setTestIdAttribute(testIdAttribute);
  browser ??= await chromium.connect(endpoint);
  const page = await pageOf(targetId);
  if (audit) return present(await require("./lighthouse.js")(page, audit));
  const compiled = vm.runInThisContext(`(${code.replace(/;\s*$/, "")}\n)`);
  if (typeof compiled !== "function") throw new TypeError("The code must be a function: async (page) => …");
  return present(await compiled(page));
}

readline
  .createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const reply = await run(JSON.parse(line)).then((value) => ({ value }), (error) => ({ error: String(error) }));
    answer(`${JSON.stringify(reply)}\n`);
  })
  .on("close", () => process.exit());
