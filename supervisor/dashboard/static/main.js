// Starts the parts, follows the address, and keeps the fleet's listing fresh.
import { get, useToken } from "./api.js";
import { part } from "./dom.js";
import "./history.js";
import "./input.js";
import "./instances.js";
import { closeSession, showSession } from "./live.js";
import "./notices.js";
import "./panel.js";
import "./profiles.js";
import "./prompts.js";
import "./sessions.js";
import { report, state, update, watch } from "./state.js";
import "./timeline.js";

const PAGES = ["sessions", "history", "instances", "profiles"];
const HIDDEN_MS = 3000;
let isRefreshing = false;

async function refresh() {
  if (isRefreshing) return;
  isRefreshing = true;
  try {
    const fleet = await get("fleet");
    update({ fleet, answeredAt: Date.now(), now: Date.now() });
  } catch (error) {
    report(error);
  }
  isRefreshing = false;
}

// The token comes in the fragment, which no server or log sees. It is not left in the browser's history either.
function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (given.has("token")) {
    useToken(given.get("token"));
    history.replaceState(null, "", location.pathname);
    return;
  }
  const page = PAGES.find((name) => given.has(name)) ?? "sessions";
  if (page !== state.page) update({ page, search: "" });
  if (!given.get("open")) closeSession();
  else if (given.get("open") !== state.opened?.id) showSession(given.get("open"));
}

watch(["page", "connection", "fleet"], () => {
  document.querySelector("main").hidden = document.querySelector("nav").hidden = !state.fleet || state.connection.includes("token");
  for (const name of PAGES) {
    part(`${name}-page`).hidden = name !== state.page;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === state.page ? "page" : null;
  }
});
watch(["search"], () => {
  for (const field of document.querySelectorAll("input[type=search]")) if (field.value !== state.search) field.value = state.search;
});
for (const field of document.querySelectorAll("input[type=search]")) field.oninput = () => update({ search: field.value });

addEventListener("hashchange", followAddress);
followAddress();
watch(["connection"], () => state.connection === "starting" && refresh());
new Worker("/dashboard/ticker.js").onmessage = () => {
  update({ now: Date.now() });
  if (!document.hidden || Date.now() - state.answeredAt > HIDDEN_MS) refresh();
};
