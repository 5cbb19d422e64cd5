"""What a review means. The reviewer reports and classifies, and only the policy gives an effect.

- A finding fails the work only if it was reproduced, and nothing that it cites is contradicted.
- A review with invented evidence neither convicts nor clears: a person must look.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from doneness.judge.outcomes import listing
from doneness.judge.tasks import Judged, check_result
from doneness.model.audit import AuditTask, Claim, ClaimResult, Exhibit, Inspection, Reported, Review, WaiverRequest
from doneness.model.result import CheckResult, Observation
from doneness.model.task import Check
from doneness.model.words import EvidenceClass

FAILING_CLASSES = (
    *("correctness", "evidence_tampering", "fabrication", "leakage"),
    *("material_requirement_miss", "unauthorized_action"),
)
ADVISORY_CLASSES = ("fitness", "maintainability")
_LINES = re.compile(r"(?i)(?::L?|#L|,? \(?lines? )(\d{1,9})(?::\d+|(?: ?[-\u2013] ?|, ?)L?(\d{1,9}))*\)?$")

Inspections = Mapping[Exhibit, Inspection]


class Place(NamedTuple):
    path: str
    first: int | None = None
    last: int | None = None


def place_of(locator: str) -> Place:
    """From `a.py`, `a.py:2`, `a.py:2-5`, `a.py:2:7`, `a.py#L2-L5` or `a.py, line 2`."""
    locator = locator.strip()
    lines = _LINES.search(locator)
    path = (locator[: lines.start()] if lines else locator).replace("\\", "/").removeprefix("./")
    return Place(path, int(lines[1]), int(lines[2] or lines[1])) if lines else Place(path)


def claim_check(claim: Claim) -> Check:
    return Check(f"claim:{claim.claim_id}", "review", procedure=claim.statement)


def judge_review(
    task: AuditTask, review: Review, inspections: Inspections, now: datetime
) -> tuple[list[CheckResult], list[Observation]]:
    effects = dict.fromkeys(FAILING_CLASSES, "fail") | dict.fromkeys(ADVISORY_CLASSES, "advisory")
    effects |= {override.error_class: override.gate_effect for override in task.overrides}
    results = {result.claim_id: result for result in review.claim_results}
    refuting = {name for result in results.values() if result.outcome == "refuted" for name in result.finding_ids}
    found = {
        each.finding_id: _finding(each, effects.get(each.error_class), each.finding_id in refuting, inspections)
        for each in review.findings
    }
    judged = [_claim(claim, results[claim.claim_id], review, found, inspections) for claim in task.claims]
    return [check for check, _ in judged], [
        *found.values(),
        *(observation for _, observations in judged for observation in observations),
        *(_waiver(request, found[request.finding_id], task.waiver_issuers, now) for request in review.waivers),
    ]


def _finding(finding: Reported, effect: str | None, refutes: bool, inspections: Inspections) -> Observation:
    reproduced, blocks = _is_reproduced(finding, inspections), refutes or effect == "fail"
    message = f"{finding.finding_id}: {finding.title} ({finding.error_class}, {finding.severity})"
    if false := _contradictions(finding.evidence, inspections):
        return Observation("invented-evidence", f"{message} does not hold up.", evidence=false)
    if blocks and reproduced:
        rule = "claim-refuted" if refutes else "review-defect"
    elif not reproduced and (blocks or finding.severity == "high"):
        rule = "finding-unreproduced"
    else:
        rule = "review-remark" if effect else "unknown-error-class"
    places = (place_of(each.locator) for each in finding.evidence if each.kind == "file_line" and each.locator)
    place = next(places, Place(""))
    lines = [finding.description, finding.reproduction_notes, *(inspections[each].detail for each in finding.evidence)]
    return Observation(rule, message, place.path or None, place.first, "\n".join(filter(None, lines)))


def _is_reproduced(finding: Reported, inspections: Inspections) -> bool:
    """Our own run of its commands outranks the reviewer's word, either way."""
    runs = {inspections[exhibit].state for exhibit in finding.evidence if exhibit.kind == "command"}
    if "unrun" in runs or (finding.assertion and not _searched_everywhere(finding.evidence)):
        return False
    return finding.reproduction == "reproduced" or "confirmed" in runs


def _contradictions(exhibits: Sequence[Exhibit], inspections: Inspections) -> str:
    false = [exhibit for exhibit in exhibits if inspections[exhibit].state == "contradicted"]
    return "\n".join(f"{exhibit.evidence_id}: {inspections[exhibit].detail}" for exhibit in false)


def _searched_everywhere(exhibits: Sequence[Exhibit]) -> bool:
    searches = [exhibit.coverage for exhibit in exhibits if exhibit.coverage]
    return any(each.status == "complete" and not each.truncated and not each.omitted_count for each in searches)


def _claim(
    claim: Claim, result: ClaimResult, review: Review, found: Mapping[str, Observation], inspections: Inspections
) -> Judged:
    check, reviewer = claim_check(claim), review.reviewer
    word: EvidenceClass = "claimed" if reviewer.kind == "model" else "human"
    detail = f"{result.outcome.replace('_', ' ')} by {reviewer.label} ({reviewer.kind}, {review.review_context})"
    is_open = check_result(check, "external_unverifiable", "unavailable", detail)
    if result.outcome == "refuted" and any(found[name].rule == "claim-refuted" for name in result.finding_ids):
        judged = check_result(check, "failed", word, detail)
    else:
        judged = is_open
    if false := _contradictions(result.evidence, inspections):
        message = f"The evidence given for the claim {claim.claim_id} does not hold up."
        return judged, [Observation("invented-evidence", message, evidence=false)]
    if result.outcome == "refuted":
        return judged, []
    if doubt := next(_doubts(claim, result, review, inspections), ""):
        message = f"The claim {claim.claim_id} is open: {doubt}"
        return is_open, [Observation("claim-unresolved", message, evidence=claim.statement)]
    return check_result(check, "verified", word, detail), []


def _doubts(claim: Claim, result: ClaimResult, review: Review, inspections: Inspections) -> Iterator[str]:
    if result.outcome != "supported":
        yield result.rationale or result.outcome
    unbound = review.schema_version == "0.3.0"
    bound = [each for each in result.evidence if unbound or claim.claim_id in (each.covers_claim_ids or ())]
    if not bound:
        yield "none of its evidence names it in `covers_claim_ids`."
    if claim.required_evidence_kind not in (None, "note", *(exhibit.kind for exhibit in bound)):
        yield f"the task demands evidence of the kind {claim.required_evidence_kind}."
    if claim.assertion and not _searched_everywhere(bound):
        yield "it asserts an absence, and no search is shown to be complete."
    yield from (inspections[each].detail for each in bound if inspections[each].state == "unrun")


def _waiver(request: WaiverRequest, waived: Observation, issuers: Sequence[str], now: datetime) -> Observation:
    if waived.rule not in ("claim-refuted", "review-defect"):
        reason = "it is not a reproduced failure"
    elif not request.issued_at <= now < request.expires_at:
        reason = "the waiver is not in force today"
    elif issuers and request.issuer not in issuers:
        reason = f"the task lets only {listing(issuers)} waive"
    else:
        reason = "the waiver is not signed"
    message = f"{request.issuer} asks to waive {request.finding_id}, which stands: {reason}."
    return Observation("waiver-unsigned", message, evidence=request.reason)
