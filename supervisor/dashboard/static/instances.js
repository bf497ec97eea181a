// A row for each instance.
import { actOnInstance } from "./actions.js";
import { profileOf } from "./condition.js";
import { drawList, fill, fromTemplate, part, setClass } from "./dom.js";
import { state, watch } from "./state.js";
import { matches, memory } from "./words.js";

const OFFERED = { wake: ["sleeping", "failed"], restart: ["running"], stop: ["starting", "adopting", "running", "draining", "recovering", "sleeping", "failed"] };

function createRow({ id }) {
  const row = fromTemplate("instance");
  for (const button of row.querySelectorAll("button")) {
    button.ariaLabel = `${button.textContent} instance ${id}`;
    button.onclick = async () => {
      button.disabled = true;
      await actOnInstance(state.fleet.instances.find((each) => each.id === id), button.value);
      button.disabled = false;
    };
  }
  return row;
}

function drawRow(row, instance) {
  const megabytes = state.fleet.megabytes[instance.id];
  const { id, sessions, restarts, node } = instance;
  fill(row, { id, profile: profileOf(instance), badge: instance.state, detail: instance.failure?.split("\n")[0], sessions, memory: megabytes && memory(megabytes), restarts, node });
  setClass(row, instance.state);
  for (const button of row.querySelectorAll("button")) button.hidden = !OFFERED[button.value].includes(instance.state);
}

watch(["fleet", "search", "page"], () => {
  const search = state.page === "instances" ? state.search : "";
  const found = (state.fleet?.instances ?? []).filter((each) => matches(search, each.id, profileOf(each), each.state, each.node));
  drawList(part("instances"), found, { key: ({ id }) => id, create: createRow, draw: drawRow });
  part("no-instances").hidden = found.length > 0;
});
