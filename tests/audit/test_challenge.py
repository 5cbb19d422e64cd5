import re
from pathlib import Path

import pytest

import doneness
from doneness.audit.checkers import challenge_command, challenge_task
from doneness.audit.controls.importers import samples
from doneness.audit.selftest import FAIL, PASS, REFUSED, CannotTryError, Controls, Seen, run_controls
from doneness.challenges.shipped import shipped_controls
from doneness.judge.rules import RULES
from doneness.model.challenge import tally
from doneness.traces.read import FORMATS

# Each public reader of a file that came from outside, and the control for a format that it reads.
READERS = {
    "board.transfer.archive.read_archive": "board-export",
    "board.transfer.beads.read_beads": "board-beads",
    "board.transfer.bevis.read_bevis": "board-bevis",
    "board.transfer.importing.import_file": "board-beads",
    "board.transfer.importing.read_file": "board-beads",
    "config.audit_reviews.load_key": "audit-key",
    "config.audit_reviews.load_misses": "audit-misses",
    "config.audit_reviews.parse_review": "audit-review",
    "config.audit_tasks.load_audit_task": "audit-contract",
    "config.audit_tasks.load_checks": "audit-task",
    "config.averth.averth_task": "task-averth",
    "config.averth.load_allowlist": "allowlist-averth",
    "config.mergen.mergen_tasks": "task-mergen",
    "config.tasks.load_tasks": "task",
    "config.tasks.parse_tasks": "task",
    "evals.configuration.read_configuration": "eval-config-traceverdict",
    "evals.imports.read_results": "results-harbor",
    "evals.swebench.records.read_records": "eval-task-swebench",
    "evals.swebench.reports.read_report": "results-swebench-report",
    "evals.tables.read_table": "results-csv",
    "evals.tasks.load_tasks": "eval-task",
    "evals.traceverdict.traceverdict_config": "eval-config-traceverdict",
    "evals.traceverdict.traceverdict_task": "eval-task-traceverdict",
    "evals.transfer.import_trials": "eval-trials",
    "gate.mergen_ledger.mergen_graph": "ledger-mergen",
    "gate.mergen.read_decision": "decision-mergen",
    "gate.mergen.read_verification": "report-mergen",
    "gate.mergen_ledger.mergen_lines": "ledger-mergen",
    "meter.exchange.read_export": "cost-export",
    "meter.team.import_records": "cost-export",
    "traces.pull_request.read_pull_request": "runs-pull-request",
    "traces.read.read_inline": "trace-averth",
    "traces.read.read_log": "trace-averth",
    "traces.read.read_trace": "trace-averth",
    "traces.runs.parse_runs": "runs-shell",
    "traces.runs.read_runs": "runs-file",
}
# These read our own settings and state, or only turn bytes into text.
NOT_IMPORTERS = (
    *("config.decode.", "config.problems.", "config.settings.", "config.local.", "config.hosts.", "config.packs."),
    *("config.prices.", "evals.documents.", "evals.arms.", "meter.ingest.", "meter.logs.", "traces.runs.read_text"),
)


def quiet(_):
    pass


def results(trials):
    return [(each.kind, each.result) for each in trials]


PROBES = ("artifact-readable", "markdown-links", "own-checks", "fail-before-pass-after", "citations", "reproductions")


def test_every_rule_probe_and_importer_has_its_controls():
    names = [controls.name for controls in shipped_controls()]
    assert len(names) == len(set(names))
    assert {name for name in names if name.startswith("rule:")} == {f"rule:{slug}" for slug in RULES}
    assert {name for name in names if name.startswith("probe:")} == {f"probe:{name}" for name in PROBES}
    needed = {*(f"trace-{name}" for name in FORMATS), *READERS.values(), *samples()}
    assert {f"importer:{name}" for name in needed} <= set(names)


def test_every_reader_of_outside_files_is_known_to_the_selftest():
    root, found = Path(doneness.__file__).parent, set()
    for package in ("board/transfer", "config", "evals", "evals/swebench", "gate", "meter", "traces"):
        for file in (root / package).glob("*.py"):
            named = re.findall(
                r"(?m)^def ((?:read|load|parse|import|averth|mergen|traceverdict)_\w+)", file.read_text()
            )
            found |= {f"{package.replace('/', '.')}.{file.stem}.{name}" for name in named}
    assert {name for name in found if not name.startswith(NOT_IMPORTERS)} == set(READERS)


def test_every_shipped_control_holds():
    challenge = tally(run_controls(shipped_controls(), quiet))
    assert [each for each in challenge.trials if each.result == "missed"] == []
    assert {each.checker for each in challenge.trials if each.result == "skipped"} <= {"probe:reproductions"}


def test_the_selftest_itself_can_fail():
    def crash(_):
        raise KeyError

    def lacking(_):
        raise CannotTryError

    chosen = [
        Controls("passes anything", *[lambda _: PASS] * 3),
        Controls("refuses anything", *[lambda _: REFUSED] * 3),
        Controls("wrong rule", lambda _: Seen("pass", frozenset("r")), lambda _: FAIL, crash, "r"),
        Controls("untried", lambda _: PASS, lambda _: FAIL, lacking),
    ]
    found = " ".join(each.result for each in run_controls(chosen, quiet))
    assert found == "held missed missed missed missed held missed missed missed held held skipped"
    assert (tally(run_controls(chosen[3:], quiet)).verdict, tally([]).verdict) == ("unverifiable", "unverifiable")


@pytest.mark.parametrize(
    ("command", "reads", "expected", "verdict"),
    [
        ("grep -q total {}", None, "held held held held held", "pass"),
        ("grep -q total 'good one.txt'", Path("good one.txt"), "held held held held held", "pass"),
        ("! grep -q error {}", None, "held held missed missed missed", "fail"),
        ("grep -q total {} || true", None, "held missed missed missed missed", "fail"),
        ("grep -q total {} || exit 77", None, "held skipped skipped skipped skipped", "unverifiable"),
        ("no-such-checker {}", None, "skipped skipped skipped skipped skipped", "unverifiable"),
    ],
)
def test_a_checker_must_pass_good_input_and_nothing_else(audit, command, reads, expected, verdict):
    audit.project.write({"good one.txt": "total\n", "bad.txt": "error\n"})
    given = {"positive": [Path("good one.txt")], "negative": [Path("bad.txt")], "fault": []}
    challenge = tally(challenge_command(command, reads, given, 60, quiet))
    assert (" ".join(each.result for each in challenge.trials), challenge.verdict) == (expected, verdict)
    assert (audit.root / "good one.txt").read_text() == "total\n"


def test_a_tasks_check_that_passes_without_its_input_is_exposed(audit):
    checks = '[{ command = "grep -q def calc.py", control = "grep -q class calc.py" }, "! grep -q TODO calc.py"]'
    audit.project.write({"task.toml": f"checks = {checks}\n"})
    trials = list(challenge_task(Path("task.toml"), 60, quiet))
    assert {each.result for each in trials[:5]} == {"held"}
    assert results(trials[5:]) == [("positive", "held"), ("negative", "skipped"), *[("fault", "missed")] * 3]
