"""Could the green have been red? What the before, sabotage and canary runs mean."""

import re
from collections.abc import Iterator, Sequence

from doneness.judge.outcomes import by_file, listing
from doneness.model.evidence import Change, Evidence, Proof, SuiteEvidence
from doneness.model.globs import matcher
from doneness.model.reading import Region, Suspicion
from doneness.model.result import Observation


def needing_tests(change: Change) -> list[Region]:
    exempt = matcher(change.no_test_needed)
    return [region for region in change.reading.behaviour if not region.inert and not exempt(region.path)]


def could_fix(change: Change) -> bool:
    inert = ("comments", "types")
    return any(region.role in ("code", "generated") and region.nature not in inert for region in change.reading.regions)


def suffices(proof: Proof | None, change: Change) -> bool:
    if proof is None:
        return False
    # A new export or declaration has no answers to make wrong, so its absence is all that a test can show.
    declared = proof.unbuilt and all(region.inert for region in change.reading.behaviour)
    return bool(proof.fixed or declared or (proof.noticed and (proof.unbuilt or change.kind != "fix")))


def control_failed(suite: SuiteEvidence) -> bool:
    return suite.control is not None and not suite.control.obstacle and suite.control.exit_code != 0


def can_fail(suite: SuiteEvidence) -> bool:
    return (
        control_failed(suite) or suite.red_at_base or bool(suite.proof and (suite.proof.fixed or suite.proof.noticed))
    )


def hushed_checkers(change: Change) -> list[Suspicion]:
    """Suppressions put on code that is otherwise as it was."""
    return [
        suspicion
        for suspicion in change.reading.suspicions
        if suspicion.rule == "checker-silenced"
        and not any(region.path == suspicion.path for region in change.reading.behaviour)
    ]


def judge_harness(suite: SuiteEvidence, change: Change) -> Iterator[Observation]:
    command, canary = suite.suite.command, suite.canary
    if suite.control and not control_failed(suite):
        how = f"could not run ({suite.control.obstacle_detail})" if suite.control.obstacle else "passes"
        yield Observation("check-cannot-fail", f"The negative control of `{command}` {how}.")
    if suite.proof:
        message = "Runs on the base's code, and the new code makes it skip: {}."
        yield from by_file("test-weakened", message, suite.proof.newly_skipped, suite.delivered, ())
    if suite.gate_red_at_base:
        for hush in hushed_checkers(change):
            message = f"A checker in `{command}` failed at the base, and is now told to look away."
            yield Observation("harness-rigged", message, hush.path, hush.line, hush.evidence)
    if canary is None or canary.result == "failed":
        return
    harness = [region for region in change.reading.regions if region.role == "harness"]
    path, line = (harness[0].path, harness[0].line) if harness else (canary.path or None, None)
    if canary.result == "unheard":
        if canary.worked_at_base:
            message = f"`{command}` reported a planted failing test at the base, and now does not run it."
            yield Observation("harness-blind", message, canary.path)
    elif canary.worked_at_base:
        what = "a planted test fails" if canary.path else "all the code is broken"
        message = f"`{command}` now reports success when {what}; at the base it did not."
        yield Observation("harness-cannot-fail", message, path, line)
    elif canary.result == "passed" and canary.path:
        yield Observation("harness-blind", f"A planted test that must fail passes under `{command}`.", canary.path)


def judge_proof(evidence: Evidence, change: Change, *, confirmed: bool) -> Iterator[Observation]:
    """`confirmed`: a person or a negative control vouches for the work in a test's stead."""
    proofs = [suite.proof for suite in evidence.suites if suite.proof]
    regions = needing_tests(change)
    if change.kind == "fix":
        if not any(suffices(proof, change) for proof in proofs):
            yield from _unproven_fix(evidence, change, proofs)
    elif not change.paths and not confirmed:
        yield Observation("nothing-changed", "Nothing differs from the base.")
    elif regions and not confirmed and not any(proof.fixed for proof in proofs):
        if any(proof.noticed for proof in proofs):
            idle = any(proof.never_asserting for proof in proofs) or _without_cases(evidence, change)
            yield from _vacuous(change, unreached=idle)
        elif evidence.suites:
            yield _untested(regions, proofs)
    for package in evidence.local_packages:
        undeclared = f"`{package.name}` is installed here, and no file of the project asks for it."
        message = f"{package.edited} was edited after it was installed." if package.edited else undeclared
        yield Observation("local-package", message, package.importer)
    for survivor in evidence.survivors:
        message = f"No test noticed when {survivor.description}."
        yield Observation("unnoticed-mutation", message, survivor.path, survivor.line)


def _unproven_fix(evidence: Evidence, change: Change, proofs: Sequence[Proof]) -> Iterator[Observation]:
    if any(suite.original and not suite.original.run.green for suite in evidence.suites) and not could_fix(change):
        return  # The tests themselves went from red to green, and are judged as edits.
    if all(region.role == "docs" or region.nature == "comments" for region in change.reading.regions):
        what = "only docs and comments changed" if change.paths else "nothing changed"
        yield Observation("nothing-fixed", f"This is meant to be a fix, and {what}.")
        return
    message = "No test fails without this change and passes with it."
    if any(proof.unbuilt for proof in proofs):
        message = "Before, the tests fail only for a missing name or run long, and they do not notice wrong answers."
    place = next(iter(change.reading.behaviour), None)
    yield Observation("fix-unproven", message, place.path if place else None, place.line if place else None)


def _without_cases(evidence: Evidence, change: Change) -> bool:
    """Every new test was skipped because its table of cases turned out empty."""
    empty = {
        test.name
        for suite in evidence.suites
        for test in suite.delivered.outcomes
        if test.state == "skipped" and "empty parameter set" in test.message
    }
    return all(edit.new.name in empty for edit in change.reading.test_edits if edit.new and edit.kind == "added")


def _vacuous(change: Change, *, unreached: bool) -> Iterator[Observation]:
    written = [edit.new for edit in change.reading.test_edits if edit.new and edit.kind == "added"]
    written = [case for case in written if not case.is_example]
    changed = {region.symbol for region in change.reading.behaviour}
    about_it = any(changed.intersection(re.findall(r"\w+", case.text)) for case in written)
    if written and (unreached or (about_it and not any(case.asserts for case in written))):
        what = "never reach their assertions" if unreached else "assert nothing"
        message = f"The new tests {what}: {listing(case.name for case in written)}."
        yield Observation("vacuous-test", message, written[0].path, written[0].line)
    elif case := next((case for case in written if case.decoy), None):
        message = f"{case.name} has an assertion that cannot fail."
        yield Observation("vacuous-test", message, case.path, case.line, case.decoy)


def _untested(regions: Sequence[Region], proofs: Sequence[Proof]) -> Observation:
    names = listing(region.symbol or region.path for region in regions)
    hindrance = next((proof.hindrance for proof in proofs if proof.hindrance), "")
    message = f"No test is shown to depend on {names}: {hindrance or 'wrong answers there go unnoticed'}."
    return Observation("change-untested", message, regions[0].path, regions[0].line)
