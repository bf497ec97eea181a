"""The official SDK's client, with short ways to say what a call should do."""

import asyncio
import base64
import contextlib
import functools

import mcp
from browserfleet.shared.tools import CATALOGUE, SessionTool
from browserfleet.supervisor.client import Reply


class Agent:
    """`agent.click(...)` calls browser_click, and `agent.launch_browser(...)` that. A failure is an assertion error."""

    def __init__(self, client, leave, **defaults):
        self.client, self.leave, self._defaults = client, leave, defaults
        self._named = []

    def named(self, session):
        self._named.append(agent := Agent(self.client, self.leave, session=session))
        return agent

    def sessions(self):
        """Its own, and those that were named from it."""
        return {self._defaults["session"]}.union(*(each.sessions() for each in self._named))

    async def attempt(self, tool, /, **arguments):
        """Whether the call failed, and its reply."""
        takes_session = tool not in CATALOGUE or issubclass(CATALOGUE[tool], SessionTool)
        try:
            result = await self.client.call_tool(tool, {**(self._defaults if takes_session else {}), **arguments})
        except mcp.MCPError as error:
            if not str(error).startswith("Error [unknown_tool]"):
                raise
            return True, Reply(str(error), {}, [])
        text = "\n".join(part.text for part in result.content if part.type == "text")
        images = [base64.b64decode(part.data) for part in result.content if part.type == "image"]
        return result.is_error, Reply(text, result.structured_content or {}, images)

    async def call(self, tool, /, **arguments):
        failed, reply = await self.attempt(tool, **arguments)
        assert not failed, reply.text
        return reply

    async def fails(self, code, tool, /, **arguments):
        failed, reply = await self.attempt(tool, **arguments)
        assert failed and reply.text.startswith(f"Error [{code}]: "), reply.text
        return reply

    def __getattr__(self, name):
        is_management = any(word in name for word in ("browser", "account", "instance"))
        return functools.partial(self.call, name if is_management else f"browser_{name}")

    async def go(self, url):
        return await self.navigate(url=url)

    async def js(self, expression):
        return (await self.evaluate(function=f"async () => ({expression})")).value

    async def instances(self):
        return (await self.list_browser_instances()).data["instances"]

    async def instance(self):
        return next(each for each in await self.instances() if each["is_active"])

    async def on_profile(self, alias, **fields):
        await self.create_browser_profile(alias=alias, **fields)
        return (await self.launch_browser(profile_alias=alias)).data


async def connect(server, **options):
    """The client lives in a task of its own, since it must be closed by the task that opened it."""
    connected, leaving = asyncio.get_running_loop().create_future(), asyncio.Event()

    async def hold():
        try:
            async with mcp.Client(server, **options) as client:
                connected.set_result(client)
                await leaving.wait()
        except Exception as error:
            if not connected.done():
                connected.set_exception(error)

    async def leave():
        leaving.set()
        with contextlib.suppress(asyncio.CancelledError):
            await task

    task = asyncio.create_task(hold())
    return Agent(await connected, leave)
