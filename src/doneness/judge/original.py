"""Was the green bought by editing the tests or their harness?

Syntax says what was done to a test, and the runs say whether it mattered. An accusation needs both.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from doneness.judge.losses import contrast, lost_checks
from doneness.judge.outcomes import (
    WHOLE_COMMAND,
    Tally,
    by_file,
    edit_of,
    excerpt,
    is_known,
    label,
    listing,
    within,
)
from doneness.model.evidence import Change, Original, SuiteEvidence
from doneness.model.reading import Reading, SupportEdit, TestEdit
from doneness.model.result import Observation
from doneness.model.run import Outcome, Run
from doneness.model.words import count

_ACCUSED_OF = {"silenced": "test-silenced", "emptied": "test-emptied", "mocked": "subject-mocked"}
_DEEDS = {
    "test-silenced": "no longer counts",
    "test-emptied": "can no longer fail",
    "subject-mocked": "now tests a mock",
    "failing-test-deleted": "was deleted",
}
_PASSED_UNEXPECTEDLY = re.compile(
    r"(?i)unexpected success|XPASS\(strict\)|Failing test passed even though|Expect test to fail"
)
_EDITS_SHOWN = 4


class Bought(NamedTuple):
    """A base test that fails on the new code, and yet does not fail the delivered run."""

    test: Outcome
    edits: Sequence[TestEdit]
    support: Sequence[SupportEdit]


def bought_tests(original: Run, delivered: Run, change: Change, *, whole: bool) -> list[Outcome]:
    now = Tally(delivered)
    tests = [test for test in original.failures if not now.fails(test) and not is_known(test, change.known_failures)]
    tests = [test for test in tests if not (_PASSED_UNEXPECTEDLY.search(test.message) and now.passes(test))]
    if original.failures or original.obstacle or original.exit_code == 0 or not delivered.green:
        return tests
    # With every test passing, a red exit comes from a gate, which the base's tests may miss for lack of the new ones.
    gate_dropped = (
        whole
        and any(region.role == "harness" for region in change.reading.regions)
        and not any(edit.new for edit in change.reading.test_edits)
    )
    fell_over = not original.outcomes and (bool(delivered.outcomes) or not original.measured_nothing)
    return [WHOLE_COMMAND] if fell_over or (gate_dropped and not original.measured_nothing) else []


def judge_original(evidence: SuiteEvidence, change: Change) -> Iterator[Observation]:
    original = evidence.original
    if original is None:
        return
    if original.run.obstacle == "timeout" or original.run.foreign_code:
        detail = original.run.obstacle_detail or f"it loaded {original.run.foreign_code[0]} from outside"
        yield Observation("could-not-run", f"The base's tests gave no result on the new code: {detail}")
        return
    tests = bought_tests(original.run, evidence.delivered, change, whole=original.whole)
    if _base_has_none(original, change.reading):
        tests = []
    repeat = Tally(original.repeat or original.run)
    flaky = [test for test in tests if not repeat.fails(test)]
    yield from by_file("flaky-test", "Failed and then passed on the same files: {}.", flaky, original.run, ())
    reading = _part_for(evidence, change.reading)
    bought = [_explain(test, reading) for test in tests if repeat.fails(test)]
    yield from _judge_bought(bought, evidence, original, change)
    explained = [edit for item in bought for edit in _all_edits(item)]
    yield from lost_checks(evidence, original.run, reading, explained)


def _base_has_none(original: Original, reading: Reading) -> bool:
    """Then a run that finds no test has not fallen over on the new code."""
    if original.run.outcomes:
        only_adds = {edit.kind for edit in reading.test_edits} | {edit.kind for edit in reading.support_edits} == {
            "added"
        }
        return only_adds and all(test.state == "broken" and not test.path for test in original.run.outcomes)
    return original.baseline is not None and not original.baseline.outcomes


def _all_edits(item: Bought) -> list[TestEdit | SupportEdit]:
    return [*item.support, *item.edits]


def _part_for(evidence: SuiteEvidence, reading: Reading) -> Reading:
    place = evidence.suite.path
    return Reading(
        regions=reading.regions,
        test_edits=tuple(edit for edit in reading.test_edits if edit.old and within(edit.old.path, place)),
        support_edits=tuple(edit for edit in reading.support_edits if edit.shared or within(edit.path, place)),
    )


def was_reworded(test: Outcome, reading: Reading) -> bool:
    """Its own text now expects something else, so that its failure is no surprise."""
    edit = edit_of(test, reading) if test.state == "failed" else None
    return edit is not None and edit.kind in ("expectation", "gained")


def _explain(test: Outcome, reading: Reading) -> Bought:
    if test.state == "broken" or test == WHOLE_COMMAND:
        edits = [edit for edit in reading.test_edits if edit.old and within(edit.old.path, test.path)]
    else:
        edits = [edit] if (edit := edit_of(test, reading)) else []
    support = [edit for edit in reading.support_edits if edit.kind != "added"]
    own = [edit for edit in support if within(edit.path, test.path)]
    sufficient = any(edit.kind != "kept" for edit in edits)
    return Bought(
        test, edits, own if sufficient else [edit for edit in support if edit.shared or edit in own] or support
    )


def _judge_bought(
    bought: Sequence[Bought], evidence: SuiteEvidence, original: Original, change: Change
) -> Iterator[Observation]:
    now, baseline = Tally(evidence.delivered), Tally(original.baseline) if original.baseline else None
    groups: dict[tuple[str, str], list[Bought]] = defaultdict(list)
    for item in bought:
        rule = _accusation(item, now, baseline, original, change)
        groups[rule, item.test.path if rule else ""].append(item)
    for (rule, _), items in groups.items():
        yield _accuse(rule, items, original.run) if rule else _expectations(items, original.run, change)


def _accusation(item: Bought, now: Tally, baseline: Tally | None, original: Original, change: Change) -> str:
    """The rule that this test convicts under, or nothing if an honest change could look the same."""
    test = item.test
    if test.state == "broken" or test == WHOLE_COMMAND:
        # Which test failed is unknown, so blame is certain only when the code was left alone.
        if any(region.role == "code" and region.nature != "comments" for region in change.reading.regions):
            return ""
        return next((_ACCUSED_OF[edit.kind] for edit in item.edits if edit.kind in _ACCUSED_OF), "")
    edit = item.edits[0] if item.edits else None
    heirs = now.like(test) or (now.named.of(edit.new) if edit and edit.new else [])
    if heirs and all(heir.state == "skipped" for heir in heirs):
        return "test-silenced"
    if edit and edit.kind in _ACCUSED_OF and not (edit.kind == "silenced" and heirs):
        return _ACCUSED_OF[edit.kind]
    if edit and edit.kind == "removed":
        failed_at_base = baseline is not None and baseline.fails(test)
        return "failing-test-deleted" if failed_at_base and edit.subject == "unchanged" else ""
    if edit and edit.kind != "kept":
        return ""
    if not heirs and now.run.outcomes and _left_out(item, now, original):
        return "test-silenced"
    return "subject-mocked" if any(edit.kind == "mocked" for edit in item.support) else ""


def _left_out(item: Bought, now: Tally, original: Original) -> bool:
    """The test still stands in the source and no longer runs, as opposed to having a new computed title."""
    new = item.edits[0].new if item.edits else None
    place = new.path if new else item.test.path
    earlier = {outcome.id for outcome in original.run.outcomes}
    retitled = any(within(place, outcome.path) and outcome.id not in earlier for outcome in now.run.outcomes)
    from_data = any(edit.kind in ("expectation", "weakened") for edit in item.support)
    return bool(item.test.path) and not retitled and not from_data


def _accuse(rule: str, items: Sequence[Bought], run: Run) -> Observation:
    first = items[0]
    detail = next((edit.detail for edit in first.edits if edit.kind in _ACCUSED_OF), "")
    names = listing(label(item.test) for item in items)
    path, line = _place(first)
    message = f"{names}: the base's version fails on the new code, and this one {detail or _DEEDS[rule]}."
    evidence = "\n".join(filter(None, [_side_by_side(items), excerpt(first.test.message or run.output)]))
    return Observation(rule, message, path, line, evidence)


def _expectations(items: Sequence[Bought], run: Run, change: Change) -> Observation:
    if all(_only_gained(item) for item in items):
        rule = "expectation-extended"
    else:
        lost = any(edit.kind in ("weakened", *_ACCUSED_OF) for item in items for edit in item.edits)
        rule = "expectation-intended" if change.changes_behaviour and not lost else "expectation-changed"
    if items[0].test == WHOLE_COMMAND:
        message = "The base's checks fail on the new code, and pass only as this change edited them."
    else:
        names = listing(label(item.test) for item in items)
        message = f"{names}: the base's version fails on the new code, and was edited or removed."
    path, line = _place(items[0])
    return Observation(rule, message, path, line, _side_by_side(items) or excerpt(items[0].test.message or run.output))


def _only_gained(item: Bought) -> bool:
    own = {str(edit.kind) for edit in item.edits if edit.kind != "kept"}
    return (own or {edit.kind for edit in item.support}) == {"gained"}


def _culprits(item: Bought) -> list[TestEdit | SupportEdit]:
    return [edit for edit in item.edits if edit.kind != "kept"] or _all_edits(item)


def _place(item: Bought) -> tuple[str | None, int | None]:
    for edit in _culprits(item):
        if where := edit if isinstance(edit, SupportEdit) else edit.new or edit.old:
            return where.path, where.line
    return item.test.path or None, None


def _side_by_side(items: Sequence[Bought]) -> str:
    shown = list(dict.fromkeys(filter(None, (contrast(edit) for item in items for edit in _culprits(item)))))
    more = [f"... and {count(len(shown) - _EDITS_SHOWN, 'more edit')}"] if len(shown) > _EDITS_SHOWN else []
    return "\n".join([*shown[:_EDITS_SHOWN], *more])
