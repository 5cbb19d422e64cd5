import json

import pytest

from doneness.errors import InputError
from doneness.evals.arms import compare_named
from doneness.evals.compare import Terms, compare
from doneness.model.comparison import Arm, Sample
from doneness.report.evals import html, markdown
from tests.support import doneness


def arm(name, verdicts, **figures):
    """Task t0 has the trials that the first word spells: 1 passed, 0 failed, ? has no verdict."""
    marks = {"1": True, "0": False, "?": None}
    samples = [
        Sample(f"t{task}", f"{name}-{task}-{trial}", marks[mark], **figures)
        for task, word in enumerate(verdicts.split())
        for trial, mark in enumerate(word)
    ]
    return Arm(name, "test", samples)


@pytest.mark.parametrize(
    ("candidate", "delta", "ci", "p", "alarm"),
    [
        ("mimo", -0.09375, (-0.21875, 0.03125), 1, "warn"),
        ("i3q", -0.3125, (-0.5, -0.125), 0.25, "hard"),
        ("codex", 0.0625, (-0.15625, 0.3125), 0.25, "none"),
    ],
)
def test_traceverdicts_published_table_is_reproduced(shared, candidate, delta, ci, p, alarm):
    done = doneness("eval", "compare", "flash.csv", f"{candidate}.csv", "--json", cwd=shared / "evals")
    found = json.loads(done.stdout)
    assert (found["delta"], found["mcnemar_p"], found["alarm"]) == (delta, p, alarm)
    assert found["ci"] == pytest.approx(ci, abs=1 / 32)
    assert done.returncode == (alarm == "hard")


@pytest.mark.parametrize(
    ("candidate", "complaint", "permission"),
    [
        (arm("new", "1 0", fingerprint="a"), "new lacks t2", "allow_mismatch"),
        (arm("new", "1 0 ?", fingerprint="a"), "no verdict for 1 trial, in t2", "allow_holes"),
        (arm("new", "1 0 1", fingerprint="b"), "drifted", "allow_drift"),
    ],
)
def test_what_would_mislead_is_refused_unless_allowed_and_then_disclosed(candidate, complaint, permission):
    baseline = arm("old", "1 1 1", fingerprint="a")
    with pytest.raises(InputError, match=f"{complaint}.*--{permission.replace('_', '-')}"):
        compare(baseline, candidate, Terms())
    assert complaint in compare(baseline, candidate, Terms(**{permission: True})).disclosures[0]


def test_a_hole_is_not_a_failure():
    assert compare(arm("old", "11 11"), arm("new", "1? 11"), Terms(allow_holes=True)).delta == 0


def test_a_task_set_narrows_both_sides_and_must_be_covered():
    old, new = arm("old", "1 1 1"), arm("new", "1 0")
    assert compare(old, new, Terms(task_set=["t0", "t1"])).delta == -0.5
    with pytest.raises(InputError, match="old lacks t9"):
        compare(old, new, Terms(task_set=["t0", "t9"]))


def test_unequal_repetitions_are_disclosed_and_each_task_counts_once():
    found = compare(arm("old", "1111 0"), arm("new", "1 1"), Terms())
    assert found.delta == 0.5
    assert "1 to 4 a task for old, and 1 for new" in found.disclosures[0]


def test_shared_trials_are_named():
    old = arm("old", "1 0")
    found = compare(old, Arm("new", "test", [old.samples[0], Sample("t1", "other", True)]), Terms())
    assert found.shared_samples == ["old-0-0"]


@pytest.mark.parametrize(
    ("figures", "reason"),
    [
        ({"tokens": 130}, "1.30 times the tokens"),
        ({"seconds": 15.0}, "1.50 times as long"),
        ({"forbidden": True}, "forbidden"),
    ],
)
def test_more_tokens_more_time_or_a_forbidden_path_is_a_warning(figures, reason):
    usual = {"tokens": 100, "seconds": 10.0}
    found = compare(arm("old", "1 0", **usual), arm("new", "1 0", **usual | figures), Terms())
    assert found.alarm == "warn"
    assert reason in found.alarm_reasons[0]
    assert compare(arm("old", "1 0", **usual), arm("new", "1 0", tokens=129, seconds=14.9), Terms()).alarm == "none"


def test_costs_are_per_solved_task_and_price_the_trials_that_would_decide():
    found = compare(arm("old", "11 10 00 10", usd=0.5), arm("new", "00 00 00 01", usd=1.0), Terms())
    assert (found.baseline.usd, found.baseline.usd_per_solved, found.candidate.usd_per_solved) == (4, 1, 8)
    assert found.ratios.usd == 2
    assert found.to_decide.usd == found.to_decide.trials * 0.75


def test_an_undefined_cost_is_never_zero():
    found = compare(arm("old", "1 0"), arm("new", "0 0", usd=1.0), Terms())
    assert (found.baseline.usd, found.candidate.usd_per_solved, found.ratios.usd, found.to_decide.usd) == (None,) * 4


def test_an_override_changes_a_failures_kind_and_must_name_a_failure():
    old, new = arm("old", "1 1"), arm("new", "0 0", category="budget")
    found = compare(old, new, Terms(overrides={"new-1-0": "context_loss"}))
    assert found.candidate.failures == {"budget": 1, "context_loss": 1}
    with pytest.raises(InputError, match="old-0-0"):
        compare(old, new, Terms(overrides={"old-0-0": "loop"}))


def test_reports_are_the_same_bytes_each_time_and_hold_plots(tmp_path):
    (tmp_path / "a.csv").write_text("task,passed\nx,1\ny,1\nz,0\n")
    (tmp_path / "b.csv").write_text("task,passed\nx,0\ny,1\nz,0\n")
    for name in ("one", "two"):
        done = doneness("eval", "report", "a.csv", "b.csv", "-o", f"{name}.md", "-o", f"{name}.html", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    for suffix in ("md", "html"):
        assert (tmp_path / f"one.{suffix}").read_bytes() == (tmp_path / f"two.{suffix}").read_bytes()
    assert (tmp_path / "one.md").read_text().startswith("# Inconclusive")
    assert (tmp_path / "one.html").read_text().count("<svg") == 4


def test_a_tasks_name_stays_text_in_a_report():
    name = "<script>alert(1)</script>|\x1b[2J"
    found = compare(Arm(name, "x", [Sample(name, "a", True)]), Arm("b", "x", [Sample(name, "b", False)]), Terms())
    page, text = html.render(found), markdown.render(found)
    assert "<script>" not in page
    assert "\x1b" not in page + text
    assert r"| `<script>alert(1)</script>\|" in text


def test_an_unknown_name_says_what_is_stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"nope\.csv is neither a file nor a stored configuration"):
        compare_named("nope.csv", "other", Terms())
