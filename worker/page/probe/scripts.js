// Runs the caller's own code, in the page's world.
import { valueTools } from "../../../shared/page_values.js";
import { apply, bare, method, stringify } from "./builtins.js";

const { plainData, describeError, reach } = valueTools();
const globalEval = window.eval;
const slice = method(window.String.prototype, "slice");
const trimEnd = method(window.String.prototype, "trimEnd");

/**
 * As JSON, which is indented where that helps and costs little.
 * @param {unknown} value
 * @param {number} room
 */
function present(value, room) {
  const data = plainData(value, { values: room, characters: 1 / 0 });
  const compact = stringify(data) ?? "undefined";
  return compact.length > 80 && compact.length < 4000 ? stringify(data, null, 1) : compact;
}

/** @type {(source: string) => () => unknown} */
const compile = (source) => {
  const trimmed = trimEnd(source);
  const expression = slice(trimmed, -1) === ";" ? slice(trimmed, 0, -1) : trimmed;
  try {
    return globalEval(`(function () { return (${expression}\n) })`);
  } catch {
    return () => globalEval(source); // Statements, not an expression.
  }
};

/**
 * @param {string} source A function, an expression or statements.
 * @param {Element[]} elements
 * @param {unknown[] | null} given
 * @param {number} room
 * @param {{result: string, threw: boolean}} outcome Is filled in, since a promise would ask a result for its `then`.
 */
export async function runScript(source, elements, given, room, outcome) {
  const values = bare(/** @type {unknown[]} */ ([]));
  for (let index = 0; index < elements.length; index++) values[values.length] = elements[index];
  for (let index = 0; given && index < given.length; index++) values[values.length] = given[index];
  try {
    const value = compile(source)();
    outcome.result = present(await (typeof value === "function" ? apply(value, undefined, values) : value), room);
  } catch (error) {
    outcome.result = describeError(error);
    outcome.threw = true;
  }
}

/** @type {(path: string, given: unknown[] | null, outcome: {result: string}) => Promise<void>} */
export const runPath = async (path, given, outcome) => {
  outcome.result = stringify(await reach(path, given));
};
