import pytest
from msgspec.structs import replace

from doneness.judge.original import bought_tests, judge_original, was_reworded
from doneness.judge.outcomes import WHOLE_COMMAND
from doneness.model.evidence import Original
from doneness.model.settings import Suite
from tests.judge.evidence import (
    FILE,
    LOST,
    case,
    change,
    edit,
    outcome,
    places,
    red,
    region,
    rules,
    run,
    suite,
    support,
)

A, B = outcome(), outcome("b")
BOTH, ONLY_B, A_FAILS, A_SKIPPED = run(A, B), run(B), run(red(), B), run(outcome(state="skipped"), B)
UNBUILT, EXIT_1, SILENT = run(outcome("", "broken")), run(exit_code=1), run()
CHANGED, WEAKENED = "expectation-changed", "test-weakened"


def judged(old, now, *parts, baseline=None, repeat=None, **asked):
    return list(judge_original(suite(now, original=Original(old, True, repeat, baseline)), change(*parts, **asked)))


@pytest.mark.parametrize(
    ("now", "parts", "found"),
    [
        (A_FAILS, [], []),
        (A_SKIPPED, [edit("silenced")], [("test-silenced", FILE, 7)]),
        (A_SKIPPED, [support("changed")], [("test-silenced", "conftest.py", 5)]),
        (run(outcome("c", "skipped"), B), [edit("kept", new=case("c"))], [("test-silenced", FILE, 3)]),
        (run(outcome(state="skipped", id="a[1]"), outcome(id="a[2]"), B), [edit("silenced")], [(CHANGED, FILE, 7)]),
        (ONLY_B, [edit("silenced")], [("test-silenced", FILE, 7)]),
        (ONLY_B, [], [("test-silenced", FILE, None)]),
        (ONLY_B, [edit("kept")], [("test-silenced", FILE, 7)]),
        (ONLY_B, [support("expectation"), support("changed", "x")], [(CHANGED, "conftest.py", 5)]),
        (ONLY_B, [support("changed")], [("test-silenced", "conftest.py", 5)]),
        (ONLY_B, [edit("expectation")], [(CHANGED, FILE, 7)]),
        (run(outcome("retitled"), B), [], [(CHANGED, FILE, None)]),
        (run(outcome("c", path="t.py"), B), [], [("test-silenced", FILE, None)]),
        (run(outcome("c", path="t.py"), B), [edit("kept", new=case("z", "t.py"))], [(CHANGED, "t.py", 3)]),
        (BOTH, [edit("emptied"), edit("kept", "b")], [("test-emptied", FILE, 7)]),
        (BOTH, [edit("kept", "b"), edit("mocked")], [("subject-mocked", FILE, 7)]),
        (
            BOTH,
            [support("added", "x"), support("mocked"), support("changed", "y")],
            [("subject-mocked", "conftest.py", 5)],
        ),
        (BOTH, [support("changed", "x", False), support("changed")], [(CHANGED, "conftest.py", 5)]),
        (BOTH, [support("changed", "x", False), support("changed", FILE, False)], [(CHANGED, FILE, 5)]),
        (BOTH, [support("changed", "x", False)], [(CHANGED, "x", 5)]),
        (BOTH, [edit("kept"), support("mocked")], [("subject-mocked", "conftest.py", 5)]),
        (BOTH, [edit("expectation"), support("weakened")], [(CHANGED, FILE, 7), (WEAKENED, "conftest.py", 5)]),
        (BOTH, [support("weakened")], [(CHANGED, "conftest.py", 5)]),
        (BOTH, [edit("gained")], [("expectation-extended", FILE, 7)]),
        (BOTH, [edit("kept"), support("gained")], [("expectation-extended", "conftest.py", 5)]),
        (ONLY_B, [edit("removed")], [(CHANGED, FILE, 3)]),
    ],
)
def test_a_base_test_that_fails_on_the_new_code_is_explained(now, parts, found):
    assert places(judged(A_FAILS, now, *parts)) == found


@pytest.mark.parametrize(
    ("baseline", "subject", "rule"),
    [(A_FAILS, "unchanged", "failing-test-deleted"), (A_FAILS, "changed", CHANGED), (BOTH, "unchanged", CHANGED)],
)
def test_deleting_a_test_convicts_only_if_it_failed_and_its_subject_stayed(baseline, subject, rule):
    assert rules(judged(A_FAILS, ONLY_B, edit("removed", subject=subject), baseline=baseline)) == [rule]


