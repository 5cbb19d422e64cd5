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
from doneness.model.recorded import Allowlist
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
    from doneness.verify.given_evidence import dry_run, running_only, with_recorded_runs

    request = with_recorded_runs(request, options["final_edit"], infer_checks=options["infer_checks"])
    if not allowlist:
        return request
    asked, permitted = dry_run(request, allowlist)
    agreed = _user_agrees(asked, permitted, execute=request.execute, confirm=options["confirm"])
    return running_only(request, permitted if agreed else None)


def _user_agrees(asked: tuple[str, ...], permitted: Allowlist, *, execute: bool, confirm: bool) -> bool:
    say(f"Dry run of the allowlist approved by {permitted.approved_by}:", err=True)
    for command in asked:
        say(f"  {'would run ' if command in permitted.commands else 'not listed'}  {command}", err=True)
    could_run, can_ask = execute and bool(permitted.commands), sys.stdin.isatty() and sys.stderr.isatty()
    if could_run and (confirm or (can_ask and click.confirm("Run them?", err=True))):
        return True
    click.echo("Nothing was run." + " Add --confirm to run them." * could_run, err=True)
    return False
