"""The Gymnasium environment."""

import asyncio
import json
import subprocess
import sys
import warnings
from pathlib import Path

import gymnasium
import psutil
import pytest
from browserfleet import ClientSettings, FleetError, SyncFleet
from browserfleet.gym import BrowserEnv, action
from gymnasium.utils.env_checker import check_env, data_equivalence
from harness import packages

GAME = """<title>Spiel für 日本</title><p id=wanted></p><button>1</button><button>2</button><button>3</button><time id=shown></time>
<script>wanted.innerText = 1 + Math.floor(Math.random() * 3); shown.innerText = `${Date()} ${Math.random()}`
onclick = ({ target }) => { window.reward = +(target.innerText === wanted.innerText); alert('Over') }</script>"""


@pytest.fixture
def arguments(shared_bed, site):
    return {
        "url": site.page(GAME),
        "setup": "wanted.innerText",
        "judge": "[window.reward ?? 0, 'reward' in window]",
        "clock": {"time": "2030-01-01", "fixed": True},
        "screenshot": True,
        "viewport": (320, 200),
        "most_elements": 10,
        "client": {"home": shared_bed.home.root, "settings": ClientSettings(headless=True)},
    }


def test_it_passes_the_checker_and_a_seed_decides_the_episode(arguments, shared_bed):
    with gymnasium.make("browserfleet/Browser-v0", **arguments) as env, warnings.catch_warnings(action="error"):
        check_env(env.unwrapped)
        first, info = env.reset(seed=1)
        assert not data_equivalence(first, env.reset(seed=2)[0]) and data_equivalence(
            first, env.reset(seed=1)[0], exact=True
        )
        number = next(number for number, each in enumerate(env.unwrapped.elements) if each.name == first["goal"])
        assert f'button "{first["goal"]}"' in next(line for line in first["tree"].splitlines() if f"[{number}]" in line)
        *outcome, said = env.step(action("click", 9))[1:]
        assert outcome == [0, False, False] and said["error"] == "not_found" and "no element 9" in said["notices"]
        assert env.step(action("click", number))[1:3] == (1, True)
    history = asyncio.run(shared_bed.cli("history", info["session"]))
    assert "browser_click" in history and "browser_observe" in history


@pytest.mark.parametrize("mode", ["sync", pytest.param("async", marks=pytest.mark.slow)])
def test_it_works_in_a_vector_from_a_save_point(arguments, mode):
    with SyncFleet(**arguments["client"]) as fleet, fleet.session(settings={"viewport_size": "320x200"}) as session:
        session.browser_navigate(arguments.pop("url"))
        session.browser_savepoint("save", name="game")
    more = {"context": "spawn"} if mode == "async" else {}
    envs = gymnasium.make_vec("browserfleet/Browser-v0", 3, mode, more, savepoint="game", **arguments)
    try:
        seen, _ = envs.reset(seed=[1, 1, 2])
        assert seen in envs.observation_space and seen["title"] == ("Spiel für 日本",) * 3
        assert seen["tree"][0] == seen["tree"][1] != seen["tree"][2] and "2030" in seen["tree"][0]
        actions = {
            **envs.action_space.sample(),
            "kind": [action("click")["kind"]] * 3,
            "element": [int(goal) for goal in seen["goal"]],
        }
        _, rewards, terminated, *_ = envs.step(actions)
        assert list(rewards) == [1, 1, 1] and all(terminated)
        assert envs.step(envs.action_space.sample())[0]["tree"] != seen["tree"]
    finally:
        envs.close()


@pytest.mark.slow
def test_the_example_solves_miniwob(shared_bed):
    pages = next(
        packages.from_pypi("browsergym-miniwob==0.14.3", "miniwob==1.1.0")
        .parents[1]
        .glob("lib/*/site-packages/miniwob/html")
    )
    command = [
        sys.executable,
        Path(__file__).parents[1] / "examples/miniwob_episodes.py",
        "--pages",
        pages,
        "--episodes",
        "2",
    ]
    printed = subprocess.check_output(command, env=shared_bed.environment, text=True)
    rewards = [json.loads(line[line.index("[") :]) for line in printed.splitlines() if "[" in line]
    assert rewards == [[1, 1]] * 8


def test_a_crash_truncates_the_episode_and_gives_no_reward(arguments, bed):
    arguments["client"]["home"] = bed.home.root
    arguments |= {"setup": "void (window.mistakes = 1)", "judge": "[window.mistakes ? -1 : 1, false]"}
    with BrowserEnv(**arguments) as env:
        env.reset()
        assert env.step(action("wait"))[1:4] == (-1, False, False)
        instance = next(each for each in env.session.list_browser_instances()["instances"] if each["is_active"])
        psutil.Process(instance["browser_pid"]).kill()
        *outcome, info = env.step(action("wait"))[1:]
        assert outcome == [0, False, True] and info["error"] == "state_lost" and "killed" in info["notices"]
        assert env.reset()[1]["episode"] == 2 and env.step(action("wait"))[1:4] == (-1, False, False)


def test_a_verdict_or_an_action_that_is_none_is_refused(arguments):
    with BrowserEnv(**arguments | {"judge": "window.verdict"}) as env:
        env.reset()
        for verdict in ("'10'", "['0', 'false']", "[NaN, false]", "true", "({reward: 1, terminated: true})", "[1, 2]"):
            env.session.browser_evaluate(f"window.verdict = {verdict}")
            with pytest.raises(FleetError, match="`judge` gave"):
                env.step(action("wait"))
        with pytest.raises(FleetError, match="only `url`"):
            env.reset(options={"URL": "x"})
    for mistake in (("clik", 1), ("click", "Create"), ("click", 3.7)):
        with pytest.raises(FleetError):
            action(*mistake)