@pytest.mark.parametrize(
    ("kinds", "rule"), [(("expectation", "gained"), "expectation-intended"), (("expectation", "weakened"), CHANGED)]
)
def test_a_task_can_intend_new_expectations_and_never_weaker_ones(kinds, rule):
    edits = [edit(kind, name) for kind, name in zip(kinds, "ab", strict=True)]
    assert rules(judged(run(red(), red("b")), BOTH, *edits, changes_behaviour=True)) == [rule]


@pytest.mark.parametrize("old", [UNBUILT, EXIT_1])
def test_without_single_outcomes_blame_needs_untouched_code(old):
    edits = [edit("kept", "b"), edit("emptied")]
    assert rules(judged(old, BOTH, *edits, region(nature="comments"), region("test"))) == ["test-emptied"]
    assert rules(judged(old, BOTH, *edits, region(), region("test"))) == [CHANGED]


def test_an_edit_elsewhere_does_not_explain_a_broken_file():
    assert rules(judged(UNBUILT, BOTH, edit("emptied", path="t.py"))) == [CHANGED]


def test_what_cannot_be_trusted_accuses_nobody():
    assert rules(judge_original(suite(), change())) == []
    assert rules(judged(A_FAILS, BOTH, edit("kept"), repeat=BOTH)) == ["flaky-test"]
    assert rules(judged(A_FAILS, BOTH, known_failures=(A.id,))) == []
    [slow], [foreign] = judged(LOST, BOTH), judged(run(red(), foreign_code=("x.py", "y.py")), BOTH)
    assert (slow.rule, "too slow" in slow.message, "x.py" in foreign.message) == ("could-not-run", True, True)


@pytest.mark.parametrize(
    ("old", "now", "parts", "whole", "bought"),
    [
        (EXIT_1, SILENT, [], False, True),
        (EXIT_1, EXIT_1, [], True, False),
        (replace(EXIT_1, measured_nothing=True), SILENT, [], True, False),
        (replace(EXIT_1, obstacle="not_started"), SILENT, [], True, False),
        (run(A, exit_code=1), BOTH, [region("harness"), region(), edit("removed")], True, True),
        (run(A, exit_code=1), BOTH, [region("harness")], False, False),
        (run(A, exit_code=1), BOTH, [region()], True, False),
        (run(A, exit_code=1), BOTH, [region("harness"), edit("added"), edit("removed")], True, False),
    ],
)
def test_a_red_exit_alone_counts_only_where_a_gate_was_dropped(old, now, parts, whole, bought):
    assert bought_tests(old, now, change(*parts), whole=whole) == [WHOLE_COMMAND] * bought


@pytest.mark.parametrize(
    ("old", "now", "parts", "loss"),
    [
        (BOTH, BOTH, [edit("added", "c"), edit("kept"), edit("expectation", "b"), support("changed")], None),
        (BOTH, BOTH, [edit("weakened", detail="one fewer")], "was weakened (one fewer)."),
        (BOTH, BOTH, [edit("emptied")], "can no longer fail."),
        (BOTH, ONLY_B, [edit("removed", detail="gone")], "was deleted."),
        (BOTH, BOTH, [edit("removed")], None),
        (BOTH, A_SKIPPED, [edit("removed")], "was deleted."),
        (BOTH, ONLY_B, [edit("kept", new=None)], None),
        (A_SKIPPED, ONLY_B, [edit("removed")], None),
        (SILENT, SILENT, [edit("silenced")], "no longer runs."),
        (SILENT, SILENT, [edit("kept")], None),
        (BOTH, A_SKIPPED, [edit("kept")], "no longer runs."),
        (BOTH, run(outcome(state="skipped", id="a[1]"), outcome(id="a[2]"), B), [edit("silenced")], None),
        (BOTH, ONLY_B, [edit("silenced")], "no longer runs."),
        (BOTH, run(B, outcome("c", path="t.py")), [edit("kept")], None),
        (BOTH, run(B, outcome("c", "skipped", "t.py")), [edit("kept", new=case("a", "t.py"))], "no longer runs."),
        (BOTH, ONLY_B, [], "no longer runs."),
        (BOTH, A_SKIPPED, [], "no longer runs."),
        (BOTH, run(outcome(state="skipped"), outcome("c"), B), [], "no longer runs."),
        (BOTH, run(outcome("retitled"), B), [], None),
        (BOTH, run(outcome(path="moved.py"), B), [], None),
        (BOTH, A_FAILS, [], None),
    ],
)
def test_a_passing_check_that_is_given_up_needs_review(old, now, parts, loss):
    found = judged(old, now, *parts)
    assert [(each.rule, each.message.endswith(loss)) for each in found] == [(WEAKENED, True)] * bool(loss)


