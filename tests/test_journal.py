"""The journal's bounds, its masking, and its migration."""

import contextlib
import sqlite3
from pathlib import Path

import pytest
from browserfleet.shared.errors import Code, FleetError
from browserfleet.shared.outcomes import Facts, RecordedReply, WritingRequest, describe
from browserfleet.shared.recording import scrubbed, without_cards
from browserfleet.shared.replies.masking import MASK
from browserfleet.shared.replies.records import Secrets
from browserfleet.supervisor.store import journal as journals
from browserfleet.supervisor.store.journal import Entry, Journal, OnceKey
from browserfleet.supervisor.store.registry import Registry
from browserfleet.supervisor.tickets import new_call_id

RELEASED = Path(__file__).with_name("compatibility") / "f053413" / "registry.sql"


@pytest.fixture
def registry(tmp_path):
    with contextlib.closing(Registry(tmp_path / "registry.db")) as registry:
        yield registry


@pytest.fixture
def journal(registry, tmp_path):
    return Journal(registry, tmp_path / "journal.key")


def begun(journal, key=None, scope="job"):
    once = key and OnceKey(scope, key, "digest")
    entry = Entry(call=new_call_id(), owner=0, session_id="s", session_name=scope, tool="browser_click", once=once)
    journal.begin(entry, 1)
    return entry


def done(journal, key=None, scope="job"):
    entry = begun(journal, key, scope)
    journal.end(entry, None, RecordedReply(text=f"Clicked for {key}") if key else None)
    return entry


def test_the_bound_drops_steps_and_replies_and_never_a_key(journal, registry, monkeypatch):
    monkeypatch.setattr(journals, "MOST_STEPS", 10)
    monkeypatch.setattr(journals, "MOST_REPLY_CHARACTERS", 5 * 4_096)
    monkeypatch.setattr(journals, "WRITES_PER_TRIM", 1)
    unfinished = begun(journal, "unfinished")
    entries = [done(journal, f"k{number}") for number in range(50)]
    assert registry.execute("SELECT count(*) FROM steps").fetchone()[0] <= 11
    oldest, newest = (journal.of_key(0, entry.once) for entry in (entries[0], entries[-1]))
    assert (oldest.outcome, oldest.reply, oldest.has_begun) == ("ok", None, True)
    assert newest.reply.text == "Clicked for k49"
    assert journal.of_key(0, unfinished.once).has_begun


def test_at_the_most_keys_a_new_one_is_refused_until_some_are_forgotten(journal, monkeypatch):
    monkeypatch.setattr(journals, "MOST_KEYS", 3)
    first, *_ = (done(journal, f"k{number}") for number in range(3))
    with pytest.raises(FleetError, match=r"too_large.*Nothing was done"):
        begun(journal, "one too many")
    assert journal.of_key(0, first.once) and done(journal).is_written
    journal.forget_keys(0, "job")
    assert done(journal, "one too many").is_written and not journal.of_key(0, first.once)


def test_the_keys_of_a_private_session_go_with_it(journal, registry, monkeypatch):
    monkeypatch.setattr(journals, "WRITES_PER_TRIM", 1)
    registry.insert("sessions", {"id": "here", "owner": 0, "ref_ceiling": 1})
    entries = [done(journal, "k", scope) for scope in ("~gone", "~here", "named")]
    assert [bool(journal.of_key(0, entry.once)) for entry in entries] == [False, True, True]


def test_on_a_full_disk_no_key_begins_and_a_finished_one_keeps_its_reply(journal, registry, tmp_path):
    running = begun(journal, "running")
    registry.execute(f"PRAGMA max_page_count = {registry.execute('PRAGMA page_count').fetchone()[0]}")
    journal.end(running, None, RecordedReply(text="long " * 10_000))
    assert journal.of_key(0, running.once).outcome == "ok"
    with pytest.raises(FleetError) as caught:
        begun(journal, "next")
    assert caught.value.code is Code.DISK_FULL and begun(journal).has_begun
    registry.execute("PRAGMA max_page_count = 1000000")
    done(journal, "next")
    assert Journal(registry, tmp_path / "journal.key").of_key(0, running.once).reply.text.startswith("long")


def test_digests_tell_arguments_apart_only_under_one_key(journal, registry, tmp_path):
    digest = journal.digest({"a": 1, "b": 2})
    assert digest == Journal(registry, tmp_path / "journal.key").digest({"b": 2, "a": 1})
    assert journal.digests_differ(digest, journal.digest({"a": 1, "b": 3}))
    elsewhere = Journal(registry, tmp_path / "other.key").digest({"a": 1, "b": 2})
    assert elsewhere[-16:] != digest[-16:] and not journal.digests_differ(digest, elsewhere)


def test_the_released_registry_gets_a_journal_and_keeps_its_sessions(tmp_path):
    path = tmp_path / "registry.db"
    with contextlib.closing(sqlite3.connect(path)) as old:
        old.executescript(RELEASED.read_text("utf-8"))
        sessions = old.execute("SELECT id, name FROM sessions").fetchall()
    with contextlib.closing(Registry(path)) as registry:
        journal = Journal(registry, tmp_path / "journal.key")
        assert journal.of_key(0, done(journal, "order", "buyer").once).outcome == "ok"
        assert sessions and [tuple(row) for row in registry.execute("SELECT id, name FROM sessions")] == sessions


@pytest.mark.parametrize(
    "card",
    ["4242424242424242", "4242 4242 4242 4242", "3782-822463-10005", "5555+5555+5555+4444", "12 4111111111111111 28"],
)
def test_a_card_number_is_masked_however_it_is_grouped(card):
    assert without_cards(f"Paid by {card}, thanks") == f"Paid by {MASK}, thanks"


@pytest.mark.parametrize("number", ["4242424242424241", "1798521691007", "2026-12-29 05.24.27", "+49 30 1234567"])
def test_other_numbers_are_kept(number):
    assert without_cards(number) == number


def test_a_password_is_masked_in_a_scripts_value_and_not_in_our_own_keys():
    data = {"title": "title", "result": {"title": [4242424242424242, "title"]}}
    kept = scrubbed(RecordedReply(text="", data=data), Secrets(passwords=["title"]))
    assert kept.data == {"title": MASK, "result": {MASK: [MASK, MASK]}}


@pytest.mark.parametrize("requests", [[], [WritingRequest("POST", "https://shop.test/pay", 200)]])
def test_the_list_of_requests_is_never_called_complete(requests):
    assert "may have left unseen" in describe(Facts(input="received", requests=requests))
