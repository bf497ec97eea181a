"""Runs esbuild."""

import subprocess
import tempfile
from pathlib import Path

from harness.packages import NODE

ESBUILD = "esbuild@0.28.2"


def bundle(modules: Path, folder: Path, entries: dict[str, str], imported: dict[str, str] | None = None) -> None:
    """Both map file names to sources. The entry `name.jsx` becomes `name.js`, and `name.css` if it imports styles."""
    flags = ["--bundle", "--splitting", "--format=esm", "--minify", "--jsx=automatic", "--log-level=error"]
    flags += ['--define:process.env.NODE_ENV="production"', "--loader:.woff=file", "--loader:.woff2=file"]
    # Beside `node_modules`, so that imports resolve as they do in an application.
    with tempfile.TemporaryDirectory(dir=modules.parent) as sources:
        for name, source in (entries | (imported or {})).items():
            Path(sources, name).write_text(source, "utf-8")
        command = [NODE, modules / "esbuild/bin/esbuild", *entries, *flags, f"--outdir={folder}"]
        subprocess.run(command, cwd=sources, check=True)
