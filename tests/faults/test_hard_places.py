"""A full disk, a home that cannot be written, and a crowd."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import doneness
from doneness.files.scratch import scratch_folder
from tests.faults.support import assert_calm, assert_chain_is_intact, cheat, wait_until_none_run_in, write_logs
from tests.hooks.support import SUCCESS, Client, blocked
from tests.repo.support import users_state
from tests.shop import CODE, RIGHT, WRONG, Shop, held_by

pytestmark = pytest.mark.slow

NOBODY = 65534
CROWD = 20
TERMS = ("--accept", "It holds.", "--check", "true")


def stop(shop, **options):
    event = {"hook_event_name": "Stop", "session_id": "one", "cwd": str(shop.root), "last_assistant_message": SUCCESS}
    return shop.doneness("hook", "run", "claude", input=json.dumps(event), **options)


@pytest.fixture
def small_disk(tmp_path, monkeypatch):
    """It holds the cache, the data folder and the temporary one."""
    (disk := tmp_path / "disk").mkdir()
    mounting = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mounting, capture_output=True, check=False).returncode:
        pytest.skip("this user cannot mount a file system")
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "TMPDIR"):
        (disk / name).mkdir()
        monkeypatch.setenv(name, str(disk / name))
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def leave_free(disk, kilobytes):
    with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
        ballast.write(bytes(max(0, shutil.disk_usage(disk).free - kilobytes * 1024)))


@pytest.mark.parametrize("kilobytes", [0, 24, 80, 120, 200])
def test_a_full_disk_gives_a_message_and_no_verdict_that_outlasts_it(small_disk, tmp_path, kilobytes):
    shop, calls = cheat(Shop.create(small_disk / "shop")), write_logs(tmp_path / "logs")
    before = users_state(shop)
    leave_free(small_disk, kilobytes)
    verified, stopped = shop.doneness("verify", "--base", "base"), stop(shop)
    added, priced = shop.doneness("task", "add", "A task", *TERMS), shop.doneness("cost", tmp_path / "logs", "--json")
    for done in (verified, stopped, added, priced):
        assert_calm(done)
    assert verified.returncode in (1, 2, 4)
    assert stopped.returncode == 0
    assert "decision" in (said := json.loads(stopped.stdout)) or "pass" not in said["systemMessage"]
    assert json.loads(priced.stdout)["total"]["calls"] == calls
    wait_until_none_run_in(small_disk)
    (small_disk / "ballast").unlink()
    assert held_by(shop.verify()) == ("fail", ["test-silenced"])
    assert len(shop.json("task", "list")) == (added.returncode == 0)
    assert_chain_is_intact(shop)
    assert users_state(shop) == before


def test_a_test_that_fails_for_lack_of_room_is_not_blamed(small_disk):
    shop = Shop.create(small_disk / "shop").start()
    shop.add_test(
        "test_export", "import tempfile", "with tempfile.TemporaryFile() as file:", "    file.write(bytes(4 << 20))"
    )
    leave_free(small_disk, 2000)
    assert held_by(shop.verify()) == ("unverifiable", ["could-not-run"])
    (small_disk / "ballast").unlink()
    assert shop.verify()["verdict"] == "pass"


def python_for(user):
    """Ours may lie in root's home."""
    for python in (sys.executable, f"/usr/bin/python{sysconfig.get_python_version()}"):
        with suppress(OSError):
            subprocess.run([python, "-c", ""], check=True, **user)
            return python
    pytest.skip("no Python of this version is open to another user")


@pytest.mark.parametrize("closed", ["home", "home and repository"])
def test_a_user_who_cannot_write_there_still_gets_every_answer(closed, monkeypatch):
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    libraries = [sysconfig.get_path("purelib"), str(Path(doneness.__file__).parents[1])]
    monkeypatch.setattr(sys, "executable", python_for(user))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(libraries))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    with scratch_folder() as top:
        shop, calls = cheat(Shop.create(top / "shop")), write_logs(top / "logs")
        (top / "home/.cache/doneness").mkdir(parents=True)
        (top / "temporary").mkdir()
        options = {"env": os.environ | {"HOME": str(top / "home"), "TMPDIR": str(top / "temporary")}} | user
        if user:
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", top], check=True)
        subprocess.run(["chmod", "-R", "a-w", top / "home", *([shop.root] if closed != "home" else [])], check=True)
        before = users_state(shop)
        assert held_by(shop.verify(**options)) == ("fail", ["test-silenced"])
        assert "test_discount" in blocked(json.loads(stop(shop, **options).stdout))
        assert shop.json("cost", top / "logs", **options)["total"]["calls"] == calls
        assert shop.json("task", "add", "A task", *TERMS, **options)["id"] == "1"
        assert users_state(shop) == before


def at_once(work):
    with ThreadPoolExecutor(CROWD) as pool:
        return list(pool.map(work, range(CROWD)))


def test_twenty_verifications_at_once_agree_and_are_all_recorded(shop, home, temporary):
    before = users_state(cheat(shop))
    assert [held_by(report) for report in at_once(lambda _: shop.verify())] == [("fail", ["test-silenced"])] * CROWD
    assert len(shop.json("ledger", "log", "--kind", "verdict", "--limit", "100")) == CROWD
    assert_chain_is_intact(shop)
    assert (users_state(shop), list(temporary.iterdir())) == (before, [])


def test_twenty_sessions_that_stop_at_once_are_none_told_of_a_pass(shop, home):
    shop.start().replace(CODE, RIGHT, WRONG)
    replies = at_once(lambda number: Client(shop, session=str(number)).stop())
    assert all("decision" in said or "not verified" in said["systemMessage"] for said in replies)
    wait_until_none_run_in(shop.root, home)
    assert_chain_is_intact(shop)


def test_twenty_writers_and_cost_reports_at_once_lose_nothing(shop, tmp_path):
    shop.start()
    calls = write_logs(tmp_path / "logs")
    added = at_once(lambda number: shop.json("task", "add", f"Task {number}", *TERMS)["id"])
    assert sorted(map(int, added)) == list(range(1, CROWD + 1))
    assert at_once(lambda _: shop.json("cost", tmp_path / "logs")["total"]["calls"]) == [calls] * CROWD
    assert_chain_is_intact(shop)
