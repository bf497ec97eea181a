// A card for each session, with search, filters and order.
import { describeSessions, profileOf } from "./condition.js";
import { drawList, fill, fromTemplate, make, part, setClass, setText } from "./dom.js";
import { goToSession } from "./live.js";
import { state, update, watch } from "./state.js";
import { drawThumbnail, followThumbnail, forgetThumbnail } from "./thumbnails.js";
import { count, matches, memory, span } from "./words.js";

const URGENCY = ["asking", "failed", "dialog", "person", "recovering", "waiting", "working", "idle", "asleep"];
const FILTERS = {
  all: ["All", URGENCY],
  asking: ["Need a person", ["asking", "person", "dialog"]],
  failed: ["Failed", ["failed"]],
  working: ["Working", ["working", "recovering"]],
  waiting: ["Waiting", ["waiting"]],
  idle: ["Idle", ["idle", "asleep"]],
};
const collator = new Intl.Collator([], { numeric: true });
const byName = (one, other) => collator.compare(one.session.label, other.session.label) || collator.compare(one.session.id, other.session.id);
const isAsking = ({ session }) => session.needs_person !== null;
const ORDERS = {
  name: (one, other) => isAsking(other) - isAsking(one) || byName(one, other),
  urgency: (one, other) => URGENCY.indexOf(one.condition.kind) - URGENCY.indexOf(other.condition.kind) || byName(one, other),
  recent: (one, other) => one.session.idle_seconds - other.session.idle_seconds || byName(one, other),
};

/** One that has only managed profiles has nothing to show. */
const isWorthACard = ({ session, condition }) => session.instance_id || session.tabs.length || !["idle", "working"].includes(condition.kind);

function createCard({ session }) {
  const card = fromTemplate("card");
  card.querySelector("button").onclick = () => goToSession(session.id);
  followThumbnail(card);
  return card;
}

function drawCard(card, entry) {
  const { session, instance, tab, condition } = entry;
  const place = [instance && `${profileOf(instance)} · instance ${instance.id}`, session.token && `token ${session.token}`];
  const facts = [...place, session.tabs.length > 1 && count(session.tabs.length, "tab"), instance?.restarts && count(instance.restarts, "restart")];
  setClass(card, `card ${condition.kind}`);
  fill(card, {
    name: session.label,
    badge: condition.label,
    title: session.needs_person ?? (tab ? tab.title || "No title" : "No tab"),
    url: tab?.url,
    detail: condition.detail,
    facts: facts.filter(Boolean).join(" · "),
  });
  drawThumbnail(card, entry);
}

function drawFilters(found) {
  drawList(part("filters"), Object.entries(FILTERS), {
    key: ([name]) => name,
    create: ([name]) => make("button", { onclick: () => update({ filter: name }) }),
    draw(button, [name, [label, kinds]]) {
      setText(button, `${label} ${found.filter(({ condition }) => kinds.includes(condition.kind)).length}`);
      button.ariaPressed = String(name === state.filter);
    },
  });
}

watch(["fleet", "search", "filter", "order", "page"], () => {
  if (!state.fleet || state.page !== "sessions") return;
  const all = [...describeSessions(state.fleet).values()].filter(isWorthACard);
  const found = all.filter(({ session, instance, condition }) => {
    const tabs = session.tabs.flatMap(({ title, url }) => [title, url]);
    return !state.search || matches(state.search, session.label, session.id, session.token, profileOf(instance), condition.label, condition.detail, session.needs_person, ...tabs);
  });
  const shown = found.filter(({ condition }) => FILTERS[state.filter][1].includes(condition.kind)).sort(ORDERS[state.order]);
  drawFilters(found);
  drawList(part("sessions"), shown, { key: ({ session }) => session.id, create: createCard, draw: drawCard, remove: forgetThumbnail });
  part("session-tools").hidden = !all.length;
  part("first-visit").hidden = all.length > 0;
  part("no-match").hidden = shown.length > 0 || !all.length;
});

part("order").onchange = (event) => update({ order: event.target.value });

watch(["fleet"], () => {
  if (!state.fleet) return;
  const { limits, megabytes, queue, home } = state.fleet;
  const uses = Object.entries(limits).map(([what, { used, limit }]) => `${used} of ${limit} ${what}`);
  const total = Object.values(megabytes).reduce((sum, each) => sum + each, 0);
  setText(part("totals"), [...uses, memory(total)].join(" · "));

  const sessions = describeSessions(state.fleet);
  const waiting = queue.slice(0, 10).map((entry) => {
    const names = entry.sessions.map((id) => sessions.get(id)?.session.label).filter(Boolean);
    return `${names.slice(0, 3).join(", ") || "A browser"} (${span(entry.seconds)}, at --max-${entry.limit})`;
  });
  setText(part("queue"), queue.length ? `${queue.length} waiting at a limit: ${waiting.join("; ")}${queue.length > 10 ? "; …" : ""}` : "");

  const command = home ? `browserfleet --home ${/^[\w@%+=:,./-]+$/.test(home) ? home : JSON.stringify(home)}` : "browserfleet";
  setText(part("try-command"), `${command} call browser_navigate url=example.com`);
  setText(part("token-command"), `${command} token create my-agent`);
  setText(part("mcp-address"), `${location.origin}/mcp`);
});
