"""Reading a large ledger, beside our own start-up."""

from functools import partial
from pathlib import Path

from timing import DONENESS, main, race, run, seconds, within

from doneness.ledger.chain import open_ledger
from doneness.ledger.verdicts import record_result
from doneness.model.result import CheckResult, Result, RunRecord
from doneness.model.task import Task

RUNS = 8
ENTRIES_PER_RESULT = RUNS + 2


def result(number: int) -> Result:
    return Result(
        verdict="pass",
        action="advance",
        headline="The work is done, as far as the checks can show.",
        base="b" * 40,
        snapshot=f"{number:040x}",
        unknown_rate=0.0,
        checks=(CheckResult("tests", "verified", "executed", "Only what the tests assert."),),
        findings=(),
        branch=f"topic-{number % 500}",
        tasks=(Task(f"T{number}"),),
        runs=(RunRecord("tests", "delivered", "pytest", 0, 1.0),) * RUNS,
    )


def fill(state_dir: Path, entries: int) -> str:
    with open_ledger(state_dir) as ledger, ledger.transaction():
        ids = [record_result(ledger, result(number)).id for number in range(entries // ENTRIES_PER_RESULT)]
    return ids[len(ids) // 2]


def reading(options, root):
    entries, rounds = options.size(1_000_000, 1000), options.size(5, 1)
    run("git init -q", root)
    middle = fill(root / ".git" / "doneness", entries)
    filters = ["", "--task T7", f"--snapshot {7:040x}", "--branch topic-7", "--type waiver", "--since 2999-01-01"]
    [start_up] = race(partial(run, [DONENESS, "--version"], root), rounds=rounds)
    for name, variants in {"log": filters, "show": ["", middle[:10]]}.items():
        commands = [partial(run, [DONENESS, "ledger", name, *words.split()], root) for words in variants]
        what = f"`{name}` on {entries:,} entries, the slowest of {len(variants)} queries"
        yield within(what, max(race(*commands, rounds=rounds)), 0.2, f"`--version` {seconds(start_up.wall)}")


PARTS = (reading,)

if __name__ == "__main__":
    main(PARTS)
