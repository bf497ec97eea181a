"""Samples as tables, as ratios, and as a chart."""

import html
from collections import defaultdict

from figures import percentile, table

OURS, OURS_DEFAULT, PLAYWRIGHT = "browserfleet", "browserfleet, own build", "@playwright/mcp"
CHARTED = [
    "click, small page",
    "click, 500 rows",
    "navigate, small page",
    "navigate, library/functions.html",
    "evaluate",
    "screenshot",
]


def _figure(value):
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}"


class Results:
    def __init__(self):
        self.samples = defaultdict(lambda: defaultdict(list))

    def add(self, measure, server, value, right=True, size=0):
        self.samples[measure][server].append((value, right, size))

    def median(self, measure, server=OURS, column=0):
        return percentile([sample[column] for sample in self.samples[measure][server]], 50)

    def best_peer(self, measure, best=min):
        return best(
            self.median(measure, server) for server in self.samples[measure] if server not in (OURS, OURS_DEFAULT)
        )

    def cell(self, measure, server):
        if not (samples := self.samples[measure].get(server)):
            return ""
        values, rights, sizes = zip(*samples, strict=True)
        text = _figure(percentile(values, 50)) + f" / {_figure(percentile(values, 95))}" * (len(values) > 1)
        text += f", {max(sizes) / 1000:.0f} kB" * (max(sizes) > 2000)
        return text + f", **{rights.count(False)} of {len(rights)} wrong**" * (not all(rights))

    def all_right(self):
        return all(
            right
            for each in self.samples.values()
            for name in (OURS, OURS_DEFAULT)
            for _, right, _ in each.get(name, ())
        )

    def figures(self):
        servers = list(
            dict.fromkeys(
                server
                for each in self.samples.values()
                for server in sorted(each, key=lambda name: not name.startswith(OURS))
            )
        )
        return table(
            ["median / p95", *servers],
            [[measure, *(self.cell(measure, server) for server in servers)] for measure in self.samples],
        )

    def _base(self, measure, server):
        """What `server`'s figure is divided by, in words and as a number."""
        if measure.endswith("50,000 rows"):
            return "5,000 rows", self.median(measure.replace("50,000", "5,000"), server)
        if measure == "click, 5,000 rows":
            return "a click on a small page", self.median("click, small page", server)
        if measure in ("click, 300 ms fetch", "click, 250 ms timer"):
            return "the delay + 60 ms", int(measure.split()[1]) + 60
        if measure.startswith("first page"):
            return f"{PLAYWRIGHT}'s first page", self.median("first page", PLAYWRIGHT)
        if measure.startswith(("memory", "initialize")):
            return PLAYWRIGHT, self.median(measure, PLAYWRIGHT)
        return "the fastest peer", self.best_peer(measure, max if measure.startswith("steps") else min)

    def ratios(self):
        rows = []
        for measure in [each for each in self.samples if each != "memory, 5,000 rows"]:
            ratios = [self.median(measure, server) / self._base(measure, server)[1] for server in (OURS, OURS_DEFAULT)]
            rows.append([measure, self._base(measure, OURS)[0], *(f"{ratio:.2f}" for ratio in ratios)])
        return table(["measure", "as a ratio to", "same build", "own build"], rows)

    def chart(self):
        parts, y = [], 10
        for measure in CHARTED:
            medians = {
                server: self.median(measure, server) for server in self.samples[measure] if server != OURS_DEFAULT
            }
            parts.append(f'<text x="10" y="{(y := y + 24)}" font-weight="bold">{html.escape(measure)}</text>')
            for server, value in sorted(medians.items(), key=lambda item: item[1]):
                width, y = 420 * value / max(medians.values()), y + 18
                parts.append(f'<text x="190" y="{y}" text-anchor="end">{html.escape(server)}</text>')
                parts.append(
                    f'<rect x="200" y="{y - 11}" width="{width:.0f}" height="13" fill="{"#1a6fdf" if server == OURS else "#aab"}"/>'
                )
                parts.append(f'<text x="{206 + width:.0f}" y="{y}">{_figure(value)} ms</text>')
        frame = f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{y + 20}" font-family="sans-serif" font-size="12">'
        return "\n".join([frame, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
