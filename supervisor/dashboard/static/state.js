// All that the page shows comes from here. A module changes it with `update`, and draws its own part in a `watch`.

export const state = {
  /** One of: starting, open, no-token, bad-characters, unknown-token, replaced-token, agent-token, gone. */
  connection: "starting",
  /** When the supervisor last answered, in ms. */
  answeredAt: 0,
  /** Moves each second, also in a hidden tab. */
  now: Date.now(),
  fleet: null,
  /** They stay until they are dismissed. */
  errors: [],
  page: "sessions",
  search: "",
  filter: "all",
  order: "name",
  pastSessions: null,
  profiles: null,

  /** The session that is open, as `{ id, label }`. The rest belongs to it. */
  opened: null,
  view: null,
  /** The last picture, as `{ source, tab, digest, at }`. */
  picture: null,
  /** One of: agent, you, other. */
  driver: "agent",
  /** The tab that the person looks at. With null, it is the agent's. */
  chosenTab: null,
  picker: null,
  steps: [],
  stepsNote: "",
};

const watchers = [];
let changed = new Set();

export function update(changes) {
  if (!changed.size) queueMicrotask(draw);
  for (const [key, value] of Object.entries(changes)) {
    if (state[key] !== value) changed.add(key);
    state[key] = value;
  }
}

function draw() {
  const keys = changed;
  changed = new Set();
  for (const watcher of watchers) if (watcher.keys.some((key) => keys.has(key))) watcher.run();
}

export function watch(keys, run) {
  watchers.push({ keys, run });
  run();
}

/** What the banner says already is not listed again. */
export function report(error) {
  if (error.isOfConnection || state.errors.some(({ message }) => message === error.message)) return;
  update({ errors: [...state.errors.slice(-9), { message: error.message, at: Date.now() }] });
}

export const openSession = () => state.fleet?.sessions.find(({ id }) => id === state.opened?.id);

/** In seconds since 1970, by the supervisor's clock. */
export const serverTime = () => (state.fleet ? state.fleet.time + Math.max(0, state.now - state.answeredAt) / 1000 : state.now / 1000);
