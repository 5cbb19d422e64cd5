"""Run the base's tests and harness on the new code."""

from doneness.judge.original import bought_tests, was_reworded
from doneness.judge.outcomes import Tally, within
from doneness.model.evidence import Original
from doneness.model.reading import Reading
from doneness.model.run import Run, Selection
from doneness.verify.lab import Bench
from doneness.verify.scene import QUICK_SECONDS, Scene, passing_in, seconds_of, selecting


def only_adds(reading: Reading) -> bool:
    return all(edit.old is None for edit in reading.test_edits) and all(
        edit.kind == "added" or (edit.kind == "changed" and edit.callers == ()) for edit in reading.support_edits
    )


def run_original(bench: Bench, scene: Scene, delivered: Run) -> Original | None:
    reading, place = scene.change.reading, bench.suite.path
    if scene.baseline is None:
        return None
    edits = [edit for edit in reading.test_edits if (case := edit.old or edit.new) and within(case.path, place)]
    support = [edit for edit in reading.support_edits if within(edit.path, place) or within(place, _folder(edit.path))]
    if not edits and not support:
        return None
    selection = None
    if delivered.outcomes and not any(edit.shared and edit.kind != "added" for edit in support):
        paths = {case.path for edit in edits if (case := edit.old or edit.new)} | {edit.path for edit in support}
        paths |= {path for path in scene.related[0] if within(path, place)}
        names = {edit.old.name for edit in edits if edit.old}
        names |= {name for edit in support for name in edit.callers or ()}
        slow = seconds_of(passing_in(delivered, sorted(paths))) > QUICK_SECONDS
        by_name = slow and all(edit.kind == "added" or edit.callers is not None for edit in support)
        selection = Selection(tuple(sorted(paths)), tuple(sorted(names)) if by_name else ())
    run = bench.run("original", scene.original, selection)
    if selection and not all(map(Tally(delivered).fails, run.failures)) and _may_need_company(run, scene):
        selection, run = None, bench.run("original", scene.original)
    whole = selection is None
    bought = bought_tests(run, delivered, scene.change, whole=whole)
    if all(was_reworded(test, reading) for test in bought):
        return Original(run, whole)
    deciding = selecting(bought, delivered) or selection
    repeat = bench.run("original", scene.original, deciding, again=True)
    if deciding != selection and not all(map(Tally(repeat).fails, bought)):
        repeat = bench.run("original", scene.original, selection, again=True)
    if delivered.outcomes and not run.outcomes:
        return Original(run, whole, repeat, bench.run("baseline", scene.baseline, selection))
    deleted = bool(run.outcomes) and any(edit.kind == "removed" for edit in edits)
    return Original(run, whole, repeat, bench.run("baseline", scene.baseline, deciding) if deleted else None)


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _may_need_company(run: Run, scene: Scene) -> bool:
    """Whether a failure that no edit explains may come from running the test without those before it."""
    reading = scene.change.reading
    edited = {edit.old.name for edit in reading.test_edits if edit.old}
    unexplained = any(test.state == "failed" and test.name not in edited for test in run.failures)
    return unexplained and not any(edit.kind != "added" for edit in reading.support_edits)
