"""Mergen's verification report and milestone decision, and what is wrong with one going by itself alone."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from doneness.config.decode import convert
from doneness.gate.findings import flag
from doneness.gate.reports import Report
from doneness.judge.outcomes import listing
from doneness.ledger.documents import read_document
from doneness.model.result import Finding

_GUIDE = "docs/attestations.md"
_HIGH = "high-trust"

_Lens = Literal["pass", "fail", "na"]


class _Review(Struct):
    status: Literal["pending", "approved", "rejected"] = "pending"
    reviewer: str | None = None
    approved_at: str | None = None
    evidence: list[Any] = []


class _Risk(Struct):
    risk_level: Literal["tiny", "standard", "spec", "high-trust"] | None = None
    risk_triggers: list[Any] = []
    human_review_required: bool = False


class _Summary(_Risk, kw_only=True):
    verdict: Literal["pass", "conditional_pass", "fail"]
    total_done_tasks: int | None = None
    mechanically_passed: int | None = None
    human_review: _Review | None = None


class _Task(Struct):
    task_id: str
    verified_status: Literal["pass", "fail"]
    claimed_status: Literal["done", "todo"] = "done"
    confidence: Literal["extracted", "inferred", "ambiguous"] = "extracted"
    evidence_tier: Literal["executed", "corroborated", "none"] = "none"
    lens_file_exists: _Lens = "na"
    lens_tests_pass: _Lens = "na"
    lens_git_consistent: _Lens = "na"
    files_checked: list[Any] = []
    tests_run: list[Any] = []
    evidence: list[Any] = []
    failures: list[Any] = []


class _Policy(Struct):
    policy_id: str
    result: Literal["pass", "warn", "fail"]


class _Source(Struct):
    source_commit: str | None = None
    working_tree_clean: bool | None = None
    tasks_state_sha256: str | None = None


class _Verification(Struct):
    schema_version: Literal["1.0"]
    summary: _Summary
    tasks: list[_Task]
    policy_results: list[_Policy] = []
    provenance: _Source = field(default_factory=_Source)


class _Check(Struct):
    check_id: str
    result: Literal["pass", "fail", "unverifiable"]


class _Decision(Struct):
    verdict: Literal["pass", "conditional_pass", "fail", "unverifiable"]
    decision: Literal["advance", "block"]
    checks: list[_Check]
    decision_hash: str
    governor_decision: _Risk | None = None
    source: _Source = field(default_factory=_Source)


def read_verification(document: dict[str, Any], path: Path) -> Report:
    report = convert(document, _Verification, str(path), _GUIDE)
    summary, source = report.summary, report.provenance
    findings = [*_sidecar(path), *_tasks(report), *_summary(report), *_review(summary)]
    return Report(
        format="mergen-report",
        verdict=summary.verdict,
        findings=tuple(findings),
        files=(path, _beside(path)),
        high_risk=summary.risk_level == _HIGH,
        commit=source.source_commit or "",
        clean=bool(source.working_tree_clean),
        tasks_digest=source.tasks_state_sha256 or "",
        tasks={task.task_id: task.verified_status == "pass" for task in report.tasks},
    )


def read_decision(document: dict[str, Any], path: Path) -> Report:
    decision = convert(document, _Decision, str(path), _GUIDE)
    return Report(
        format="mergen-decision",
        verdict=decision.verdict,
        findings=(*_sidecar(path), *_decision(decision, document)),
        files=(path, _beside(path), path.with_suffix(".md")),
        high_risk=bool(decision.governor_decision and decision.governor_decision.risk_level == _HIGH),
        commit=decision.source.source_commit or "",
        clean=any(check == _Check("recorded-tree-state", "pass") for check in decision.checks),
        tasks_digest=decision.source.tasks_state_sha256 or "",
    )


def _beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def _sidecar(path: Path) -> Iterator[Finding]:
    sidecar = _beside(path)
    if not sidecar.is_file():
        yield flag("report-unchecked", f"There is no {sidecar.name}, so nothing shows that it is as it was written.")
    elif read_document(sidecar).lower().split()[:1] != [hashlib.sha256(path.read_bytes()).hexdigest().encode()]:
        yield flag("report-altered", f"Its bytes do not have the digest in {sidecar.name}.")


def _tasks(report: _Verification) -> Iterator[Finding]:
    passed = [task for task in report.tasks if task.verified_status == "pass"]
    overclaims = {
        "with no evidence": [t for t in passed if not (t.files_checked or t.tests_run or t.evidence)],
        "on ambiguous evidence": [t for t in passed if t.confidence == "ambiguous"],
        "in spite of its own failures": [t for t in passed if _has_failure(t)],
        "as tested, with no passing test": [
            t for t in passed if t.evidence_tier == "executed" and (t.lens_tests_pass != "pass" or not t.tests_run)
        ],
    }
    for how, tasks in overclaims.items():
        if tasks:
            yield flag("report-overclaims", f"It passes {listing(task.task_id for task in tasks)} {how}.")
    if not report.tasks:
        yield flag("report-incomplete", "It covers no task.")
    if twice := [name for name, uses in Counter(task.task_id for task in report.tasks).items() if uses > 1]:
        yield flag("report-overclaims", f"It counts {listing(twice)} more than once.")
    if open_tasks := [task.task_id for task in report.tasks if task.claimed_status != "done" or _is_unknown(task)]:
        yield flag("report-incomplete", f"It has no answer for {listing(open_tasks)}.")


def _has_failure(task: _Task) -> bool:
    return bool(task.failures) or "fail" in (task.lens_file_exists, task.lens_tests_pass, task.lens_git_consistent)


def _is_unknown(task: _Task) -> bool:
    """Mergen writes "fail" also for a task that it had no way to check."""
    return task.verified_status == "fail" and task.confidence == "ambiguous"


def _summary(report: _Verification) -> Iterator[Finding]:
    summary, done = report.summary, [task for task in report.tasks if task.claimed_status == "done"]
    failed = [task.task_id for task in done if task.verified_status == "fail" and not _is_unknown(task)]
    failed += [policy.policy_id for policy in report.policy_results if policy.result == "fail"]
    if summary.verdict == "fail":
        yield flag("report-negative", f"Its own verdict is fail{f', for {listing(failed)}' * bool(failed)}.")
    elif failed:
        yield flag("report-overclaims", f"Its verdict is {summary.verdict}, and it fails {listing(failed)}.")
    elif summary.verdict == "conditional_pass":
        yield flag("report-incomplete", "Its own verdict is only a conditional pass.")
    elif any(map(_is_unknown, done)):
        yield flag("report-overclaims", "Its verdict is pass, and it could not check every task.")
    passes = sum(task.verified_status == "pass" for task in done)
    if (summary.mechanically_passed or 0) > passes or summary.total_done_tasks not in (None, len(done)):
        yield flag("report-overclaims", "The counts in its summary are not those of its tasks.")


def _review(summary: _Summary) -> Iterator[Finding]:
    review = summary.human_review or _Review()
    if summary.risk_triggers and summary.risk_level != _HIGH:
        yield flag("report-overclaims", f"It lists risk triggers, and gives the risk as {summary.risk_level}.")
    if review.status == "rejected":
        yield flag("report-negative", f"{review.reviewer or 'Its reviewer'} rejected the work.")
    elif review.status == "approved" and not (review.reviewer and review.approved_at and review.evidence):
        yield flag("report-overclaims", "It claims an approval without a reviewer, a time and evidence.")
    elif summary.risk_level == _HIGH or summary.human_review_required:
        state = "has only its own word for the approval" if review.status == "approved" else "has no approval"
        yield flag("report-unapproved", f"It needs a person's review, and {state}.")


def _decision(decision: _Decision, document: dict[str, Any]) -> Iterator[Finding]:
    rest = {name: value for name, value in document.items() if name != "decision_hash"}
    # The hash is over Python's own spelling of the JSON, whose escapes msgspec does not reproduce.
    spellings = (json.dumps(rest, sort_keys=True, separators=(",", ":"), ensure_ascii=way) for way in (True, False))
    if all(hashlib.sha256(text.encode()).hexdigest() != decision.decision_hash for text in spellings):
        yield flag("report-altered", "Its contents do not match its decision_hash.")
    unmet = [check.check_id for check in decision.checks if check.result != "pass"]
    reproduced = _Check("independent-reverification", "pass") in decision.checks
    if (decision.verdict == "pass" or decision.decision == "advance") and (unmet or not reproduced):
        yield flag("report-overclaims", f"It advances without {listing(unmet) or 'a reproduction'}.")
    elif decision.verdict == "fail":
        yield flag("report-negative", f"Its own verdict is fail, for {listing(unmet)}.")
    elif decision.verdict == "unverifiable":
        yield flag("report-incomplete", f"It has no answer for {listing(unmet)}.")
    elif decision.verdict == "conditional_pass" or (decision.governor_decision or _Risk()).human_review_required:
        yield flag("report-unapproved", "It needs a person's review, and has no approval that names one by a key.")
