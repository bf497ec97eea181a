"""The same MiniWoB++ episodes in browserfleet's Gymnasium environment and in BrowserGym; forks; and many resets.

uv run python benchmarks/episodes.py [beside] [forks] [resets] [--resets 2000] [--browser PATH]

Each observation has a tree, boxes and a screenshot, and each episode must end with a reward of 1.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "examples")]

import psutil
from browserfleet import ClientSettings, SyncFleet
from browserfleet.gym import BrowserEnv
from browserfleet.supervisor.browsers import find_browser
from figures import percentile, table
from gymnasium.utils.env_checker import data_equivalence
from harness import Bed, packages
from harness.bed import megabytes
from miniwob_episodes import JUDGE, SETUP, VIEWPORT, policy, serve

TASKS = ("click-test", "click-button", "enter-text", "login-user")
SEEDS = 5
FORKS = 20
IN_BROWSERGYM = """
import json, re, sys, time
import browsergym.miniwob, gymnasium
from browsergym.core import _get_global_playwright

chromium = _get_global_playwright().chromium
launch = chromium.launch
chromium.launch = lambda **options: launch(**options, executable_path=sys.argv[1])
for line in sys.stdin:
    task, seed = json.loads(line)
    env = gymnasium.make(f"browsergym/miniwob.{task}")
    env.reset(seed=seed)  # A reset in a run of episodes also ends the one before.
    started = time.perf_counter()
    seen, _ = env.reset(seed=seed)
    reset, steps = time.perf_counter() - started, []
    quoted = re.findall(r'"([^"]*)"', seen["goal"])
    nodes = [(each["role"]["value"], each.get("name", {}).get("value"), each.get("browsergym_id")) for each in seen["axtree_object"]["nodes"]]
    fields = [] if task == "click-button" else [bid for role, _, bid in nodes if role == "textbox"]
    button = [bid for role, name, bid in nodes if role == "button" and (task != "click-button" or name == quoted[0])][-1]
    for step in [*(f"fill({bid!r}, {text!r})" for bid, text in zip(fields, quoted)), f"click({button!r})"]:
        started = time.perf_counter()
        _, reward, *_ = env.step(step)
        steps.append(time.perf_counter() - started)
    env.close()
    print(json.dumps([reset, steps, reward]), flush=True)
