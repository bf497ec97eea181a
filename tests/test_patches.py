"""The patches to Playwright's driver, on stand-ins for a driver that has changed, and on the real one."""

import json
import os
import subprocess
from pathlib import Path

import playwright
import pytest
from browserfleet.worker.patches import node_options

NODE = next((Path(playwright.__file__).parent / "driver").glob("node*"))
FITTING = """
  class DispatcherConnection {
    _dispatchersByBucket = new Map();
    registerDispatcher() { return 'registered' }
    sendEvent() { return 'sent' }
    dispatch() {}
  }
  exports.server = { DispatcherConnection };"""
CONNECTION = "const connection = new (require('./lib/coreBundle').server.DispatcherConnection)();"
PAGE = """
  const client = Object.assign(new (require('node:events'))(), { send: async () => ({ frameTree: {} }) });
  const session = { _client: client, _isMainFrame: () => true, _childSessions: [] };
  for (const name of ['_localRoot', '_handleFrameTree', '_handleLocalRootFrameTree', '_onExecutionContextsCleared']) session[name] = () => {};
  const page = { _type: 'Page', _gcBucket: 'Page', _object: { delegate: { _mainFrameSession: session } } };"""


@pytest.fixture
def drive(tmp_path):
    """Runs a script as a patched driver. Gives what it printed, and the patches that warned."""

    def drive(bundle, script):
        (tmp_path / "lib").mkdir()
        (tmp_path / "lib/bootstrap.js").touch()
        if bundle is not None:
            (tmp_path / "lib/coreBundle.js").write_text(bundle)
        (tmp_path / "cli.js").write_text(script)
        environment = {**os.environ, "NODE_OPTIONS": node_options()}
        done = subprocess.run([NODE, tmp_path / "cli.js"], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.split(), [line.split('"')[1] for line in done.stderr.splitlines() if "WARNING" in line]

    return drive


@pytest.mark.parametrize("bundle", [None, "", "exports.server = { DispatcherConnection: class {} }"])
def test_a_driver_without_the_targets_starts_with_warnings(drive, bundle):
    printed, warned = drive(bundle, "console.log('started')")
    assert printed == ["started"]
    assert warned == ["logged objects", "open requests", "restored frames", "floods", "clocks", "tunnels"]


def test_one_missing_target_leaves_the_other_patches_on(drive):
    script = f"{CONNECTION} const socket = {{_type: 'WebSocket', _gcBucket: 'WebSocket', _guid: 'tab'}};"
    script += "connection.registerDispatcher(socket); console.log(socket._gcBucket)"
    assert drive(FITTING.replace("sendEvent", "renamed"), script) == (["WebSocket", "of", "tab"], ["floods"])


@pytest.mark.parametrize(
    ("dispatcher", "warned"),
    [
        ({"_type": "Request", "_gcBucket": "Request", "_object": {}}, ["open requests"]),
        ({"_type": "Page", "_gcBucket": "Page", "_object": {"delegate": {}}}, ["restored frames"]),
        (
            {"type": "Page", "bucket": "Page"},
            ["tunnels", "clocks", "floods", "restored frames", "open requests", "logged objects"],
        ),
    ],
)
def test_a_patch_that_fails_later_warns_once_and_lets_the_call_through(drive, dispatcher, warned):
    call = f"console.log(connection.registerDispatcher({json.dumps(dispatcher)}));"
    assert drive(FITTING, CONNECTION + call * 2) == (["registered"] * 2, warned)


@pytest.mark.parametrize(
    ("change", "warned"),
    [
        ("delete session._childSessions", ["restored frames"]),
        ("client.send = async () => { throw new Error('Target closed') }", []),
    ],
)
def test_restoring_frames_warns_of_a_changed_driver_but_not_of_a_closed_page(drive, change, warned):
    restore = "client.emit('Page.frameNavigated', { type: 'BackForwardCacheRestore' })"
    script = f"{CONNECTION}{PAGE} connection.registerDispatcher(page); {change}; console.log({restore})"
    assert drive(FITTING, script) == (["true"], warned)


async def test_every_patch_fits_the_installed_driver(bed, site):
    agent = await bed.agent()
    await agent.go(site.page(f"<iframe src={site.other_origin}/me></iframe><script>console.log({{}})</script>"))
    (log,) = bed.home.logs.glob("worker-*.log")
    text = log.read_text("utf-8")
    assert "<launched>" in text, "The driver's standard error does not reach the log"
    assert "worker.patches" not in text
