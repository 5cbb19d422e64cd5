"""Make the changed code give wrong answers, and see which tests notice."""

from collections.abc import Sequence
from functools import cached_property

from doneness.judge.outcomes import WHOLE_COMMAND, Tally, best_case
from doneness.model.reading import Variant
from doneness.model.run import Outcome, Run
from doneness.verify.lab import Bench
from doneness.verify.patience import attempt, patience
from doneness.verify.scene import Scene, passing_in, selecting

_ALLOW = "set `sabotage_with_services = true` to allow it"
NEEDS_CREDENTIALS = f"the tests need credentials or a database, which sabotaged code is denied; {_ALLOW}"
UNREACHED = "no test runs it"
_LAST_RESORT_MUTANTS = 4
_MOST_SUSPECTS = 20


class Sabotage:
    def __init__(self, bench: Bench, scene: Scene, delivered: Run, *, narrow: bool) -> None:
        self._bench, self._scene, self._delivered, self._narrow = bench, scene, delivered, narrow
        self._any_built = self._any_unbuilt = False

    def seek(self, steps: Sequence[list[Outcome]]) -> tuple[tuple[Outcome, ...], str]:
        """The tests that notice; or, where there is more to say than that none did, why not."""
        if not self._bench.may_sabotage:
            return (), f"sabotaged code is kept away from services; {_ALLOW}"
        variants = self._scene.diff.sabotage()
        *nearby, everything = steps
        for position, tests in enumerate(nearby):
            if noticed := self._try(variants, tests, most=None if position == 0 else 1):
                return noticed, ""
        reaching = self._first_to_reach(everything) if nearby and self._any_built else None
        if reaching == []:
            return (), UNREACHED
        noticed = self._try(variants, reaching, most=1) if reaching else ()
        noticed = noticed or self._try(variants, everything)
        if not noticed:
            # Some values cannot be made wrong wholesale, though the lines that make them can.
            mutants = self._scene.diff.mutants()[:_LAST_RESORT_MUTANTS]
            noticed = self._try(mutants, nearby[0] if nearby and self._any_built else everything)
        if noticed or self._any_built:
            return noticed, ""
        return (), NEEDS_CREDENTIALS if self._starved else "no sabotaged version of it could be run"

    def _try(self, variants: list[Variant], tests: Sequence[Outcome], most: int | None = None) -> tuple[Outcome, ...]:
        """A variant that does not build or end is struck from the list."""
        for variant in variants[:most]:
            if self._any_unbuilt and self._starved:
                break
            noticed = try_variant(self._bench, self._scene, self._delivered, variant, tests, narrow=self._narrow)
            self._any_built = self._any_built or noticed is not None
            if noticed:
                return noticed
            if noticed is None:
                variants.remove(variant)
                self._any_unbuilt = True
        return ()

    def _first_to_reach(self, tests: list[Outcome]) -> list[Outcome] | None:
        """One run of the whole suite can show that no more are worth it; None if it cannot say."""
        tripwire = self._scene.diff.tripwire()
        if tripwire is None or not self._scene.diff.only_functions_changed:
            return None
        layout, limit = self._scene.altered(tripwire), patience(self._delivered, tests)
        selection = selecting(tests, self._delivered, stop=True)
        tally = Tally(self._bench.run("probe", layout, selection, guarded=True, timeout=limit))
        if not tally.run.obstacle and all(map(tally.passes, tests)):
            return []
        return [test for test in tests if any(outcome.state == "failed" for outcome in tally.like(test))][:1] or None

    @cached_property
    def _starved(self) -> bool:
        """Whether the tests cannot pass without the credentials that sabotage is denied."""
        if not self._bench.withholds:
            return False
        selection = selecting(self._scene.widening(self._delivered)[0], self._delivered, stop=True)
        return not self._bench.run("probe", self._scene.delivered, selection, guarded=True).green


def try_variant(
    bench: Bench, scene: Scene, delivered: Run, variant: Variant, tests: Sequence[Outcome], *, narrow: bool = True
) -> tuple[Outcome, ...] | None:
    """The tests that notice the variant; None if it did not build or did not end."""
    layout, limit = scene.altered(variant), patience(delivered, tests)
    selection = selecting(tests, delivered, stop=True) if narrow else None
    run, unfinished = attempt(bench, scene, delivered, "sabotage", layout, tests, selection)
    if run.foreign_code or run.obstacle not in (None, "timeout"):
        return None
    if run.obstacle:
        # Some runners report only at the end, so any of them may be the one, and all must be able to count.
        suspects = [test for test in unfinished[:_MOST_SUSPECTS] if _asserts(scene, test)]
        noticed = _noticing(scene, delivered, run)
        if noticed or len(suspects) == len(unfinished):
            return noticed or tuple(suspects[:1]) or None
        retry = suspects and narrow and len(suspects) < len(tests)
        return (try_variant(bench, scene, delivered, variant, suspects) if retry else None) or None
    if not tests:
        return (WHOLE_COMMAND,) if run.exit_code != 0 else ()
    noticed = _noticing(scene, delivered, run)
    if not noticed and narrow and any(test.state == "failed" for test in run.outcomes):
        # It stopped at a test that proves nothing, so the rest have not been asked.
        run = bench.run("sabotage", layout, selecting(tests, delivered), guarded=True, timeout=limit)
        noticed = _noticing(scene, delivered, run)
    unbuilt = any(test.state == "broken" and passing_in(delivered, [test.path]) for test in run.outcomes)
    return noticed or (None if unbuilt or not run.outcomes or run.cut_short else ())


def _noticing(scene: Scene, delivered: Run, run: Run) -> tuple[Outcome, ...]:
    now = Tally(delivered)
    failed = [test for test in run.outcomes if test.state == "failed" and now.passes(test)]
    return tuple(now.like(test)[0] for test in failed if _asserts(scene, test))


def _asserts(scene: Scene, test: Outcome) -> bool:
    """A test that asserts nothing can still crash on a wrong answer, and that shows nothing."""
    case = best_case(test, scene.diff.tests_in(test.path)) if test.path else None
    return case is None or case.asserts
