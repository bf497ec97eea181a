"""macOS, Windows and other Linux systems, with the system's answers replaced."""

import errno
import hashlib
import os
import socket
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest
from browserfleet.shared import system, wire
from browserfleet.shared.errors import FleetError
from browserfleet.shared.home import Home
from browserfleet.shared.processes import OWNER_FLAG, ProcessId
from browserfleet.supervisor.browsers import find_browser
from browserfleet.supervisor.fleet import reaper
from browserfleet.supervisor.fleet.launcher import WorkerRecord
from browserfleet.supervisor.fleet.local import LocalWorker
from browserfleet.supervisor.fleet.own_chrome import check_not_own_chrome
from browserfleet.worker.browser.policy_proxy import describe_failure
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

pytestmark = pytest.mark.linux


@pytest.fixture
def spawn():
    children = []

    def spawn(*arguments, code="import time; time.sleep(300)", **variables):
        command = [sys.executable, "-c", f"print(flush=True)\n{code}", *arguments]
        children.append(child := subprocess.Popen(command, env={**os.environ, **variables}, stdout=subprocess.PIPE))
        child.stdout.readline()
        return psutil.Process(child.pid)

    yield spawn
    for child in children:
        child.kill()
        child.communicate()


def raising(error):
    def method(*_):
        raise error

    return method


def test_a_clock_correction_does_not_change_who_a_process_is(spawn, monkeypatch):
    monkeypatch.setattr(system, "NAME", "darwin")
    identity = ProcessId.of(spawn())
    public = psutil.Process.create_time
    monkeypatch.setattr(psutil.Process, "create_time", lambda self: public(self) + 40)
    assert identity.find()


def test_an_older_process_is_no_child_though_it_names_our_number(spawn, monkeypatch):
    older = spawn()
    time.sleep(0.05)
    worker = spawn(BROWSERFLEET_OWNER="tag:w")
    younger = spawn()
    parents = psutil._ppid_map() | {older.pid: worker.pid, younger.pid: worker.pid}
    monkeypatch.setattr(psutil, "_ppid_map", lambda: parents)
    assert reaper.by_worker("tag") == {"w": {worker, younger}}


def test_processes_are_found_though_their_variables_cannot_be_read(spawn, monkeypatch):
    worker = spawn("-m", "browserfleet.worker", f"{OWNER_FLAG}mac:w")
    spawn(f"{OWNER_FLAG}mac:w")
    monkeypatch.setattr(psutil.Process, "environ", raising(SystemError()))
    assert reaper.by_worker("mac") == {"w": {worker}}


def test_life_is_asked_after_without_status_on_windows(spawn, monkeypatch):
    monkeypatch.setattr(system, "NAME", "win32")
    monkeypatch.setattr(psutil.Process, "status", raising(AssertionError("lists every process")))
    assert ProcessId.of(spawn()).find()


def worker_of(process, folder):
    record = WorkerRecord(name="w", secret="", folder="", processes=wire.Processes(worker=ProcessId.of(process)))
    return LocalWorker(Home(folder), record)


async def test_memory_is_measured_without_root_on_macos(spawn, monkeypatch, tmp_path):
    monkeypatch.setattr(system, "NAME", "darwin")
    monkeypatch.setattr(psutil.Process, "memory_full_info", raising(psutil.AccessDenied()))
    assert await worker_of(spawn(), tmp_path).megabytes() > 2


@pytest.mark.parametrize("name", ["darwin", "win32"])
async def test_a_deadlock_is_told_from_work_where_every_process_is_said_to_run(spawn, monkeypatch, tmp_path, name):
    monkeypatch.setattr(system, "NAME", name)
    monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
    assert not (await worker_of(spawn(), tmp_path).activity()).wants_to_run
    busy = worker_of(spawn(code="while True: pass"), tmp_path)
    assert any([(await busy.activity()).wants_to_run for _ in range(10)])


def test_a_name_that_does_not_resolve_is_not_called_a_format_error():
    on_macos = socket.gaierror(8, "nodename nor servname provided, or not known")
    assert describe_failure(on_macos) == on_macos.strerror
    assert describe_failure(OSError(errno.ECONNREFUSED, "Connect call failed")) == "Connection refused"


def test_windows_quotes(monkeypatch):
    monkeypatch.setattr(system, "NAME", "win32")
    words = [r"C:\Python\python.exe", "--flag", "a;b", "C:\\My Files\\", 'say "hi"', ""]
    assert system.shell_line(words) == r'"C:\Python\python.exe" --flag "a;b" "C:\My Files\\" "say \"hi\"" ""'


@pytest.mark.parametrize("kind", ["link", "script"])
def test_a_snap_is_passed_over(tmp_path, monkeypatch, kind):
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    (tmp_path / "snap").touch(0o755)
    if kind == "link":
        (tmp_path / "chromium").symlink_to(tmp_path / "snap")
    else:
        (tmp_path / "chromium-browser").write_text('#!/bin/sh\nexec /snap/bin/chromium "$@"\n')
        (tmp_path / "chromium-browser").chmod(0o755)
    with pytest.raises(FleetError, match="is a snap"):
        find_browser(str(tmp_path))
    (tmp_path / "microsoft-edge").touch(0o755)
    assert find_browser(str(tmp_path)).endswith("microsoft-edge")


def with_cookie(folder, value):
    (folder / "Default").mkdir(parents=True)
    with sqlite3.connect(folder / "Default/Cookies") as cookies:
        cookies.execute("CREATE TABLE cookies (encrypted_value BLOB)")
        cookies.execute("INSERT INTO cookies VALUES (?)", [value])
    cookies.close()
    return folder


def under_keychain(password):
    key = hashlib.pbkdf2_hmac("sha1", password, b"saltysalt", 1003, 16)
    return b"v10" + Cipher(algorithms.AES(key), modes.CBC(b" " * 16)).encryptor().update(b"login=ada" + b"\7" * 7)


def test_cookies_under_the_real_keychain_of_macos_are_told_from_ours(tmp_path, monkeypatch):
    monkeypatch.setattr(system, "NAME", "darwin")
    check_not_own_chrome(with_cookie(tmp_path / "ours", under_keychain(b"mock_password")), was_used=True)
    with pytest.raises(FleetError, match="extension"):
        check_not_own_chrome(with_cookie(tmp_path / "theirs", under_keychain(b"the person's")), was_used=True)


@pytest.mark.parametrize(
    "place",
    [".config/google-chrome", ".config/chromium/Default", "Library/Application Support/Google/Chrome",
     "Library/Application Support/Microsoft Edge", "AppData/Local/Microsoft/Edge/User Data"],
)  # fmt: skip
def test_the_usual_folders_of_browsers_are_refused(tmp_path, place):
    (tmp_path / place).mkdir(parents=True)
    with pytest.raises(FleetError, match="extension"):
        check_not_own_chrome(tmp_path / place, was_used=False)


async def test_a_folder_with_a_keyrings_cookies_is_refused_and_left_alone(bed):
    folder = with_cookie(bed.cwd / "a copy", b"v11" + bytes(16))
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    agent = await bed.agent("--user-data-dir", folder)
    assert "--extension" in (await agent.fails("conflict", "browser_navigate", url="about:blank")).text
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
