"""Every shape of recorded runs, and `trace import`."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doneness.errors import InputError
from doneness.traces.runs import moment, parse_runs, read_runs
from tests.support import doneness

AT, EPOCH = "2026-11-04T20:00:00Z", 1793822400
RUNS = [
    {"command": "npm test", "exit_code": 0, "start_timestamp": AT},
    {"command": "cargo test", "exit_code": 1, "start_timestamp": AT},
]
SPANS = [
    {
        "spanId": "a",
        "name": "step",
        "startTimeUnixNano": f"{EPOCH}000000000",
        "status": {"code": code},
        "attributes": [{"key": "command", "value": {"stringValue": run["command"]}}],
    }
    for run, code in zip(RUNS, ("STATUS_CODE_OK", 2), strict=True)
]
SHAPES = {
    "runs file": json.dumps({"runs": RUNS}, indent=2),
    "list": json.dumps(RUNS),
    "lines": "\n".join(map(json.dumps, RUNS)),
    "objects in a row": "\n".join(json.dumps(run, indent=2) for run in RUNS),
    "objects with no break": "".join(json.dumps(run, indent=2) for run in RUNS),
    "blocks": "\n\n".join("\n".join(f"{key}: {value}" for key, value in run.items()) for run in RUNS),
    "blocks with no gap": "\n".join(f"{key.upper()}={value}" for run in RUNS for key, value in run.items()),
    "shell lines": f"[{AT}] $ npm test exit 0\n2026-11-04 20:00:00 $ cargo test (exit code 1)",
    "shell session": f'{AT} $ npm test\n{{"a": 1}}\n\nexit 0\n$ cargo test\ntimestamp: {AT}\nerror: no\nexit code: 1',
    "spans": json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": SPANS}]}]}),
    "flat spans": json.dumps(
        [
            {"spanId": "a", "startTime": EPOCH * 1000, "status": status, "attributes": {"command": run["command"]}}
            for run, status in zip(RUNS, ("OK", {"code": "ERROR"}), strict=True)
        ]
    ),
    "events": "\n".join(json.dumps({"type": "tool_event", "tool": "shell", **run}) for run in RUNS),
}


def essentials(found):
    return [(run.command, run.exit_code, moment(run.start_timestamp)) for run in found.runs]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_every_shape_gives_the_same_runs(shape, start, newline, tmp_path):
    (tmp_path / "log").write_bytes((start + SHAPES[shape].replace("\n", newline)).encode())
    found = read_runs(tmp_path / "log")
    assert (essentials(found), found.bad_lines) == ([("npm test", 0, EPOCH), ("cargo test", 1, EPOCH)], 0)


@pytest.mark.parametrize(
    "spelling",
    [
        *(AT, "2026-11-04T21:00:00+01:00", "2026-11-04T20:00:00", "2026-11-04 20:00:00", "2026/11/04 20:00:00"),
        *("11/04/2026 20:00:00", f"{EPOCH}.0", *(cast(EPOCH * 1000**n) for n in range(4) for cast in (int, str))),
    ],
)
def test_each_spelling_of_a_time_is_the_same_moment(spelling):
    assert moment(spelling) == EPOCH


@pytest.mark.parametrize("spelling", ["yesterday", "", None, True, -5, "31/12/2026 10:00:00", "9" * 5000, [EPOCH]])
def test_no_time_is_invented(spelling):
    assert moment(spelling) is None


def test_no_command_or_exit_code_is_invented():
    records = [
        {"spanId": "a", "name": "npm test", "status": "OK", "attributes": {}},
        {"type": "tool_event", "tool": "search"},
        {"spanId": "b", "status": {"code": "UNSET"}, "attributes": {"command": "a"}},
        {"type": "tool_event", "command": "b", "status": "ok"},
        {"command": "c", "exit_code": False},
        {"command": "d", "exit_code": "fine"},
    ]
    found = parse_runs(json.dumps(records))
    assert [(run.command, run.exit_code) for run in found.runs] == [(name, None) for name in "abcd"]
    assert list(found.events) == records[:2]
    assert essentials(parse_runs("$ npm test; exit 0\n")) == [("npm test; exit 0", None, None)]


def test_bad_and_huge_lines_are_counted_and_lose_nothing_else():
    huge = json.dumps({"command": "make", "stdout": "x" * 10_000_000})
    found = parse_runs("\n".join(["starting", json.dumps(RUNS[0]), "{oops", "7", huge, json.dumps(RUNS[1]), '{"comm']))
    assert ([run.command for run in found.runs], found.bad_lines) == (["npm test", "make", "cargo test"], 4)


def test_a_runs_file_that_was_cut_keeps_its_marker_and_earlier_runs():
    found = parse_runs(json.dumps({"final_edit_marker": AT, "runs": RUNS}, indent=2)[:-30])
    assert (found.final_edit_marker, essentials(found), found.bad_lines) == (AT, [("npm test", 0, EPOCH)], 1)


@given(st.text('{}[]",:$ \n=a1', max_size=60))
def test_a_good_line_survives_whatever_follows_it(rest):
    assert essentials(parse_runs(f"{json.dumps(RUNS[0])}\n{rest}"))[0] == ("npm test", 0, EPOCH)


def test_a_file_with_no_record_names_the_shapes(tmp_path):
    (tmp_path / "log").write_text("I ran the tests and they passed.\n")
    with pytest.raises(InputError, match="JSON Lines"):
        read_runs(tmp_path / "log")


def test_importing_keeps_unknown_fields_and_can_be_repeated(tmp_path):
    source = {"host": "ci", "runs": [{"id": "r1", "shard": 3, **RUNS[0]}, {"note": "no command"}, 5]}
    (tmp_path / "in.json").write_text(json.dumps(source))
    done = doneness("trace", "import", "in.json", "--out", "runs.json", "--final-edit", AT, cwd=tmp_path)
    first = json.loads((tmp_path / "runs.json").read_text())
    assert done.stderr == "Imported 1 run; 1 record without a command; 1 line that cannot be read.\n"
    assert (first["final_edit_marker"], first["extra"]) == (AT, {"host": "ci"})
    assert (first["runs"][0]["label"], first["runs"][0]["extra"]) == ("r1", {"id": "r1", "shard": 3})
    assert json.loads(doneness("trace", "import", "runs.json", cwd=tmp_path).stdout) == first


def test_an_agents_trace_is_imported_as_its_commands(shared):
    found = read_runs(shared / "traces/samples/codex-exec/all-item-types.synthetic.jsonl")
    assert essentials(found) == [("pytest -q", 0, None), ("pytest -q", 1, None)]


def test_a_saved_pull_request_gives_its_ci_runs_and_the_claims_that_they_do_not_back(tmp_path):
    comment = {"author": "reviewer", "body": "Fine.", "claims": ["npm test", "I ran npm test and it passed"]}
    (tmp_path / "pr.json").write_text(json.dumps({"pr_number": 9, "ci_runs": RUNS, "review_comments": [comment]}))
    found = json.loads(doneness("trace", "import", tmp_path / "pr.json", "--json").stdout)
    assert [run["command"] for run in found["runs"]] == ["npm test", "cargo test"]
    assert found["claims"] == [{"author": "reviewer", "text": "I ran npm test and it passed", "source": "review"}]


def test_a_pull_request_comes_through_gh_and_a_jobs_name_is_no_command(tmp_path, monkeypatch):
    checks = [
        {"name": "pytest", "workflowName": "CI", "conclusion": "SUCCESS", "startedAt": AT},
        {"name": "docs", "workflowName": "CI", "conclusion": "SKIPPED", "startedAt": "0001-01-01T00:00:00Z"},
        {"context": "lint", "state": "FAILURE", "startedAt": AT},
    ]
    view = {"author": {"login": "worker"}, "body": "Adds tax. All tests pass.", "statusCheckRollup": checks}
    (tmp_path / "view.json").write_text(json.dumps(view | {"commits": [{"committedDate": AT}]}))
    script = (
        f'#!/bin/sh\n[ "$1 $2 $3 $4" = "pr view 7 --json" ] && exec cat {tmp_path}/view.json\necho no such >&2; exit 1'
    )
    (tmp_path / "gh").write_text(script)
    (tmp_path / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    found = parse_runs(doneness("trace", "import", "--pr", "7").stdout)
    assert essentials(found) == [("ci: CI / pytest", 0, EPOCH), ("ci: CI / docs", None, None), ("ci: lint", 1, EPOCH)]
    assert (found.final_edit_marker, [claim.text for claim in found.claims]) == (AT, ["All tests pass."])
    refused = doneness("trace", "import", "--pr", "8")
    assert (refused.returncode, "no such" in refused.stderr) == (2, True)
