"""Performance traces, heap snapshots and Lighthouse audits."""

import asyncio
import gzip
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.async_api import Error

from ....shared.errors import Code, FleetError
from ....shared.ignoring import ignoring
from ....shared.replies.records import (
    SavedFile,
    ScriptValue,
    Text,
    phrase,
)
from ....shared.tools import devtools as tools
from ...browser.browser import Browser
from ...errors import StepError
from ...sessions.files import stamped
from ...steps.step import Step
from ...tabs.tab import Tab
from .. import navigation
from ..handlers import handler
from ..scripts import run_in_node
from . import insights

TRACE = "performance trace"
CATEGORIES = [
    "blink.console", "blink.user_timing", "devtools.timeline", "loading", "latencyInfo", "v8.execute", "v8",
    *(f"disabled-by-default-{name}" for name in ("devtools.timeline", "devtools.timeline.frame", "v8.cpu_profiler")),
]  # fmt: skip


@dataclass
class _PerformanceTrace:
    browser: Browser
    tab: Tab
    filename: str | None

    async def finish(self) -> str:
        completions: list[dict[str, Any]] = []

        def completed(event: dict[str, Any]) -> None:
            completions.append(event)
            self.tab.changed.notify()

        try:
            with self.tab.devtools.listening("Tracing.tracingComplete", completed):
                await self.tab.send("Tracing.end")
                await self.tab.changed.until(lambda: completions or self.tab.page.is_closed())
        finally:
            self.release()
        if not completions:
            raise StepError(Code.TAB_GONE, "The traced tab was closed, and its trace is lost. Record another.")
        stream = {"handle": completions[0]["stream"]}
        pieces: list[str] = []
        ended = False
        while not ended:
            piece = await self.tab.send("IO.read", {**stream, "size": 2**20})
            pieces.append(piece["data"])
            ended = piece["eof"]
        await self.tab.send("IO.close", stream)
        return "".join(pieces)

    def release(self, _page: object = None) -> None:
        self.browser.end_trace(self)

    async def discard(self) -> None:
        with ignoring("its tab has closed", Error):
            await self.tab.send("Tracing.end")
        self.release()


@handler
async def start_trace(step: Step, tool: tools.StartTrace) -> None:
    step.session.recordings.check_not_running(TRACE)
    tab = step.focus.tab()
    trace = _PerformanceTrace(step.browser, tab, tool.filePath)
    step.browser.begin_trace(trace)
    step.session.recordings.add(TRACE, trace)
    tab.page.once("close", trace.release)
    try:
        await tab.send(
            "Tracing.start", {"transferMode": "ReturnAsStream", "traceConfig": {"includedCategories": CATEGORIES}}
        )
        if tool.reload:
            await navigation.reload(step, tab, ignore_cache=tool.ignoreCache)
            step.report.show_no_page()
    except BaseException:
        step.session.tasks.spawn(step.session.recordings.take(TRACE, _PerformanceTrace).discard())
        raise
    if tool.autoStop:
        await tab.page.wait_for_load_state()
        await stop_trace(step, tools.StopTrace())
    else:
        step.report.say("The trace is recording. Stop it with performance_stop_trace.")


@handler
async def stop_trace(step: Step, tool: tools.StopTrace) -> None:
    trace = step.session.recordings.take(TRACE, _PerformanceTrace)
    target_id = trace.tab.devtools.target_id
    with step.focus.patiently():
        try:
            # Paints and interactions are logged once their frame is on screen.
            with ignoring("the trace is still worth having", TimeoutError, Error):
                await asyncio.wait_for(trace.tab.frames.main.read(lambda reader: reader.painted(100)), 2)
        finally:
            finishing = step.session.tasks.spawn(trace.finish(), Error, FleetError)
        text = await asyncio.shield(finishing)
        events = await asyncio.to_thread(lambda: insights.own_events(json.loads(text)["traceEvents"], target_id))
        summary, found = await asyncio.to_thread(insights.analyse, events, target_id, trace.tab.url)
    step.session.recordings.keep_insights(found)
    step.report.give(Text(summary))
    if path := tool.filePath or trace.filename:
        data = json.dumps({"traceEvents": events}).encode()
        saved = await step.session.files.save(
            path, await asyncio.to_thread(gzip.compress, data, 5) if path.endswith(".gz") else data
        )
        step.report.add(SavedFile(phrase("Saved the trace to"), saved))


@handler
async def analyze_insight(step: Step, tool: tools.AnalyzeInsight) -> None:
    if not (sets := step.session.recordings.insights):
        raise StepError(Code.NOT_FOUND, "You have no finished trace. Record one with performance_start_trace.")
    if not (found := sets.get(tool.insightSetId)):
        raise StepError(
            Code.NOT_FOUND,
            "There is no insight set {name:q}. The sets are: {sets}.",
            name=tool.insightSetId,
            sets=[*sets],
        )
    if tool.insightName not in found:
        raise StepError(
            Code.NOT_FOUND,
            "There is no insight {name:q}. The insights are: {found}.",
            name=tool.insightName,
            found=[*found],
        )
    step.report.give(Text(f"## {tool.insightName}\n{found[tool.insightName]}"))


@handler
async def take_memory_snapshot(step: Step, tool: tools.TakeMemorySnapshot) -> None:
    tab = step.focus.tab()
    chunks: list[dict[str, Any]] = []
    with step.focus.patiently(), tab.devtools.listening("HeapProfiler.addHeapSnapshotChunk", chunks.append):
        await tab.send("HeapProfiler.takeHeapSnapshot")
    await step.give(ScriptValue("".join(each["chunk"] for each in chunks)), tool.filePath)


def _lighthouse(step: Step) -> Path:
    """The folder of the package whose command is on the client's PATH, or in its node_modules."""
    if command := shutil.which("lighthouse", path=step.search_path):
        beside = Path(command).parent
        for folder in (
            Path(command).resolve().parents[1],
            beside / "node_modules/lighthouse",
            beside.parent / "lighthouse",
        ):
            if (folder / "core/index.js").exists():
                return folder
    raise StepError(
        Code.NOT_FOUND, "Lighthouse is not installed. Run `npm install --global lighthouse`, and try again."
    )


@handler
async def lighthouse_audit(step: Step, tool: tools.LighthouseAudit) -> None:
    tab = step.focus.tab()
    folder = step.session.files.new_folder()
    audit = {"package": str(_lighthouse(step)), "mode": tool.mode, "device": tool.device, "folder": str(folder)}
    if tool.mode == "navigation" and tab.requests.was_posted:
        raise StepError(Code.CONFLICT, "Reloading this page would send its form again. Use the mode `snapshot`.")
    step.browser.begin_trace(step)
    try:
        step.report.give(Text(json.loads(await run_in_node(step, tab, {"audit": audit}))))
    finally:
        step.browser.end_trace(step)
        restoring = tab.tasks.spawn(tab.emulator.restore_size())
    await restoring
    for kind in ("json", "html"):
        name = f"{tool.outputDirPath}/report.{kind}" if tool.outputDirPath else stamped("lighthouse", kind)
        path = await step.session.files.save_file(name, folder / f"report.{kind}", unique=not tool.outputDirPath)
        step.report.add(SavedFile(phrase("Report:"), path))
    step.session.files.discard(folder)
