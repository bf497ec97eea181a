"""Other environments, each with a copy of browserfleet of its own and our dependencies."""

import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = ("shared", "supervisor", "worker")


class Installation:
    """`Bed(folder, python=installation.python)` runs it."""

    def __init__(self, folder, *, commit=None, version=None):
        venv.create(folder, symlinks=True)
        self.python = str(folder / "bin/python")
        (packages,) = folder.glob("lib/*/site-packages")
        (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        self.code = packages / "browserfleet"
        self.install(commit=commit, version=version)

    def install(self, *, commit=None, version=None):
        """The working tree, unless a commit is given."""
        shutil.rmtree(self.code, ignore_errors=True)
        self.code.mkdir()
        if commit:
            archive = subprocess.run(["git", "archive", commit, *FOLDERS], cwd=ROOT, capture_output=True)
            if archive.returncode:
                pytest.skip(f"This checkout lacks the commit {commit}")
            subprocess.run(["tar", "x"], input=archive.stdout, cwd=self.code, check=True)
        else:
            for name in FOLDERS:
                shutil.copytree(ROOT / name, self.code / name)
            shutil.copy(ROOT / "api/browserfleet/__init__.py", self.code)
        if version:
            self.append("shared/__init__.py", f"VERSION = {version!r}")

    def append(self, file, line):
        with (self.code / file).open("a") as source:
            source.write(f"\n{line}\n")
