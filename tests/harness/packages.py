"""Other people's programs, installed once under `.cache/`."""

import hashlib
import importlib.metadata
import os
import shutil
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT

import filelock
import playwright
from browserfleet.shared import system

CACHE = Path(__file__).parents[2] / ".cache"
NODE = str(Path(playwright.__file__).with_name("driver") / system.program_name("node"))
"""Newer than the system's, as some packages need."""
NO_TELEMETRY = {
    "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1",
    "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1",
    "DO_NOT_TRACK": "1",
    "NO_UPDATE_NOTIFIER": "1",
    "SCARF_ANALYTICS": "false",
}


def installed(packages, install, cache=CACHE):
    """The folder in which the commands of `install(folder)` have been run."""
    folder = cache / hashlib.sha256(" ".join(packages).encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not (folder / "complete").exists():
            for command in install(folder):
                variables = {**os.environ, **NO_TELEMETRY}
                run = subprocess.run(command, cwd=folder, env=variables, stdout=PIPE, stderr=STDOUT, errors="replace")
                if run.returncode:
                    raise RuntimeError(f"{command} failed:\n{run.stdout[-4000:]}")
            (folder / "complete").touch()
    return folder


def from_npm(*packages):
    """The `node_modules` folder that has them."""
    flags = ["--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--no-save"]
    folder = installed(
        packages, lambda folder: [[shutil.which("npm"), "install", "--prefix", folder, *flags, *packages]]
    )
    return folder / "node_modules"


def from_pypi(*packages):
    """The Python of an environment that has them."""

    def commands(folder):
        python = ["--quiet", "--no-config", "--python"]
        yield ["uv", "venv", "--clear", *python, sys.executable, folder / "venv"]
        yield ["uv", "pip", "install", "--compile-bytecode", *python, folder / "venv", *packages]

    return installed(packages, commands) / "venv/bin/python"


def playwright_for_node():
    """A `node_modules` folder with the Playwright that Python's own is built on."""
    return from_npm(f"playwright@{importlib.metadata.version('playwright')}")
