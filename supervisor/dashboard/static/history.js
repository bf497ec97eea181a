// The sessions in history, ended or not.
import { get } from "./api.js";
import { drawList, fill, fromTemplate, part, setClass, setText } from "./dom.js";
import { keepFetching } from "./fetching.js";
import { goToSession } from "./live.js";
import { serverTime, state, watch } from "./state.js";
import { date } from "./words.js";

const MOST = 200;

const load = async () => {
  const hours = Number(part("history-since").value);
  const since = hours ? serverTime() - hours * 3600 : null;
  return (await get("history", { text: state.search.trim(), outcome: part("history-outcome").value, since, most: MOST })).sessions;
};
part("history-outcome").onchange = part("history-since").onchange = keepFetching("history", "pastSessions", load);

function createRow({ id }) {
  const row = fromTemplate("past-session");
  row.querySelector("button").onclick = () => goToSession(id);
  return row;
}

function drawRow(row, session) {
  const { name, profile, steps, failures, last_outcome: outcome } = session;
  fill(row, { name, id: session.id.slice(0, 8), profile, when: date(session.last_step), steps, failures, badge: outcome, ended: session.ended ? "ended" : "open" });
  setClass(row, outcome === "ok" ? "idle" : outcome === "running" ? "working" : "failed");
}

watch(["pastSessions"], () => {
  const sessions = state.pastSessions;
  drawList(part("past-sessions"), sessions ?? [], { key: ({ id }) => id, create: createRow, draw: drawRow });
  const note = sessions?.length === MOST ? `These are the latest ${MOST}. Search to find others.` : "";
  setText(part("history-note"), sessions?.length === 0 ? "No such session is in history." : note);
});
