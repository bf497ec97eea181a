"""What an agent means to do, and the calls that this takes on each server."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from .agents import Agent, Refused
from .views import Target


class Action:
    async def perform(self, agent: Agent) -> None:
        await (self.by_hand(agent) if agent.is_peer else self.at_once(agent))

    async def by_hand(self, agent: Agent) -> None:
        """With the calls that both servers have."""
        raise NotImplementedError

    async def at_once(self, agent: Agent) -> None:
        """With the call that browserfleet has for it."""
        await self.by_hand(agent)

    @property
    def has_two_ways(self) -> bool:
        return type(self).at_once is not Action.at_once


class Call(Action):
    def __init__(self, tool: str, **arguments: Any) -> None:
        self._tool = tool
        self._arguments = arguments

    async def by_hand(self, agent: Agent) -> None:
        await agent.act(self._tool, **self._arguments)


def click(
    role: str | None, name: str | re.Pattern[str] | None = None, after: str | None = None, **options: Any
) -> Call:
    return Call("browser_click", target=Target(role, name, after), **options)


def type_into(target: Target | str, text: str, **options: Any) -> Call:
    return Call("browser_type", target=target, text=text, **options)


def press(key: str) -> Call:
    return Call("browser_press_key", key=key)


@dataclass
class Open(Action):
    path: str = "/"

    async def by_hand(self, agent: Agent) -> None:
        await agent.act("browser_navigate", url=agent.origin + self.path)


@dataclass
class Either(Action):
    """Where the two servers show a control so differently that their agents would go about it differently."""

    ours: Action
    peer: Action

    async def by_hand(self, agent: Agent) -> None:
        await (self.peer if agent.is_peer else self.ours).perform(agent)


class Series(Action):
    def __init__(self, *actions: Action) -> None:
        self._actions = actions

    async def by_hand(self, agent: Agent) -> None:
        for action in self._actions:
            await action.perform(agent)


@dataclass
class Repeat(Action):
    key: str
    times: int

    async def at_once(self, agent: Agent) -> None:
        await agent.act("browser_press_key", key=self.key, repeat=self.times)

    async def by_hand(self, agent: Agent) -> None:
        for _ in range(self.times):
            await agent.act("browser_press_key", key=self.key)


@dataclass
class Choose(Action):
    """In a dropdown that is no <select>."""

    target: Target
    values: list[str]
    search: bool = False
    """The list is too long to show the option until its text is typed."""
    stays_open: bool = False
    """After a choice, as a list for several choices does."""
    option_role: str | None = "option"

    async def at_once(self, agent: Agent) -> None:
        await agent.act("browser_select_option", target=self.target, values=self.values)

    async def by_hand(self, agent: Agent) -> None:
        for number, value in enumerate(self.values):
            if self.search:
                await agent.act("browser_type", target=self.target, text=value)
            elif number == 0 or not self.stays_open:
                await agent.act("browser_click", target=self.target)
            await agent.act("browser_click", target=Target(self.option_role, value))
        if self.stays_open:
            await agent.act("browser_press_key", key="Escape")


@dataclass
class Slide(Action):
    """An ARIA slider."""

    target: Target
    value: str
    keys: list[str]
    """The fewest that take it there, once its thumb is clicked."""

    async def at_once(self, agent: Agent) -> None:
        await agent.act("browser_fill_form", fields=[{"target": self.target, "value": self.value}])

    async def by_hand(self, agent: Agent) -> None:
        await agent.act("browser_click", target=self.target)
        for key in self.keys:
            await agent.act("browser_press_key", key=key)


class Fill(Action):
    """Each field is a target with its value, or a dropdown or slider that the peer needs further calls for."""

    def __init__(self, *fields: tuple[Target, str] | Choose | Slide) -> None:
        self._fields = fields

    async def at_once(self, agent: Agent) -> None:
        fields = []
        for each in self._fields:
            match each:
                case Choose(target, [value]) | Slide(target, value) | (target, value):
                    fields.append({"target": target, "value": value})
        await agent.act("browser_fill_form", fields=fields)

    async def by_hand(self, agent: Agent) -> None:
        plain = [each for each in self._fields if isinstance(each, tuple)]
        fields = [
            {"target": target, "name": str(target.name), "type": _field_type(target), "value": value}
            for target, value in plain
        ]
        await agent.act("browser_fill_form", fields=fields)
        for each in self._fields:
            if isinstance(each, Action):
                await each.by_hand(agent)


def _field_type(target: Target) -> str:
    return target.role if target.role in ("checkbox", "radio", "combobox", "slider") else "textbox"


@dataclass
class Write(Action):
    """Replaces the text of an editor that keeps it outside its field, so that filling the field would add to it."""

    target: Target
    text: str

    async def at_once(self, agent: Agent) -> None:
        await agent.act("browser_type", target=self.target, text=self.text)

    async def by_hand(self, agent: Agent) -> None:
        await agent.act("browser_type", target=self.target, text="", slowly=True)
        await agent.act("browser_press_key", key="Control+a")
        await agent.act("browser_press_key", key="Backspace")
        await agent.act("browser_type", target=self.target, text=self.text)


@dataclass
class Drag(Action):
    item: Target
    onto: Target
    position: Literal["before", "after"] | None = None

    async def by_hand(self, agent: Agent) -> None:
        """The peer cannot be told which side."""
        side = {"position": self.position} if self.position and not agent.is_peer else {}
        await agent.act("browser_drag", startTarget=self.item, endTarget=self.onto, **side)


@dataclass
class Upload(Action):
    button: Target
    name: str
    content: str

    async def by_hand(self, agent: Agent) -> None:
        file = agent.server.folder / self.name
        file.write_text(self.content)
        await agent.act("browser_click", target=self.button)
        await agent.act("browser_file_upload", paths=[str(file)])


_SCROLL = """(element) => {
  const boxes = [element, ...element.querySelectorAll("*")];
  const box = boxes.find((each) => each.scrollHeight > each.clientHeight + 50 && /auto|scroll/.test(getComputedStyle(each).overflowY));
  if (box) box.scrollTop = %s;
  return !box || box.scrollTop + box.clientHeight >= box.scrollHeight - 1 ? "at the end" : "more";
}"""


@dataclass
class Scroll(Action):
    target: Target
    direction: Literal["down", "top", "bottom"]

    async def at_once(self, agent: Agent) -> None:
        await agent.act("browser_scroll", target=self.target, direction=self.direction)

    async def by_hand(self, agent: Agent) -> None:
        top = {"down": "box.scrollTop + box.clientHeight", "top": "0", "bottom": "box.scrollHeight"}[self.direction]
        await agent.act("browser_evaluate", target=self.target, function=_SCROLL % top)


@dataclass
class Read(Action):
    """The step's `shows` must all be in what is read."""

    target: Target
    format: Literal["markdown", "csv", "json"] = "markdown"
    is_virtual: bool = False

    async def at_once(self, agent: Agent) -> None:
        await agent.act("browser_read", target=self.target, format=self.format)

    async def by_hand(self, agent: Agent) -> None:
        """`innerText` costs the peer far less than a snapshot of each screen would."""
        read = "(element) => element.innerText"
        await agent.act("browser_evaluate", target=self.target, function=read)
        if not self.is_virtual:
            return
        ref = await agent.ref(self.target)
        for _ in range(50):
            scrolled = await agent.call(
                "browser_evaluate", target=ref, function=_SCROLL % "box.scrollTop + box.clientHeight"
            )
            await agent.call("browser_evaluate", target=ref, function=read)
            if '### Result\n"at the end"' in scrolled:
                await agent.call("browser_evaluate", target=ref, function=_SCROLL % "0")
                return
        raise Refused("It does not end within 50 screens.")
