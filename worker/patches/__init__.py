"""Patches to Playwright's driver, for what has no public setting. `patch.js` keeps a broken one from doing harm."""

import json
from pathlib import Path

# The first replaces a function of Node's, so it must run before the others load the driver's code. The last sees
# each message first, and keeps those of scripts from the others.
_PATCHES = (
    "features.js",
    "compile_cache.js",
    "memory.js",
    "restored_frames.js",
    "floods.js",
    "clocks.js",
    "tunnels.js",
)


def node_options() -> str:
    """The value of NODE_OPTIONS that loads them."""
    paths = [str(Path(__file__).with_name(name)) for name in _PATCHES]
    return " ".join(f"--require {json.dumps(path, ensure_ascii=False)}" for path in paths)
