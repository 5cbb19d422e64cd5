"""Rely on someone else's result only if it answers the very question that we would have asked."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from doneness.config.settings import FILE_NAME, parse_settings
from doneness.errors import RefusedError
from doneness.judge.verdict import conclude
from doneness.ledger.attestation import open_attestation
from doneness.ledger.attested import attested_result, trusted_runner
from doneness.ledger.documents import read_document
from doneness.model.result import Finding, Result
from doneness.model.settings import Settings, TrustedKey
from doneness.model.words import short_id
from doneness.repo.repository import Repository
from doneness.repo.trees import TreeFiles
from doneness.verify.request import Request

Examine = Callable[[Request], tuple[Settings, Result]]

_READ_FROM_FILES = frozenset({"task-edited", "forbidden-path", "high-risk-change", "leaked-credential", "check-failed"})


def keys_at(repo: Repository, revision: str) -> tuple[TrustedKey, ...]:
    with TreeFiles(repo, repo.tree_of(revision)) as files:
        data = files.read(FILE_NAME)
    return parse_settings(data, f"{FILE_NAME} at {short_id(revision)}").keys if data else ()


def omitted_findings(result: Result, expected: Result) -> list[Finding]:
    """What the files alone show, and the result does not. `expected` is ours, made without running anything."""
    told = {(finding.rule, finding.path, finding.effect) for finding in result.findings}
    return [
        finding
        for finding in expected.findings
        if finding.rule in _READ_FROM_FILES and (finding.rule, finding.path, finding.effect) not in told
    ]


def other_terms(result: Result, expected: Result) -> list[str]:
    """The respects in which the result answers another question."""
    same = {
        "snapshot": result.snapshot == expected.snapshot,
        "base": result.base == expected.base,
        "task or command": result.task_digest == expected.task_digest
        and {check.id for check in expected.checks} <= {check.id for check in result.checks},
        "policy or version of doneness": result.policy_digest == expected.policy_digest,
    }
    return [name for name, is_same in same.items() if not is_same]


def attested_or_examined(repo: Repository, path: Path, request: Request, examine: Examine) -> tuple[Settings, Result]:
    data = read_document(path)
    settings, expected = examine(replace(request, execute=False))
    try:
        return settings, _attested(repo, data, request, settings, expected)
    except RefusedError as refusal:
        settings, result = examine(request) if request.execute else (settings, expected)
        why = str(refusal).removesuffix(".").removesuffix("; run the checks again")
        return settings, replace(result, limits=(f"{path} was not used: {why}.", *result.limits))


def _attested(repo: Repository, data: bytes, request: Request, settings: Settings, expected: Result) -> Result:
    attestation = open_attestation(data)
    # A key that was removed from the branch since the work forked from it is revoked.
    keys = [key for key in settings.keys if not request.base or key in keys_at(repo, repo.resolve(request.base))]
    result = attested_result(
        attestation,
        keys,
        snapshot=expected.snapshot,
        base=expected.base or "",
        task_digest=expected.task_digest,
        policy_digest=expected.policy_digest,
    )
    if other_terms(result, expected) or omitted_findings(result, expected):
        raise RefusedError("it lacks a check or finding that these files call for")
    runner = trusted_runner(attestation, keys)
    assert runner
    # A waiver may have expired since, so only our own record of it counts.
    findings = (replace(f, cleared_by="") if f.cleared_by.startswith("a waiver") else f for f in result.findings)
    return conclude(
        replace(
            result,
            id="",
            findings=tuple(findings),
            runs=(),
            base_guessed=expected.base_guessed,
            limits=(f"Nothing was run here: the evidence is that of the runner {runner.name}.", *result.limits),
        )
    )
