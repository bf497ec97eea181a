// The open session: its name, buttons, tabs and picture.
import { actOnInstance, endSession, exportSession } from "./actions.js";
import { isConnected } from "./api.js";
import { describeSessions } from "./condition.js";
import { drawList, make, part, setClass, setText } from "./dom.js";
import { goToSession, handBack, takeOver } from "./live.js";
import { openSession, state, update, watch } from "./state.js";
import { span } from "./words.js";

const FRESH_MS = 4000;
const NO_PICTURE = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='1280' height='720'/>";
const NOT_LIVE = {
  dialog: "The page waits for an answer to its dialog.",
  no_tab: "This session has no open tab.",
  sleeping: "Its browser is asleep. Its tabs come back when it wakes.",
  failed: "Its browser keeps crashing.",
  recovering: "Its browser is coming back, with its tabs…",
  silent: "The page gives no picture. It may be loading, or busy.",
};
const panel = part("panel");
const screen = part("screen");
const entry = () => state.fleet && describeSessions(state.fleet).get(state.opened?.id);

// A modal dialog makes the rest inert, so what must not be missed moves into it.
watch(["opened"], () => {
  if (state.opened && !panel.open) {
    panel.prepend(part("notices"));
    panel.showModal();
  } else if (!state.opened && panel.open) {
    panel.close();
  }
  if (!state.opened) document.body.prepend(part("notices"));
});
panel.onclose = () => state.opened && !panel.open && goToSession(null);
// Escape is the page's while a person drives, wherever the focus has got to.
addEventListener("keydown", (event) => event.key === "Escape" && state.driver === "you" && !part("confirm").open && event.preventDefault());

function noteFor(session) {
  const [call] = session.running.filter(({ tool, seconds }) => tool !== "browser_request_human" && seconds > 1);
  const notes = [session.needs_person !== null && `The agent asks: ${session.needs_person}`];
  if (state.driver === "you") notes.push("You are driving, and the agent is held. Press Hand back when you are done.");
  if (state.driver === "other") notes.push("Someone else is driving. You are watching.");
  if (state.driver !== "agent" && call) notes.push(`The agent's ${call.tool} has been open for ${span(call.seconds)}.`);
  return notes.filter(Boolean).join("\n");
}

watch(["opened", "fleet", "driver", "steps", "connection"], () => {
  if (!state.opened) return;
  const { session, condition } = entry() ?? {};
  const hasEnded = Boolean(state.fleet && !session);
  panel.classList.toggle("ended", hasEnded);
  panel.classList.toggle("driving", state.driver === "you" && !hasEnded);
  setText(part("live-name"), session?.label ?? state.opened.label ?? "");
  setText(part("live-badge"), condition?.label ?? (hasEnded ? "ended" : ""));
  setClass(part("live-head"), `bar ${condition?.kind ?? "idle"}`);
  setText(part("live-note"), session ? noteFor(session) : "");
  setText(part("control"), state.driver === "you" ? "Hand back" : "Take over");
  part("control").disabled = part("end").disabled = part("export").disabled = state.connection !== "open" && state.connection !== "starting";
  part("control").hidden = part("end").hidden = hasEnded;
  if (hasEnded && state.driver !== "agent") update({ driver: "agent", picker: null });
});

function coverText() {
  const age = state.picture && Date.now() - state.picture.at;
  const since = age > FRESH_MS ? ` This picture is ${span(age / 1000)} old.` : "";
  if (!isConnected()) return `Not connected.${since}`;
  if (!state.view) return "Loading…";
  if (state.view.state === "live") return since && `No new picture is coming.${since}`;
  return NOT_LIVE[state.view.state] + since;
}

watch(["view", "picture", "now", "connection", "opened"], () => {
  const source = state.picture?.source ?? NO_PICTURE;
  if (screen.getAttribute("src") !== source) screen.src = source;
  const cover = state.opened ? coverText() : "";
  setText(part("cover-text"), cover);
  part("stage").classList.toggle("old", Boolean(cover));
  part("wake").hidden = !["sleeping", "failed"].includes(state.view?.state);

  const tabs = state.view?.tabs ?? [];
  setText(part("live-url"), tabs.find(({ number }) => number === state.view.tab)?.url ?? "");
  drawList(part("tabs"), tabs, {
    key: ({ number }) => number,
    create: ({ number }) => make("button", { role: "tab", onclick: () => update({ chosenTab: number, picker: null }) }),
    draw(button, tab) {
      const marks = [tabs.length > 1 && tab.is_current && "agent's", tab.dialog && "dialog"].filter(Boolean).join(", ");
      setText(button, (marks && `(${marks}) `) + (tab.title || tab.url));
      button.ariaSelected = String(tab.number === state.view.tab);
    },
  });
});

part("control").onclick = () => (state.driver === "you" ? handBack() : takeOver());
part("close").onclick = () => goToSession(null);
part("end").onclick = () => endSession(openSession());
part("wake").onclick = () => actOnInstance(entry().instance, "wake");
part("export").onchange = ({ target }) => {
  exportSession(state.opened.id, target.value);
  target.value = "";
};
