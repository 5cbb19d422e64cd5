"""From the recorded runs and the allowlist that a user names to a request."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from doneness.errors import InputError
from doneness.model.recorded import Allowlist, Records
from doneness.repo.repository import find_repository
from doneness.verify.recorded import load_runs, marker_in
from doneness.verify.request import Request


class DryRun(NamedTuple):
    asked: tuple[str, ...]
    permitted: Allowlist
    """It is cut down to the commands that were asked for."""


def with_recorded_runs(request: Request, final_edit: str | None, *, infer_checks: bool) -> Request:
    records = Records(load_runs(request.runs_file) if request.runs_file else None, final_edit, infer_checks)
    marker_in(records)  # An unreadable time is refused before anything runs.
    if infer_checks and request.tasks is None and not find_repository(request.folder):
        request = replace(request, tasks=())
    return replace(request, records=records)


def dry_run(request: Request, allowlist_file: Path) -> DryRun:
    from doneness.config.averth import load_allowlist
    from doneness.verify.recorded_allowlist import allowed

    if request.sandbox:
        raise InputError("An allowlist's commands run exactly as listed, so not under --sandbox; leave one out.")
    allowlist = load_allowlist(allowlist_file)
    checks = [check for task in request.tasks or () for check in task.checks if not check.not_applicable]
    asked = tuple(dict.fromkeys(filter(None, [request.command, *(check.command for check in checks)])))
    if not asked:
        raise InputError("An allowlist permits the commands of checks; name some with --task FILE or --cmd CMD.")
    return DryRun(asked, replace(allowlist, commands=tuple(allowed(asked, allowlist))))


def running_only(request: Request, agreed: Allowlist | None) -> Request:
    """Without an allowlist that the user agreed to, nothing runs."""
    return replace(request, execute=False, records=replace(request.records or Records(), allowlist=agreed))
