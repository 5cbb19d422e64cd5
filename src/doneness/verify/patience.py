"""Wrong or unfixed code can loop for ever. That is red too, once it is told from a slow build or a busy machine."""

from collections.abc import Sequence
from typing import NamedTuple

from doneness.judge.outcomes import WHOLE_COMMAND, Tally
from doneness.model.run import Outcome, Run, Selection
from doneness.model.words import Control
from doneness.verify.lab import Bench, Layout
from doneness.verify.scene import Scene, seconds_of

_GRACE_SECONDS = 10
_SLOWDOWN = 3


class Attempt(NamedTuple):
    run: Run
    unfinished: Sequence[Outcome] = ()
    """If it was stuck, the tests that it never reported, the first of which is the likely cause."""


def patience(delivered: Run, tests: Sequence[Outcome]) -> float:
    """How long some of the delivered run's tests may take before they look stuck."""
    others = seconds_of(delivered.outcomes) - seconds_of(tests) if tests else 0
    return _GRACE_SECONDS + _SLOWDOWN * max(delivered.seconds - others, seconds_of(tests))


def attempt(
    bench: Bench,
    scene: Scene,
    delivered: Run,
    control: Control,
    layout: Layout,
    tests: Sequence[Outcome],
    selection: Selection | None,
) -> Attempt:
    guarded, limit = control == "sabotage", patience(delivered, tests)
    run = bench.run(control, layout, selection, guarded=guarded, timeout=limit)
    if run.obstacle != "timeout" or run.seconds < limit or run.failures:
        return Attempt(run)
    # Going back to the delivered files costs the same build as leaving them did.
    sound = bench.run("probe", scene.delivered, selection, guarded=guarded, again=True)
    if sound.obstacle:
        return Attempt(run)
    if sound.seconds * _SLOWDOWN > limit:
        limit = patience(sound, ())
        run = bench.run(control, layout, selection, guarded=guarded, timeout=limit)
    if run.obstacle != "timeout" or run.seconds < limit:
        return Attempt(run)
    reported = Tally(run)
    return Attempt(run, [test for test in tests if not reported.exact(test)] if tests else [WHOLE_COMMAND])
