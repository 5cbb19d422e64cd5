"""The program is killed at seeded steps, and each time the next one finds all in order."""

import json
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.faults.damage import ROUNDS
from tests.faults.support import assert_calm, assert_chain_is_intact, cheat, wait_until_none_run_in, write_logs
from tests.hooks.support import SUCCESS, Client, blocked
from tests.repo.support import users_state
from tests.shop import CODE, RIGHT, WRONG, held_by

pytestmark = pytest.mark.slow


@pytest.fixture
def kills(home, monkeypatch):
    """Counts the steps of one whole run of `work`, then yields after each of several that were killed."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("killer")))

    def each(work, times, module="doneness"):
        (home / "plan").write_text(f"{module} 0")
        work()
        steps = int((home / "steps").read_text())
        for step in random.Random(1).sample(range(1, steps), min(times * ROUNDS, steps - 1)):
            (home / "plan").write_text(f"{module} {step}")
            done = work()
            (home / "plan").unlink()
            assert_calm(done)
            yield done

    return each


def test_a_killed_verification_harms_nothing_and_passes_nothing(shop, kills, home, temporary):
    before = users_state(cheat(shop))

    def from_cold():
        shutil.rmtree(shop.root / ".git/doneness", ignore_errors=True)
        shutil.rmtree(home / ".cache", ignore_errors=True)
        return shop.doneness("verify", "--base", "base")

    for done in kills(from_cold, 5):
        assert done.returncode in (-signal.SIGKILL, 1)
        assert held_by(shop.verify()) == ("fail", ["test-silenced"])
        assert_chain_is_intact(shop)
        wait_until_none_run_in(shop.root, home)
    shop.verify("--no-cache")
    assert list(temporary.iterdir()) == []
    assert users_state(shop) == before


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT], ids=str)
def test_the_tests_end_with_the_program_and_their_folder_goes(shop, home, temporary, tmp_path, number):
    suite = f'[[suites]]\ncommand = "touch {tmp_path}/began; sleep 600 & sleep 600"\nteardown = "touch {tmp_path}/down"'
    shop.start(broken=True, files={"doneness.toml": suite}).fix()
    argv = [sys.executable, "-m", "doneness", "verify"]

    def heed_signals():
        for each in (signal.SIGINT, signal.SIGHUP):
            signal.signal(each, signal.SIG_DFL)

    with subprocess.Popen(argv, cwd=shop.root, stderr=subprocess.PIPE, text=True, preexec_fn=heed_signals) as process:
        while not (tmp_path / "began").exists() and process.poll() is None:
            time.sleep(0.1)
        time.sleep(0.3)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode in (-number, 130)
    wait_until_none_run_in(shop.root, home)
    if number == signal.SIGKILL:
        shop.verify("--cmd", "true")
    else:
        assert (tmp_path / "down").exists()
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("module", ["doneness", "doneness.session.background"])
def test_a_killed_stop_says_no_pass_and_the_next_one_blocks(shop, kills, home, temporary, module):
    shop.start()
    client = Client(shop)

    def stop():
        plan = (home / "plan").rename(home / "later")
        client.session += "+"
        shop.git("checkout", CODE)
        client.start().prompt()
        shop.replace(CODE, RIGHT, f"{WRONG}  # {client.session}")
        plan.rename(home / "plan")
        event = {"hook_event_name": "Stop", "session_id": client.session, "cwd": str(shop.root)}
        return shop.doneness("hook", "run", "claude", input=json.dumps(event | {"last_assistant_message": SUCCESS}))

    for done in kills(stop, 3, module):
        said = json.loads(done.stdout or "{}")
        assert done.returncode == -signal.SIGKILL or "decision" in said or "not" in said["systemMessage"]
        assert "test_discount" in blocked(client.stop())
        wait_until_none_run_in(shop.root, home)
    assert_chain_is_intact(shop)


def test_a_killed_cost_report_leaves_an_index_that_counts_each_call_once(project, kills, home, tmp_path):
    calls = write_logs(tmp_path / "logs")

    def from_cold():
        shutil.rmtree(home / ".local", ignore_errors=True)
        return project.doneness("cost", tmp_path / "logs")

    for _ in kills(from_cold, 4):
        assert project.json("cost", tmp_path / "logs")["total"]["calls"] == calls


def test_a_killed_task_write_is_whole_or_absent_and_loses_no_earlier_one(shop, kills):
    shop.start()
    terms, promised = ("--accept", "It holds.", "--check", "true"), []

    def add():
        done = shop.doneness("task", "add", "A task", *terms, "--json")
        promised.extend([json.loads(done.stdout)["id"]] if done.returncode == 0 else [])
        return done

    add()
    for _ in kills(add, 6):
        assert_chain_is_intact(shop)
    assert add().returncode == 0
    listed = [task["id"] for task in shop.json("task", "list")]
    assert set(promised) <= set(listed)
    assert len(listed) == len(shop.json("ledger", "log", "--kind", "board"))
