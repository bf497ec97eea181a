"""The recipes of docs/frameworks.md, each in an environment of its own, with a scripted model."""

import asyncio
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness.bed import COMMAND
from harness.packages import NO_TELEMETRY, from_pypi

pytestmark = pytest.mark.slow
DOCS = Path(__file__).parents[1] / "docs/frameworks.md"
PACKAGES = {
    "smolagents": ["smolagents[mcp]==1.26.0", "mcp<2"],
    "LangChain": ["langchain==1.7.1", "langchain-mcp-adapters==0.3.2"],
    "pydantic-ai": ["pydantic-ai-slim[mcp]==2.84.0"],
    "OpenAI Agents SDK": ["openai-agents==0.30.0"],
}


@pytest.mark.parametrize("name", PACKAGES)
async def test_the_recipe_fills_and_sends_a_form(bed, site, name):
    python = await asyncio.to_thread(from_pypi, *PACKAGES[name])
    recipe = re.search(rf"## {name}\n.*?```python\n(.*?)```", DOCS.read_text(), re.S)[1]
    page = site.page("<form action=/me><input name=by aria-label=Name><button>Send</button></form>")
    calls = [
        ("browser_navigate", {"url": page}),
        ("browser_type", {"element": "Name", "text": name[:4]}),
        ("browser_click", {"element": "Send"}),
    ]
    maker = re.sub(r"\W", "_", name.lower())
    script = f"from scripted_models import {maker}_model\nmodel = {maker}_model({calls!r})\ntask = 'Send it'\n{recipe}"
    variables = {
        **bed.environment,
        **NO_TELEMETRY,
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "HF_HUB_OFFLINE": "1",
        "PATH": os.pathsep.join([str(Path(COMMAND).parent), os.environ["PATH"]]),
        "PYTHONPATH": str(Path(__file__).with_name("apps")),
    }
    done = await asyncio.to_thread(
        subprocess.run, [python, "-c", script], env=variables, cwd=bed.cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert site.hits["GET", f"/me?by={name[:4]}"] == 1, done.stdout + done.stderr


async def test_a_client_that_connects_for_each_call_is_pointed_to_session(bed, site):
    first = await bed.agent()
    await first.go(site / "me")
    await first.leave()
    assert "--session" in (await (await bed.agent()).fails("tab_gone", "browser_click", element="Send")).text
