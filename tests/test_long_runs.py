"""What fills up over days: memory, logs, output and the disk."""

import os
import re
import subprocess

import psutil
import pytest
from harness import Bed, eventually
from harness.faults import kill
from starlette.responses import Response


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("only root may mount a small disk")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.linux
async def test_a_full_disk_is_named_and_costs_nothing_that_was_saved(small_disk, tmp_path, site):
    bed, filler = Bed(tmp_path, home=small_disk / "home"), small_disk / "filler"
    agent = await bed.agent()
    await agent.go(site / "login?user=ada")
    with pytest.raises(OSError, match="No space"), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))

    await agent.fails("disk_full", "browser_take_screenshot")
    await agent.fails("disk_full", "create_browser_profile", alias="p", description="x" * 100_000)
    refusal = await agent.fails(
        "disk_full", "browser_evaluate", function="() => { localStorage.big = 'x'.repeat(1e5) }"
    )
    assert "The call ran" in refusal
    assert bed.query("PRAGMA integrity_check") == [("ok",)]
    assert ["ada" in value for (value,) in bed.query("SELECT value FROM jar_entries WHERE origin != 'tabs'")] == [True]

    filler.unlink()
    await eventually(lambda: len(bed.query("SELECT * FROM jar_entries WHERE origin != 'tabs'")) == 2)
    await kill(agent, "worker")
    assert "User ada" in await agent.snapshot() and await agent.js("localStorage.big.length") == 100_000
    await bed.close()


async def test_the_oldest_output_goes_first(bed):
    bed.configure(output_limit=1)
    files = [bed.home.output / f"{age}.png" for age in range(4)]
    for age, path in enumerate(files):
        path.write_bytes(bytes(400_000))
        os.utime(path, (1e9 - age, 1e9 - age))
    await bed.agent()
    await eventually(lambda: [path.exists() for path in files] == [True, True, False, False])


async def test_the_call_log_rotates(bed):
    bed.home.call_log.write_text("{}\n" * 1_700_000)
    await (await bed.agent()).list_accounts()
    assert len(bed.home.call_log.read_text().splitlines()) == 1


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize(("args", "limit"), [([], 100), (["--disk-cache-size=20000000"], 20)])
async def test_the_cache_of_a_profile_is_bounded(bed, site, args, limit):
    url = site.route(lambda _: Response(bytes(2**20), headers={"Cache-Control": "max-age=3600"}))
    agent = await bed.agent(
        "--timeout-call", 400_000
    )  # One call fetches 200 MB, beside tests that start many browsers.
    await agent.create_browser_profile(alias="reader")
    await agent.launch_browser(profile_alias="reader", launch_options={"args": args})
    await agent.go(site / "me")
    await agent.evaluate(
        function=f"async () => {{ for (let n = 200; n--; ) await (await fetch('{url}?' + n)).blob() }}"
    )
    await bed.cli("stop")
    used = sum(path.lstat().st_size for path in bed.home.user_data("reader").rglob("*")) / 2**20
    assert limit / 2 < used < limit + 20


@pytest.mark.slow
@pytest.mark.timeout(1200)
async def test_memory_levels_off_over_a_thousand_loads(bed, site):
    url = site.page("""<h1>Busy</h1><script>for (let n = 0; n < 15; n++) {
      fetch('/slow?ms=0&n=' + n); console.log('line', n, {data: 'x'.repeat(500)}) }</script>""")
    agent = await bed.agent()

    def megabytes():
        sizes = {}
        for process in (psutil.Process(bed.status()["pid"]), *bed.processes()):
            role = re.search(r"browserfleet\.worker|--type=\S+", " ".join(process.cmdline()))
            name = role[0] if role else process.name() if sizes else "supervisor"
            # Not PSS or USS: both jump by tens of MB when another test starts or ends the same programs.
            memory = process.memory_info()
            sizes[name] = sizes.get(name, 0) + (memory.rss - getattr(memory, "shared", 0)) / 2**20
        return sizes

    samples = []
    for load in range(1, 1001):
        await agent.go(url)
        if load % 50 == 0:
            samples.append(megabytes())
    assert (await agent.instance())["restarts"] == 0
    all_series = {name: [round(sample[name]) for sample in samples] for name in samples[0]}
    print(all_series)
    for name, series in all_series.items():
        # Troughs, since a collector's saw-tooth is no leak. A renderer also moves in lasting steps of 20 to 25 MB.
        slack = 30 if name == "--type=renderer" else 5
        assert min(series[-5:]) < min(series[8:13]) * 1.1 + slack, f"{name}: {series}"
