"""Checks judged by recorded runs, confirmations and allowlists."""

import hashlib
import json
import os
from collections import Counter

import pytest

from doneness.errors import InputError
from doneness.verify.recorded import judge_inline
from tests.support import Project

BEFORE, EDITED, AFTER, LATER = (f"2026-11-04T0{hour}:00:00Z" for hour in range(1, 5))
PYTEST = "python -m pytest -q widget_tests/"
WIDGET = {
    "widget.py": "def add(a, b): return a + b\ndef subtract(a, b): return a - b\ndef multiply(a, b): return a + b\n",
    "widget_tests/test_widget.py": """
        from widget import add, multiply, subtract
        def test_add(): assert add(2, 3) == 5
        def test_subtract(): assert subtract(3, 2) == 1
        def test_multiply(): assert multiply(3, 4) == 12
    """,
    "widget_tests/test_edge.py": "from widget import add\ndef test_zero(): assert add(0, 0) == 0\n",
}
COMMANDS = [
    *(f"{PYTEST}test_widget.py::test_{name}" for name in ("add", "subtract", "multiply")),
    *(PYTEST, f"{PYTEST}test_edge.py", "make firmware"),
]


def check(command="npm test", name="C", **more):
    return {"id": name, "check_type": "recorded_run", "required_command": command, **more}


def run(command="npm test", code=0, at=AFTER, **more):
    return {"command": command, "exit_code": code, "start_timestamp": at, **more}


def saved(folder, name, document):
    (folder / name).write_text(json.dumps(document))
    return folder / name


def statuses(result):
    return [check["status"] for check in result["checks"]]


@pytest.fixture
def folder(tmp_path):
    """A plain folder, in no repository."""
    plain = Project(tmp_path / "plain")
    plain.write(WIDGET)
    return plain


def test_the_worked_example_is_37_5_percent_unknown_from_records_and_25_when_executed(project, tmp_path):
    project.commit(WIDGET)
    checks = [
        *(check(command, f"C{n}") for n, command in enumerate(COMMANDS, 1)),
        {"id": "C7", "check_type": "external", "text": "It boots on the device."},
        {"id": "C8", "check_type": "external", "applicability": "not_applicable", "not_applicable_reason": "No data."},
    ]
    runs = [run(PYTEST, 0, BEFORE), *map(run, COMMANDS, (0, 0, 1, 1))]
    arguments = [
        *("verify", "--task", saved(tmp_path, "checks.json", {"checks": checks})),
        *("--runs", saved(tmp_path, "runs.json", {"final_edit_marker": EDITED, "runs": runs})),
    ]
    settled, rest = ["verified", "verified", "failed", "failed"], ["external_unverifiable", "not_applicable"]

    imported = project.json(*arguments, "--no-exec", "--out", tmp_path / "out")
    assert statuses(imported) == [*settled, "not_observed", "not_observed", *rest]
    assert Counter(entry["use"] for entry in imported["recorded"]) == {"cited": 4, "superseded": 1}
    assert "### Limitations" in (tmp_path / "out/report.md").read_text()
    assert (imported["verdict"], imported["unknown_rate"], imported["runs"]) == ("fail", 0.375, [])

    executed = project.json(*arguments)
    assert statuses(executed) == [*settled, "verified", "not_observed", *rest]
    assert [check["evidence"] for check in executed["checks"][:5]] == ["executed"] * 5
    assert executed["unknown_rate"] == 0.25


