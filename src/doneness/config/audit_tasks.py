"""What to audit: one of our task files with claims and artifacts, or Validity Audit's contract."""

import re
from collections.abc import Iterator
from pathlib import Path
from posixpath import normpath
from typing import Annotated, Any, Literal

from msgspec.structs import replace

from doneness.config.decode import parse_json, parse_toml, require_inside
from doneness.config.problems import read_object, refuse, repeats
from doneness.config.tasks import checked_tasks, load_tasks, own_tasks
from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.model.audit import FILLED, AuditTask, BeforeAfter, Claim, Id, Override, Slug, Strict, Text
from doneness.model.task import Check, Task

_CLAIM_KEYS = {"id": "claim_id", "evidence": "required_evidence_kind"}


class _Contract(Strict, frozen=True):
    schema_version: Literal["0.3.0", "0.6.0", "0.7.0"]
    task_id: Id
    artifact_paths: Annotated[tuple[Text, ...], FILLED]
    packs: Annotated[tuple[Slug, ...], FILLED]
    claims: Annotated[tuple[Claim, ...], FILLED]
    policy_overrides: tuple[Override, ...] = ()
    waiver_issuers: tuple[Text, ...] = ()
    fail_before_pass_after: BeforeAfter | None = None


class _Ours(Strict, frozen=True):
    artifacts: Annotated[tuple[Text, ...], FILLED]
    claims: Annotated[tuple[Claim, ...], FILLED]
    hints: tuple[Text, ...] = ()
    policy_overrides: tuple[Override, ...] = ()
    waiver_issuers: tuple[Text, ...] = ()
    fail_before_pass_after: BeforeAfter | None = None


def load_audit_task(path: Path) -> AuditTask:
    data, origin = read_file(path), str(path)
    if path.suffix.lower() == ".json":
        task, problems = _contract(parse_json(data, origin), origin)
    else:
        task, problems = _ours(parse_toml(data, origin), origin)
    problems += repeats("claims", (claim.claim_id for claim in task.claims))
    problems += repeats("policy_overrides", (override.error_class for override in task.overrides))
    refuse(problems, origin)
    for name in task.artifacts:
        require_inside(name, origin)
    return replace(task, artifacts=tuple(sorted({normpath(name.replace("\\", "/")) for name in task.artifacts})))


def _contract(document: object, origin: str) -> tuple[AuditTask, list[str]]:
    written, problems = read_object(document, _Contract, origin)
    task = AuditTask(
        Task(written.task_id),
        written.artifact_paths,
        written.claims,
        written.packs,
        written.policy_overrides,
        written.waiver_issuers,
        before_after=written.fail_before_pass_after,
    )
    return task, [*problems, *_too_new(written)]


def _too_new(contract: _Contract) -> Iterator[str]:
    if contract.schema_version == "0.3.0" and contract.fail_before_pass_after:
        yield 'fail_before_pass_after: expected a schema_version of "0.6.0" or later'
    for number, claim in enumerate(contract.claims if contract.schema_version in ("0.3.0", "0.6.0") else ()):
        if claim.required_evidence_kind or claim.assertion:
            yield f'claims[{number}]: required_evidence_kind and assertion expect a schema_version of "0.7.0"'


def _ours(document: dict[str, Any], origin: str) -> tuple[AuditTask, list[str]]:
    """A `review` check is a claim too, and without a list of artifacts the `file` checks name them."""
    if "tasks" in document:
        raise InputError(f"{origin} is a milestone; an audit takes one task, with `artifacts` and `claims`.")
    ours = {name: document[name] for name in _Ours.__struct_fields__ if name in document}
    [task] = checked_tasks(own_tasks({k: v for k, v in document.items() if k not in ours}, origin), origin)
    reviews = [check for check in task.checks if check.type == "review" and not check.not_applicable]
    if isinstance(claims := ours.get("claims", []), list):
        ours["claims"] = [_claim(claim, number) for number, claim in enumerate(claims, 1)] + [
            {"claim_id": re.sub(r"[^\w.:-]", "-", check.id), "statement": check.procedure} for check in reviews
        ]
    ours.setdefault("artifacts", [check.path for check in task.checks if check.type == "file" and check.path])
    written, problems = read_object(ours, _Ours, origin)
    return AuditTask(
        replace(task, checks=tuple(check for check in task.checks if check not in reviews)),
        written.artifacts,
        written.claims,
        overrides=written.policy_overrides,
        waiver_issuers=written.waiver_issuers,
        hints=written.hints,
        before_after=written.fail_before_pass_after,
    ), problems


def _claim(written: object, number: int) -> object:
    entry = {"statement": written} if isinstance(written, str) else written
    if not isinstance(entry, dict):
        return entry
    return {"claim_id": f"claim-{number}"} | {_CLAIM_KEYS.get(key, key): value for key, value in entry.items()}


def load_checks(path: Path) -> tuple[list[Check], tuple[str, ...]]:
    """The command checks of an audit's task or of any other, and the files that the task is about."""
    if path.suffix.lower() != ".json" and {"artifacts", "claims"} & parse_toml(read_file(path), str(path)).keys():
        audit = load_audit_task(path)
        return [check for check in audit.task.checks if check.command and not check.not_applicable], audit.artifacts
    checks = [check for task in load_tasks(path) for check in task.checks if not check.not_applicable]
    return [check for check in checks if check.command], tuple(check.path for check in checks if check.path)
