import { useState } from "react";
import { createRoot } from "react-dom/client";

/** React state that the judge can read, and set after a step has failed. */
export function useStore(initial) {
  const [state, setState] = useState(initial);
  window.app = { state: () => state, force: setState };
  return [state, (changes) => setState((old) => ({ ...old, ...changes }))];
}

export const post = async (value, delay) => (await fetch(`/echo/${delay}`, { method: "POST", body: JSON.stringify(value) })).json();

export const mount = (App) => createRoot(document.getElementById("root")).render(<App />);

const regions = new Intl.DisplayNames("en", { type: "region", fallback: "none" });
const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
export const COUNTRIES = [...new Set(letters.flatMap((first) => letters.map((second) => regions.of(first + second))))].filter(Boolean).sort();
