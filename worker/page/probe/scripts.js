// Runs the caller's own code, in the page's world.
import { valueTools } from "../../../shared/page_values.js";
import { apply, method, stringify } from "./builtins.js";

const { plainData, describeError, reach } = valueTools();
const globalEval = window.eval;
const slice = method(window.String.prototype, "slice");
const trimEnd = method(window.String.prototype, "trimEnd");

/** @param {unknown} value As JSON, which is indented where that helps and costs little. */
function present(value) {
  const data = plainData(value, { values: 200_000, characters: 1 / 0 });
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
 * @param {{result: string, threw: boolean}} outcome Is filled in, since a promise would ask a result for its `then`.
 */
export async function runScript(source, elements, outcome) {
  try {
    const value = compile(source)();
    outcome.result = present(await (typeof value === "function" ? apply(value, undefined, elements) : value));
  } catch (error) {
    outcome.result = describeError(error);
    outcome.threw = true;
  }
}

/** @type {(path: string, given: unknown[] | null, outcome: {result: string}) => Promise<void>} */
export const runPath = async (path, given, outcome) => {
  outcome.result = stringify(await reach(path, given));
};
