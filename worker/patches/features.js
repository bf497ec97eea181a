// Chromium reads only the last --enable-features and the last --disable-features, so a further one would undo
// Playwright's own. This joins them, and the last flag that names a feature decides about it.
const childProcess = require("node:child_process");
const { apply } = require("./patch.js");

const FLAG = /^--(enable|disable)-features=(.*)$/;

function withJoinedFeatures(args) {
  const features = new Map();
  for (const [, verb, list] of args.map((arg) => FLAG.exec(arg)).filter(Boolean)) {
    for (const entry of list.split(",").map((each) => each.trim())) {
      // An entry can go on with a trial or parameters: Name<Trial:key/value.
      if (entry) features.set(entry.split(/[<.:]/)[0], { verb, entry });
    }
  }
  const flags = ["enable", "disable"].flatMap((verb) => {
    const entries = [...features.values()].filter((each) => each.verb === verb).map((each) => each.entry);
    return entries.length ? [`--${verb}-features=${entries.join(",")}`] : [];
  });
  return [...flags, ...args.filter((arg) => !FLAG.test(arg))];
}

apply("features", "only the last --enable-features and --disable-features count", (patch) => {
  patch.before(childProcess, "spawn", (command, args, ...rest) => {
    return Array.isArray(args) ? [command, withJoinedFeatures(args), ...rest] : undefined;
  });
});
