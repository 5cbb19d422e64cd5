import hashlib
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from doneness.errors import InputError
from doneness.judge import recorded
from doneness.judge.outcomes import is_known
from doneness.judge.reviews import apply_reviews
from doneness.judge.rules import RULES, rule_named
from doneness.judge.tasks import unobserved
from doneness.judge.verdict import apply_policy
from doneness.model.recorded import DatedRun, RecordedRun
from doneness.model.result import Observation
from doneness.model.review import Approval, Waiver
from doneness.model.settings import Policy
from doneness.model.task import Check, Confirmation, Task
from tests.judge.evidence import outcome, rules
from tests.results import CHECK, finding, result

FAILED = replace(CHECK, status="failed")
TESTS = Check("tests", command="pytest")


def test_the_headline_names_what_decides_and_counts_old_failures():
    old, waived = finding("advisory", rule="old-failure"), finding(rule="waived", cleared_by="a waiver")
    assert result(findings=(finding(), waived, finding("advisory", rule="note"))).headline.endswith(
        "(high-risk-change)."
    )
    assert "(tests in 1 file failed before" in result(findings=(old,)).headline
    assert "(tests in 2 files failed before" in result(findings=(old, old)).headline


def test_a_failed_check_is_excused_only_by_lifting_or_lowering_its_finding():
    lowered = finding("advisory", rule="test-fails")
    verdicts = [result(checks=(CHECK, FAILED), findings=found).verdict for found in ((), (lowered,))]
    assert verdicts == ["fail", "pass"]


def test_the_unknown_rate_is_over_all_checks_and_undefined_if_none_applies():
    unknown, moot = (replace(CHECK, status=status) for status in ("not_observed", "not_applicable"))
    assert [result(checks=checks).unknown_rate for checks in ((CHECK, CHECK, unknown, moot), (moot,))] == [0.25, None]


def test_a_finding_has_a_short_id_and_its_own_advice_or_the_rules():
    own, usual = apply_policy([Observation("rejected", "a", fix="Mine."), Observation("rejected", "b")], Policy())
    assert (len(own.id), own.fix, usual.fix) == (10, "Mine.", RULES["rejected"].fix)


def test_an_unknown_rule_gets_a_suggestion():
    assert rule_named("rejected") is RULES["rejected"]
    for slug, origin, complaint in (
        ("test-fail", "a.toml", "^a.toml: .*mean 'test-fails'"),
        ("zzz", "", "^there.*lists them"),
    ):
        with pytest.raises(InputError, match=complaint):
            rule_named(slug, origin)


def test_an_approval_need_cover_only_what_awaits_review_and_lifts_nothing_twice():
    now = datetime.now(UTC)
    approval = Approval(decision="approve", person="p", snapshot="", findings=(finding().id,), created=now)
    waiver = Waiver(finding="note", issuer="p", reason="r", created=now, expires=now)
    before = result(findings=(finding(), finding("advisory", id="note"), finding(id="old", cleared_by="earlier")))
    assert {each.cleared_by for each in apply_reviews(before, [approval], [waiver]).findings} == {
        "an approval by p",
        "",
        "earlier",
    }


def test_a_known_failure_is_a_pattern_only_with_a_star():
    assert not is_known(outcome(id="a1"), ["a[1]"])


def test_commands_are_compared_without_their_interpreter():
    assert [recorded.command_key(each) for each in ("python", "python3 a.py")] == [("python",), ("a.py",)]


def test_ids_name_their_task_only_in_a_milestone():
    tasks = [Task(name, checks=(TESTS,)) for name in "ab"]
    assert [list(recorded.checks_by_id(each)) for each in (tasks[:1], tasks)] == [["tests"], ["a/tests", "b/tests"]]


def test_of_the_recorded_checks_only_a_plain_passing_test_command_may_run():
    pairs = [("pytest a", "success"), ("pytest b", "failure"), ("deploy", "success"), ("build", "")]
    lines = ("pytest && pytest", "pytest > x", "ruff check")
    checks = [
        Check("c", command=command, recorded=how) for command, how in [*pairs, *((line, "success") for line in lines)]
    ]
    assert recorded.held_back(checks) == {"pytest b", "deploy", *lines}


