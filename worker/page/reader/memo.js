// Answers that hold for one reading of the page, during which no script of the page's can run.
import { doubt } from "./doubts.js";

/** @type {Map<unknown, unknown>[]} */
const tables = [];

/** @type {<Key, Value>(compute: (key: Key) => Value) => (key: Key) => Value} */
export const perReading = (compute) => {
  const table = new Map();
  tables.push(table);
  return (key) => {
    doubt(); // Such an answer is about the page as a whole.
    let value = table.get(key);
    if (value === undefined && !table.has(key)) table.set(key, (value = compute(key)));
    return value;
  };
};

export function forgetReading() {
  for (const table of tables) table.clear();
}
