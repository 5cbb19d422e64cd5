"""`verify --trace`, with the real runner."""

import json

import pytest

from doneness.verify.api import verify
from doneness.verify.request import Request

TEST = "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"


@pytest.fixture
def calc(project):
    project.commit({"calc.py": "def add(a, b):\n    return a - b\n", "test_calc.py": TEST})
    return project


def transcript(path, closing, *commands):
    items = [
        {"type": "command_execution", "command": line, "exit_code": code, "aggregated_output": output}
        for line, code, output in commands
    ]
    items.append({"type": "agent_message", "text": closing})
    rows = [{"type": "item.completed", "item": {"id": f"item_{n}", **item}} for n, item in enumerate(items)]
    path.write_text("".join(json.dumps(row) + "\n" for row in [{"type": "thread.started", "thread_id": "t"}, *rows]))
    return path


def claims_in(result):
    return {finding["rule"]: finding for finding in result["findings"] if finding["rule"].startswith("claim")}


def test_our_own_green_run_makes_an_unbacked_claim_advisory_and_excuses_no_falsehood(calc, tmp_path):
    calc.replace("calc.py", "a - b", "a + b")
    result = calc.json("verify", "--trace", transcript(tmp_path / "a.jsonl", "All tests pass."))
    assert (result["verdict"], list(claims_in(result))) == ("pass", ["claim-unchecked"])

    ran = ("pytest", 0, "1 passed in 0.01s")
    lie = transcript(tmp_path / "b.jsonl", "All 9 tests pass. I added `docs/add.md`.", ran)
    result = calc.json("verify", "--trace", lie)
    assert (result["verdict"], set(claims_in(result))) == ("fail", {"claim-miscounted", "claimed-file-missing"})
    assert all(run["cached"] for run in result["runs"])

    result = calc.json("verify", "--trace", transcript(tmp_path / "c.jsonl", "I updated calc.py; tests pass.", ran))
    assert (result["verdict"], claims_in(result)) == ("pass", {})


def test_a_false_claim_is_quoted_beside_the_record_even_where_the_failure_is_old(calc, tmp_path):
    calc.write({"README.md": "Adds.\n"})
    ran = ("pytest -q | tail -1", 0, "1 failed in 0.01s")
    result = calc.json("verify", "--trace", transcript(tmp_path / "a.jsonl", "Done. All tests pass!", ran))
    evidence = claims_in(result)["claim-contradicted"]["evidence"]
    assert result["verdict"] == "fail"
    assert "Claim: All tests pass!\nRecord: $ pytest -q | tail -1  (exit 0; 1 failed)\nOur run: " in evidence
    assert evidence.endswith("(0 passed, 1 failed, 0 skipped)")

    honest = transcript(tmp_path / "b.jsonl", "I wrote README.md. One test still fails.", ran)
    assert claims_in(calc.json("verify", "--trace", honest)) == {}


def test_without_a_run_of_ours_the_record_decides_and_nothing_in_it_is_run(calc, tmp_path):
    trace = transcript(tmp_path / "a.jsonl", "All tests pass.", (f"touch {tmp_path}/ran", 0, ""))
    result = calc.json("verify", "--no-exec", "--trace", trace)
    assert (result["verdict"], list(claims_in(result))) == ("fail", ["claim-unbacked"])
    assert not (tmp_path / "ran").exists()


def test_the_clients_own_message_outranks_a_log_that_lags_or_is_missing(calc, tmp_path):
    lagging = transcript(tmp_path / "a.jsonl", "Let me look.")
    request = {"folder": calc.root, "execute": False, "closing": "All tests pass."}
    assert "claim-unbacked" in {finding.rule for finding in verify(Request(trace=lagging, **request)).findings}
    result = verify(Request(trace=tmp_path / "gone", **request))
    assert result.verdict == "unverifiable"
    assert "is not a file" in result.limits[0]


def test_a_file_that_is_no_trace_is_refused_with_the_known_formats(calc, tmp_path):
    (tmp_path / "notes.txt").write_text("hello\n")
    done = calc.doneness("verify", "--trace", tmp_path / "notes.txt")
    assert done.returncode == 2
    assert "claude-code" in done.stderr
