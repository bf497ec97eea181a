"""A registry that was copied, moved or restored still names the workers and folders of the place that it came from."""

from pathlib import Path

import msgspec

from ...shared import wire
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ...shared.processes import ProcessId
from ..fleet.launcher import LOCAL_NODE, WorkerRecord
from ..fleet.local import folder_of, is_foreign, new_worker_name
from ..fleet.plan import decode_plan
from ..store import Store
from ..store.checkpoints import CheckpointOwner


def relocate(home: Home, store: Store) -> None:
    """Makes every instance this home's own, before any is adopted, stopped or launched."""
    identity = home.identity()
    for row in store.registry.execute("SELECT id, profile_alias, plan, worker FROM browser_instances").fetchall():
        plan = decode_plan(row["plan"])
        record = msgspec.json.decode(row["worker"], type=WorkerRecord) if row["worker"] else None
        alias = row["profile_alias"]
        directory = store.profiles.get(alias).directory(home) if alias else plan.spec.user_data_dir
        if record and _is_originals(home, identity, record):
            if record.processes.worker.find():
                plan.storage_state_path = None  # The original writes that file, and has newer logins.
            record = _ended_worker(home, identity)
            if alias and directory == str(home.user_data(alias)):
                _remove_copied_lock(home.user_data(alias))
        elif record and _ran_elsewhere(home, record):
            record.protocol = 0  # It writes to where the home was, so it is replaced and not adopted.
        elif plan.spec.user_data_dir == directory:
            continue
        plan.spec.user_data_dir = directory
        if alias:
            store.checkpoints.distrust_directory(CheckpointOwner(alias))
        columns = {
            "plan": msgspec.json.encode(plan).decode(),
            "worker": record and msgspec.json.encode(record).decode(),
        }
        store.registry.update("browser_instances", "id", row["id"], columns)


def _is_originals(home: Home, identity: str, record: WorkerRecord) -> bool:
    if record.name.startswith(identity):
        return False
    # An earlier release's names say nothing of the registry, but its folders name the home.
    return is_foreign(record.name, identity) or _ran_elsewhere(home, record)


def _ran_elsewhere(home: Home, record: WorkerRecord) -> bool:
    return record.node == LOCAL_NODE and home.tag not in record.folder


def _ended_worker(home: Home, identity: str) -> WorkerRecord:
    """With this in its place, the instance recovers as from a crash, and its sessions are told."""
    name = new_worker_name(identity)
    nobody = wire.Processes(worker=ProcessId(0, -1, "none"))
    return WorkerRecord(name=name, secret="", folder=str(folder_of(home, name)), processes=nobody)


def _remove_copied_lock(directory: Path) -> None:
    """It names the original's browser, which runs in another directory."""
    for path in directory.glob("Singleton*"):
        with ignoring("the launch reports a lock that stays", OSError):
            path.unlink()
