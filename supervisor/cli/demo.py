"""The main job from end to end, through a real MCP client, in a home that is thrown away."""

import asyncio
import functools
import http.server
import re
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import click
import msgspec
import psutil

from ...shared.home import Home
from ...shared.tasks import all_of
from ..browsers import ensure_browser
from ..client import Fleet, Session
from ..link import CLI_ARGUMENTS, Client

ACCOUNTS = {"work": "alice", "personal": "bob"}
NEWCOMER = ("replayed", "carol")


class _Page(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


async def _is_signed_in(agent: Session, alias: str, username: str, when: str) -> bool:
    heading = re.search(r'heading "(.*?)"', (await agent.browser_snapshot()).text)
    shown = heading[1] if heading else "nothing"
    click.echo(f"{alias:<9} {when:<32} {shown}")
    return shown == f"Signed in as {username}"


async def _keeps_login(fleet: Fleet, alias: str, username: str, url: str, flows: Path) -> bool:
    async with fleet.session() as agent:
        check = functools.partial(_is_signed_in, agent, alias, username)
        await fleet.create_browser_profile(alias)
        account = await fleet.add_account(alias, username, platform="demo")
        first = await agent.launch_browser(profile_alias=alias, account_id=account["id"])
        await agent.browser_navigate(url)
        await agent.browser_type(username, element="User name", submit=True)
        results = [await check("after signing in:")]
        await agent.save_flow(str(flows / f"{alias}.json"))

        await agent.stop_browser_instance(first["instance_id"])
        second = await agent.launch_browser(profile_alias=alias)
        await agent.browser_navigate(url)
        results.append(await check("after a stop and a new launch:"))

        psutil.Process(second["browser_pid"]).kill()
        results.append(await check("after its browser was killed:"))
    return all(results)


async def _replays(fleet: Fleet, flow: Path) -> bool:
    alias, username = NEWCOMER
    click.echo(f"Replaying the sign-in that was recorded, with no model, as {username} in a third profile")
    await fleet.create_browser_profile(alias)
    async with fleet.session(profile=alias) as agent:
        await agent.run_flow(filename=str(flow), values={"User name": username})
        return await _is_signed_in(agent, alias, username, "after the replay:")


async def _run(home: str, client: Client, url: str) -> bool:
    flows = Home.at(home).output
    async with Fleet(home=home, settings=msgspec.structs.replace(client.settings, record="steps")) as fleet:
        kept = all(await all_of(*(_keeps_login(fleet, *account, url, flows) for account in ACCOUNTS.items())))
        return kept and await _replays(fleet, flows / "work.json")


def run_demo(client: Client) -> bool:
    browser = client.settings.executable_path or ensure_browser(client.search_path, client.environment, click.echo)
    click.echo(f"Opening two profiles in {browser}")
    handler = functools.partial(_Page, directory=str(Path(__file__).parent))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, tempfile.TemporaryDirectory() as home:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            kept = asyncio.run(_run(home, client, f"http://127.0.0.1:{site.server_port}/demo.html"))
        finally:
            subprocess.run([sys.executable, *CLI_ARGUMENTS, "--home", home, "stop"], capture_output=True)
            site.shutdown()
    click.echo(
        "Each profile kept its own login." if kept else "A login was lost or mixed up. Run `browserfleet doctor`."
    )
    return kept
