import pytest
from msgspec.structs import replace

from doneness.judge import outcomes
from doneness.judge.delivered import judge_delivered
from doneness.judge.outcomes import WHOLE_COMMAND, Tally
from doneness.judge.suites import holds, judge_suite, limits_of, proved_by, tally
from doneness.judge.suspicions import judge_suspicions
from doneness.model.evidence import Canary, Original, Probe, Proof, Red
from doneness.model.reading import Suspicion
from doneness.model.settings import Suite
from doneness.model.words import count
from tests.judge.evidence import FILE, LOST, case, change, edit, outcome, places, red, rules, run, suite

GREEN, RED, EXIT_1 = run(outcome()), run(red()), run(exit_code=1)
EMPTY, REACHED = run(measured_nothing=True), frozenset({red().id})
UNHEARD, BROKEN = run(expected_runners=("jest", "go")), outcome("", "broken")


@pytest.mark.parametrize(
    ("evidence", "rule", "status"),
    [
        (suite(), None, "verified executed"),
        (suite(LOST), "could-not-run", "not_observed unavailable"),
        (suite(run(outcome(), foreign_code=("x.py",))), "foreign-code", "not_observed unavailable"),
        (suite(EMPTY), "measured-nothing", "not_observed unavailable"),
        (suite(EMPTY, suite=Suite("tsc", tests=False)), None, "verified executed"),
        (suite(run(outcome(state="skipped"))), "measured-nothing", "not_observed unavailable"),
        (suite(run(outcome(), outcome("b", "skipped"))), None, "verified executed"),
        (suite(EMPTY, silent_baseline=GREEN), "tests-not-run", "failed executed"),
        (suite(EMPTY, silent_baseline=RED), "tests-not-run", "failed executed"),
        (suite(EMPTY, silent_baseline=run()), "tests-not-run", "failed executed"),
        *(
            (suite(EMPTY, silent_baseline=b), "measured-nothing", "not_observed unavailable")
            for b in (EMPTY, LOST, EXIT_1)
        ),
        (suite(UNHEARD, silent_baseline=UNHEARD), None, "verified executed"),
        (suite(RED, red=Red(RED)), "test-fails", "failed executed"),
        (suite(RED, red=Red(RED, GREEN)), "test-fails", "failed executed"),
        (suite(RED, red=Red(RED, RED)), "old-failure", "verified executed"),
        (suite(RED, red=Red(RED, RED, REACHED)), "old-failure-reached", "verified executed"),
        (suite(RED, red=Red(RED, RED), demanded=True), "still-failing", "failed executed"),
        (suite(RED, red=Red(GREEN)), "flaky-elsewhere", "verified executed"),
        (suite(RED, red=Red(GREEN, reaching=REACHED)), "flaky-test", "not_observed conflicting"),
        (suite(RED, red=Red(RED, LOST)), "could-not-run", "not_observed unavailable"),
        (suite(RED, red=Red(RED, needs_hidden=("x",))), "hidden-file", "not_observed unavailable"),
        (suite(EXIT_1, red=Red(EXIT_1, EXIT_1)), "old-failure", "verified executed"),
        (suite(EXIT_1, red=Red(EXIT_1, replace(EMPTY, exit_code=5))), "test-fails", "failed executed"),
    ],
)
def test_the_delivered_run_gives_a_rule_and_a_status(evidence, rule, status):
    check, found = judge_suite(evidence, change())
    assert (rules(found), f"{check.status} {check.evidence}") == ([rule] if rule else [], status)
    assert holds(evidence, change()) == status.startswith("verified")


@pytest.mark.parametrize(("baseline", "rule"), [(None, "old-failure"), (RED, "old-failure"), (GREEN, "test-fails")])
def test_a_known_failure_is_excused_unless_it_passed_at_the_base(baseline, rule):
    evidence = suite(RED, red=Red(RED, baseline), demanded=True)
    assert rules(judge_delivered(evidence, change(known_failures=("other", "tests/*")))) == [rule]


def test_a_failing_test_that_was_only_renamed_is_not_new():
    renamed = change(edit("kept", "x"), edit("kept", old=case("old")), edit("added"), edit("removed"))
    baselines = [run(red("z"), red("old")), run(red("z")), run(red("old"), outcome()), run(red("x"))]
    found = [rules(judge_delivered(suite(RED, red=Red(RED, each)), renamed)) for each in baselines]
    assert found == [["old-failure"], ["test-fails"], ["test-fails"], ["test-fails"]]


@pytest.mark.parametrize(
    ("evidence", "words"),
    [
        (suite(run(outcome(), cut_short=True), silent_baseline=GREEN), "now stops before its report"),
        (suite(EMPTY), "`pytest` runs no test."),
        (suite(UNHEARD, silent_baseline=GREEN), "never starts jest"),
        (suite(run(foreign_code=("x.py", "y.py"))), "loaded x.py"),
        (suite(EXIT_1, red=Red(EXIT_1)), ": `pytest`."),
        (suite(RED, red=Red(RED)), ": a."),
    ],
)
def test_a_finding_says_what_happened(evidence, words):
    [found] = judge_delivered(evidence, change())
    assert words in found.message


