"""Performance traces, heap snapshots and Lighthouse audits."""

import asyncio
import contextlib
import gzip
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import Error

from ...shared.errors import Code, FleetError
from ...shared.text import quote
from ...shared.tools import devtools as tools
from .. import insights
from ..browser import Browser
from ..emulation import restore_emulation
from ..files import stamped
from ..step import Step
from ..tab import Tab
from . import navigation
from .handlers import handler
from .recordings import check_not_running, take_running
from .scripts import run_in_node

TRACE = "performance trace"
CATEGORIES = [
    "blink.console", "blink.user_timing", "devtools.timeline", "loading", "latencyInfo", "v8.execute", "v8",
    *(f"disabled-by-default-{name}" for name in ("devtools.timeline", "devtools.timeline.frame", "v8.cpu_profiler")),
]  # fmt: skip


def _take_turn(step: Step, holder: object) -> None:
    if step.browser.tracing:
        problem = "Chromium records one trace at a time, and another session's is running."
        raise FleetError(Code.CONFLICT, f"{problem} Try again later, or use a browser of your own.")
    step.browser.tracing = holder


@dataclass
class _Trace:
    browser: Browser
    tab: Tab
    filename: str | None

    async def finish(self) -> str:
        try:
            with self.tab.listening("Tracing.tracingComplete") as completions:
                await self.tab.send("Tracing.end")
                await self.tab.changed.until(lambda: completions or self.tab.page.is_closed())
        finally:
            self.release()
        if not completions:
            raise FleetError(Code.TAB_GONE, "The traced tab was closed, and its trace is lost. Record another.")
        stream, pieces, ended = {"handle": completions[0]["stream"]}, list[str](), False
        while not ended:
            piece = await self.tab.send("IO.read", {**stream, "size": 2**20})
            pieces.append(piece["data"])
            ended = piece["eof"]
        await self.tab.send("IO.close", stream)
        return "".join(pieces)

    def release(self, _page: object = None) -> None:
        if self.browser.tracing is self:
            self.browser.tracing = None

    async def discard(self) -> None:
        with contextlib.suppress(Error):
            await self.tab.send("Tracing.end")
        self.release()


@handler
async def start_trace(step: Step, tool: tools.StartTrace) -> None:
    check_not_running(step, TRACE)
    tab = step.tab()
    _take_turn(step, trace := _Trace(step.browser, tab, tool.filePath))
    step.seat.recordings[TRACE] = trace
    tab.page.once("close", trace.release)
    try:
        await tab.send(
            "Tracing.start", {"transferMode": "ReturnAsStream", "traceConfig": {"includedCategories": CATEGORIES}}
        )
        if tool.reload:
            await navigation.reload(step, tab, ignore_cache=tool.ignoreCache)
            step.reply.page = None
    except BaseException:
        step.seat.tasks.spawn(step.seat.recordings.pop(TRACE).discard())
        raise
    if tool.autoStop:
        await tab.page.wait_for_load_state()
        await stop_trace(step, tools.StopTrace())
    else:
        step.reply.say("The trace is recording. Stop it with performance_stop_trace.")


@handler
async def stop_trace(step: Step, tool: tools.StopTrace) -> None:
    trace = take_running(step, TRACE, _Trace)
    step.patient = True
    try:
        with contextlib.suppress(TimeoutError):  # Paints and interactions are logged once their frame is on screen.
            await asyncio.wait_for(trace.tab.frames.main.read(lambda reader: reader.painted(100)), 2)
    finally:
        text = await asyncio.shield(step.seat.tasks.spawn(trace.finish(), Error))
    events = await asyncio.to_thread(lambda: insights.own_events(json.loads(text)["traceEvents"], trace.tab.target_id))
    summary, step.seat.insights = await asyncio.to_thread(insights.analyse, events, trace.tab.target_id, trace.tab.url)
    step.reply.result = step.seat.mask(summary)
    if path := tool.filePath or trace.filename:
        data = json.dumps({"traceEvents": events}).encode()
        saved = await step.seat.files.save(
            path, await asyncio.to_thread(gzip.compress, data, 5) if path.endswith(".gz") else data
        )
        step.reply.say(f"Saved the trace to {saved}")


@handler
async def analyze_insight(step: Step, tool: tools.AnalyzeInsight) -> None:
    if not (sets := step.seat.insights):
        raise FleetError(Code.NOT_FOUND, "You have no finished trace. Record one with performance_start_trace.")
    if not (found := sets.get(tool.insightSetId)):
        raise FleetError(
            Code.NOT_FOUND, f"There is no insight set {quote(tool.insightSetId)}. The sets are: {', '.join(sets)}."
        )
    if tool.insightName not in found:
        raise FleetError(
            Code.NOT_FOUND, f"There is no insight {quote(tool.insightName)}. The insights are: {', '.join(found)}."
        )
    step.reply.result = step.seat.mask(f"## {tool.insightName}\n{found[tool.insightName]}")


@handler
async def take_memory_snapshot(step: Step, tool: tools.TakeMemorySnapshot) -> None:
    tab, step.patient = step.tab(), True
    with tab.listening("HeapProfiler.addHeapSnapshotChunk") as chunks:
        await tab.send("HeapProfiler.takeHeapSnapshot")
    await step.give("".join(each["chunk"] for each in chunks), tool.filePath)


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
    raise FleetError(
        Code.NOT_FOUND, "Lighthouse is not installed. Run `npm install --global lighthouse`, and try again."
    )


@handler
async def lighthouse_audit(step: Step, tool: tools.LighthouseAudit) -> None:
    tab, folder = step.tab(), step.seat.files.new_folder()
    audit = {"package": str(_lighthouse(step)), "mode": tool.mode, "device": tool.device, "folder": str(folder)}
    if tool.mode == "navigation" and tab.posted:
        raise FleetError(Code.CONFLICT, "Reloading this page would send its form again. Use the mode `snapshot`.")
    _take_turn(step, step)
    try:
        step.reply.result = step.seat.mask(json.loads(await run_in_node(step, tab, {"audit": audit})))
    finally:
        step.browser.tracing = None
        await restore_emulation(tab)
    for kind in ("json", "html"):
        name = f"{tool.outputDirPath}/report.{kind}" if tool.outputDirPath else stamped("lighthouse", kind)
        step.reply.say(
            f"Report: {await step.seat.files.save_file(name, folder / f'report.{kind}', unique=not tool.outputDirPath)}"
        )
    step.seat.files.discard(folder)
