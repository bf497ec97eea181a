"""Checkpoints on a full disk, and large ones."""

import pytest
from browserfleet.shared import databases
from browserfleet.shared.errors import Code, FleetError
from browserfleet.shared.home import Home
from browserfleet.supervisor.store import Store, registry
from browserfleet.supervisor.store.checkpoints import CheckpointOwner
from browserfleet.worker.checkpoints.slices import SLICE_BYTES, slices

OWNER = CheckpointOwner(context="test")
ORIGIN = "https://example.test"


@pytest.fixture
def store(tmp_path):
    home = Home.at(tmp_path)
    home.create()
    store = Store(home)
    store.checkpoints.store(OWNER, {ORIGIN: {"old": "1", "gone": "1"}})
    store.registry.execute("PRAGMA max_page_count = 1")  # SQLite takes its present size instead.
    store.checkpoints.store(OWNER, {ORIGIN: {"large": "x" * 100_000}})
    yield store
    store.registry.close()


def test_changes_that_a_full_disk_refuses_are_merged_and_written_later(store, monkeypatch):
    for number in range(2 * registry.MOST_WAITING):
        store.checkpoints.store(OWNER, {ORIGIN: {f"k{number}": "1", f"k{number - 1}": None, "gone": None}})
    expected = {ORIGIN: {"old": "1", "large": "x" * 100_000, f"k{number}": "1"}}
    store.checkpoints.trust_directory(OWNER)
    assert store.checkpoints.load(OWNER).entries == expected
    with pytest.raises(FleetError) as refusal:
        store.registry.catch_up()
    assert refusal.value.code is Code.DISK_FULL and "dropped" not in refusal.value.message

    written = []
    execute_many = store.registry.execute_many
    monkeypatch.setattr(
        store.registry, "execute_many", lambda sql, rows: (written.extend(rows), execute_many(sql, rows))
    )
    store.registry.execute("PRAGMA max_page_count = 1000000")
    store.registry.catch_up()
    checkpoint = store.checkpoints.load(OWNER)
    assert checkpoint.entries == expected and checkpoint.stale_origins == [ORIGIN] and len(written) < 10


def test_waiting_writes_have_a_bound_and_say_what_was_dropped(store):
    for number in range(registry.MOST_WAITING + 4):
        store.registry.record(number, lambda: None)
    with pytest.raises(FleetError, match="5 later ones were dropped"):
        store.registry.catch_up()


def test_databases_count_as_lost_until_their_last_slice():
    part = databases.PREFIX + ORIGIN
    items = {f"record {number}": "x" * 10_000 for number in range(100)}
    saved, was_lost = {}, []
    for each in slices({part: {**items}}):
        assert sum(len(value or "") for value in each[part].values()) < SLICE_BYTES
        saved = {key: value for key, value in {**saved, **each[part]}.items() if value}
        was_lost.append(bool(databases.of_kind(saved, "lost")))
    assert saved == items and len(was_lost) > 5 and all(was_lost[:-1])
