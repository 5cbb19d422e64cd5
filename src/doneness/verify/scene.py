"""The change as the controls see it: the file layouts that it gives, and the tests that are near it."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from functools import cached_property
from pathlib import PurePosixPath

from doneness.judge.outcomes import WHOLE_COMMAND, of_cases
from doneness.model.evidence import Change
from doneness.model.files import Files
from doneness.model.reading import Variant
from doneness.model.run import Outcome, Run, Selection
from doneness.syntax.diff import Diff, Mix
from doneness.verify.lab import Layout

QUICK_SECONDS = 0.3
"""Tests that take less in all than starting a runner does are not worth narrowing."""


class Scene:
    """The diff is read while the first tests run, so asking about it may wait."""

    def __init__(self, read: Future[tuple[Change, Diff]], files: Files, snapshot: str, base_tree: str | None) -> None:
        self._read, self.files = read, files
        self.delivered = Layout(snapshot)
        self.baseline = Layout(base_tree) if base_tree else None

    @cached_property
    def change(self) -> Change:
        return self._read.result()[0]

    @cached_property
    def diff(self) -> Diff:
        return self._read.result()[1]

    @cached_property
    def original(self) -> Layout:
        return self._mixed(self.diff.original())

    @cached_property
    def before(self) -> Layout:
        return self._mixed(self.diff.before())

    def _mixed(self, mix: Mix) -> Layout:
        assert self.baseline
        return Layout(self.delivered.tree, dict(mix.overlay), (self.baseline.tree, tuple(mix.borrowed)))

    def altered(self, variant: Variant) -> Layout:
        return Layout(self.delivered.tree, variant.overlay)

    @cached_property
    def related(self) -> list[list[str]]:
        return self.diff.related_tests()

    def written_tests(self, delivered: Run) -> list[Outcome]:
        """The passing tests that this change added or edited."""
        cases = [edit.new for edit in self.change.reading.test_edits if edit.new]
        return of_cases(passing_in(delivered, [case.path for case in cases]), cases)

    def widening(self, delivered: Run) -> list[list[Outcome]]:
        """Sets of passing tests, each holding the last, from those likeliest to reach the change to all of them."""
        everything = [test for test in delivered.outcomes if test.state == "passed"]
        if not everything or is_quick(delivered):
            return [everything]
        steps, paths = [self.written_tests(delivered) or self._naming_change(delivered)], []
        for tier in self.related:
            paths += tier
            steps.append(passing_in(delivered, paths))
        return _worth_a_run([*steps, everything], delivered)

    def _naming_change(self, delivered: Run) -> list[Outcome]:
        paths = [path for tier in self.related[:2] for path in tier][:20]
        names = {name for path in paths for name in self.diff.tests_naming_change(path)}
        return [test for test in passing_in(delivered, paths) if test.name in names]


def is_quick(run: Run) -> bool:
    files = {test.path for test in run.outcomes}
    return run.seconds < 2 * QUICK_SECONDS or (len(files) <= 3 and seconds_of(run.outcomes) < QUICK_SECONDS)


def seconds_of(tests: Iterable[Outcome]) -> float:
    return sum(test.seconds for test in tests)


def _worth_a_run(steps: Sequence[list[Outcome]], delivered: Run) -> list[list[Outcome]]:
    """Drop each step that is empty, or that the next one includes at next to no cost."""
    kept: list[list[Outcome]] = [steps[-1]]
    for step in reversed(steps[:-1]):
        wider = kept[0]
        same_files = len({test.path for test in wider}) - len({test.path for test in step}) <= 1
        cheap = seconds_of(wider) - seconds_of(step) < delivered.seconds / 100
        if step and len(step) < len(wider) and not (same_files and cheap):
            kept.insert(0, step)
    return kept


def passing_in(run: Run, paths: Sequence[str]) -> list[Outcome]:
    places = {test.path for test in run.outcomes}
    # Where a runner knows only the package, a file belongs to the deepest one around it.
    around = ((path, *map(str, PurePosixPath(path).parents), "") for path in set(paths))
    wanted = {next((place for place in nearest_first if place in places), None) for nearest_first in around}
    return [test for test in run.outcomes if test.state == "passed" and test.path in wanted]


def selecting(tests: Sequence[Outcome], among: Run, *, stop: bool = False) -> Selection | None:
    """The narrowest selection that holds these tests of a run."""
    paths = {test.path for test in tests}
    if not tests or WHOLE_COMMAND in tests or "" in paths:
        return Selection(stop_at_failure=True) if stop else None
    names = {test.name for test in tests}
    rest = [test for test in among.outcomes if test.state != "skipped" and test.name not in names]
    if "" in names or any(test.state == "broken" for test in tests) or not any(test.path in paths for test in rest):
        names = set()
    if not names and all(test.path in paths for test in among.outcomes):
        paths = set()
    return Selection(tuple(sorted(paths)), tuple(sorted(names)), stop)
