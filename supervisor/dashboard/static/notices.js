// What must not be missed: a lost connection, errors, and requests for a person.
import { useToken } from "./api.js";
import { drawList, fill, fromTemplate, part, setText } from "./dom.js";
import { goToSession } from "./live.js";
import { serverTime, state, update, watch } from "./state.js";
import { clock, count, span } from "./words.js";

const NEW_LINK = "Run “browserfleet dashboard” for a new link";
const TOKEN_PROBLEMS = {
  "no-token": "",
  "bad-characters": "That token has a character that no token has, such as “…” or a space. Copy all of it again.",
  "unknown-token": `That token is not known: it is mistyped, or has been replaced. ${NEW_LINK}.`,
  "replaced-token": "Your token has been replaced by a newer link, or revoked. Use that link, or paste its token here.",
  "agent-token": `That is no admin token. ${NEW_LINK}.`,
};
const MOST_REQUESTS = 3;
const icon = document.querySelector("link[rel=icon]");

function connectionProblem() {
  if (state.connection !== "gone") return TOKEN_PROBLEMS[state.connection] ?? "";
  const since = state.answeredAt ? ` What you see is from ${clock(state.answeredAt)}.` : "";
  return `The supervisor does not answer.${since} This page keeps trying. If it has stopped: ${NEW_LINK.toLowerCase()}.`;
}

watch(["connection"], () => {
  if (state.connection === "starting") return;
  setText(part("connection"), connectionProblem());
  part("sign-in").hidden = !(state.connection in TOKEN_PROBLEMS);
  document.body.classList.toggle("disconnected", state.connection !== "open");
});

part("sign-in").onsubmit = (event) => {
  event.preventDefault();
  const written = event.target.token.value;
  useToken(written.includes("#token=") ? written.split("#token=")[1] : written);
  event.target.reset();
};

watch(["errors"], () =>
  drawList(part("errors"), state.errors, {
    key: ({ message }) => message,
    create(error) {
      const row = fromTemplate("error");
      row.querySelector("button").onclick = () => update({ errors: state.errors.filter((each) => each !== error) });
      return row;
    },
    draw: (row, { message, at }) => fill(row, { when: clock(at), message }),
  }),
);

const asking = () => (state.fleet?.sessions ?? []).filter((session) => session.needs_person !== null).sort((one, other) => one.asked_at - other.asked_at);

watch(["fleet", "opened", "connection"], () => {
  const all = state.connection === "open" ? asking() : [];
  const others = all.filter(({ id }) => id !== state.opened?.id);
  drawList(part("requests"), others.slice(0, MOST_REQUESTS), {
    key: ({ id }) => id,
    create({ id }) {
      const row = fromTemplate("request");
      row.querySelector("button").onclick = () => goToSession(id);
      return row;
    },
    draw(row, session) {
      const waited = session.held ? "someone is driving" : `waiting ${span(serverTime() - session.asked_at)}`;
      fill(row, { name: session.label, reason: session.needs_person, waited });
    },
  });
  setText(part("more-requests"), others.length > MOST_REQUESTS ? `And ${count(others.length - MOST_REQUESTS, "more request")}.` : "");
  const start = state.connection === "gone" ? "Not connected · " : all.length ? `(${all.length}) Needs a person · ` : "";
  document.title = `${start}browserfleet`;
  const source = `/dashboard/${all.length ? "asking" : "icon"}.svg`;
  if (icon.getAttribute("href") !== source) icon.href = source;
});

let notified = new Set();
watch(["fleet"], () => {
  const requests = new Map(asking().map((session) => [`${session.id} ${session.asked_at}`, session]));
  for (const [tag, session] of requests) {
    if (notified.has(tag) || window.Notification?.permission !== "granted" || document.hasFocus()) continue;
    new Notification(`${session.label} needs a person`, { body: session.needs_person, tag, requireInteraction: true }).onclick = () => {
      focus();
      goToSession(session.id);
    };
  }
  notified = new Set(requests.keys());
  part("notify").hidden = window.Notification?.permission !== "default" || !matchMedia("(pointer: fine)").matches;
});
part("notify").onclick = () => Notification.requestPermission();
