// Loaded into Playwright's driver, which turns the back/forward cache off in the browsers that it starts. In an attached
// one, a page that comes back from that cache brings its frames along, and the driver has forgotten them.
const path = require("node:path");

const { DispatcherConnection } = require(path.join(path.dirname(process.argv[1]), "lib", "coreBundle")).server;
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

const register = DispatcherConnection.prototype.registerDispatcher;
DispatcherConnection.prototype.registerDispatcher = function (dispatcher) {
  const session = dispatcher._type === "Page" && dispatcher._object.delegate._mainFrameSession;
  if (session && !watched.has(session)) {
    watched.add(session);
    session._client.on("Page.frameNavigated", ({ type }) => {
      // It fails only if the page has gone again.
      if (type === "BackForwardCacheRestore") findFramesAgain(session).catch(() => {});
    });
  }
  register.call(this, dispatcher);
};