"""


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def episode(env: BrowserEnv, task: str, seed: int):
    """Its times and reward, and what it has seen."""
    (seen, _), reset = timed(lambda: env.reset(seed=seed))
    observations, steps = [seen], []
    for step in policy(task, seen["goal"], list(env.elements)):
        (seen, reward, *_), seconds = timed(lambda step=step: env.step(step))
        observations.append(seen)
        steps.append(seconds)
    return (reset, steps, reward), observations


def environment(fleet: SyncFleet, **start: str) -> BrowserEnv:
    return BrowserEnv(**start, setup=SETUP, judge=JUDGE, viewport=VIEWPORT, screenshot=True, client=fleet)


def save(fleet: SyncFleet, url: str, name: str, *, has_storage: bool = False) -> str:
    with fleet.session(settings={"viewport_size": "{}x{}".format(*VIEWPORT)}) as session:
        session.browser_navigate(url)
        session.browser_evaluate("document.cookie = 'user=ada'")
        if has_storage:
            session.browser_evaluate("localStorage.user = 'ada'")
        session.browser_savepoint("save", name=name)
    return name


def beside(fleet: SyncFleet, pages: str, python: Path, browser: str) -> None:
    starts = {
        "browserfleet, from an address": lambda url: {"url": url},
        "from a save point with a cookie": lambda url: {"savepoint": save(fleet, url, "cookie")},
        "and with localStorage": lambda url: {"savepoint": save(fleet, url, "storage", has_storage=True)},
    }
    results = {name: [] for name in ("BrowserGym", *starts)}
    repeats = []
    variables = {**os.environ, **packages.NO_TELEMETRY, "MINIWOB_URL": f"{pages}/miniwob/"}
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, "-c", IN_BROWSERGYM, browser], env=variables, **streams) as peer:
        for task in TASKS:
            for seed in range(SEEDS):
                print(json.dumps([task, seed]), file=peer.stdin, flush=True)
                results["BrowserGym"].append(json.loads(peer.stdout.readline()))
                for name, start in starts.items():
                    with environment(fleet, **start(f"{pages}/miniwob/{task}.html")) as env:
                        _, before = episode(env, task, seed)
                        result, again = episode(env, task, seed)
                    results[name].append(result)
                    repeats += zip(before, again, strict=True)
    rows, base = [], None
    for name, each in results.items():
        resets, steps = [reset for reset, _, _ in each], [step for _, steps, _ in each for step in steps]
        medians = [statistics.median(resets), statistics.median(steps)]
        base = base or medians
        shown = [
            f"{median * 1000:.0f} / {percentile(times, 95) * 1000:.0f}"
            for median, times in zip(medians, (resets, steps), strict=True)
        ]
        solved = sum(reward == 1 for *_, reward in each)
        rows.append(
            [
                name,
                *shown,
                *(f"{ours / theirs:.3f}" for ours, theirs in zip(medians, base, strict=True)),
                f"{solved} of {len(each)}",
            ]
        )
    print(table(["ms, median / p95", "reset", "step", "reset, ratio", "step, ratio", "solved"], rows))
    for key in repeats[0][0]:
        print(
            f"The same seed gave the same {key} in {sum(data_equivalence(one[key], two[key], exact=True) for one, two in repeats)} of {len(repeats)}."
        )


def memory(bed: Bed) -> float:
    return megabytes([*bed.processes(), psutil.Process(bed.status()["pid"])])


def forks(bed: Bed, fleet: SyncFleet, pages: str) -> None:
    name = save(fleet, f"{pages}/miniwob/login-user.html", "forked", has_storage=True)
    sizes = []
    for count in (2, FORKS):
        for _ in range(count):
            fleet.session(savepoint=name).browser_observe(screenshot=True)
        time.sleep(3)
        sizes.append(memory(bed))
    print(f"A further fork takes {(sizes[1] - sizes[0]) / FORKS:.1f} MB, over {FORKS} of them.")


def resets(bed: Bed, fleet: SyncFleet, pages: str, count: int) -> None:
    samples = []
    with environment(
        fleet, savepoint=save(fleet, f"{pages}/miniwob/click-test.html", "again", has_storage=True)
    ) as env:
        for seed in range(count):
            (reset, _, reward), _ = episode(env, "click-test", seed)
            assert reward == 1
            if seed % 10 == 9:
                descriptors = sum(each.num_fds() for each in bed.processes() if each.is_running())
                samples.append((memory(bed), descriptors, reset * 1000))
    size = len(samples) // 5
    parts = [samples[start : start + size] for start in range(0, 5 * size, size)]
    names = ("memory, MB", "file descriptors", "reset, ms")
    rows = [
        [name, *(f"{statistics.median(each[index] for each in part):.0f}" for part in parts)]
        for index, name in enumerate(names)
    ]
    print(table([f"median, by fifth of {count:,} resets", *"12345"], rows))
    print(f"Restarts of the browser: {bed.status()['instances'][0]['restarts']}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["beside", "forks", "resets"])
    parser.add_argument("--resets", type=int, default=2_000)
    parser.add_argument("--browser", help="The build that both use. Default: Chromium's headless shell.")
    given = parser.parse_args()
    python = packages.from_pypi("browsergym-miniwob==0.14.3", "miniwob==1.1.0")
    pages = serve(next(python.parents[1].glob("lib/*/site-packages/miniwob/html")))
    browser = given.browser or find_browser(os.environ["PATH"], prefer_shell=True)
    for part in given.parts:
        with tempfile.TemporaryDirectory(prefix="episodes-") as folder:
            async with Bed(Path(folder)) as bed:
                with SyncFleet(
                    home=bed.home.root, settings=ClientSettings(headless=True, executable_path=browser)
                ) as fleet:
                    if part == "beside":
                        beside(fleet, pages, python, browser)
                    elif part == "forks":
                        forks(bed, fleet, pages)
                    else:
                        resets(bed, fleet, pages, given.resets)


if __name__ == "__main__":
    asyncio.run(main())