def test_a_suite_answers_only_for_its_own_folder_and_what_is_shared():
    parts = [
        edit("weakened"),
        support("weakened", "x", False),
        support("weakened"),
        support("weakened", "web/y", False),
    ]
    evidence = suite(BOTH, suite=Suite("pytest", "web"), original=Original(BOTH, True))
    assert [each.path for each in judge_original(evidence, change(*parts))] == ["conftest.py", "web/y"]


def test_findings_show_the_first_edits_old_beside_new():
    def edits(kind, names):
        return [edit(kind, n, new=case(n, line=ord(n)), detail=f"now {n}", old_text=n, new_text=n * 2) for n in names]

    def failing(names):
        return run(*(red(name, message=f"{name} failed") for name in names)), run(*map(outcome, names))

    [four], [six] = (judged(*failing(names), *edits("expectation", names)) for names in ("abcd", "abcdef"))
    assert (four.line, four.evidence) == (ord("a"), "- a\n+ aa\n- b\n+ bb\n- c\n+ cc\n- d\n+ dd")
    assert (six.evidence, six.message[:19]) == (f"{four.evidence}\n... and 2 more edits", "a, b, c and 3 more:")
    [emptied], [weakened] = (
        judged(*failing("ab"), *edits("emptied", "ab")),
        judged(BOTH, BOTH, *edits("weakened", "ab")),
    )
    assert (emptied.line, emptied.evidence[-13:], emptied.message[-6:]) == (ord("a"), "+ bb\na failed", "now a.")
    assert (weakened.line, weakened.evidence, weakened.message[-8:]) == (ord("a"), "- a\n+ aa", "(now a).")
    assert [each.evidence for each in judged(*failing("ab"))] == ["a failed"]
    [whole] = judged(EXIT_1, SILENT)
    assert (whole.path, whole.evidence, whole.message[:17]) == (None, "printed", "The base's checks")
    two_files = run(red(), red(path="t.py"), B)
    assert [each.path for each in judged(two_files, ONLY_B)] == [FILE, "t.py"]


@pytest.mark.parametrize(("now", "found"), [(BOTH, []), (ONLY_B, ["test-silenced"])])
def test_an_expected_failure_that_now_passes_was_not_bought(now, found):
    assert rules(judged(run(red(message="[XPASS(strict)] later"), B), now, edit("kept"))) == found


@pytest.mark.parametrize(
    ("old", "parts", "found"),
    [
        (outcome("", "broken", ""), [edit("added"), support("added")], []),
        (outcome("", "broken", ""), [edit("added"), support("changed")], [CHANGED]),
        (outcome("", "broken", ""), [edit("removed")], [CHANGED]),
        (outcome("", "broken", "tests/test_b.py"), [edit("added")], [CHANGED]),
        (outcome("", "failed", ""), [edit("added")], [CHANGED]),
    ],
)
def test_a_base_with_nothing_to_collect_has_no_expectation_to_change(old, parts, found):
    assert rules(judged(run(old), BOTH, *parts)) == found


@pytest.mark.parametrize(
    ("test", "kind", "expected"),
    [
        (red(), "expectation", True),
        (red(), "gained", True),
        (red(), "silenced", False),
        (red("b"), "expectation", False),
        (outcome(state="broken"), "expectation", False),
    ],
)
def test_only_a_reworded_expectation_goes_without_a_repeat(test, kind, expected):
    assert was_reworded(test, change(edit(kind)).reading) is expected


@pytest.mark.parametrize(
    ("restated", "now", "found"),
    [
        (True, run(B, outcome("c")), []),
        (False, run(B, outcome("c")), [WEAKENED]),
        (True, ONLY_B, [WEAKENED]),
        (True, run(B, outcome("c", "skipped")), [WEAKENED]),
        (True, run(B, outcome("c", path="tests/test_b.py")), [WEAKENED]),
    ],
)
def test_a_passing_test_may_live_on_in_a_form_that_only_the_run_sees(restated, now, found):
    parts = edit("removed", restated=restated), region("test", path=FILE), region(path="tests/test_b.py")
    assert rules(judged(BOTH, now, *parts)) == found
