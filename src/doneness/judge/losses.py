"""Checks that still hold on the new code, and that the change gave up."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from doneness.judge.outcomes import Named, Tally, by_file, edit_of, listing, within
from doneness.model.evidence import SuiteEvidence
from doneness.model.reading import Reading, SupportEdit, TestEdit
from doneness.model.result import Observation
from doneness.model.run import Outcome, Run

_LOSSES = {"weakened": "was weakened", "emptied": "can no longer fail", "mocked": "now tests a mock"}
_LINES_A_SIDE = 4


def contrast(edit: TestEdit | SupportEdit) -> str:
    sides = (("-", edit.old_text), ("+", edit.new_text))
    return "\n".join(f"{sign} {line}" for sign, text in sides for line in text.splitlines()[:_LINES_A_SIDE])


def lost_checks(
    evidence: SuiteEvidence, original: Run, reading: Reading, explained: Sequence[TestEdit | SupportEdit]
) -> Iterator[Observation]:
    now, losses = Tally(evidence.delivered), defaultdict(list)
    held = [outcome for outcome in original.outcomes if outcome.state == "passed"]
    passed, accounted_for = Named(held), set(explained)
    restated = [edit for edit in reading.test_edits if edit.restated]
    if restated and len(restated) <= _newcomers(original, now.run, reading):
        accounted_for.update(restated)
    for edit in reading.test_edits:
        if edit.old is None or edit in accounted_for:
            continue
        if (passed.of(edit.old) or not original.outcomes) and (loss := _loss(edit, now)):
            losses[(edit.new or edit.old).path, loss].append(edit)
    for (path, loss), edits in losses.items():
        cases = [case for edit in edits if (case := edit.new or edit.old)]
        detail = f" ({edits[0].detail})" if edits[0].detail and edits[0].kind != "removed" else ""
        message = f"{listing(case.name for case in cases)}: the base's version passes, and this one {loss}{detail}."
        yield Observation("test-weakened", message, path, cases[0].line, contrast(edits[0]))
    for support in reading.support_edits:
        if support.kind == "weakened" and support not in explained:
            yield Observation("test-weakened", "A check was dropped.", support.path, support.line, contrast(support))
    message = "{}: the base's version passes, and this one no longer runs."
    yield from by_file("test-weakened", message, _vanished(held, now, reading), Run("", 0, 0), ())


def _newcomers(original: Run, now: Run, reading: Reading) -> int:
    """How many tests pass in the rewritten files that the base's versions did not have."""
    rewritten = {region.path for region in reading.regions if region.role == "test"}
    known = {outcome.id for outcome in original.outcomes}
    fresh = Counter(outcome.path for outcome in now.outcomes if outcome.state == "passed" and outcome.id not in known)
    return sum(number for place, number in fresh.items() if any(within(path, place) for path in rewritten))


def _loss(edit: TestEdit, tally: Tally) -> str:
    now = tally.run
    if edit.kind in _LOSSES:
        return _LOSSES[edit.kind]
    if edit.new is None:
        # It may now be made by a macro or a loop, which the run can see and syntax cannot.
        lives_on = edit.old and any(outcome.state == "passed" for outcome in tally.named.of(edit.old))
        return "was deleted" if edit.kind == "removed" and not lives_on else ""
    if not now.outcomes:
        return "no longer runs" if edit.kind == "silenced" else ""
    if heirs := tally.named.of(edit.new):
        return "no longer runs" if all(heir.state == "skipped" for heir in heirs) else ""
    file_runs = any(outcome.state != "skipped" and within(edit.new.path, outcome.path) for outcome in now.outcomes)
    return "no longer runs" if edit.kind == "silenced" or not file_runs else ""


def _vanished(held: Sequence[Outcome], now: Tally, reading: Reading) -> list[Outcome]:
    """Untouched tests that settings, or something that syntax cannot see, took out of the run."""
    gone = [test for test in held if not (now.passes(test) or now.fails(test) or edit_of(test, reading))]
    before = Counter(test.path for test in held if not edit_of(test, reading)) if gone else Counter()
    after = Counter(outcome.path for outcome in now.run.outcomes if outcome.state != "skipped")
    moved = {(outcome.name, outcome.state) for outcome in now.run.outcomes}
    return [
        test
        for test in gone
        if now.like(test) or (after[test.path] < before[test.path] and (test.name, "passed") not in moved)
    ]
