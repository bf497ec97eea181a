"""PDFs, Playwright traces and videos."""

import asyncio
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from playwright.async_api import BrowserContext, Error

from ...shared import system
from ...shared.errors import Code
from ...shared.ignoring import ignoring
from ...shared.replies.records import (
    SavedFile,
    phrase,
)
from ...shared.tasks import Tasks
from ...shared.tools import capabilities as tools
from ..errors import StepError
from ..sessions.contexts import check_alone
from ..sessions.files import stamped
from ..steps.step import Step
from ..tabs.tab import Tab
from .handlers import handler

MOST_QUEUED_BYTES = 20_000_000


@handler
async def save_pdf(step: Step, tool: tools.SavePdf) -> None:
    data = await step.focus.tab().page.pdf()
    path = await step.session.files.save(tool.filename or stamped("page", "pdf"), data, unique=not tool.filename)
    step.report.add(SavedFile(phrase("Saved to"), path))


@dataclass
class _ContextTrace:
    context: BrowserContext

    async def discard(self) -> None:
        with ignoring("its context has closed", Error):
            await self.context.tracing.stop()


@handler
async def start_tracing(step: Step, tool: tools.StartTracing) -> None:
    step.session.recordings.check_not_running("Playwright trace")
    context = step.session.contexts.of(await step.focus.tab_or_new())
    check_alone(context, "Tracing")
    await context.playwright.tracing.start(screenshots=True, snapshots=True)
    step.session.recordings.add("Playwright trace", _ContextTrace(context.playwright))
    step.report.say("Tracing has started.")


@handler
async def stop_tracing(step: Step, tool: tools.StopTracing) -> None:
    draft = step.session.files.new_folder() / "trace.zip"
    await step.session.recordings.take("Playwright trace", _ContextTrace).context.tracing.stop(path=draft)
    path = await step.session.files.save_file(stamped("trace", "zip"), draft, unique=True)
    step.session.files.discard(draft.parent)
    step.report.add(SavedFile(phrase("Saved the trace to"), path))
    step.report.say("Open it with `playwright show-trace`.")


@dataclass
class _Video:
    """Encoded by us, since Playwright takes no ffmpeg but the one that it downloads."""

    tab: Tab
    encoder: asyncio.subprocess.Process
    draft: Path
    filename: str | None
    frame: bytes = b""
    pacer: "asyncio.Task[None] | None" = None

    def receive(self, frame: Any) -> None:
        self.frame = frame["data"]

    def start(self, tasks: Tasks, fps: float) -> None:
        self.pacer = tasks.spawn(self._pace(fps))

    async def _pace(self, fps: float) -> None:
        """The browser sends a frame only on a change, so the last one is repeated."""
        assert self.encoder.stdin
        started = time.monotonic()
        written = 0
        while not self.tab.is_gone:
            if self.frame and self.encoder.stdin.transport.get_write_buffer_size() < MOST_QUEUED_BYTES:
                self.encoder.stdin.write(self.frame)
            written += 1
            await asyncio.sleep(started + written / fps - time.monotonic())

    async def finish(self) -> str:
        if self.pacer:
            self.pacer.cancel()
        with ignoring("its tab has closed", Error):
            await self.tab.page.screencast.stop()
        _, complaints = await self.encoder.communicate(self.frame or b"\n")
        return complaints.decode(errors="replace")

    async def discard(self) -> None:
        with ignoring("it has ended by itself", ProcessLookupError):
            self.encoder.kill()
        await self.finish()


@handler
async def start_video(step: Step, tool: tools.StartVideo) -> None:
    step.session.recordings.check_not_running("video")
    own = system.playwright_cache().glob("ffmpeg-*/ffmpeg-*")
    if not (ffmpeg := shutil.which("ffmpeg", path=step.search_path) or next(own, None)):
        raise StepError(
            Code.NOT_FOUND,
            "A video needs ffmpeg. Install it from your system's packages, or with `playwright install ffmpeg`.",
        )
    tab = await step.focus.tab_or_new()
    draft = step.session.files.new_folder() / "video.webm"
    width, height = (round(tool.size.width), round(tool.size.height)) if tool.size else (1280, 720)
    source = f"-loglevel error -f image2pipe -framerate {tool.fps:g} -c:v mjpeg -i pipe:0"
    fit = f"scale={width}:{height}:force_original_aspect_ratio=decrease,pad={width}:{height}"
    encoding = f"-vf {fit} -c:v vp8 -b:v 1M -deadline realtime -speed 8"
    encoder = await asyncio.create_subprocess_exec(
        ffmpeg, *source.split(), *encoding.split(), draft, stdin=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE
    )
    video = _Video(tab, encoder, draft, tool.filename)
    step.session.recordings.add("video", video)
    await tab.page.screencast.start(on_frame=video.receive, size={"width": width, "height": height})
    if tool.cursor:
        await tab.page.screencast.show_actions(cursor="pointer")
    video.start(step.session.tasks, tool.fps)
    step.report.say("The video has started.")


@handler
async def stop_video(step: Step, tool: tools.StopVideo) -> None:
    video = step.session.recordings.take("video", _Video)
    complaints = await video.finish()
    if video.encoder.returncode:
        raise StepError(
            Code.BROWSER_ERROR,
            "ffmpeg made no video: {cause} Record for longer, or check ffmpeg.",
            cause=complaints[-300:],
        )
    path = await step.session.files.save_file(
        video.filename or stamped("video", "webm"), video.draft, unique=not video.filename
    )
    step.session.files.discard(video.draft.parent)
    step.report.add(SavedFile(phrase("Saved the video to"), path))


@handler
async def video_chapter(step: Step, tool: tools.VideoChapter) -> None:
    await step.focus.tab().page.screencast.show_chapter(
        tool.title, description=tool.description, duration=tool.duration
    )
    step.report.say("The chapter's card was shown.")


@handler
async def show_actions(step: Step, tool: tools.ShowActions) -> None:
    style = tool.style and msgspec.to_builtins(tool.style)
    await step.focus.tab().page.screencast.show_actions(
        cursor=tool.cursor, duration=tool.duration, position=tool.position, style=style
    )
    step.report.say("Actions are captioned.")


@handler
async def hide_actions(step: Step, tool: tools.HideActions) -> None:
    await step.focus.tab().page.screencast.hide_actions()
    step.report.say("Actions are not captioned.")
