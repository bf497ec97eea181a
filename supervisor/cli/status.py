"""The operator's view of a fleet, as text."""

import contextlib
import os
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...shared.text import count, printable, quote
from ..installation import code_digest
from ..link import OTHER_CODE


def describe(status: dict[str, Any]) -> str:
    if not status["pid"]:
        return "No supervisor is running."
    lines = [f"Supervisor {status['version']}, pid {status['pid']}, {count(status['clients'], 'stdio client')}"]
    if status.get("code") != code_digest():
        lines.append(OTHER_CODE)
    if http := status["url"] or status["http_error"]:
        lines.append(f"HTTP: {http}")
    if bridge := status["bridge"]:
        lines.append(f"Extension: {'connected' if bridge['connected'] else 'not connected'}, port {bridge['port']}")
    if problem := status["bridge_error"]:
        lines.append(f"Extension: {problem}")
    if problem := status.get("history_error"):
        lines.append(f"No history is kept: {problem}")
    lines.append(f"\n{count(len(status['instances']), 'instance')}")
    for each in status["instances"]:
        facts = [each["state"], count(each["sessions"], "session"), count(each["restarts"], "restart")]
        facts += [f"{name} {pid}" for name in ("worker", "browser") if (pid := each[f"{name}_pid"])]
        if each["node"] not in (None, "", "local"):
            facts.append(f"on {each['node']}")
        lines.append(f"  {each['id']}  {each['profile_alias'] or '(' + each['kind'] + ')'}: {', '.join(facts)}")
        lines += [f"      {line}" for line in (each["failure"] or "").splitlines()]
    lines.append(f"\n{count(len(status['sessions']), 'session')}")
    for each in status["sessions"]:
        lines.append(
            f"  {each['label']}{' of token ' + each['token'] if each['token'] else ''}, idle {each['idle_seconds']} s"
        )
        if scripts := each.get("cdp_connections"):
            lines.append(f"    {count(scripts, 'CDP connection')}")
        if accounts := each.get("leased_accounts"):
            lines.append(f"    has leased account {', '.join(map(str, accounts))}")
        if reason := each["needs_person"]:
            lines.append(f"    needs a person: {quote(reason)}")
        for tab in each["tabs"]:
            mark = "*" if tab["current"] else " "
            lines.append(f"    {mark} instance {tab['instance_id']}  {quote(tab['title'], 60)}  {tab['url'][:200]}")
    return printable("\n".join(lines))


def call_lines(path: Path, earlier: int, follow: bool) -> Iterator[bytes]:
    """The file is not held open between reads, since Windows could then not rotate it."""
    identity, position = 0, 0

    def read(file_path: Path, start: int) -> list[bytes]:
        with contextlib.suppress(OSError), file_path.open("rb") as file:
            file.seek(start)
            return [line for line in file if line.endswith(b"\n")]
        return []

    first = True
    while first or follow:
        with contextlib.suppress(OSError):
            if identity != (present := os.stat(path).st_ino):
                yield from read(path.with_name(f"{path.name}.1"), position) if identity else ()
                identity, position = present, 0
        lines = read(path, position)
        position += sum(map(len, lines))
        yield from deque(lines, earlier) if first else lines
        first = False
        if follow:
            time.sleep(0.1)