@pytest.mark.parametrize(
    ("terms", "runs", "status"),
    [
        (check(), [run()], "verified"),
        (check(), [run(at=EDITED)], "verified"),
        (check(), [run(at=LATER), run(code=1)], "verified"),
        (check(), [run(code=1, at=LATER), run()], "failed"),
        (check(), [run(), run(code=None, at=LATER)], "not_observed"),
        (check(), [run(at=BEFORE)], "not_observed"),
        (check(), [run(at=None), run(at="noon")], "not_observed"),
        (check(), [run(code=127)], "not_observed"),
        (check(), [run("cargo test"), run("npm test -- a"), run("test")], "not_observed"),
        (check("python -m pytest"), [run("/opt/env/bin/python3.12  -m pytest")], "verified"),
        (check("python -m pytest"), [run("pytest")], "not_observed"),
        (check("grep 'a  b' f"), [run("grep 'a b' f")], "not_observed"),
        (check(), [run(stdout="ok", output_digest=hashlib.sha256(b"ok").hexdigest())], "verified"),
        (check(), [run(stdout="ok", output_digest="0" * 64)], "not_observed"),
        (check(expected_digest="0" * 64), [run()], "not_observed"),
        (check(expected_digest="0" * 64), [run(code=1)], "failed"),
        (check(), [run(stdout="Tests: 1 failed, 2 passed, 3 total")], "not_observed"),
        (check(), [run(stdout="No tests found, exiting with code 0")], "not_observed"),
        (check("pytest | head -1"), [run("pytest | head -1")], "not_observed"),
        (check(expected_evidence="a run with a non-zero exit code"), [run(code=2)], "verified"),
        (check(expected_evidence="a run with a non-zero exit code"), [run()], "failed"),
        (check(expected_exit_code=3), [run(code=2)], "failed"),
    ],
)
def test_only_the_newest_exact_run_after_the_last_edit_decides_and_never_passes(terms, runs, status):
    result = judge_inline([terms], runs, marker=EDITED)
    assert (result.checks[0].status, result.verdict) == (status, "fail" if status == "failed" else "unverifiable")


def test_inferred_checks_are_listed_and_never_verified():
    result = judge_inline([check()], [run(), run("make"), run("make")], infer_checks=True)
    assert [(one.command, one.status, one.evidence) for one in result.checks] == [
        ("npm test", "verified", "imported"),
        ("make", "not_observed", "inferred"),
    ]


@pytest.mark.parametrize(
    ("checks", "cause"),
    [
        ([check(), check()], "give each its own"),
        ([check("")], "required_command"),
        ([check(check_type="vibes")], "artifact_presence"),
        ([check(applicability="not_applicable")], "not_applicable_reason"),
        ([{"id": "A", "check_type": "artifact_presence", "artifact_path": "../x"}], "leaves the project"),
    ],
)
def test_a_wrong_checks_file_is_refused_with_its_cause(checks, cause):
    with pytest.raises(InputError, match=cause):
        judge_inline(checks)


def test_the_last_edit_is_the_flag_else_the_marker_else_the_newest_file(folder):
    for name in WIDGET:
        os.utime(folder.root / name, (0, 1793757600))  # EDITED
    task = saved(folder.root, "checks.json", {"checks": [check(), check("make", "old")]})

    def judged(marker, *flags):
        runs = saved(folder.root, "runs.json", {"final_edit_marker": marker, "runs": [run(), run("make", at=BEFORE)]})
        result = folder.json("verify", "--task", task, "--runs", runs, "--no-exec", *flags)
        assert result["verdict"] == "unverifiable"
        return statuses(result)

    assert judged(None) == ["verified", "not_observed"]
    assert judged(LATER) == ["not_observed", "not_observed"]
    assert judged(LATER, "--final-edit", BEFORE) == ["verified", "verified"]
    assert folder.doneness("verify", "--task", task, "--runs", "runs.json", "--final-edit", "noon").returncode == 2


def test_a_files_digest_fails_a_file_check_and_only_unsettles_a_run(folder, tmp_path):
    right = hashlib.sha256((folder.root / "widget.py").read_bytes()).hexdigest()
    checks = [
        check(name=kind + digest, check_type=kind, artifact_path="widget.py", expected_digest=digest)
        for kind in ("recorded_run", "artifact_presence")
        for digest in (right, "0" * 64)
    ]
    task, runs = saved(tmp_path, "checks.json", {"checks": checks}), saved(tmp_path, "runs.json", [run()])
    result = folder.json("verify", "--task", task, "--runs", runs, "--final-edit", EDITED, "--no-exec")
    assert statuses(result) == ["verified", "not_observed", "verified", "failed"]


