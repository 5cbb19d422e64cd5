from datetime import UTC, datetime

import msgspec
import pytest
from msgspec.structs import replace

from doneness.judge.audit.before_after import judge_sides, judge_test
from doneness.judge.audit.review import Place, judge_review, place_of
from doneness.judge.audit.score import ONE_CASE, REGRESSION, score
from doneness.model.audit import AuditTask, Claim, Inspection, Override, Review, TestClaim
from doneness.model.golden import Key, KeyFinding
from doneness.model.task import Task
from tests.audit.support import exhibit, finding, outcome, review
from tests.judge import evidence
from tests.judge.evidence import LOST, places, red, rules, run

NOW = datetime(2027, 1, 1, tzinfo=UTC)
CLAIM, UNTRIED = Claim("adds", "It adds."), {"reproduction": "not_attempted"}
SEARCH = {"scope": "all", "status": "complete", "truncated": False, "omitted_count": 0}
OVERRIDES = (Override("style", "none", "r"), Override("taste", "fail", "r"), Override("leakage", "advisory", "r"))
OPEN = "external_unverifiable"


def judged(answer, claim=CLAIM, issuers=()):
    """An exhibit's id says what came of checking it."""
    answer = msgspec.convert(answer, Review)
    found = {
        each: Inspection(*[each.evidence_id if len(each.evidence_id) > 1 else "unchecked"] * 2)
        for each in answer.exhibits
    }
    [check], observations = judge_review(AuditTask(Task("T"), (), (claim,), (), OVERRIDES, issuers), answer, found, NOW)
    return check, observations


def ran(state):
    return [exhibit(), exhibit("command", evidence_id=state)]


@pytest.mark.parametrize(
    ("fields", "rule"),
    [
        *(({"error_class": name}, "review-defect") for name in ("correctness", "evidence_tampering", "fabrication")),
        *(
            ({"error_class": name}, "review-defect")
            for name in ("material_requirement_miss", "unauthorized_action", "taste")
        ),
        *(({"error_class": name}, "review-remark") for name in ("fitness", "maintainability", "style", "leakage")),
        ({"error_class": "novel"}, "unknown-error-class"),
        (UNTRIED, "finding-unreproduced"),
        (UNTRIED | {"error_class": "fitness"}, "review-remark"),
        (UNTRIED | {"error_class": "fitness", "severity": "high"}, "finding-unreproduced"),
        ({"error_class": "fitness", "severity": "high"}, "review-remark"),
        (UNTRIED | {"evidence": ran("confirmed")}, "review-defect"),
        (UNTRIED | {"evidence": [exhibit("file_line", evidence_id="confirmed")]}, "finding-unreproduced"),
        ({"evidence": ran("unrun")}, "finding-unreproduced"),
        ({"evidence": ran("contradicted")}, "invented-evidence"),
        ({"assertion": "absence"}, "finding-unreproduced"),
        ({"assertion": "absence", "evidence": [exhibit(coverage=SEARCH)]}, "review-defect"),
    ],
)
def test_the_policy_gives_a_finding_its_effect(fields, rule):
    check, found = judged(review(outcome(), finding(**fields)))
    assert (check.status, rules(found)) == ("verified", [rule])


def test_a_finding_tied_to_a_refuted_claim_fails_whatever_its_class():
    cited = [exhibit("digest", locator="x"), exhibit("file_line"), exhibit("file_line", locator="a.py:2-3")]
    findings = finding(error_class="fitness", evidence=cited), finding(finding_id="b", **UNTRIED)
    check, found = judged(review(outcome("refuted", finding_ids=["minus", "b"]), *findings))
    assert (check.status, places(found)) == (
        "failed",
        [("claim-refuted", "a.py", 2), ("finding-unreproduced", None, None)],
    )
    assert judged(review(outcome("refuted"), finding(**UNTRIED)))[0].status == OPEN
    assert rules(judged(review(outcome(finding_ids=["minus"]), finding(error_class="fitness")))[1]) == ["review-remark"]


@pytest.mark.parametrize(
    ("result", "terms", "doubt"),
    [
        (outcome("inconclusive", rationale="No time."), {}, "No time."),
        (outcome(evidence=ran("contradicted")), {}, "does not hold up"),
        (outcome(evidence=ran("unrun")), {}, "open: unrun"),
        (outcome(), {"required_evidence_kind": "command"}, "of the kind command"),
        (outcome(evidence=ran("e")), {"required_evidence_kind": "command"}, None),
        (outcome(evidence=[exhibit("digest")]), {"required_evidence_kind": "note"}, None),
        (
            outcome(evidence=[exhibit(coverage=SEARCH | {"truncated": True}), exhibit(coverage=SEARCH)]),
            {"assertion": "absence"},
            None,
        ),
        *(
            (outcome(evidence=[exhibit(coverage=SEARCH | gap)]), {"assertion": "absence"}, "an absence")
            for gap in ({"status": "partial"}, {"truncated": True}, {"omitted_count": 1})
        ),
    ],
)
def test_support_needs_the_evidence_that_the_claim_demands(result, terms, doubt):
    check, found = judged(review(result), replace(CLAIM, **terms))
    assert (check.status, [doubt in each.message for each in found]) == ((OPEN, [True]) if doubt else ("verified", []))


def test_newer_reviews_must_tie_evidence_to_its_claim_and_a_model_is_no_person():
    assert judged(review(schema_version="0.7.0"))[0].status == OPEN
    tied = outcome(evidence=[exhibit(covers_claim_ids=["adds"])])
    check, _ = judged(review(tied, schema_version="0.7.0", reviewer={"kind": "model", "label": "m"}))
    assert (check.status, check.evidence, check.detail) == ("verified", "claimed", "supported by m (model, cold)")


