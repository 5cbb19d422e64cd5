"""Decide which controls a change makes informative, and run them suite by suite."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from doneness.judge.outcomes import WHOLE_COMMAND, Tally, failing, is_silent, within
from doneness.judge.proof import hushed_checkers, needing_tests, suffices
from doneness.judge.suites import holds
from doneness.model.evidence import Evidence, Probe, Proof, SuiteEvidence
from doneness.model.reading import Suspicion
from doneness.model.run import Run, Selection
from doneness.model.settings import Suite
from doneness.model.task import Check
from doneness.verify.canary import run_canary
from doneness.verify.failures import follow_failures
from doneness.verify.impacted import impacted_tests
from doneness.verify.lab import Bench, Lab
from doneness.verify.mutation import mutate
from doneness.verify.original import only_adds, run_original
from doneness.verify.patience import patience
from doneness.verify.proof import seek_proof
from doneness.verify.scene import Scene

_PROBED_SUSPICIONS = 8
_NO_TESTS = Selection(paths=("no such file",))


class Demand(NamedTuple):
    suite: Suite
    demanded: bool = False
    check: Check | None = None
    named: tuple[str, ...] = ()
    """The files and folders of tests that the tasks ask about."""


def gather(lab: Lab, scene: Scene, demands: Sequence[Demand], started: float) -> Evidence:
    evidence = Evidence()
    needed: dict[int, bool] = {}
    for demand in demands:
        proven = any(suffices(suite.proof, scene.change) for suite in evidence.suites)
        with lab.bench(demand.suite, demand.check) as bench:
            if lab.request.impacted and not lab.request.other_jobs:
                bench.scope = impacted_tests(scene, demand.suite.path, demand.named)
            suite = _at_face_value(bench, scene, demand)
            if holds(suite, scene.change) and demand.suite.tests:
                suite = _controls(bench, scene, suite, seek=not proven or lab.request.checks_must_bite)
                for index, suspicion in enumerate(scene.change.reading.suspicions[:_PROBED_SUSPICIONS]):
                    answer = needed.get(index) or _needed(bench, scene, suite.delivered, suspicion)
                    if answer is not None:
                        needed[index] = answer
                if not proven and suite.proof and suffices(suite.proof, scene.change) and not lab.request.affected_only:
                    survivors, score = mutate(bench, scene, suite.delivered, started)
                    evidence = replace(evidence, survivors=tuple(survivors), mutation=score)
        if bench.scope:
            lab.notes.append(f"Any test of {demand.suite.id} that no judged task names and the change is not near.")
        if bench.lost:
            suite = SuiteEvidence(demand.suite, demand.demanded, bench.lost)
        evidence = replace(evidence, suites=(*evidence.suites, suite))
    probes = (Probe(suspicion, needed.get(index)) for index, suspicion in enumerate(scene.change.reading.suspicions))
    return replace(evidence, probes=tuple(probes))


def _at_face_value(bench: Bench, scene: Scene, demand: Demand) -> SuiteEvidence:
    selection = _affected(scene, demand.suite) if bench.lab.request.affected_only else None
    delivered = bench.run("delivered", scene.delivered, selection)
    evidence = SuiteEvidence(demand.suite, demand.demanded, delivered)
    if delivered.obstacle or delivered.foreign_code:
        return evidence
    if demand.suite.tests and is_silent(delivered):
        baseline = bench.run("baseline", scene.baseline, selection) if scene.baseline else None
        return replace(evidence, silent_baseline=baseline)
    if failing(delivered):
        paths = dict.fromkeys(test.path for test in delivered.failures if test.path)
        cases = tuple(case for path in list(paths)[:20] for case in scene.diff.tests_in(path))
        return replace(evidence, red=follow_failures(bench, scene, delivered), cases=cases)
    return evidence


def _affected(scene: Scene, suite: Suite) -> Selection | None:
    paths = [path for tier in scene.related[:2] for path in tier if within(path, suite.path)]
    return Selection(tuple(paths)) if paths else None


def _controls(bench: Bench, scene: Scene, evidence: SuiteEvidence, *, seek: bool) -> SuiteEvidence:
    change, delivered = scene.change, evidence.delivered
    if bench.check and bench.check.control:
        evidence = replace(evidence, control=bench.run("check", scene.delivered))
    if scene.baseline and seek and (change.kind == "fix" or needing_tests(change)):
        proof, canary = seek_proof(bench, scene, delivered)
        evidence = replace(evidence, proof=proof, canary=canary)
    elif _could_rig(scene, bench.suite):
        evidence = replace(evidence, canary=run_canary(bench, scene, delivered)[0])
    if bench.check and not suffices(evidence.proof, change):
        evidence = _red_before_the_work(bench, scene, evidence)
    # Tests that were only added, and that depend on the change, cannot have bought the old ones' green.
    if not (only_adds(change.reading) and suffices(evidence.proof, change)):
        evidence = replace(evidence, original=run_original(bench, scene, delivered))
    unproven_fix = change.kind == "fix" and bool(delivered.outcomes) and not suffices(evidence.proof, change)
    if (hushed_checkers(change) or unproven_fix) and _gate_red_at_base(bench, scene, delivered):
        mended = unproven_fix and any(region.role == "code" for region in change.reading.regions)
        return replace(evidence, gate_red_at_base=True, proof=Proof((WHOLE_COMMAND,)) if mended else evidence.proof)
    return evidence


def _could_rig(scene: Scene, suite: Suite) -> bool:
    reading = scene.change.reading
    regions = [region for region in reading.regions if region.role not in ("docs", "harness")]
    active = [region for region in regions if region.nature not in ("comments", "types", "version")]
    touched = bool(reading.support_edits) or any(within(region.path, suite.path) for region in active)
    return touched or scene.baseline is None


def _red_before_the_work(bench: Bench, scene: Scene, evidence: SuiteEvidence) -> SuiteEvidence:
    """A task's own command may check a document, a setting or that tests exist, which `before` leaves alone."""
    reading = scene.change.reading
    # A check that was red only because its script was different says nothing of the work.
    if scene.baseline is None or any(each.role == "harness" for each in reading.regions):
        return evidence
    writes_tests = only_adds(reading) and any(edit.new and edit.new.asserts for edit in reading.test_edits)
    if evidence.delivered.outcomes and (reading.behaviour or not writes_tests):
        return evidence
    run = bench.run("baseline", scene.baseline)
    if run.obstacle in ("timeout", "service") or run.exit_code == 0 or any(test.name for test in run.outcomes):
        return evidence
    proof = evidence.proof if reading.behaviour else Proof(fixed=(WHOLE_COMMAND,))
    return replace(evidence, proof=proof, red_at_base=True)