def test_each_recorded_run_is_accounted_for():
    times = [("pytest", 20), ("pytest", 5), ("ls", None), ("python a", 30), ("python3 a", 40), ("python3.9 a", 50)]
    history = recorded.History([DatedRun(RecordedRun("x" * 400, command), at) for command, at in times], 10)
    history.cite("pytest")
    citations = list(history.citations())
    assert [each.use for each in citations] == ["cited", "superseded", "undated", "unused", "unused", "unused"]
    assert len(citations[0].label) == 300
    assert recorded.summary(citations).endswith(
        "6 runs (1 cited, 1 from before the last edit, 1 without a start time)."
    )
    inferred = recorded.inferred_checks(history, [replace(CHECK, command="pytest")])
    assert [(each.id, each.command) for each in inferred] == [("inferred-1", "ls"), ("inferred-2", "python3.9 a")]
    assert (
        recorded.History([DatedRun(run := RecordedRun("", "a"), 0), DatedRun(run, None)][::-1], None).cite("a") == run
    )


@pytest.mark.parametrize(
    ("terms", "fields", "evidence", "detail"),
    [
        ({}, {}, "executed", "its run exited 0"),
        ({}, {"exit_code": 1}, "imported", "the run 'ci' exited 1"),
        ({"recorded": "failure"}, {}, "executed", "its run exited 0, and a failure was expected"),
        ({"recorded": "failure"}, {"exit_code": 1, "stdout": "1 failed in 1s"}, "executed", "its run exited 1"),
        ({}, {"command": "cat log", "stdout": "1 failed in 1s"}, "executed", "its run exited 0"),
        ({}, {"stdout": "x", "output_digest": "0" * 8}, "executed", "is not the one that was digested"),
        ({}, {"stdout": "x", "output_digest": hashlib.sha256(b"x").hexdigest()[:8]}, "executed", "its run exited 0"),
        ({}, {"command": "pytest a; pytest b"}, "executed", "its output shows no result"),
        ({"path": "a", "sha256": "right"}, {}, "executed", "its run exited 0"),
        ({"path": "a", "sha256": "wrong"}, {}, "executed", "to have the expected digest"),
    ],
)
def test_a_run_is_held_to_its_check(terms, fields, evidence, detail):
    run = replace(RecordedRun("ci", "pytest", exit_code=0), **fields)
    assert recorded.judge_run(replace(TESTS, **terms), run, evidence, lambda _: "right")[0].detail.endswith(detail)


@pytest.mark.parametrize(
    ("confirmation", "status", "found"),
    [
        (None, "external_unverifiable", ["needs-confirmation"]),
        (Confirmation("t", "pass", "ABCDEF0"), "verified", []),
        (Confirmation("t", "pass", "abcdef"), "external_unverifiable", ["needs-confirmation"]),
        (Confirmation("t", "pass", "0123456789abcd"), "external_unverifiable", ["needs-confirmation"]),
        (Confirmation("t", "pass"), "verified", ["confirmation-unbound"]),
        (Confirmation("t", "fail"), "failed", ["check-failed"]),
    ],
)
def test_a_confirmation_counts_for_the_snapshot_that_it_names(confirmation, status, found):
    check, observations = recorded.judge_confirmation(Check("c", "human", confirmation=confirmation), "abcdef0123")
    assert (check.status, rules(observations), "0123456789abc" in check.detail) == (status, found, False)


def test_a_record_replaces_the_finding_that_a_check_was_not_run_and_never_passes():
    check, observations = unobserved(TESTS, recorded.NOT_RUN)
    before = result(checks=(check,), findings=(*apply_policy(observations, Policy()), finding()))
    after = recorded.with_judgements(before, {"tests": (replace(CHECK, evidence="imported"), [])}, [], Policy())
    assert [each.rule for each in after.findings] == ["imported-evidence", "high-risk-change"]
    assert [rules(recorded.disagreement(CHECK, theirs)) for theirs in (CHECK, FAILED)] == [[], ["record-disagrees"]]