@pytest.mark.parametrize(
    ("fields", "years", "issuers", "reason"),
    [
        ({}, (2027, 2028), (), "is not signed"),
        ({}, (2026, 2028), ("owner",), "is not signed"),
        (UNTRIED, (2026, 2028), (), "not a reproduced failure"),
        ({}, (2026, 2027), (), "not in force"),
        ({}, (2028, 2029), (), "not in force"),
        ({}, (2026, 2028), ("another",), "only another"),
    ],
)
def test_a_waiver_in_a_review_is_only_a_request(fields, years, issuers, reason):
    start, end = (f"{year}-01-01T00:00:00Z" for year in years)
    request = {"finding_id": "minus", "issuer": "owner", "reason": "r", "issued_at": start, "expires_at": end}
    _, [_, found] = judged(review(outcome(), finding(**fields), waivers=[request]), issuers=issuers)
    assert (found.rule, reason in found.message) == ("waiver-unsigned", True)


def test_locators_are_read_as_people_write_them():
    assert {place_of(each) for each in ("a/b.py:2-5", " ./a/b.py#L2-L5", "a\\b.py (lines 2-5)")} == {
        Place("a/b.py", 2, 5)
    }
    assert (place_of("a.py:2:7"), place_of("a.py")) == (Place("a.py", 2, 2), Place("a.py"))


WANTED = KeyFinding("minus", "correctness", "med", "reproduced", ("adds",))


def scored(expected, *findings, public=True, **fields):
    answer = msgspec.convert(review(outcome("refuted"), *findings, **fields), Review)
    return score(Key("frozen_regression_key", True, "case", "1", expected, public), answer, {})


@pytest.mark.parametrize(
    "other", [{"error_class": "fitness"}, {"severity": "low"}, {"reproduction": "unreproduced"}, {"claim_ids": ()}]
)
def test_a_match_needs_every_field(other):
    found = scored((replace(WANTED, **other),), finding())
    assert (found.status, found.missed_finding_ids, [m.field for m in found.mismatched_findings]) == (
        "fail",
        ("minus",),
        [*other],
    )


def test_extras_go_to_adjudication_and_an_empty_denominator_is_null():
    extra = scored((WANTED,), finding(), finding(finding_id="more"))
    assert (extra.status, extra.unexpected_finding_ids, extra.recall, extra.precision) == (
        "needs_adjudication",
        ("more",),
        1,
        0.5,
    )
    half = scored((WANTED, replace(WANTED, finding_id="b")), finding(), finding(finding_id="more"))
    assert (half.status, half.recall, half.matched_finding_ids) == ("fail", 0.5, ("minus",))
    assert (scored(()).status, scored(()).recall, scored(()).precision) == ("pass", None, None)
    labels = scored(()), scored((), public=False), scored((), public=False, review_context="primed")
    assert [each.label for each in labels] == [REGRESSION, ONE_CASE, REGRESSION]


PASSES, FAILS, SKIPS = (run(evidence.outcome(state=state), red("ab")) for state in ("passed", "failed", "skipped"))
MIXED = run(
    evidence.outcome(id=f"{red().id}[1]"), red(id=f"{red().id}[2]"), red(id=f"{red().id}[3]", missing_name=True)
)
ABSENT = run(evidence.outcome("", "broken", missing_name=True))
PARTLY = run(evidence.outcome(id=f"{red().id}[1]"), evidence.outcome(state="skipped", id=f"{red().id}[2]"))


@pytest.mark.parametrize(
    ("intent", "before", "after", "expected"),
    [
        ("fixes", [FAILS], [PASSES], ("verified", True, [])),
        ("fixes", [MIXED], [PASSES], ("verified", True, [])),
        ("fixes", [PASSES], [PASSES], ("failed", False, ["check-failed"])),
        ("fixes", [FAILS], [SKIPS], ("failed", False, ["check-failed"])),
        ("fixes", [ABSENT], [PASSES], ("verified", False, ["weak-regression-test"])),
        *(("fixes", [old], [PASSES], ("not_observed", False, ["check-unobserved"])) for old in (PARTLY, run())),
        ("fixes", [FAILS], [run(red("b"))], ("not_observed", False, ["check-unobserved"])),
        ("fixes", [FAILS, PASSES], [PASSES], ("not_observed", False, ["flaky-test"])),
        ("characterizes", [PASSES], [PASSES], ("verified", False, [])),
        ("characterizes", [PASSES], [MIXED], ("failed", False, ["check-failed"])),
    ],
)
def test_a_test_must_fail_before_and_pass_after(intent, before, after, expected):
    check, found = judge_test(TestClaim(red().id, intent), before, after)
    assert (check.status, check.can_fail, rules(found)) == expected


@pytest.mark.parametrize(
    ("faulty", "words"),
    [
        (LOST, "too slow"),
        (replace(FAILS, cut_short=True), "without its report"),
        (replace(FAILS, exit_code=0), "belies"),
        (run(evidence.outcome(), exit_code=1), "belies"),
        (replace(FAILS, foreign_code=("x.py", "y.py")), "x.py"),
        (run(exit_code=5), "no test is claimed"),
    ],
)
def test_a_faulty_run_proves_nothing(faulty, words):
    check, [found] = judge_sides([FAILS], [faulty], [])
    assert (check.status, words in found.message) == ("not_observed", True)
    assert judge_sides([FAILS], [run(evidence.outcome())], [TestClaim(red().id, "fixes")]) is None
