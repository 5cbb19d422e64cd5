"""The options of `doneness verify` that bring in evidence from elsewhere."""

import sys
from pathlib import Path
from typing import TypedDict, Unpack

import click
from msgspec.structs import replace

from doneness.cli.options import together
from doneness.cli.output import say
from doneness.cli.values import PATH
from doneness.errors import InputError
from doneness.model.recorded import Allowlist, Records
from doneness.verify.request import Request

evidence_options = together(
    click.option("--trace", metavar="FILE", type=PATH, help="An agent's log, whose closing message is checked."),
    click.option("--runs", metavar="FILE", type=PATH, help="Recorded runs, for the checks that are not run here."),
    click.option("--final-edit", metavar="DATE", help="Recorded runs from before this time are not cited."),
    click.option("--infer-checks", is_flag=True, help="List the recorded commands as unproved checks."),
    click.option("--allowlist", metavar="FILE", type=PATH, help="Run only these approved commands, with no shell."),
    click.option("--confirm", is_flag=True, help="Run the allowlist's commands without asking."),
)


class EvidenceOptions(TypedDict):
    trace: Path | None
    runs: Path | None
    final_edit: str | None
    infer_checks: bool
    allowlist: Path | None
    confirm: bool


def with_evidence(request: Request, **options: Unpack[EvidenceOptions]) -> Request:
    runs, allowlist = options["runs"], options["allowlist"]
    if not runs and (options["final_edit"] is not None or options["infer_checks"]):
        raise InputError("--final-edit and --infer-checks are about recorded runs; give them with --runs FILE.")
    if options["confirm"] and not allowlist:
        raise InputError("--confirm confirms an allowlist; give it with --allowlist FILE.")
    request = replace(request, trace=options["trace"], runs_file=runs)
    if not runs and not allowlist:
        return request
    from doneness.repo.repository import find_repository
    from doneness.verify.recorded import load_runs, marker_in

    records = Records(load_runs(runs) if runs else None, options["final_edit"], options["infer_checks"])
    marker_in(records)  # An unreadable time is refused before anything runs.
    if records.infer_checks and request.tasks is None and not find_repository(request.folder):
        request = replace(request, tasks=())
    if allowlist:
        approved = _confirmed(allowlist, request, options["confirm"])
        return replace(request, execute=False, records=replace(records, allowlist=approved))
    return replace(request, records=records)


def _confirmed(path: Path, request: Request, confirm: bool) -> Allowlist | None:
    """Show the dry run, and give the list only if the user agrees to it."""
    from doneness.config.averth import load_allowlist
    from doneness.verify.recorded_allowlist import allowed

    if request.sandbox:
        raise InputError("An allowlist's commands run exactly as listed, so not under --sandbox; leave one out.")
    allowlist = load_allowlist(path)
    checks = [check for task in request.tasks or () for check in task.checks if not check.not_applicable]
    asked = dict.fromkeys(filter(None, [request.command, *(check.command for check in checks)]))
    if not asked:
        raise InputError("An allowlist permits the commands of checks; name some with --task FILE or --cmd CMD.")
    permitted = allowed(asked, allowlist)
    say(f"Dry run of the allowlist approved by {allowlist.approved_by}:", err=True)
    for command in asked:
        say(f"  {'would run ' if command in permitted else 'not listed'}  {command}", err=True)
    can_ask = sys.stdin.isatty() and sys.stderr.isatty()
    if request.execute and permitted and (confirm or (can_ask and click.confirm("Run them?", err=True))):
        return replace(allowlist, commands=tuple(permitted))
    click.echo("Nothing was run." + " Add --confirm to run them." * bool(request.execute and permitted), err=True)
    return None
