"""Runs `tests/test_under_wine.py` in Windows Python, under Wine, against a Chromium of this machine.

sudo uv run python scripts/windows.py [--install-only | PYTEST ARGUMENT ...]

It needs debootstrap and micromamba. Wine lives in a Debian 13 tree under `/var/tmp`, since Debian 12's own Wine 8
loads neither the Rust wheels nor Playwright's Node. It sees nothing outside that tree, not even the machine's devices.
"""

import asyncio
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
sys.path.append(str(CHECKOUT / "tests"))
from harness.packages import installed  # noqa: E402
from harness.programs import debuggable_browser  # noqa: E402

CACHE = Path("/var/tmp/browserfleet-wine")
PYTHON = "3.12"
LIMIT_SECONDS = 900
TEST_TOOLS = ("pytest", "pytest-asyncio", "pytest-timeout")
VARIABLES = {
    "HOME": "/root",
    "LANG": "C.UTF-8",
    "PATH": "/usr/sbin:/usr/bin",
    "XDG_RUNTIME_DIR": "/tmp",
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree=;mshtml=",  # Or Wine would download .NET and Gecko.
    "WINEPATH": r"Z:\python;Z:\python\Library\bin",
}
# Wine writes its registry when its server ends, which the end of the namespace would not wait for.
INSIDE = """
mount --types proc proc "$0/proc" && mount --types tmpfs tmpfs "$0/dev/shm" &&
chroot "$0" wineboot --init >/dev/null 2>&1 && chroot "$0" wineserver --wait &&
chroot "$0" env --chdir /checkout wine /python/python.exe "$@"
exit $?
"""


def _building(folder: Path) -> Iterator[list[str | Path]]:
    root = folder / "root"
    shutil.rmtree(root, ignore_errors=True)
    yield ["debootstrap", "--variant=minbase", "trixie", root]
    yield ["cp", "/etc/hosts", "/etc/resolv.conf", root / "etc"]
    yield ["chroot", root, "apt-get", "install", "--yes", "-qq", "--no-install-recommends", "wine", "wine64"]
    environment = ["--prefix", root / "python", "--platform", "win-64", "--channel", "conda-forge"]
    yield ["micromamba", "create", "--yes", "--quiet", *environment, f"python={PYTHON}"]


def _install_checkout(root: Path, scratch: Path) -> None:
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", scratch, CHECKOUT], check=True)
    place = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON]
    place += ["--target", root / "python/Lib/site-packages", "--no-config"]
    packages = ["--constraint", CHECKOUT / "constraints.txt", "--reinstall-package", "browserfleet", *TEST_TOOLS]
    subprocess.run(["uv", "pip", "install", "--quiet", *place, *packages, *scratch.glob("*.whl")], check=True)
    shutil.rmtree(root / "checkout", ignore_errors=True)
    shutil.copytree(CHECKOUT / "tests", root / "checkout/tests")
    shutil.copy(CHECKOUT / "pyproject.toml", root / "checkout")


async def _run_tests(root: Path, scratch: Path, arguments: list[str]) -> int:
    pytest = ["-m", "pytest", "-o", "addopts=", "-p", "no:cacheprovider", "tests/test_under_wine.py", *arguments]
    # With a PID namespace of its own, nothing of Wine outlives the run.
    command = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "bash", "-c", INSIDE, root, *pytest]
    async with debuggable_browser(scratch / "browser", "about:blank") as (_, endpoint):
        with (scratch / "output").open("w+", encoding="utf-8", errors="replace") as output:
            variables = {**VARIABLES, "ATTACHED_BROWSER": endpoint}
            # Wine's Python cannot use a Unix pipe as its output.
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            try:
                run = subprocess.run(command, env=variables, timeout=LIMIT_SECONDS, **streams)
            finally:
                output.seek(0)
                print(output.read())
    return run.returncode


def main() -> int:
    if missing := [program for program in ("debootstrap", "micromamba") if not shutil.which(program)]:
        sys.exit(f"Install {' and '.join(missing)} first.")
    root = installed(["wine on trixie", f"python {PYTHON}"], _building, CACHE) / "root"
    if sys.argv[1:] == ["--install-only"]:
        return 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        _install_checkout(root, Path(scratch))
        return asyncio.run(_run_tests(root, Path(scratch), sys.argv[1:]))


if __name__ == "__main__":
    sys.exit(main())
