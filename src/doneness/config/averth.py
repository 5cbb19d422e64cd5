"""Averth's checks file, as one task, and its runner allowlist."""

import re
import shlex
from pathlib import Path
from typing import Literal

from msgspec import Struct

from doneness.config.decode import convert, parse_json
from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.model.recorded import Allowlist
from doneness.model.task import Check, Confirmation, Task

_GUIDE = "docs/recorded-evidence.md"
_TYPES: dict[str, Literal["command", "file", "human"]] = {
    "recorded_run": "command",
    "artifact_presence": "file",
    "external": "human",
}
_NEEDED = {"command": "required_command", "file": "artifact_path"}
# The format has no field for an expected failure, and its own example says so in these words.
_EXPECTS_FAILURE = re.compile(r"(?i)(?<!no )(?<!not )(?<!never )(?<!without a )\b(?:non-?zero exit|exits? non-?zero)")
_PLACEHOLDER = re.compile(r"(?i)fill in|^(?:todo|tbd|operator name|your name|<.*>)$")


class _Confirmation(Struct):
    tester: str | None = None
    procedure: str | None = None
    result: str | None = None
    snapshot: str | None = None


class _Check(Struct):
    id: str | int
    check_type: str
    required_command: str | None = None
    artifact_path: str | None = None
    expected_digest: str | None = None
    expected_evidence: str | None = None
    expected_exit_code: int | None = None
    human_confirmation: _Confirmation | None = None
    applicability: str | None = None
    not_applicable_reason: str | None = None
    text: str | None = None
    scope_limitation: str | None = None


class _Checks(Struct):
    checks: list[_Check]
    task_intent: str | None = None


class _Listed(Struct):
    command: str


class _Allowlist(Struct):
    commands: list[_Listed | str]
    approved_by: str | None = None
    runner: str | None = None
    timeout_seconds: int = 300


def is_checks_file(document: object) -> bool:
    return isinstance(document, dict) and "checks" in document and "tasks" not in document


def averth_task(document: object, origin: str) -> Task:
    written = convert(document, _Checks, origin, _GUIDE)
    checks = tuple(_check(entry, f"{origin}, check {entry.id}") for entry in written.checks)
    return Task(Path(origin).stem, intent=written.task_intent or "", checks=checks)


def _check(entry: _Check, origin: str) -> Check:
    kind = _TYPES.get(_keyword(entry.check_type))
    if kind is None:
        raise InputError(f"{origin}: {entry.check_type!r} is not a check_type; use one of {', '.join(_TYPES)}.")
    reason, confirmation = _not_applicable(entry, origin), entry.human_confirmation or _Confirmation()
    if not reason and kind in _NEEDED and not (getattr(entry, _NEEDED[kind]) or "").strip():
        raise InputError(f"{origin}: a {entry.check_type} check needs `{_NEEDED[kind]}`; add it.")
    code = entry.expected_exit_code
    fails = _EXPECTS_FAILURE.search(entry.expected_evidence or "") and code is None
    procedure = (
        (confirmation.procedure or "").strip() or entry.text or entry.expected_evidence or "no procedure is named"
    )
    return Check(
        str(entry.id),
        kind,
        command=(entry.required_command or "").strip() if kind == "command" else "",
        exit_code=code or 0,
        path=entry.artifact_path or "",
        sha256=(entry.expected_digest or "").strip(),
        procedure=procedure if kind == "human" else "",
        scope=entry.scope_limitation or "",
        not_applicable=reason,
        recorded="" if kind != "command" else "failure" if fails else "success",
        confirmation=_confirmed(confirmation) if kind == "human" else None,
    )


def _keyword(text: str | None) -> str:
    return re.sub(r"[ -]", "_", (text or "").strip().lower())


def _not_applicable(entry: _Check, origin: str) -> str:
    applicability, reason = _keyword(entry.applicability), (entry.not_applicable_reason or "").strip()
    if applicability in ("", "applies"):
        return ""
    if applicability != "not_applicable":
        raise InputError(f"{origin}: the applicability is {entry.applicability!r}; use applies or not_applicable.")
    if not reason:
        raise InputError(f"{origin}: a check that does not apply needs `not_applicable_reason`; add it.")
    return reason


def _confirmed(entry: _Confirmation) -> Confirmation | None:
    """Without a tester, a procedure and a result, it confirms nothing."""
    tester, result = (entry.tester or "").strip(), _keyword(entry.result)
    if not tester or not (entry.procedure or "").strip() or result not in ("pass", "fail"):
        return None
    return Confirmation(tester, "pass" if result == "pass" else "fail", (entry.snapshot or "").strip())


def load_allowlist(path: Path) -> Allowlist:
    written = convert(parse_json(read_file(path), str(path)), _Allowlist, str(path), _GUIDE)
    approver = (written.approved_by or "").strip()
    if not approver or _PLACEHOLDER.search(approver):
        raise InputError(f"{path} names no approver; put the name of whoever read the list in `approved_by`.")
    if not 0 < written.timeout_seconds <= 86_400:
        raise InputError(f"{path} has the timeout {written.timeout_seconds}; give 1 to 86,400 seconds.")
    commands = tuple(entry if isinstance(entry, str) else entry.command for entry in written.commands)
    for command in commands:
        try:
            program, *_ = shlex.split(command)
        except ValueError:
            raise InputError(f"{path}: the command {command!r} is empty or has an open quote; correct it.") from None
        if written.runner and program != written.runner:
            raise InputError(f"{path}: {command!r} does not start with the runner {written.runner!r}; correct one.")
    return Allowlist(approver, commands, written.timeout_seconds)
