// Node writes its compile cache as it exits, and a driver is killed instead. With the cache, it starts in two thirds of the time.
const { flushCompileCache } = require("node:module");
const { apply } = require("./patch.js");

const AFTER_START_MS = 2500;

apply("compile cache", "each driver compiles its code anew", (patch) => {
  setTimeout(() => patch.attempt(flushCompileCache), AFTER_START_MS).unref();
});
