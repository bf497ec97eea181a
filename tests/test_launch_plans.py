"""The launch plans that a registry of the first format holds."""

import contextlib
import json
import sqlite3

import pytest
from browserfleet.shared.errors import Code, FleetError
from browserfleet.shared.kinds import Kind
from browserfleet.supervisor.fleet.plan import decode_plan
from browserfleet.supervisor.store.registry import MIGRATIONS, Registry

OPTIONS = {"geolocation": {"latitude": 48.858370123456789, "longitude": 2}, "user_agent": 'Zoë "1"'}


def first_format_plan(**spec):
    defaults = {"executable": "/bin/chrome", "headless": True, "cdp_endpoint": None, "bridge_token": ""}
    return json.dumps({"spec": {**defaults, **spec}, "options": OPTIONS, "owner": 3, "copy_of": "work", "party": "s1"})


def migrated(path, plan):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as old:
        old.executescript(f"{MIGRATIONS[0].read_text('utf-8')}; PRAGMA user_version = 1")
        old.execute("INSERT INTO browser_instances (state, keep_alive, plan) VALUES ('sleeping', 0, ?)", [plan])
    with contextlib.closing(Registry(path)) as registry:
        return decode_plan(registry.execute("SELECT plan FROM browser_instances").fetchone()[0])


@pytest.mark.parametrize(
    ("spec", "kind"),
    [
        ({"shared": False}, Kind.SCRATCH),
        ({"shared": True}, Kind.PROFILE),
        ({"shared": True, "cdp_endpoint": "ws://127.0.0.1:1"}, Kind.ATTACHED),
        ({"shared": True, "cdp_endpoint": "ws://127.0.0.1:1", "bridge_token": "t"}, Kind.EXTENSION),
    ],
)
def test_an_old_plan_gets_its_kind(tmp_path, spec, kind):
    assert migrated(tmp_path / "registry.db", first_format_plan(**spec)).spec.kind is kind


def test_an_old_plan_keeps_everything_else(tmp_path):
    plan = migrated(tmp_path / "registry.db", first_format_plan(shared=True))
    assert (plan.options, plan.owner, plan.copy_of, plan.requester) == (OPTIONS, 3, "work", "s1")
    assert (plan.spec.executable, plan.spec.headless) == ("/bin/chrome", True)


def test_a_plan_of_another_version_is_refused():
    with pytest.raises(FleetError) as refusal:
        decode_plan('{"version": 99, "spec": "of a shape that is not known yet"}')
    assert refusal.value.code is Code.VERSION_MISMATCH
