"""One suite's observations, and its status as a check."""

import shlex
from collections.abc import Iterator, Sequence

from doneness.judge.delivered import judge_delivered
from doneness.judge.original import judge_original
from doneness.judge.outcomes import label, listing
from doneness.judge.proof import can_fail, control_failed, judge_harness
from doneness.judge.verdict import FAILURE_RULES
from doneness.model.evidence import Change, SuiteEvidence
from doneness.model.result import CheckResult, Observation
from doneness.model.run import Run
from doneness.model.words import EvidenceClass, Status, count, tally_of

_TOLERATED = frozenset({"old-failure", "old-failure-reached", "flaky-elsewhere"})


def holds(evidence: SuiteEvidence, change: Change) -> bool:
    """At face value, and apart from failures that were there before."""
    return all(observation.rule in _TOLERATED for observation in judge_delivered(evidence, change))


def judge_suite(evidence: SuiteEvidence, change: Change) -> tuple[CheckResult, list[Observation]]:
    at_face_value = list(judge_delivered(evidence, change))
    status, evidence_class = _status(at_face_value)
    suite = evidence.suite
    check = CheckResult(
        id=suite.id,
        status=status,
        evidence=evidence_class,
        scope="Behaviour that no test asserts on." if suite.tests else "Any behaviour: it only builds or type-checks.",
        command=suite.command if suite.path == "." else f"cd {shlex.quote(suite.path)} && {suite.command}",
        detail=tally(evidence.delivered),
        can_fail=can_fail(evidence),
    )
    return check, [*at_face_value, *judge_original(evidence, change), *judge_harness(evidence, change)]


def _status(observations: Sequence[Observation]) -> tuple[Status, EvidenceClass]:
    rules = {observation.rule for observation in observations} - _TOLERATED
    if rules & FAILURE_RULES:
        return "failed", "executed"
    if rules:
        return "not_observed", "conflicting" if "flaky-test" in rules else "unavailable"
    return "verified", "executed"


def tally(run: Run) -> str:
    states = [outcome.state for outcome in run.outcomes]
    counts = {state: states.count(state) for state in ("passed", "failed", "broken", "skipped")}
    return tally_of(**counts) or ("no result" if run.obstacle else f"exit {run.exit_code}")


def proved_by(evidence: SuiteEvidence) -> Iterator[str]:
    proof, original, canary = evidence.proof, evidence.original, evidence.canary
    if proof and proof.fixed:
        yield f"Fails without the change and passes with it: {listing(map(label, proof.fixed))}."
    if proof and proof.noticed:
        yield f"Fails when the changed code gives wrong answers: {listing(map(label, proof.noticed))}."
    if original and original.run.green:
        passed = sum(outcome.state == "passed" for outcome in original.run.outcomes)
        what = f"tests still pass on the new code ({count(passed, 'test')} run)" if passed else "checks still pass"
        yield f"The base's {what}."
    if canary and canary.result == "failed":
        yield "A planted failing test is reported as failing." if canary.path else "The command fails on broken code."
    if control_failed(evidence):
        yield "The negative control fails, as it should."


def limits_of(evidence: SuiteEvidence) -> Iterator[str]:
    run, command = evidence.delivered, evidence.suite.command
    if run.obstacle:
        return
    if not run.outcomes and evidence.suite.tests:
        yield f"`{command}` names no single tests, so it is judged by its exit code."
    if skipped := sum(outcome.state == "skipped" for outcome in run.outcomes):
        yield f"{count(skipped, 'test')} did not run here."
    if evidence.canary and evidence.canary.result == "unheard":
        yield f"A planted failing test was not picked up by `{command}`."
    if evidence.canary and evidence.canary.result == "masked":
        yield f"`{command}` exits 0 even when a test fails, so only each test's own outcome counts."