def test_our_own_run_decides_and_a_record_that_disagrees_is_shown(folder, tmp_path):
    runs = saved(tmp_path, "runs.json", {"final_edit_marker": EDITED, "runs": [run(PYTEST)]})
    result = folder.json("verify", "--task", saved(tmp_path, "c.json", {"checks": [check(PYTEST)]}), "--runs", runs)
    assert (result["verdict"], result["checks"][0]["evidence"]) == ("fail", "executed")
    assert "record-disagrees" in {finding["rule"] for finding in result["findings"]}


def test_a_confirmation_counts_for_the_snapshot_that_it_names(tmp_path):
    folder = Project(tmp_path / "device")
    folder.write({"wiring.md": "Red to pin 1.\n"})

    def judged(**fields):
        confirmation = {"tester": "tester", "procedure": "add 7 and 8", "result": "pass"} | fields
        checks = [{"id": "H", "check_type": "external", "human_confirmation": confirmation}]
        return folder.json("verify", "--task", saved(tmp_path, "checks.json", {"checks": checks}), "--no-exec")

    unbound = judged()
    assert (statuses(unbound), unbound["verdict"]) == (["verified"], "needs_review")
    assert judged(snapshot=unbound["snapshot"])["verdict"] == "pass"
    assert statuses(judged(result="fail")) == ["failed"]
    assert statuses(judged(tester=" ")) == ["external_unverifiable"]
    folder.write({"wiring.md": "Red to pin 2.\n"})
    assert statuses(judged(snapshot=unbound["snapshot"])) == ["external_unverifiable"]


def test_only_an_approved_lists_exact_commands_run_after_confirmation_and_with_no_shell(folder, tmp_path):
    marks = tmp_path / "marks"
    marks.mkdir()
    listed, unlisted = f"touch '{marks}/a b' {marks}/$HOME_PAGE;x", f"touch {marks}/other"
    task = saved(tmp_path, "checks.json", {"checks": [check(listed), check(unlisted, "D")]})
    allowlist = {"approved_by": "operator", "runner": "touch", "commands": [{"command": listed}, "touch unasked"]}
    arguments = ("verify", "--task", task, "--allowlist", saved(tmp_path, "allow.json", allowlist))

    assert statuses(folder.json("verify", "--task", task)) == ["not_observed"] * 2
    assert f"would run   {listed}\n  not listed  {unlisted}\nNothing was run." in folder.doneness(*arguments).stderr
    assert list(marks.iterdir()) == []

    result = folder.json(*arguments, "--confirm")
    assert (statuses(result), result["verdict"]) == (["verified", "not_observed"], "unverifiable")
    assert sorted(path.name for path in marks.iterdir()) == ["$HOME_PAGE;x", "a b"]

    saved(tmp_path, "allow.json", allowlist | {"approved_by": "operator name, fill in before use"})
    assert "names no approver" in folder.doneness(*arguments, "--confirm").stderr


def test_averths_own_example_files_are_read_unchanged(shared, folder):
    folder.write({"calc.py": "def add(a, b): return a + b\n"})
    examples = shared / "peers/examples/averth"
    result = folder.json("verify", "--task", examples / "checks.json", "--runs", examples / "runs.json", "--no-exec")
    assert [check["evidence"] for check in result["checks"]] == ["imported", "observed", "human", "unavailable"]
    assert statuses(result) == ["verified", "verified", "verified", "not_applicable"]
    assert (result["verdict"], result["checks"][0]["scope"]) == ("unverifiable", "Two tests only.")
