"""What each MCP client needs to be told, to start this installation."""

import json
import os
import sys
from typing import Any

from ...shared import system
from ...shared.home import KEY_VARIABLE
from ..link import CLI_ARGUMENTS, CLIENT_VARIABLES, SETTING_PREFIXES, START_SECONDS

CLIENTS = {
    "claude-code": "Run this:",
    "claude-desktop": "Add this to claude_desktop_config.json (Settings, Developer, Edit Config):",
    "cursor": "Add this to ~/.cursor/mcp.json, or to a project's .cursor/mcp.json:",
    "vscode": "Add this to .vscode/mcp.json:",
    "codex": "Add this to ~/.codex/config.toml:",
    "gemini": "Add this to ~/.gemini/settings.json:",
}
CALL_SECONDS = 960
"""Longer than `browser_install`, which is the longest call with default arguments."""
_FIXED_TIMEOUT = (
    "Its entry takes no timeout, and it may give up on a call after 60 s. A request for a person stays open then, "
    "and the agent can wait for it again."
)
_TIMEOUT_ADVICE = {
    "claude-code": f"If it gives up on a start or a call, run it with MCP_TIMEOUT={START_SECONDS * 1000} and "
    f"MCP_TOOL_TIMEOUT={CALL_SECONDS * 1000}.",
    **dict.fromkeys(("claude-desktop", "cursor", "vscode"), _FIXED_TIMEOUT),
}
_REFERENCES = {"cursor": "${{env:{}}}", "vscode": "${{env:{}}}", "gemini": "${{{}}}"}
"""How a client's entry refers to a variable of the client's own environment."""


def _needed_variables() -> dict[str, str]:
    """Those set here that browserfleet reads. Most clients pass on only a few of theirs."""
    others = (*CLIENT_VARIABLES, "PLAYWRIGHT_BROWSERS_PATH")
    needed = (name for name in sorted(os.environ) if name.startswith(SETTING_PREFIXES) or name in others)
    return {name: os.environ[name] for name in needed}


def _is_confidential(name: str, value: str) -> bool:
    has_login = name.lower().endswith(("_proxy", "proxy_server")) and "@" in value
    return has_login or name == KEY_VARIABLE or name.endswith(("_SECRET", "_HEADER", "_HEADERS", "_TOKEN"))


def set_up(client: str, flags: list[str]) -> tuple[str, str]:
    """What to do, and the text. The path is absolute, since a desktop client has its own PATH."""
    command, arguments = sys.executable, [*CLI_ARGUMENTS, *flags]
    entry: dict[str, Any] = {"command": command, "args": arguments}
    needed = _needed_variables()
    confidential = [name for name, value in needed.items() if _is_confidential(name, value)]
    variables = {name: value for name, value in needed.items() if name not in confidential}
    advice = [_TIMEOUT_ADVICE[client]] if client in _TIMEOUT_ADVICE else []
    if client in _REFERENCES:
        variables |= {name: _REFERENCES[client].format(name) for name in confidential}
    elif client == "claude-desktop" and confidential:
        advice.append(f"Add {', '.join(confidential)} to `env` yourself: a secret is not printed.")
    with_variables = {**entry, "env": variables} if variables else entry
    match client:
        case "claude-code":  # It passes on its whole environment.
            text = system.shell_line(["claude", "mcp", "add", "browserfleet", "--", command, *arguments])
        case "codex":
            entry |= {"startup_timeout_sec": START_SECONDS, "tool_timeout_sec": CALL_SECONDS}
            entry["env_vars"] = sorted({*needed, *CLIENT_VARIABLES, KEY_VARIABLE})
            pairs = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items()]
            text = "\n".join(["[mcp_servers.browserfleet]", *pairs])
        case "vscode":
            text = json.dumps({"servers": {"browserfleet": {"type": "stdio", **with_variables}}}, indent=2)
        case _:
            timeout = {"timeout": CALL_SECONDS * 1000} if client == "gemini" else {}
            text = json.dumps({"mcpServers": {"browserfleet": {**with_variables, **timeout}}}, indent=2)
    return " ".join([*advice, CLIENTS[client]]), text
