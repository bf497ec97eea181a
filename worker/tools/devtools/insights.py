"""What a Chromium trace says about one tab. Plain functions of plain data; times in a trace are microseconds."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ....shared.text import clip, count

Event = dict[str, Any]
Finding = tuple[str, str]
"""A line for the summary, and the details."""
LONG_TASK = 50_000
MOST_LISTED = 10
_BLOCKING = ("blocking", "in_body_parser_blocking")


def _data(event: Event) -> dict[str, Any]:
    return event.get("args", {}).get("data") or {}


def _frame(event: Event) -> str | None:
    return event.get("args", {}).get("frame") or _data(event).get("frame")


def _ms(microseconds: float) -> str:
    return f"{microseconds / 1000:,.0f} ms"


def own_events(events: list[Event], main_frame: str) -> list[Event]:
    """Without what concerns other tabs, which the browser's own processes report too."""
    frames, processes = {main_frame}, set[int]()
    events = sorted(events, key=lambda event: event.get("ts", 0))
    announcements = [
        event for event in events if event["name"] in ("TracingStartedInBrowser", "FrameCommittedInBrowser")
    ]
    for event in announcements:
        for frame in _data(event).get("frames", [_data(event)]):
            if frame.get("frame") in frames or frame.get("parent") in frames:
                frames.add(frame["frame"])
                processes.add(frame.get("processId", 0))
    naming = ("process_name", "thread_name", "TracingStartedInBrowser")
    return [
        event
        for event in events
        if event["name"] in naming
        or (frame in frames if isinstance(frame := _frame(event), str) else event["pid"] in processes)
    ]


