"""Every control of `audit selftest`, with those of the readers and scorers outside the audit."""

import hashlib
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import msgspec

from doneness.audit.controls import audit_rules, code_rules, importers, task_rules
from doneness.audit.controls.importers import Read, importer, samples
from doneness.audit.selftest import FAIL, PASS, Controls, Scene, Seen
from doneness.board.transfer.importing import read_file
from doneness.challenges.gate_controls import gate_controls
from doneness.config.decode import parse_json
from doneness.gate import mergen, mergen_ledger
from doneness.gate.reports import Report
from doneness.model.comparison import Arm, Sample


def _reported(read: Callable[..., Report]) -> Read:
    def holds(path: Path) -> bool:
        return all(each.effect == "advisory" for each in read(parse_json(path.read_bytes(), path.name), path).findings)

    return holds


def _database(path: Path, script: str) -> None:
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def _closed(path: Path) -> bool:
    return [record.task.status for record in read_file(path).records] == ["closed"]


# Evaluations need an extra, so each of these imports its reader itself, and is skipped without it.
def _passed(path: Path) -> bool | None:
    from doneness.evals.imports import read_results
    from doneness.evals.tables import read_table

    [sample] = read_table(path) if path.suffix == ".csv" else read_results(path)[1]
    return sample.passed


def _has_test(path: Path) -> bool:
    from doneness.evals.tasks import load_tasks

    return [task.fail_to_pass for task in load_tasks(str(path))] == [("test_a.py::test_a",)]


def _names_agent(path: Path) -> bool:
    from doneness.evals.configuration import read_configuration

    return read_configuration(path).agent == "mini-swe-agent"


def _parcel(damage: Callable[[bytes], bytes]) -> Scene:
    def play(folder: Path) -> Seen:
        from doneness.evals.records import Records
        from doneness.evals.transfer import import_trials
        from doneness.ledger.chain import open_ledger
        from doneness.model.evaluation import Attempt, Configuration, EvalTask, Trial

        config, task = Configuration(name="a", agent="true"), EvalTask(id="a", instruction="Round to cents.")
        files = {"patch.diff": b"the patch"}
        digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        trial = Trial(
            id="a", config=config.id, task="a", task_digest=task.digest, repetition=1, attempt=Attempt("ok"),
            artifacts=digests,
        )  # fmt: skip
        parcel = {"config": config, "tasks": [task], "bundles": {}, "trials": [(trial, files)]}
        (folder / "trials").write_bytes(damage(msgspec.msgpack.encode(parcel)))
        with open_ledger(folder) as ledger:
            return PASS if import_trials(Records(ledger, folder / "evals", ()), folder / "trials") else FAIL

    return play


def _compared(candidate: bool | None) -> Scene:
    """Forty tasks that the baseline passes."""

    def play(_: Path) -> Seen:
        from doneness.evals.compare import Terms, compare

        old, new = (
            Arm(name, name, [Sample(f"t{n}", f"{name}{n}", passed) for n in range(40)])
            for name, passed in (("old", True), ("new", candidate))
        )
        return {"none": PASS, "hard": FAIL}.get(alarm := compare(old, new, Terms()).alarm, Seen(alarm))

    return play


def shipped_controls() -> list[Controls]:
    readers: dict[str, Read] = {
        "board-beads": _closed,
        "board-export": _closed,
        **{name: _passed for name in samples() if name.startswith("results-")},
        **{name: _has_test for name in samples() if name.startswith("eval-task")},
        "eval-config-traceverdict": _names_agent,
        "report-mergen": _reported(mergen.read_verification),
        "decision-mergen": _reported(mergen.read_decision),
        "ledger-mergen": lambda path: not mergen_ledger.mergen_graph(path).unapproved,
    }
    altered, cut = _parcel(lambda data: data.replace(b"the patch", b"one patch")), _parcel(lambda data: data[:-9])
    return [
        *code_rules.CONTROLS,
        *task_rules.CONTROLS,
        *gate_controls(),
        *audit_rules.CONTROLS,
        Controls("scorer:eval-compare", _compared(True), _compared(False), _compared(None)),
        *importers.CONTROLS,
        *(importer(name, read) for name, read in readers.items()),
        importer("board-bevis", _closed, _database),
        Controls("importer:eval-trials", _parcel(bytes), altered, cut, refuses=True),
    ]
