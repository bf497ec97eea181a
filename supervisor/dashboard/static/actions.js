// What an operator does to sessions and instances.
import { ask } from "./api.js";
import { make, part, setText } from "./dom.js";
import { report } from "./state.js";
import { count } from "./words.js";

const LAUNCH_MS = 180_000;

function confirmed(question, consequence, verb) {
  const dialog = part("confirm");
  setText(part("confirm-question"), question);
  setText(part("confirm-consequence"), consequence);
  setText(part("confirm-yes"), verb);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

export async function endSession({ id, label }) {
  const consequence = "Its tabs are closed, and a call that is running fails. Its history and its profile's logins stay.";
  if (await confirmed(`End the session ${label}?`, consequence, "End session")) await ask(`sessions/${id}/end`, { body: {}, patience: LAUNCH_MS }).catch(report);
}

export const confirmTakingFromOther = () => confirmed("Someone else is driving.", "If you take over, they can only watch.", "Take over from them");

const CONSEQUENCES = {
  stop: ({ sessions, profile_alias }) => `The tabs of ${count(sessions, "session")} are closed. ${profile_alias ? "The profile's logins are saved." : "Its logins are lost."}`,
  restart: ({ sessions }) => `Running calls end first. The logins, tabs and form input of ${count(sessions, "session")} come back; page memory does not.`,
};

export async function actOnInstance(instance, action) {
  const verb = action[0].toUpperCase() + action.slice(1);
  if (CONSEQUENCES[action] && !(await confirmed(`${verb} instance ${instance.id}?`, CONSEQUENCES[action](instance), verb))) return;
  try {
    const { warning } = await (await ask(`instances/${instance.id}/${action}`, { body: {}, patience: LAUNCH_MS })).json();
    if (warning) report(new Error(warning));
  } catch (error) {
    report(error);
  }
}

export async function exportSession(id, kind) {
  try {
    const blob = await (await ask(`history/${id}/export.${kind}`, { patience: LAUNCH_MS })).blob();
    const link = make("a", { href: URL.createObjectURL(blob), download: `session-${id.slice(0, 8)}.${kind}` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } catch (error) {
    report(error);
  }
}
