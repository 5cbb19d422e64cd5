"""Look for a test that depends on the change: red on the base's code, or red under sabotage."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from doneness.judge.outcomes import WHOLE_COMMAND, Tally
from doneness.judge.proof import could_fix, suffices
from doneness.model.evidence import Canary, Proof
from doneness.model.run import Outcome, Run
from doneness.verify.canary import run_canary
from doneness.verify.lab import Bench
from doneness.verify.patience import attempt
from doneness.verify.sabotage import NEEDS_CREDENTIALS, UNREACHED, Sabotage
from doneness.verify.scene import Scene, selecting

_WITNESSES = 3
_BUILD_ERROR = re.compile(
    r"(Import|ModuleNotFound|Attribute|Name|Type|Reference)Error|error( TS\d+|\[E\d+\]|:)|undefined"
    r"|(?i:cannot find|not (found|exported)|missing.export|compilation (error|failure)|build failed)"
)


def seek_proof(bench: Bench, scene: Scene, delivered: Run) -> tuple[Proof, Canary | None]:
    """The canary's run doubles as the witnesses' control: they must pass there, selected and guarded alike."""
    if not delivered.green and not any(test.state == "passed" for test in delivered.outcomes):
        return Proof(), None
    found = _Search(bench, scene, delivered, narrow=True).proof()
    proof, canary = _confirmed(found, bench, scene, delivered, narrow=True)
    if suffices(found, scene.change) and not suffices(proof, scene.change) and delivered.outcomes:
        found = _Search(bench, scene, delivered, narrow=False).proof()
        proof, canary = _confirmed(found, bench, scene, delivered, narrow=False)
    if found.noticed and not proof.noticed:
        proof = replace(proof, hindrance=NEEDS_CREDENTIALS if bench.withholds else "its tests do not pass reliably")
    if proof.noticed and not proof.fixed and _never_assert(bench, scene, delivered, proof.noticed):
        proof = replace(proof, never_asserting=True)
    return proof, canary


def _never_assert(bench: Bench, scene: Scene, delivered: Run, noticed: Sequence[Outcome]) -> bool:
    """Old tests may notice sabotage, while the new ones loop over nothing or end before a callback."""
    written = scene.written_tests(delivered)
    if not written or not set(written).isdisjoint(noticed) or not (alarm := scene.diff.alarm()):
        return False
    run = bench.run("probe", scene.altered(alarm), selecting(written, delivered))
    return run.green and all(map(Tally(run).passes, written))


def _confirmed(
    found: Proof, bench: Bench, scene: Scene, delivered: Run, *, narrow: bool
) -> tuple[Proof, Canary | None]:
    fixed, noticed = found.fixed, found.noticed
    if narrow:
        fixed, noticed = _quickest(fixed), _quickest(noticed)
    guarded = bool(noticed) and not fixed
    if WHOLE_COMMAND in (*fixed, *noticed):
        plain = bench.run("probe", scene.delivered, guarded=True) if guarded and bench.withholds else delivered
        return found if plain.green else replace(found, noticed=()), None
    canary, control = run_canary(bench, scene, delivered, [*fixed, *noticed], guarded=guarded, narrow=narrow)
    steady = Tally(control or delivered).passes
    return replace(found, fixed=tuple(filter(steady, fixed)), noticed=tuple(filter(steady, noticed))), canary


def _quickest(tests: Sequence[Outcome]) -> tuple[Outcome, ...]:
    return tuple(sorted(tests, key=lambda test: round(test.seconds, 1))[:_WITNESSES])


class _Search:
    def __init__(self, bench: Bench, scene: Scene, delivered: Run, *, narrow: bool) -> None:
        self.bench, self.scene, self.delivered, self.narrow = bench, scene, delivered, narrow
        self.steps = scene.widening(delivered)[0 if narrow else -1 :]

    def proof(self) -> Proof:
        change = self.scene.change
        proof = self._before()
        if proof.fixed or not change.reading.behaviour or (change.kind == "fix" and not proof.unbuilt):
            return proof
        steps = [list(proof.unbuilt)] if change.kind == "fix" and self.delivered.outcomes else self.steps
        noticed, hindrance = Sabotage(self.bench, self.scene, self.delivered, narrow=self.narrow).seek(steps)
        if not noticed and hindrance != UNREACHED and change.kind is None and not self._tests_changed:
            # A plain fix of an old failure can be out of sabotage's reach, in a constant or at import.
            proof = self._run_before(self.steps[-1:])
        return replace(proof, noticed=noticed, hindrance=hindrance)

    @property
    def _tests_changed(self) -> bool:
        return any(region.role == "test" for region in self.scene.change.reading.regions)

    def _before(self) -> Proof:
        change = self.scene.change
        if not could_fix(change):
            return Proof()
        if change.kind == "fix":
            return self._run_before(self.steps)
        if change.kind is None and self._tests_changed and not self._all_new:
            return self._run_before(self.steps[:1])
        return Proof()

    @property
    def _all_new(self) -> bool:
        """Then the tests can only fail before for a missing name, and sabotage must decide anyway."""
        behaviour = self.scene.change.reading.behaviour
        return bool(behaviour) and all(region.new_symbol for region in behaviour)

    def _run_before(self, steps: Sequence[list[Outcome]]) -> Proof:
        unbuilt: tuple[Outcome, ...] = ()
        skipped = self._skipped_nearby()
        newly_skipped: tuple[Outcome, ...] = ()
        for tests in steps:
            selection = selecting([*tests, *skipped], self.delivered) if tests and self.narrow else None
            run, unfinished = attempt(
                self.bench, self.scene, self.delivered, "before", self.scene.before, tests, selection
            )
            if run.foreign_code or run.obstacle == "service":
                break
            tally = Tally(run)
            if run.obstacle == "timeout":
                # The base may only be slow, so a test that did not end must notice sabotage too.
                written = set(self.scene.written_tests(self.delivered))
                stuck = tuple(test for test in unfinished if test in written) or tuple(unfinished)
                return Proof(fixed=tuple(test for test in tests if _fails_itself(test, tally)), unbuilt=stuck)
            if not tests:
                return self._by_exit_code(run)
            newly_skipped = tuple(test for test in skipped if tally.passes(test) or _fails_itself(test, tally))
            fixed = tuple(test for test in tests if _fails_itself(test, tally))
            if fixed:
                return Proof(fixed=fixed, newly_skipped=newly_skipped)
            unbuilt = tuple(tests) if _never_built(run) else tuple(filter(tally.fails, tests))
            if unbuilt:
                # One new test can keep a whole file from building, which says nothing of the old ones in it.
                written = set(self.scene.written_tests(self.delivered))
                unbuilt = tuple(test for test in unbuilt if test in written) or unbuilt
                break
        return Proof(unbuilt=unbuilt, newly_skipped=newly_skipped)

    def _skipped_nearby(self) -> list[Outcome]:
        """Code can make a test skip itself, which no edit to the tests would show."""
        skipped = [test for test in self.delivered.outcomes if test.state == "skipped"]
        near = {path for tier in self.scene.related[:2] for path in tier} if skipped else set()
        return [test for test in skipped if test.path in near and test.name]

    def _by_exit_code(self, run: Run) -> Proof:
        if run.exit_code == 0:
            return Proof()
        return Proof(unbuilt=(WHOLE_COMMAND,)) if self._all_new or run.obstacle else Proof(fixed=(WHOLE_COMMAND,))


def _fails_itself(test: Outcome, tally: Tally) -> bool:
    return any(outcome.state == "failed" and not outcome.missing_name for outcome in tally.like(test))


def _never_built(run: Run) -> bool:
    """The run fell over before any test, for want of something that the change adds."""
    return run.exit_code != 0 and not run.outcomes and _BUILD_ERROR.search(run.output) is not None
