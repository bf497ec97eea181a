// The open session's steps, from history, the latest first.
import { ask, get, isConnected } from "./api.js";
import { drawList, fill, fromTemplate, make, part, setClass, setText } from "./dom.js";
import { openSession, report, serverTime, state, update, watch } from "./state.js";
import { clock, duration, span } from "./words.js";

const PAGE = 50;
/** A picture comes a little after its step. */
const READ_AGAIN = 2;
const MOST_STEPS = 1000;
const NO_HISTORY = "No history is kept of this session. It runs with --record off, or its steps have been deleted.";
const PRIVATE = "This went to a person's own Chrome, so nothing of it was kept.";
let fetching = null;

async function fetchSteps(query) {
  const { opened } = state;
  try {
    const { session, steps } = await get(`history/${opened.id}`, query);
    if (state.opened !== opened) return;
    Object.assign(opened, { label: session.name, firstKept: session.deleted_steps + 1, hasEnded: Boolean(session.ended) });
    const all = new Map([...state.steps, ...steps].map((step) => [step.number, step]));
    const sorted = [...all.values()].sort((one, other) => other.number - one.number);
    update({ steps: query.last ? sorted : sorted.slice(0, Math.max(MOST_STEPS, state.steps.length)), stepsNote: "" });
  } catch (error) {
    if (error.status !== 404) report(error);
    else if (state.opened === opened) update({ steps: [], stepsNote: NO_HISTORY });
  }
}

watch(["opened", "now", "connection"], async () => {
  const { opened, steps } = state;
  if (!opened || fetching === opened || !isConnected() || document.hidden || (opened.hasEnded && !openSession())) return;
  const running = steps.filter(({ outcome }) => outcome === "running").map(({ number }) => number);
  fetching = opened;
  await fetchSteps(steps.length ? { first: Math.min(steps[0].number - READ_AGAIN, ...running) } : { most: PAGE });
  fetching = null;
});

part("earlier").onclick = () => fetchSteps({ last: state.steps.at(-1).number - 1, most: PAGE });

const hasFailed = ({ outcome }) => !["ok", "event", "running", "not_run"].includes(outcome);

function subjectOf({ targets, arguments: given }) {
  return targets.map(({ words }) => words).join(", ") || String(["url", "element", "ref", "uid", "key", "reason"].map((key) => given[key]).find(Boolean) ?? "");
}

function factsOf(step) {
  const facts = {
    Target: step.targets.map(({ words }) => words).join("\n"),
    Arguments: Object.keys(step.arguments).length ? JSON.stringify(step.arguments) : "",
    Address: step.url,
    Caller: step.caller,
    Files: step.files?.join("\n"),
    Note: step.private ? PRIVATE : step.picture_note,
  };
  return Object.entries(facts).flatMap(([name, value]) => (value ? [make("dt", {}, name), make("dd", {}, value)] : []));
}

function pictureOf(step) {
  const image = make("img", { alt: `The page after step ${step.number}` });
  ask(`history/${state.opened.id}/pictures/${step.number}`)
    .then(async (response) => {
      image.onload = () => URL.revokeObjectURL(image.src);
      image.src = URL.createObjectURL(await response.blob());
    })
    .catch(report);
  return make("figure", {}, image, make("figcaption", {}, `Recorded at ${clock(step.time)}`));
}

/** Only of a step that is open, and again only if it has changed. */
function drawDetails(row, step) {
  const version = `${step.outcome} ${step.picture} ${step.picture_note}`;
  const body = row.querySelector(".body");
  if (!row.firstElementChild.open || body.dataset.version === version) return;
  body.dataset.version = version;
  const inner = step.steps && make("ol");
  if (inner) drawSteps(inner, step.steps);
  const parts = [make("dl", {}, ...factsOf(step)), step.reply && make("pre", {}, step.reply), step.picture && pictureOf(step), inner];
  body.replaceChildren(...parts.filter(Boolean));
}

function drawRow(row, step) {
  const when = step.time && clock(step.time);
  if (step.event) return fill(row, { when, what: step.event });
  const isRunning = step.outcome === "running";
  const took = isRunning ? span(serverTime() - Date.parse(step.time) / 1000) : step.ms === null ? "" : duration(step.ms / 1000);
  const problem = hasFailed(step) ? step.reply.split("\n")[0].replace(/^Error \[\w+\]: /, "") : "";
  fill(row, { when, what: step.outcome === "ok" ? step.tool : `${step.tool}: ${step.outcome}`, subject: subjectOf(step), took, problem });
  setClass(row, hasFailed(step) ? "failed" : isRunning ? "working" : "");
  row.firstElementChild.ontoggle = () => drawDetails(row, step);
  drawDetails(row, step);
}

function drawSteps(list, steps) {
  const key = ({ number }) => `${state.opened.id} ${number}`;
  drawList(list, steps, { key, create: (step) => fromTemplate(step.event ? "event" : "step"), draw: drawRow });
}

watch(["steps", "stepsNote"], () => {
  const isFirstSight = !part("timeline").children.length;
  drawSteps(part("timeline"), state.steps);
  // Whoever opens a session that has failed has come to see why.
  const latestCall = isFirstSight && part("timeline").querySelector("li:not(.event)");
  if (latestCall && latestCall.className === "failed") latestCall.firstElementChild.open = true;
  part("earlier").hidden = !(state.steps.at(-1)?.number > state.opened?.firstKept);
  setText(part("steps-note"), state.stepsNote);
});
