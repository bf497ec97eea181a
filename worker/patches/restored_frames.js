// The driver turns the back/forward cache off in the browsers that it starts. In an attached one, a page that comes
// back from that cache brings its frames along, and the driver has forgotten them.
const { apply, connectionPrototype, member } = require("./patch.js");

const SESSION_METHODS = [
  "_isMainFrame",
  "_localRoot",
  "_handleFrameTree",
  "_handleLocalRootFrameTree",
  "_onExecutionContextsCleared",
];
const watched = new WeakSet();

// A session serves the frames of one process.
async function findFramesAgain(session) {
  const client = session._client;
  const { frameTree } = await client.send("Page.getFrameTree");
  const found = [];
  if (session._isMainFrame()) for (const child of frameTree.childFrames ?? []) session._handleFrameTree(child, found);
  else if (!session._localRoot()) session._handleLocalRootFrameTree(frameTree, found);
  if (found.length) {
    // Chromium announces the contexts that exist only when it is first asked for them.
    await client.send("Runtime.disable");
    session._onExecutionContextsCleared();
    await client.send("Runtime.enable");
    const worldName = session._crPage.utilityWorldName;
    await Promise.all(found.map((frame) => client.send("Page.createIsolatedWorld", { frameId: frame._id, worldName })));
  }
  await Promise.all([...session._childSessions].map(findFramesAgain));
}

apply("restored frames", "frames that return from the back/forward cache are missing", (patch) => {
  function onNavigated(session, event) {
    if (event.type !== "BackForwardCacheRestore") return;
    findFramesAgain(session).catch((error) => {
      // Any other failure comes from the browser, and means that the page has gone again.
      if (error instanceof TypeError) patch.warn(error);
    });
  }

  patch.before(connectionPrototype(), "registerDispatcher", (dispatcher) => {
    if (member(dispatcher, "_type", "string") !== "Page") return;
    const session = member(dispatcher._object.delegate, "_mainFrameSession", "object");
    if (watched.has(session)) return;
    for (const method of SESSION_METHODS) member(session, method, "function");
    watched.add(session);
    session._client.on("Page.frameNavigated", (event) => patch.attempt(() => onNavigated(session, event)));
  });
});
