// Each page keeps what its app holds in `window.held`, by the field's label.
import { useState } from "react";
import { createRoot } from "react-dom/client";

window.held = {};
export const FRUIT = ["Apple", "Pineapple", "Pear", "Plum", "Quince"];
export const MANY = Array.from({ length: 400 }, (_, index) => `Item ${index}`);
export const asOptions = (labels) => labels.map((label, index) => ({ label, value: `v${index}`, disabled: label === "Plum" }));

/** Answers late, as a server does. */
export async function searchFruit(text) {
  await fetch("/slow?ms=300");
  return FRUIT.filter((label) => text && label.toLowerCase().includes(text.toLowerCase()));
}

export function Field({ name, first, as = (value) => value, children }) {
  const [value, setValue] = useState(first);
  window.held[name] = as(value);
  return <div style={{ width: 400, margin: 20 }}>{children(value, setValue, name)}</div>;
}

export const mount = (app) => createRoot(document.getElementById("app")).render(app);
