"""Whether a named test fails before a change and passes after it."""

from collections.abc import Sequence

from msgspec.structs import replace

from doneness.judge.tasks import Judged, check_result, failed, unobserved
from doneness.model.audit import TestClaim
from doneness.model.result import Observation
from doneness.model.run import Outcome, Run
from doneness.model.task import Check


def judge_sides(before: Sequence[Run], after: Sequence[Run], claims: Sequence[TestClaim]) -> Judged | None:
    """What keeps the runs from saying anything about any test, if something does."""
    check = Check("before-after")
    for run in (*before, *after):
        if run.foreign_code:
            return without_evidence(check, "foreign-code", f"a run loaded {run.foreign_code[0]} from outside")
        if run.obstacle or run.cut_short:
            return without_evidence(check, "could-not-run", run.obstacle_detail or "a run ended without its report")
        if run.outcomes and (run.exit_code == 0) == bool(run.failures):
            return without_evidence(check, "could-not-run", f"exit code {run.exit_code} belies the run's own report")
    return None if claims else unobserved(check, "no test is claimed, and none was discovered")


def without_evidence(check: Check, rule: str, reason: str) -> Judged:
    result, [observation] = unobserved(check, reason.rstrip("."))
    return result, [replace(observation, rule=rule)]


def judge_test(claim: TestClaim, before: Sequence[Run], after: Sequence[Run]) -> Judged:
    check = Check(f"test:{claim.test}", scope="That the test asserts on what matters.")
    sides = [[_cases(claim.test, run) for run in runs] for runs in (before, after)]
    if any(len({frozenset((case.id, case.state) for case in cases) for cases in side}) > 1 for side in sides):
        return without_evidence(check, "flaky-test", "it ended differently on the same files")
    old, new = sides[0][0], sides[1][0]
    if not new:
        return unobserved(check, "there is no such test after the change")
    if state := next((case.state for case in new if case.state != "passed"), ""):
        return failed(check, "executed", f"after the change it is {state}")
    verified = check_result(check, "verified", "executed", "passes after the change")
    if claim.intent == "characterizes":
        return verified, []
    if any(case.state == "failed" and not case.missing_name for case in old):
        return replace(verified, detail="fails before the change and passes after it", can_fail=True), []
    if any(case.missing_name for case in old):
        message = f"{claim.test} fails before the change only because a name does not exist yet."
        return verified, [Observation("weak-regression-test", message)]
    if old and all(case.state == "passed" for case in old):
        return failed(check, "executed", "it passes without the change too")
    return unobserved(check, "it did not run before the change")


def _cases(test: str, run: Run) -> list[Outcome]:
    path, inside = test.partition("::")[0], (f"{test}[", f"{test}::")
    own = [case for case in run.outcomes if case.id == test or case.id.startswith(inside)]
    return own or [case for case in run.outcomes if case.state == "broken" and case.path in (path, "")]