def test_failures_are_told_by_file_at_the_first_tests_line():
    tests = [red(message="1 != 2"), red("b"), red("c", path="t.py"), outcome("d", "skipped", "")]
    found = list(outcomes.by_file("r", "{}", tests, RED, [case("b", line=9), case()]))
    assert [(each.path, each.line, each.evidence) for each in found] == [
        (FILE, 3, "1 != 2"),
        ("t.py", None, "printed"),
        (None, None, ""),
    ]


def test_a_test_is_found_again_by_id_then_function_then_broken_file():
    cases = Tally(
        run(outcome(id="a[1]"), outcome(state="skipped", id="a[2]"), red("b", id="b[1]"), outcome("b", id="b[2]"))
    )
    assert [(cases.passes(outcome(n)), cases.fails(outcome(n))) for n in "abc"] == [
        (True, False),
        (False, True),
        (False, False),
    ]
    assert not cases.passes(outcome(id="a[2]"))
    broken = Tally(run(BROKEN, outcome("", "broken", "t.py")))
    assert (broken.fails(outcome()), broken.fails(outcome(path="x.py"))) == (True, False)
    assert broken.like(outcome("", id="other")) == []
    assert [Tally(each).passes(WHOLE_COMMAND) for each in (GREEN, EXIT_1)] == [True, False]
    assert [bool(outcomes.failing(each)) for each in (GREEN, LOST, EXIT_1)] == [False, False, True]
    assert not any(map(outcomes.is_silent, [replace(LOST, measured_nothing=True), run(exit_code=1, cut_short=True)]))


def test_outcomes_are_found_by_a_plain_or_a_computed_title_in_their_own_file():
    ran = [outcome("adds 2"), outcome("z"), outcome("a"), outcome("a", path="elsewhere.py")]
    assert outcomes.of_cases(ran, [case("a"), case("adds %d"), case("gone")]) == [ran[0], ran[2]]


def test_of_two_tests_with_one_name_the_one_in_the_right_class_is_chosen():
    cases = [case(suite="Tax"), case(suite="Cart Old Big"), case(suite="Cart"), case("%s", suite="Cart"), case("z")]
    assert outcomes.best_case(outcome(id="Cart::a"), cases) is cases[2]
    assert outcomes.best_case(outcome(id="Cart::a"), cases[::-1]) is cases[2]
    assert (
        outcomes.best_case(outcome(id="Cart Old::a"), [case(suite="Cart Old Big"), case(suite="Cart")]).suite == "Cart"
    )


def test_names_are_short():
    assert [outcomes.listing(names) for names in ("aabc", "abcd")] == ["a, b, c", "a, b, c and 1 more"]
    assert [count(n, "test") for n in (1, 2)] == ["1 test", "2 tests"]
    ids = [("example.invalid/shop.TestA", "TestA"), ("Cart.TestA", "TestA"), ("a/b", "")]
    assert [outcomes.label(outcome(name, path="shop", id=whole)) for whole, name in ids] == [
        "TestA",
        "Cart.TestA",
        "a/b",
    ]
    assert [tally(each) for each in (run(outcome(), red("b")), LOST, EXIT_1)] == [
        "1 passed, 1 failed",
        "no result",
        "exit 1",
    ]


def test_a_check_says_where_it_ran_and_what_it_leaves_open():
    here, there = (
        judge_suite(suite(suite=s), change())[0] for s in (Suite("pytest"), Suite("tsc", "web", tests=False))
    )
    assert (here.command, there.command, "builds" in here.scope, "builds" in there.scope) == (
        "pytest",
        "cd web && tsc",
        False,
        True,
    )


@pytest.mark.parametrize(
    ("fields", "proved", "limits"),
    [
        ({"proof": Proof(), "original": Original(RED, True), "control": GREEN}, "", ""),
        ({"proof": Proof(fixed=(red(),))}, "Fails without the change", ""),
        ({"proof": Proof(noticed=(red(),))}, "wrong answers", ""),
        ({"original": Original(GREEN, True)}, "(1 test run)", ""),
        ({"original": Original(run(), True)}, "checks still pass", ""),
        ({"canary": Canary("failed", FILE)}, "planted failing test", ""),
        ({"canary": Canary("failed")}, "broken code", ""),
        ({"control": RED}, "negative control", ""),
        ({"canary": Canary("unheard")}, "", "not picked up"),
        ({"canary": Canary("masked")}, "", "exits 0 even"),
        ({"delivered": run()}, "", "by its exit code"),
        ({"delivered": run(outcome(), outcome("b"), outcome("c", "skipped"))}, "", "1 test did not run"),
        ({"delivered": LOST}, "", ""),
    ],
)
def test_what_is_proved_and_what_is_not(fields, proved, limits):
    for lines, words in ((proved_by(suite(**fields)), proved), (limits_of(suite(**fields)), limits)):
        assert [words in line for line in lines] == [True] * bool(words)


@pytest.mark.parametrize(
    ("rule", "if_needed", "if_not", "if_unknown"),
    [
        ("detects-test", "passes-only-under-test", "detects-test", "detects-test"),
        ("placeholder", "placeholder", None, "placeholder"),
        ("swallowed-error", "swallowed-error", None, None),
    ],
)
def test_execution_settles_a_suspicion(rule, if_needed, if_not, if_unknown):
    probes = [Probe(Suspicion(rule, "a.py", n, "", ""), needed) for n, needed in enumerate((True, False, None))]
    expected = [(slug, "a.py", n) for n, slug in enumerate((if_needed, if_not, if_unknown)) if slug]
    assert places(judge_suspicions(probes)) == expected
