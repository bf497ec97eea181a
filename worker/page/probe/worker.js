// What runs in a web worker before its script. There, `window` is its global scope.
import { boundConsole } from "./floods.js";
import { keepFunctionNames } from "./hooks.js";

boundConsole();
keepFunctionNames();
