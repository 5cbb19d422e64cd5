"""Reviews, answer keys and lists of misses, each refused with all of its faults at once."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from doneness.config.decode import json_records, parse_json
from doneness.config.problems import read_object, refuse, repeats, salvage
from doneness.files.reading import read_file
from doneness.limits import LARGEST_SETTINGS
from doneness.model.audit import Bundle, ClaimResult, Expected, Review
from doneness.model.golden import Key, Miss


def parse_review(data: bytes, origin: str, bundle: Bundle | None = None, expected: Expected | None = None) -> Review:
    """With a bundle, the review must also answer exactly its claims."""
    review, problems = read_object(parse_json(data, origin), Review, origin)
    problems += _inconsistencies(review)
    problems += _unanswered(review, bundle) if bundle else ()
    problems += _strangers(review, expected) if expected else ()
    refuse(problems, origin)
    return review


def _inconsistencies(review: Review) -> Iterator[str]:
    findings = {finding.finding_id for finding in review.findings}
    yield from repeats("claim_results", (result.claim_id for result in review.claim_results))
    yield from repeats("findings", (finding.finding_id for finding in review.findings))
    yield from repeats("waivers", (waiver.finding_id for waiver in review.waivers))
    if review.review_context == "primed" and not review.priming_sources:
        yield "priming_sources: missing; expected what a primed reviewer was shown"
    if review.review_context == "cold" and review.priming_sources:
        yield 'priming_sources: expected none in a cold review; set review_context to "primed"'
    for number, result in enumerate(review.claim_results):
        yield from (f"claim_results[{number}].{problem}" for problem in _unbacked(result, findings))
    for number, finding in enumerate(review.findings):
        if finding.reproduction not in (None, "reproduced") and not finding.reproduction_notes:
            yield f"findings[{number}].reproduction_notes: missing; expected why it was not reproduced"
    for number, waiver in enumerate(review.waivers):
        if waiver.finding_id and waiver.finding_id not in findings:
            yield f"waivers[{number}].finding_id: expected one of the findings, got {waiver.finding_id!r}"
    newer = any(exhibit.covers_claim_ids or exhibit.coverage for exhibit in review.exhibits)
    if review.schema_version == "0.3.0" and (newer or any(finding.assertion for finding in review.findings)):
        yield 'schema_version: expected "0.7.0", since covers_claim_ids, coverage or assertion is used'


def _unbacked(result: ClaimResult, findings: set[str]) -> Iterator[str]:
    if result.outcome in ("supported", "refuted") and not result.evidence:
        yield f"evidence: expected at least one item for a {result.outcome} claim"
    if result.outcome in ("inconclusive", "not_evaluated") and not result.rationale:
        yield f"rationale: missing; expected why the claim is {result.outcome}"
    if result.outcome == "refuted" and not result.finding_ids:
        yield "finding_ids: expected the finding that refutes the claim"
    yield from (
        f"finding_ids: expected one of the findings, got {n!r}" for n in result.finding_ids if n not in findings
    )


def _unanswered(review: Review, bundle: Bundle) -> Iterator[str]:
    claims = dict.fromkeys(claim.claim_id for claim in bundle.claims)
    answered = {result.claim_id for result in review.claim_results}
    yield from (f"claim_results: expected a result for the claim {name!r}" for name in claims if name not in answered)
    for number, result in enumerate(review.claim_results):
        if result.claim_id and result.claim_id not in claims:
            yield f"claim_results[{number}].claim_id: expected one of the task's claims, got {result.claim_id!r}"
    for name in sorted({name for each in review.exhibits for name in each.covers_claim_ids or ()} - claims.keys()):
        yield f"covers_claim_ids: expected one of the task's claims, got {name!r}"
    if (bundle.review_context, review.review_context) == ("primed", "cold"):
        yield 'review_context: expected "primed", since the bundle was'


def _strangers(review: Review, expected: Expected) -> Iterator[str]:
    pairs = {
        "reviewer.kind": (expected.kind, review.reviewer and review.reviewer.kind),
        "reviewer.label": (expected.label, review.reviewer and review.reviewer.label),
        "operator_id": (expected.operator, review.operator_id),
    }
    for field, (wanted, given) in pairs.items():
        if wanted and given and wanted != given:
            yield f"{field}: expected {wanted!r}, as the audit was prepared, got {given!r}"


def load_key(path: Path) -> Key:
    key, problems = read_object(parse_json(read_file(path), str(path)), Key, str(path))
    problems += ["frozen: expected true, since a key that can still change scores nothing"] * (key.frozen is False)
    refuse([*problems, *repeats("expected_findings", (each.finding_id for each in key.expected_findings))], str(path))
    return key


def load_misses(path: Path) -> list[Miss]:
    """JSON Lines, as Validity Audit keeps them. Fields that we do not know are kept."""
    misses, problems = [], list[str]()
    for number, row in json_records(path, LARGEST_SETTINGS):
        miss = salvage(row, Miss, problems, f"line {number}")
        if miss is not None:
            extra = {name: value for name, value in row.items() if name not in Miss.__struct_fields__}
            misses.append(replace(miss, extra=(miss.extra or {}) | extra))
    refuse([*problems, *repeats("id", (miss.id for miss in misses))], str(path))
    return misses
