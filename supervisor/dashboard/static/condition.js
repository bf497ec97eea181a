// What to say of a session. Plain functions of the fleet's listing.
import { span } from "./words.js";

const COMING_BACK = { starting: "starting", adopting: "recovering", recovering: "recovering", draining: "restarting" };

export const currentTab = (session) =>
  session.tabs.find((tab) => tab.current && tab.instance_id === session.instance_id) ?? session.tabs.find((tab) => tab.current) ?? session.tabs.at(-1);

export const profileOf = (instance) => instance?.profile_alias ?? (instance?.copy_of ? `copy of ${instance.copy_of}` : (instance?.kind ?? ""));

function failureOf({ last_call: call }) {
  return call && call.outcome !== "ok" ? `${call.tool}: ${call.problem || call.outcome}` : "";
}

/** `kind` is what the filter and the order go by. `detail` explains the label. */
export function conditionOf(session, instance, waiting) {
  const [call] = session.running;
  const dialog = session.tabs.find((tab) => tab.dialog)?.dialog;
  const failure = failureOf(session);
  if (session.held) return { kind: "person", label: "a person is driving", detail: "" };
  if (session.needs_person !== null) return { kind: "asking", label: "needs a person", detail: "" };
  if (waiting) return { kind: "waiting", label: `waiting ${span(waiting.seconds)}`, detail: `All ${waiting.limit} are in use.` };
  if (instance?.state === "failed") return { kind: "failed", label: "browser failed", detail: instance.failure?.split("\n")[0] ?? "" };
  if (COMING_BACK[instance?.state]) return { kind: "recovering", label: COMING_BACK[instance.state], detail: failure };
  if (dialog) return { kind: "dialog", label: "dialog open", detail: dialog.message || dialog.kind };
  if (call) return { kind: "working", label: call.seconds < 2 ? "working" : `working ${span(call.seconds)}`, detail: call.tool };
  if (session.cdp_connections) return { kind: "working", label: "script connected", detail: "over CDP" };
  if (failure) return { kind: "failed", label: instance?.state === "sleeping" ? "failed, asleep" : "failed", detail: failure };
  if (instance?.state === "sleeping") return { kind: "asleep", label: "asleep", detail: "" };
  if (session.idle_seconds < 5) return { kind: "working", label: "working", detail: "" };
  return { kind: "idle", label: `idle ${span(session.idle_seconds)}`, detail: "" };
}

const described = new WeakMap();

/** Each session with its instance, tab and condition, by its id. */
export function describeSessions(fleet) {
  if (!described.has(fleet)) {
    const instances = new Map(fleet.instances.map((instance) => [instance.id, instance]));
    const queue = new Map(fleet.queue.flatMap((entry) => entry.sessions.map((id) => [id, entry])));
    const entries = fleet.sessions.map((session) => {
      const instance = instances.get(session.instance_id);
      return [session.id, { session, instance, tab: currentTab(session), condition: conditionOf(session, instance, queue.get(session.id)) }];
    });
    described.set(fleet, new Map(entries));
  }
  return described.get(fleet);
}
