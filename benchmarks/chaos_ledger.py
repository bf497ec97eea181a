"""What a run of chaos.py has counted and found, and its report."""

import json
import sys
import time
from collections import Counter, defaultdict, deque

from figures import percentile, table

WORK = [
    "calls",
    "logins checked",
    "stops and launches",
    "forms completed",
    "forms given up after a warning",
    "submissions",
    "keys used again",
    "fields entered again after state_lost",
    "downloads saved",
    "downloads reported as failed",
    "downloads reported by a later reply",
    "failed instances revived",
]
VIOLATIONS = [
    "lost logins",
    "typed values lost in silence",
    "pages lost in silence",
    "empty submissions",
    "double submissions",
    "keys that changed their answer",
    "unanswered calls",
    "stumps or missing files",
    "downloads never reported",
    "passwords stored",
    "leftover processes",
    "unexpected errors",
]


class Ledger:
    def __init__(self):
        self.counts = Counter()
        self.errors = Counter()
        self.losses = Counter()
        self.faults = Counter()
        self.phases = Counter()
        self.recoveries = defaultdict(list)
        self._last_faults = deque(maxlen=10)
        self._started = time.monotonic()

    @property
    def now(self):
        return time.monotonic() - self._started

    @property
    def violations(self):
        return sum(self.counts[name] for name in VIOLATIONS)

    def add_fault(self, fault, place, phases):
        self.faults[fault] += 1
        self.phases.update(phases)
        self._last_faults.append(f"{self.now:8.2f} {fault} ({place}), during: {', '.join(phases)}")
        if self.faults.total() % 50 == 0:
            done = f"{self.counts['forms completed']} forms, {self.violations} violations"
            print(f"{self.now:.0f} s: {self.faults.total()} faults, {done}", flush=True)

    def violate(self, kind, evidence, calls=()):
        assert kind in VIOLATIONS
        self.counts[kind] += 1
        lines = [f"\nVIOLATION at {self.now:.2f} s, {kind}: {evidence}", *calls, "Last faults:", *self._last_faults]
        print("\n".join(lines), file=sys.stderr, flush=True)

    def report(self):
        """Whether work was done, and every promise held."""
        times = {name: self.recoveries[name] for name in sorted(self.faults)}
        rows = [["all", self.faults.total(), *_spread([each for some in times.values() for each in some])]]
        rows += [[name, self.faults[name], *_spread(each)] for name, each in times.items()]
        print(table(["fault, under load", "delivered", "recovery p50 s", "p99 s"], rows))
        print(table(["landed during (one or more)", "faults"], self.phases.most_common()))
        print(table(["work", "count"], [[name, self.counts[name]] for name in WORK]))
        print(table(["what state_lost named", "times"], self.losses.most_common()))
        print(table(["violation", "count"], [[name, self.counts[name]] for name in VIOLATIONS]))
        print("Failed calls:", json.dumps(self.errors), flush=True)
        return bool(self.counts["forms completed"] and self.counts["logins checked"] and not self.violations)


def _spread(seconds):
    return [f"{percentile(seconds, rank):.1f}" if seconds else "-" for rank in (50, 99)]
