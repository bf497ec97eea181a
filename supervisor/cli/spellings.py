"""Flags as they stand in configurations for @playwright/mcp and chrome-devtools-mcp."""

import re
from collections.abc import Callable, Container, Sequence

import click

SPELLINGS = {
    "allow_unrestricted_file_access": ["--allow-unrestricted-paths"],
    "cdp_endpoint": ["--browser-url", "--ws-endpoint", "-u", "-w"],
    "executable_path": ["-e"],
    "ignore_https_errors": ["--accept-insecure-certs"],
    "viewport_size": ["--viewport"],
}
NOT_SUPPORTED = "docs/migrating.md lists what is not supported."
_TAKE_SEVERAL = ("--allowed-hosts", "--cdp-header", "--grant-permissions", "--init-script")
_ALREADY_SO = ("--no-usage-statistics", "--no-performance-crux", "--no-webmcp", "--no-tab-group", "--ignore-roots")
"""These turn off what browserfleet never does."""


def respelled(
    words: Sequence[str],
    options: Sequence[click.Parameter],
    commands: Container[str],
    is_short_command: Callable[[str], object],
) -> list[str]:
    """Undoes camelCase, `--headless=false`, and several values after one flag, up to a short command."""
    switches = {name: each.opts[0] for each in options if each.secondary_opts for name in each.opts}
    switches |= {name.replace("no-", ""): name.replace("no-", "") for name in _ALREADY_SO if name.startswith("--no-")}
    valued = {name for each in options if not each.secondary_opts for name in each.opts}
    rest, done = list(words), list[str]()
    has_command = False
    while rest:
        has_command |= rest[0] in commands
        if not (has_command or rest[0].startswith("-")) and is_short_command(rest[0]):
            break
        flag, equals, value = rest.pop(0).partition("=")
        if flag.startswith("--"):
            flag = re.sub(r"[A-Z]", lambda letter: f"-{letter[0].lower()}", flag)
        if flag == "--vision" and not equals:
            done += ["--caps", "vision"]
        elif flag in switches:
            value = value or (rest.pop(0) if rest[:1] in (["true"], ["false"]) else "true")
            if value not in ("true", "false"):
                raise click.UsageError(f"{flag} takes true or false, not {value!r}.")
            done.append(flag if value == "true" else f"--no-{switches[flag][2:]}")
        elif flag in valued and (equals or rest):
            done += [flag, value if equals else rest.pop(0)]
            while (
                flag in _TAKE_SEVERAL
                and rest
                and not rest[0].startswith("-")
                and rest[0] not in commands
                and (has_command or not is_short_command(rest[0]))
                and (flag == "--cdp-header" or "=" not in rest[0])
            ):
                done += [flag, rest.pop(0)]
        else:
            done.append(flag + equals + value)
    return [*(word for word in done if word not in _ALREADY_SO), *rest]
