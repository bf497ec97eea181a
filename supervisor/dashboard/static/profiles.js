// Profiles, with their accounts.
import { get } from "./api.js";
import { drawList, fill, fromTemplate, part, setText } from "./dom.js";
import { keepFetching } from "./fetching.js";
import { state, watch } from "./state.js";
import { count, date } from "./words.js";

keepFetching("profiles", "profiles", () => get("profiles", { text: state.search.trim() }));

const accountLine = ({ username, platform, secrets }) => username + (platform ? ` on ${platform}` : "") + (secrets.length ? ` (${secrets.join(", ")})` : "");

function drawRow(row, profile) {
  const accounts = profile.accounts.map(accountLine);
  if (profile.more_accounts) accounts.push(`and ${count(profile.more_accounts, "more account")}`);
  fill(row, {
    name: profile.alias,
    description: profile.description,
    accounts: accounts.join("\n"),
    instance: profile.instance_id,
    proxy: profile.proxy,
    when: profile.last_used ? date(profile.last_used) : "never",
  });
}

watch(["profiles"], () => {
  if (!state.profiles) return;
  const { profiles, total } = state.profiles;
  drawList(part("profiles"), profiles, { key: ({ alias }) => alias, create: () => fromTemplate("profile"), draw: drawRow });
  const none = state.search ? "No profile or account matches." : "There is no profile. “browserfleet login NAME” makes one, and opens a window to sign in.";
  const cut = total > profiles.length ? `These are the first ${profiles.length} of ${total.toLocaleString()}. Search to find others.` : "";
  setText(part("profiles-note"), total ? cut : none);
});
