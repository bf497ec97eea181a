"""Runs eight MiniWoB++ tasks side by side, with a scripted policy, and prints the rewards.

uv run --extra gym --with miniwob python examples/miniwob_episodes.py [--episodes 5]
"""

import argparse
import functools
import http.server
import importlib.util
import re
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from browserfleet import Element, SyncFleet
from browserfleet.gym import BrowserEnv, action

TASKS = (
    "click-test", "click-button", "click-dialog", "enter-text", "enter-password", "login-user", "choose-list",
    "focus-text",
)  # fmt: skip
# The pages' own clock would end a slow episode, and their score board would differ between two runs of one seed.
SETUP = """() => {
  core.EPISODE_MAX_TIME = 1e9;
  core.startEpisodeReal();
  core.clearTimer();
  document.getElementById("reward-display").style.display = "none";
  const goal = core.getUtterance();
  return goal.utterance ?? goal;
}"""
JUDGE = "[WOB_RAW_REWARD_GLOBAL, WOB_DONE_GLOBAL]"
VIEWPORT = (332, 214)


def policy(task: str, goal: str, elements: list[Element]) -> Iterator[dict]:
    def numbers(role: str, name: str | None = None) -> list[int]:
        return [number for number, each in enumerate(elements) if each.role == role and name in (None, each.name)]

    quoted = re.findall(r'"([^"]*)"', goal)
    fields = numbers("textbox")
    if task == "focus-text":
        yield action("click", fields[0])
        return
    if task == "choose-list":
        yield action("select", numbers("combobox")[0], re.fullmatch(r"Select (.*) from the list.*", goal)[1])
    elif task != "click-button":
        for number, text in zip(fields, quoted * 2, strict=False):
            yield action("type", number, text)
    yield action("click", numbers("button", quoted[0] if task == "click-button" else None)[-1])


def play(fleet: SyncFleet, pages: str, episodes: int, task: str) -> list[float]:
    rewards = []
    with BrowserEnv(f"{pages}/miniwob/{task}.html", setup=SETUP, judge=JUDGE, viewport=VIEWPORT, client=fleet) as env:
        for seed in range(episodes):
            seen, _ = env.reset(seed=seed)
            for step in policy(task, seen["goal"], list(env.elements)):
                _, reward, *_ = env.step(step)
            rewards.append(reward)
    return rewards


class _QuietFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def serve(folder: Path) -> str:
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_QuietFiles, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=5, help="of each task")
    parser.add_argument("--pages", type=Path, help="default: the `html` folder of the miniwob package")
    given = parser.parse_args()
    package = importlib.util.find_spec("miniwob")
    if not (given.pages or package):
        parser.error("Install the miniwob package, or give --pages.")
    pages = serve(given.pages or Path(package.origin).with_name("html"))
    with SyncFleet() as fleet, ThreadPoolExecutor(len(TASKS)) as pool:
        for task, rewards in zip(
            TASKS, pool.map(functools.partial(play, fleet, pages, given.episodes), TASKS), strict=True
        ):
            print(f"{task:15} {rewards}")


if __name__ == "__main__":
    main()
