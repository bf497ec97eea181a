"""Outcomes as Markdown tables."""

import statistics
from collections import Counter
from dataclasses import dataclass, field

from figures import table

from .judge import Outcome, Verdict


@dataclass
class Score:
    title: str
    ours: list[Outcome] = field(default_factory=list[Outcome])
    peer: list[Outcome] = field(default_factory=list[Outcome])

    def count(self, *verdicts: Verdict) -> int:
        return sum(each.verdict in verdicts for each in self.ours)

    def pending(self) -> list[bool]:
        return [each.pending_was_right for each in self.ours if each.pending_was_right is not None]

    def pairs(self) -> list[tuple[Outcome, Outcome]]:
        """The steps that both did: an error's cost says nothing of a task's."""
        return [pair for pair in zip(self.ours, self.peer, strict=False) if all(each.is_done for each in pair)]

    def costs(self, measure: str) -> tuple[float, float]:
        """Ours and the peer's."""
        pairs = self.pairs()
        ours = sum(getattr(each.account, measure) for each, _ in pairs)
        peer = sum(getattr(each.account, measure) for _, each in pairs)
        return ours, peer

    def ratio(self, measure: str) -> float:
        ours, peer = self.costs(measure)
        return ours / peer if peer else float("nan")

    def row(self) -> list[object]:
        cells = [
            self.title,
            len(self.ours),
            *map(self.count, Verdict),
            f"{sum(self.pending())} of {len(self.pending())}",
        ]
        if self.peer:
            cells.append(sum(each.verdict == Verdict.RIGHT for each in self.peer))
            cells.append(sum(each.is_done for each in self.peer))
            cells.append("{:.1f} / {:.1f}".format(*(size / 1000 for size in self.costs("bytes"))))
            cells.append(f"{self.ratio('bytes'):.2f}")
            cells.append("{:.1f} / {:.1f}".format(*self.costs("seconds")))
            cells.append(f"{self.ratio('seconds'):.2f}")
        return cells


def report(scores: list[Score]) -> str:
    total = Score("**all**")
    for score in scores:
        total.ours += score.ours
        total.peer += score.peer
    head = ["app", "steps", *Verdict, '"Still pending" right']
    if total.peer:
        head += ["peer: right", "peer: done", "kB, ours / peer", "ratio", "seconds, ours / peer", "ratio"]
    rows = [score.row() for score in [*scores, total]]
    return table(head, rows) + "\n" + table(["measure", "figure", "target"], _targets(scores, total))


def report_readings(readings: list[tuple[int, int, str]]) -> str:
    """A large page counts as read in part if fewer elements were read than its outline has lines."""
    kinds: Counter[str] = Counter()
    for elements, lines, obstacle in readings:
        if obstacle != "none":
            kinds[f"whole: {obstacle}"] += 1
        else:
            kinds["in part" if elements < lines else "whole, or nearly: new, or much has changed"] += 1
    return table(["a frame was read", "times"], [[kind, count] for kind, count in kinds.most_common()])


def _targets(scores: list[Score], total: Score) -> list[list[str]]:
    def target(words: str, is_met: bool) -> str:
        return words if is_met else f"{words}, **missed**"

    right = total.count(Verdict.RIGHT) / len(total.ours)
    rows = [
        ["steps right", f"{right:.1%}", target("≥ 97%", right >= 0.97)],
        [
            "steps right, or early with a warning",
            f"{total.count(Verdict.RIGHT, Verdict.WARNED) / len(total.ours):.1%}",
            "",
        ],
        ["false", str(total.count(Verdict.FALSE)), target("0", not total.count(Verdict.FALSE))],
        ["early without a warning", str(total.count(Verdict.EARLY)), target("0", not total.count(Verdict.EARLY))],
        ["refs refused as stale, and looked up again", str(sum(each.account.stale_refs for each in total.ours)), ""],
    ]
    if pending := total.pending():
        share = statistics.mean(pending)
        rows.append(['"Still pending" right', f"{share:.0%}", target("≥ 50%", share >= 0.5)])
    if total.peer:
        for name, measure, limit in (("bytes", "bytes", 0.2), ("time", "seconds", 0.5)):
            ratio = total.ratio(measure)
            rows.append([f"{name}, to the peer's", f"{ratio:.2f}", target(f"≤ {limit}", ratio <= limit)])
            rows.append(
                [f"{name}, in the median app", f"{statistics.median(each.ratio(measure) for each in scores):.2f}", ""]
            )
        steps = [ours.account.seconds / peer.account.seconds for ours, peer in total.pairs() if peer.account.seconds]
        rows.append(["time, in the median step", f"{statistics.median(steps):.2f}", ""])
        ours, peer = total.costs("bytes")
        everything = peer + total.costs("unread_bytes")[1]
        rows.append(["bytes, if the peer reads every snapshot file", f"{ours / max(1, everything):.2f}", ""])
    return rows
