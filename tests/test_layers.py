"""What each folder may import."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FORBIDDEN = {
    "shared": {"supervisor", "worker", "mcp", "mcp_types", "playwright"},
    "supervisor": {"worker", "playwright"},
    "worker": {"supervisor", "mcp", "mcp_types", "sqlite3"},
}


def imports(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = [*package[: len(package) + 1 - node.level]] if getattr(node, "level", 0) else []
            for alias in node.names:
                name = ".".join(filter(None, [*base, getattr(node, "module", None), alias.name]))
                yield name.removeprefix("browserfleet.").partition(".")[0]


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_a_folder_keeps_to_its_layer(folder):
    found = {name for path in (ROOT / folder).rglob("*.py") for name in imports(path)}
    assert "shared" in found and not found & FORBIDDEN[folder]


def test_a_supervisor_without_a_cluster_never_imports_ray():
    code = "import sys, browserfleet.supervisor.daemon.server, browserfleet.supervisor.front.http; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "mcp" in loaded and not {"ray", "playwright"} & {*loaded}


def test_the_shim_imports_nothing_heavy():
    code = "import sys, browserfleet.supervisor.cli.main, browserfleet.supervisor.cli.shim; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "click" in loaded and not {"asyncio", "mcp", "playwright", "psutil", "sqlite3", "zmq"} & {*loaded}
