"""Everything about the artifacts that needs no reviewer."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from doneness.judge.audit.review import claim_check
from doneness.judge.tasks import Judged, check_result
from doneness.judge.verdict import apply_policy
from doneness.model.audit import Artifact, AuditTask, Probed
from doneness.model.settings import Policy, Settings
from doneness.model.task import Check
from doneness.verify.api import verify
from doneness.verify.request import Progress, Request
from doneness.verify.subject import Subject


def artifact_check(artifact: Artifact) -> Check:
    return Check(f"artifact:{artifact.path}", "file", path=artifact.path, sha256=artifact.sha256)


def readable(artifact: Artifact) -> Judged:
    """An artifact that could not be read has stopped the audit before this."""
    detail = f"{artifact.size_bytes:,} bytes, SHA-256 {artifact.sha256[:16]}"
    return check_result(artifact_check(artifact), "verified", "observed", detail), []


def gathered(judged: Sequence[Judged], policy: Policy) -> Probed:
    observations = [observation for _, found in judged for observation in found]
    return Probed(tuple(check for check, _ in judged), apply_policy(observations, policy))


def own_checks(task: AuditTask, workspace: Path, base: str | None, snapshot: str, progress: Progress) -> Probed:
    """The verifier's word on the task's checks and paths. It is told of the claims, which vouch for untested work."""
    if not (task.task.checks or task.task.allowed or task.task.forbidden):
        return Probed()
    claims = tuple(map(claim_check, task.claims))
    whole = replace(task.task, checks=task.task.checks + claims)
    result = verify(Request(folder=workspace, base=base, snapshot=snapshot, tasks=(whole,), record=False), progress)
    ids = {claim.id for claim in claims}
    awaited = tuple(f"A person must confirm {name}: " for name in ids)
    return Probed(
        tuple(check for check in result.checks if check.id not in ids),
        tuple(f for f in result.findings if not (f.rule == "needs-confirmation" and f.message.startswith(awaited))),
        result.runs,
        result.proved,
        result.limits,
    )


def before_and_after(task: AuditTask, subject: Subject, settings: Settings, progress: Progress) -> list[Judged]:
    if task.before_after is None:
        return []
    from doneness.audit.before_after import probe_before_after

    return probe_before_after(task.before_after, subject, settings, progress)
