"""Follow up a red delivered run: is it steady, is it new, and does it touch the change?"""

from collections.abc import Sequence

from doneness.judge.outcomes import WHOLE_COMMAND, Named, Tally, failing, is_known, of_cases
from doneness.model.evidence import Red
from doneness.model.run import Outcome, Run, Selection
from doneness.repo.hidden import hidden_files
from doneness.syntax.diff import TRIPWIRE
from doneness.verify.dependencies import not_installed
from doneness.verify.lab import Bench, Layout
from doneness.verify.scene import Scene, selecting


def follow_failures(bench: Bench, scene: Scene, delivered: Run) -> Red:
    tests = list(failing(delivered).values())
    if all(is_known(test, scene.change.known_failures) for test in tests) and not _written(scene, tests):
        return Red(repeat=delivered)
    selection = selecting(tests, delivered)
    repeat = bench.run("delivered", scene.delivered, selection, again=True)
    if selection and not all(map(Tally(repeat).fails, tests)):
        # It may fail only after other tests have run, which is not flakiness.
        selection, repeat = None, bench.run("delivered", scene.delivered, again=True)
    steady = [test for test in tests if Tally(repeat).fails(test)]
    hidden = _hidden_need(bench, scene, steady, selection, delivered) if steady else ()
    if hidden:
        return Red(repeat, needs_hidden=hidden)
    baseline = None
    if scene.baseline and steady:
        baseline = bench.run("baseline", scene.baseline, _with_forebears(selection, scene, tests))
    at_base = Tally(baseline or repeat)
    undecided = [test for test in tests if test not in steady or (baseline and at_base.fails(test))]
    return Red(repeat, baseline, _reaching(bench, scene, undecided, delivered), not_installed(steady, scene.files))


def _written(scene: Scene, tests: Sequence[Outcome]) -> bool:
    cases = [edit.new for edit in scene.change.reading.test_edits if edit.new and not edit.old]
    return bool(of_cases(tests, cases))


def _with_forebears(selection: Selection | None, scene: Scene, tests: Sequence[Outcome]) -> Selection | None:
    edits, named = scene.change.reading.test_edits, Named(tests)
    olds = [edit.old for edit in edits if edit.old and edit.new and named.of(edit.new)]
    if selection is None or not olds:
        return selection
    paths = selection.paths and tuple(sorted({*selection.paths, *(case.path for case in olds)}))
    return Selection(paths, selection.names and tuple(sorted({*selection.names, *(case.name for case in olds)})))


def _reaching(bench: Bench, scene: Scene, tests: Sequence[Outcome], delivered: Run) -> frozenset[str]:
    written = [edit.new for edit in scene.change.reading.test_edits if edit.new]
    edited = {test.id for test in of_cases(tests, written)}
    if not tests or not scene.change.reading.behaviour:
        return frozenset(edited | ({test.id for test in tests} if scene.baseline is None else set()))
    if WHOLE_COMMAND in tests:
        # With every test heard and passing, what is red is a step beside them, such as a linter.
        return frozenset() if delivered.outcomes and not delivered.cut_short else frozenset({WHOLE_COMMAND.id})
    tripwire = scene.diff.tripwire()
    if tripwire is None or not bench.may_sabotage:
        near = {path for tier in scene.related for path in tier}
        return frozenset(edited | {test.id for test in tests if test.path in near})
    run = bench.run("probe", scene.altered(tripwire), selecting(tests, delivered), guarded=True)
    return frozenset(edited | {test.id for test in tests if _tripped(test, Tally(run))})


def _tripped(test: Outcome, tally: Tally) -> bool:
    found = tally.like(test)
    if not found:  # The run fell over before it got there.
        return TRIPWIRE in tally.run.output or tally.run.cut_short
    return any(TRIPWIRE in outcome.message for outcome in found)


def _hidden_need(
    bench: Bench, scene: Scene, tests: Sequence[Outcome], selection: Selection | None, delivered: Run
) -> tuple[str, ...]:
    """The files that git does not see and that turn these failures green."""
    if bench.lab.request.snapshot:
        return ()
    hidden = hidden_files(bench.lab.subject.repo, bench.lab.carry)

    def mend(paths: Sequence[str]) -> bool:
        layout = Layout(scene.delivered.tree, {path: hidden[path] for path in paths})
        tally = Tally(bench.run("probe", layout, selection))
        return not tally.run.obstacle and any(not tally.fails(test) and _ran(test, tally) for test in tests)

    paths = sorted(hidden, key=lambda path: (path.rpartition("/")[2] not in delivered.output, path))
    if not paths or not mend(paths):
        return ()
    while len(paths) > 1:
        halves = (paths[: len(paths) // 2], paths[len(paths) // 2 :])
        enough = next((half for half in halves if mend(half)), None)
        if enough is None:
            break
        paths = enough
    return tuple(paths[:5])


def _ran(test: Outcome, tally: Tally) -> bool:
    return tally.passes(test) or (test.state == "broken" and not tally.run.failures)
