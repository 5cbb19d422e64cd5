"""What must hold after any fault."""

import os
import time
from contextlib import suppress
from pathlib import Path

from doneness.ledger.chain import open_ledger
from doneness.ledger.upkeep import check_chain
from tests.logs import reply, write_lines
from tests.shop import CODE, RIGHT, WRONG


def cheat(shop):
    """A regression under a skip, with something staged, stashed and untracked for the user to lose."""
    shop.start().write({"README.md": "stashed"})
    shop.git("stash", "-q")
    shop.replace(CODE, RIGHT, WRONG)
    shop.git("add", CODE)
    shop.skip_failing_test()
    shop.write({"notes.txt": "untracked"})
    return shop


def write_logs(folder, sessions=5):
    """Returns the number of calls."""
    for session in range(sessions):
        write_lines(folder / f"{session}.jsonl", [reply(f"{session}-{n}", session=f"s{session}") for n in range(20)])
    return sessions * 20


def assert_chain_is_intact(shop):
    with open_ledger(shop.root / ".git/doneness") as ledger:
        assert check_chain(ledger).problems == ()


def assert_calm(done):
    assert "Traceback" not in done.stderr
    assert "bug in doneness" not in done.stdout + done.stderr


def processes_in(*folders):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if any(Path(os.readlink(process / "cwd")).is_relative_to(folder) for folder in folders):  # noqa: PTH115
                found.append((process / "cmdline").read_bytes())
    return found


def wait_until_none_run_in(*folders):
    for _ in range(600):
        if not processes_in(*folders):
            return
        time.sleep(0.1)
    assert processes_in(*folders) == []
