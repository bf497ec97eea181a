// Answers that hold for one reading of the page, during which no script of the page's can run.

/** @type {Map<unknown, unknown>[]} */
const tables = [];

/** @type {<Key, Value>(compute: (key: Key) => Value) => (key: Key) => Value} */
export const perReading = (compute) => {
  const table = new Map();
  tables.push(table);
  return (key) => {
    if (!table.has(key)) table.set(key, compute(key));
    return table.get(key);
  };
};

export function forgetReading() {
  for (const table of tables) table.clear();
}