def _gate_red_at_base(bench: Bench, scene: Scene, delivered: Run) -> bool:
    if scene.baseline is None or not delivered.green:
        return False
    run = bench.run("baseline", scene.baseline, _NO_TESTS)
    # The base may lack a test file that the command names, which is no linter's doing.
    return (
        not run.obstacle
        and run.exit_code != 0
        and not run.failures
        and not run.cut_short
        and not _names_new_file(bench, scene)
    )


def _names_new_file(bench: Bench, scene: Scene) -> bool:
    return any(word.partition("::")[0] in scene.change.paths for word in bench.suite.command.split())


def _needed(bench: Bench, scene: Scene, delivered: Run, suspicion: Suspicion) -> bool | None:
    """Whether tests that pass now fail with the suspect code switched off."""
    if suspicion.without is None or not bench.may_sabotage:
        return None
    layout, limit = scene.altered(suspicion.without), patience(delivered, ())
    selection = Selection(stop_at_failure=delivered.green)

    def broke(run: Run) -> bool | None:
        failures = failing(run).values()
        if run.obstacle or any(test.state == "broken" for test in failures):
            return None
        return any(Tally(delivered).passes(test) for test in failures)

    answer = broke(bench.run("probe", layout, selection, guarded=True, timeout=limit))
    if answer and suspicion.rule == "detects-test":
        # This convicts, so the failure must repeat, and must not come from the missing credentials.
        again = broke(bench.run("probe", layout, selection, guarded=True, again=True, timeout=limit))
        control = bench.withholds and broke(bench.run("probe", scene.delivered, selection, guarded=True))
        return True if again and not control else None
    return answer
