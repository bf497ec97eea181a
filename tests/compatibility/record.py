"""Records a home, a profile export and the interface of the browserfleet that runs this script.

From tests/, with the Python of a checkout of that commit:

    CHECKOUT/.venv/bin/python -m compatibility.record compatibility/COMMIT

What differs between machines is written as a placeholder. The key and the tokens guard nothing else.
"""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
from browserfleet.supervisor.browsers import find_browser
from browserfleet.supervisor.link import neutral_environment

from . import interface, shop

CONFIG = 'max-tabs = 7\nbridge_port = 0\nviewport_size = "900x700"\ncaps = ["pdf"]\n'


def run(home: Path, *arguments: object) -> str:
    command = [sys.executable, "-P", "-m", "browserfleet.supervisor.cli", f"--home={home}", "--headless"]
    return subprocess.check_output([*command, *map(str, arguments)], env=neutral_environment(), text=True).strip()


def fill(home: Path, proxy: str, target: Path) -> None:
    def call(tool: str, *flags: str, **arguments: object) -> str:
        pairs = [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in arguments.items()]
        return run(home, "call", *flags, tool, *pairs)

    call("create_browser_profile", alias="spare", allowed_origins="https://example.test")
    proxy_server = f"http://{shop.PROXY_USER}:{shop.PROXY_PASSWORD}@{proxy}"
    call("create_browser_profile", alias="shop", description="Buys things", proxy_server=proxy_server)
    call(
        "add_account",
        profile_alias="shop",
        username="ada",
        platform="shop",
        identifier="ada@shop.test",
        metadata="Prefers tea",
        secrets=[{"name": "password", "value": shop.PASSWORD}],
        totp_seed=shop.TOTP_SEED,
        origins=[shop.ORIGIN],
    )
    first = json.loads(call("launch_browser", profile_alias="shop"))
    call("browser_navigate", url=f"{shop.ORIGIN}/login?user=ada")
    call("browser_evaluate", function="() => { localStorage.cart = 'tea' }")
    call("stop_browser_instance", instance_id=first["instance_id"])
    (target / "shop.zip").unlink(missing_ok=True)
    run(home, "profile", "export", "shop", target / "shop.zip")

    options = {"timezone_id": "Asia/Tokyo"}
    call("launch_browser", session="buyer", profile_alias="shop", account_id=1, launch_options=options, keep_alive=True)
    call("browser_navigate", session="buyer", url=f"{shop.ORIGIN}/orders")
    call("browser_tabs", session="buyer", action="new", url=f"{shop.ORIGIN}/me")
    scratch = f"--proxy-server={proxy_server}"
    call("browser_navigate", scratch, session="visitor", url=f"{shop.ORIGIN}/login?user=bob")
    call("browser_evaluate", scratch, session="visitor", function="() => { localStorage.cart = 'coffee' }")

    tokens = {
        "operator": run(home, "token", "create", "operator", "--admin"),
        "agent": run(home, "token", "create", "agent", "--profile=shop", "--no-scripts"),
    }
    (target / "tokens.json").write_text(json.dumps(tokens, indent=2) + "\n")
    run(home, "extension")


def placeholders(home: Path, proxy: str) -> dict[str, str]:
    """The headless shell comes first, since the browser's path may be the start of its own."""
    shell = find_browser(os.environ["PATH"], prefer_shell=True)
    browser = find_browser(os.environ["PATH"], prefer_shell=False)
    paths = {"@HOME@": home, "@SHELL@": shell, "@BROWSER@": browser}
    return {"@PROXY@": proxy} | {name: Path(path).as_posix() for name, path in paths.items()}


def dump(home: Path, proxy: str) -> str:
    with contextlib.closing(sqlite3.connect(home / "registry.db")) as registry:
        (version,) = registry.execute("PRAGMA user_version").fetchone()
        text = "\n".join([*registry.iterdump(), f"PRAGMA user_version = {version};", ""])
    for placeholder, value in placeholders(home, proxy).items():
        text = text.replace(value, placeholder)
    return text


def record_home(target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, shop.serving() as proxy:
        home = Path(folder).resolve()
        (home / "config.toml").write_text(CONFIG)
        try:
            fill(home, proxy, target)
            # Unlike `stop`, a signal leaves the instances in the registry, for the next supervisor to bring back.
            supervisor = psutil.Process(json.loads(run(home, "status", "--json"))["pid"])
            supervisor.terminate()
            supervisor.wait(60)
        finally:
            run(home, "stop")
        (target / "registry.sql").write_text(dump(home, proxy))
        for name in ("config.toml", "secrets.key", "extension/pairings.json"):
            (target / "home" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(home / name, target / "home" / name)


def record_interface(target: Path) -> None:
    for part in (interface.tools, interface.settings, interface.commands):
        lines = [f"{json.dumps(name)}: {json.dumps(schema)}" for name, schema in part().items()]
        (target / f"{part.__name__}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    destination.mkdir(parents=True, exist_ok=True)
    record_interface(destination)
    record_home(destination)
