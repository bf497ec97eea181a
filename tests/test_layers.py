"""What each folder may import."""

import ast
import graphlib
import string
import subprocess
import sys
from pathlib import Path

import pytest
from browserfleet.shared.replies.layout import DIALECTS

ROOT = Path(__file__).parent.parent
FORBIDDEN = {
    "shared": {"supervisor", "worker", "mcp", "mcp_types", "playwright"},
    "supervisor": {"worker", "playwright"},
    "worker": {"supervisor", "mcp", "mcp_types", "sqlite3"},
}


WORKER_LAYERS = [
    "rpc",
    "cdp",
    "tools",
    "steps",
    "sessions",
    "browser",
    "tabs",
    "checkpoints",
    "snapshots",
    "page",
    "patches",
]
"""Each imports only those after it, and the worker's loose files."""


def imports(path):
    """Each as the parts of its name, also those inside functions and under TYPE_CHECKING."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = [*package[: len(package) + 1 - node.level]] if getattr(node, "level", 0) else []
            for alias in node.names:
                name = ".".join(filter(None, [*base, getattr(node, "module", None), alias.name]))
                yield name.removeprefix("browserfleet.").split(".")


def sources(*folders):
    return [path for folder in folders for path in (ROOT / folder).rglob("*.py")]


def file_of(name):
    """The module that holds it, if that is ours."""
    for length in range(len(name), 0, -1):
        for path in (ROOT.joinpath(*name[:length]).with_suffix(".py"), ROOT.joinpath(*name[:length], "__init__.py")):
            # Some file systems would find `Store` as `store`.
            if path.exists() and name[length - 1].islower():
                return path
    return None


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_a_folder_keeps_to_its_layer(folder):
    found = {name[0] for path in sources(folder) for name in imports(path)}
    assert "shared" in found and not found & FORBIDDEN[folder]


def test_the_workers_parts_import_downwards_only():
    assert {path.parent.name for path in (ROOT / "worker").glob("*/__init__.py")} == set(WORKER_LAYERS)
    for height, layer in enumerate(WORKER_LAYERS):
        used = {name[1] for path in sources(f"worker/{layer}") for name in imports(path) if name[0] == "worker"}
        assert not used & set(WORKER_LAYERS[:height]), layer


def test_no_modules_import_each_other():
    graph = {path: set(filter(None, map(file_of, imports(path)))) - {path} for path in sources(*FORBIDDEN)}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph) > 100


def test_no_object_of_the_worker_writes_to_another():
    """A record or socket is its own until it passes that on. A class may count, and a library has settings."""
    own = {"self", "result", "socket", "Tab", "Pillow"}
    writes = [
        f"{path.name}: {ast.unparse(node)}"
        for path in sources("worker")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and ast.unparse(node.value) not in own
    ]
    assert writes == []


def test_a_supervisor_without_a_cluster_never_imports_ray():
    code = "import sys, browserfleet.supervisor.daemon.server, browserfleet.supervisor.front.http; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "mcp" in loaded and not {"ray", "playwright"} & {*loaded}


def test_the_shim_imports_nothing_heavy():
    code = "import sys, browserfleet.supervisor.cli.main, browserfleet.supervisor.cli.shim; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "click" in loaded and not {"asyncio", "mcp", "playwright", "psutil", "sqlite3", "zmq"} & {*loaded}


def templates():
    """Each call that makes a phrase, with its template."""
    for path in sources("worker"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            name = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
            if name in ("phrase", "say", "StepError"):
                yield f"{path.name}:{node.lineno}", node.args[-1], {each.arg for each in node.keywords}


def test_no_value_is_written_into_a_template():
    assert not [place for place, template, _ in templates() if ast.JoinedStr in map(type, ast.walk(template))]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_place_in_a_template_is_a_value_or_a_word_of_the_dialect(dialect):
    written = [(place, each.value, values) for place, each, values in templates() if isinstance(each, ast.Constant)]
    assert len(written) > 100
    for place, template, values in written:
        names = {name for _, name, _, _ in string.Formatter().parse(template) if name}
        assert names <= values | DIALECTS[dialect].WORDS.keys(), place
