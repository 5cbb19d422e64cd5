"""A review held against a frozen answer key."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

from doneness.model.audit import Review
from doneness.model.digest import digest
from doneness.model.golden import Key, Mismatch, Score

REGRESSION = "regression evidence, not accuracy: the key is public, or the reviewer was primed"
ONE_CASE = "a cold review against a private key: one case, not a rate"


def score(key: Key, review: Review, same: Mapping[str, str]) -> Score:
    """`same` renames the review's findings to the key's, where a person has judged them to be one."""
    claims = defaultdict(set)
    for result in review.claim_results:
        for name in result.finding_ids:
            claims[name].add(result.claim_id)
    actual = {same.get(finding.finding_id, finding.finding_id): finding for finding in review.findings}
    mismatches = [
        Mismatch(wanted.finding_id, field, expected, given)
        for wanted in key.expected_findings
        if (found := actual.get(wanted.finding_id))
        for field, expected, given in (
            ("error_class", wanted.error_class, found.error_class),
            ("severity", wanted.severity, found.severity),
            ("reproduction", wanted.reproduction, found.reproduction),
            ("claim_ids", sorted(set(wanted.claim_ids)), sorted(claims[found.finding_id])),
        )
        if expected != given
    ]
    expected_ids = {wanted.finding_id for wanted in key.expected_findings}
    matched = (expected_ids & actual.keys()) - {mismatch.finding_id for mismatch in mismatches}
    missed, unexpected = expected_ids - matched, actual.keys() - expected_ids
    status: Literal["pass", "fail", "needs_adjudication"]
    status = "fail" if missed else "needs_adjudication" if unexpected else "pass"
    return Score(
        case_id=key.case_id,
        key_version=key.key_version,
        key_digest=digest(key),
        status=status,
        label=REGRESSION if key.public_key_regression_only or review.review_context == "primed" else ONE_CASE,
        expected_total=len(expected_ids),
        actual_total=len(review.findings),
        matched_total=len(matched),
        matched_finding_ids=tuple(sorted(matched)),
        missed_finding_ids=tuple(sorted(missed)),
        unexpected_finding_ids=tuple(sorted(unexpected)),
        mismatched_findings=tuple(mismatches),
        recall=len(matched) / len(expected_ids) if expected_ids else None,
        precision=len(matched) / len(review.findings) if review.findings else None,
    )
