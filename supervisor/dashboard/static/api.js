// Asking the supervisor, and knowing why it does not answer.
import { state, update } from "./state.js";

const USUAL_PATIENCE = 10_000;
/** Tells this page from others with the same token, so that one of them drives. */
const viewer = [...crypto.getRandomValues(new Uint32Array(2))].join("-");
/** A new link replaces the token of the one before, so the dashboard's other tabs take it on. */
const otherTabs = new BroadcastChannel("token");
let hasWorked = false;
let isNews = false;

function setToken(token) {
  sessionStorage.token = token;
  hasWorked = false;
  update({ connection: "starting" });
}

export function useToken(token) {
  setToken(token.trim());
  isNews = true;
}

otherTabs.onmessage = ({ data }) => data !== sessionStorage.token && setToken(data);

function failure(connection, token) {
  if (token === sessionStorage.token) update({ connection });
  return Object.assign(new Error("The supervisor cannot be reached, so that was not done."), { isOfConnection: true });
}

export async function ask(path, { body, patience = USUAL_PATIENCE, keepalive = false } = {}) {
  const token = sessionStorage.token;
  if (!token) throw failure("no-token", token);
  if (!/^[!-~]+$/.test(token)) throw failure("bad-characters", token);
  const headers = { Authorization: `Bearer ${token}`, "X-Viewer": viewer };
  const sending = body ? { method: "POST", body: JSON.stringify(body) } : {};
  let response;
  try {
    response = await fetch(`/api/${path}`, { ...sending, headers, keepalive, signal: AbortSignal.timeout(patience) });
  } catch {
    const error = failure("gone", token);
    throw body ? new Error("The supervisor did not answer, so it is unknown whether your last action was done.") : error;
  }
  if (response.status === 401) throw failure(hasWorked ? "replaced-token" : "unknown-token", token);
  if (response.status === 403 && path === "fleet") throw failure("agent-token", token);
  if (!response.ok) {
    const { message } = await response.json().catch(() => ({ message: `The supervisor answered with status ${response.status}.` }));
    throw Object.assign(new Error(message), { status: response.status });
  }
  if (path === "fleet" && token === sessionStorage.token) noteSuccess(token);
  return response;
}

function noteSuccess(token) {
  hasWorked = true;
  if (isNews) otherTabs.postMessage(token);
  isNews = false;
  update({ connection: "open" });
}

export const get = async (path, query = {}) => {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined && value !== "");
  return (await ask(given.length ? `${path}?${new URLSearchParams(given)}` : path)).json();
};

export const isConnected = () => state.connection === "open";