class Span:
    """The events of one page: from a navigation, or from the trace's start, to the next."""

    def __init__(self, events: list[Event], main_frame: str, url: str, navigation: Event | None) -> None:
        self.url, self.navigation, self._main_frame = url, navigation, main_frame
        self.start: float = (navigation or next(event for event in events if event["ts"]))["ts"]
        self._events: dict[str, list[Event]] = defaultdict(list)
        for event in events:
            self._events[event["name"]].append(event)
        self.requests: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, moment in (
            ("ResourceSendRequest", "sent"),
            ("ResourceReceiveResponse", "answered"),
            ("ResourceFinish", "finished"),
        ):
            for event in self._events[name]:
                request = self.requests[_data(event)["requestId"]]
                request.update({moment: _data(event).get("finishTime", 0) * 1e6 or event["ts"], **_data(event)})

    def _in_main_frame(self, name: str) -> list[Event]:
        return [event for event in self._events[name] if _frame(event) == self._main_frame]

    def _first_byte(self) -> float | None:
        document = self.requests.get(_data(self.navigation).get("navigationId", "")) if self.navigation else None
        timing = document and document.get("timing")
        return timing["requestTime"] * 1e6 + timing["receiveHeadersStart"] * 1e3 if timing else None

    def largest_paint(self) -> Finding:
        if not (self.navigation and (candidates := self._in_main_frame("largestContentfulPaint::Candidate"))):
            return "LCP: not measured", "This part of the trace has no page load with a paint."
        paint, first_byte = candidates[-1], self._first_byte() or self.start
        marks = [("TTFB", first_byte)]
        images = self._in_main_frame("LargestImagePaint::Candidate") if _data(paint).get("type") == "image" else []
        url = _data(images[-1]).get("imageUrl") if images else None
        # A trace cuts that address short.
        if image := next(
            (each for each in self.requests.values() if url and each.get("url", "").startswith(url)), None
        ):
            marks += [("Load delay", image["sent"]), ("Load duration", image.get("finished", paint["ts"]))]
        marks.append(("Render delay", paint["ts"]))
        phases = [
            f"{name}: {_ms(end - begin)}"
            for (name, end), (_, begin) in zip(marks, [("", self.start), *marks], strict=False)
        ]
        what = f"the image {clip(image['url'], 200)}" if image else _data(paint).get("type", "text")
        line = f"LCP: {_ms(paint['ts'] - self.start)} ({', '.join(phases)})"
        return line, f"{line}\nThe largest element is {_data(paint).get('nodeName', 'unknown')}, with {what}."

    def document_latency(self) -> Finding:
        first_byte = self._first_byte()
        line = f"Document's first byte: {_ms(first_byte - self.start) if first_byte else 'not measured'}"
        return line, f"{line}\nIt counts from the start of the navigation, so redirects and connecting are included."

    def layout_shifts(self) -> Finding:
        """CLS is the worst burst: shifts under 1 s apart, for 5 s at most."""
        bursts: list[list[Event]] = []
        for shift in [event for event in self._events["LayoutShift"] if not _data(event).get("had_recent_input")]:
            if not bursts or shift["ts"] - bursts[-1][-1]["ts"] > 1e6 or shift["ts"] - bursts[-1][0]["ts"] > 5e6:
                bursts.append([])
            bursts[-1].append(shift)

        def score(burst: list[Event]) -> float:
            return sum(_data(shift)["weighted_score_delta"] for shift in burst)

        def moves(shift: Event) -> str:
            nodes = _data(shift).get("impacted_nodes", [])
            return "; ".join(
                f"{node.get('debug_name', 'a box')} from {node['old_rect'][:2]} to {node['new_rect'][:2]}"
                for node in nodes
            )

        worst = max(bursts, key=score, default=list[Event]())
        listed = [f"at {_ms(shift['ts'] - self.start)}, {score([shift]):.3f}: {moves(shift)}" for shift in worst]
        return _with_list(f"CLS: {score(worst):.2f}", listed)

    def interactions(self) -> Finding:
        timings = [_data(event) for event in self._events["EventTiming"] if _data(event).get("interactionId")]
        longest = {each["interactionId"]: each for each in sorted(timings, key=lambda each: each["duration"])}
        if not (ranked := sorted(longest.values(), key=lambda each: -each["duration"])):
            return "INP: no interaction", "Record with autoStop=false, and click or type meanwhile."
        worst = ranked[len(ranked) // 50]  # One outlier in fifty is forgiven.
        same = [each for each in timings if each["interactionId"] == worst["interactionId"]]
        begin, end = min(each["processingStart"] for each in same), max(each["processingEnd"] for each in same)
        phases = {
            "Input delay": begin - worst["timeStamp"],
            "Processing": end - begin,
            "Presentation delay": max(0, worst["timeStamp"] + worst["duration"] - end),
        }
        return _with_list(
            f"INP: {worst['duration']:,.0f} ms ({worst['type']})",
            [f"{name}: {ms:,.0f} ms" for name, ms in phases.items()],
        )

    def long_tasks(self) -> Finding:
        scripts = [*self._events["FunctionCall"], *self._events["EvaluateScript"]]
        threads = {
            (event["pid"], event["tid"])
            for event in (*scripts, *self._events["ParseHTML"], *self._events["Layout"])
            if _frame(event)
        }
        tasks = [
            task
            for task in self._events["RunTask"]
            if task.get("dur", 0) > LONG_TASK and (task["pid"], task["tid"]) in threads
        ]

        def described(task: Event) -> str:
            inside = [
                each
                for each in scripts
                if task["ts"] <= each["ts"] <= task["ts"] + task["dur"] and _data(each).get("url")
            ]
            script = _data(max(inside, key=lambda each: each.get("dur", 0))) if inside else None
            cause = f", running {clip(script['url'], 200)}:{script.get('lineNumber', 0)}" if script else ""
            return f"{_ms(task['dur'])} at {_ms(task['ts'] - self.start)}{cause}"

        tasks.sort(key=lambda task: -task["dur"])
        line = f"Long tasks: {len(tasks)}" + (f", the longest {_ms(tasks[0]['dur'])}" if tasks else "")
        return _with_list(line, [described(task) for task in tasks[:MOST_LISTED]])

    def render_blocking(self) -> Finding:
        blocking = [
            each for each in self.requests.values() if each.get("renderBlocking") in _BLOCKING and "url" in each
        ]
        listed = [
            f"{clip(each['url'], 200)}: {_ms(each.get('finished', each['sent']) - each['sent'])}" for each in blocking
        ]
        return _with_list(f"Render-blocking: {count(len(blocking), 'request')}", listed)

    def findings(self) -> dict[str, Finding]:
        return {
            "LCPBreakdown": self.largest_paint(),
            "DocumentLatency": self.document_latency(),
            "CLSCulprits": self.layout_shifts(),
            "INPBreakdown": self.interactions(),
            "LongTasks": self.long_tasks(),
            "RenderBlocking": self.render_blocking(),
        }


def _with_list(line: str, items: list[str]) -> Finding:
    return line, "\n".join([line, *(f"- {item}" for item in items[:MOST_LISTED])])


def _spans(events: list[Event], main_frame: str, url: str) -> Iterator[tuple[str, Span]]:
    navigations = [
        event
        for event in events
        if event["name"] == "navigationStart" and _frame(event) == main_frame and _data(event).get("documentLoaderURL")
    ]
    ends = [*(event["ts"] for event in navigations), float("inf")]
    before = [event for event in events if event["ts"] < ends[0]]
    if not navigations or any(_data(event).get("interactionId") for event in before):
        yield "NO_NAVIGATION", Span(before, main_frame, "the page as the trace began" if navigations else url, None)
    for number, navigation in enumerate(navigations):
        during = [event for event in events if ends[number] <= event["ts"] < ends[number + 1]]
        yield f"NAVIGATION_{number}", Span(during, main_frame, _data(navigation)["documentLoaderURL"], navigation)


def analyse(events: list[Event], main_frame: str, url: str) -> tuple[str, dict[str, dict[str, str]]]:
    """The summary, and the details by insight set and insight."""
    lines, details = ["## Summary of the performance trace"], dict[str, dict[str, str]]()
    for name, span in _spans(events, main_frame, url):
        findings = span.findings()
        details[name] = {insight: text for insight, (_, text) in findings.items()}
        lines += [f"## insight set id: {name}", f"URL: {clip(span.url, 300)}"]
        lines += [f"- {line} (insight name: {insight})" for insight, (line, _) in findings.items()]
    return "\n".join([*lines, "performance_analyze_insight gives the details of each."]), details
