"""`doneness verify`."""

from pathlib import Path
from typing import Unpack

import click

from doneness.cli.options import (
    all_option,
    base_option,
    cmd_option,
    kind_option,
    out_option,
    sandbox_option,
    task_option,
)
from doneness.cli.output import json_option, live_progress, print_json, print_styled
from doneness.cli.verify.ci import CiOptions, ci_options, exit_code, record_shard, with_ci, write_reports
from doneness.cli.verify.evidence import EvidenceOptions, evidence_options, with_evidence
from doneness.cli.verify.help import BriefCommand, help_all_option
from doneness.model.result import Result
from doneness.model.words import EXIT_CODES, Kind
from doneness.report.files import write_summary
from doneness.verify.api import verify
from doneness.verify.asking import checked_request
from doneness.verify.request import Request


class _MoreOptions(EvidenceOptions, CiOptions):
    pass


@click.command("verify", cls=BriefCommand)
@base_option()
@cmd_option()
@kind_option(help="What the work claims to be.")
@task_option(help="A task or milestone to judge the work by.")
@evidence_options
@click.option("--no-exec", is_flag=True, help="Run nothing.")
@click.option("--thorough", is_flag=True, help="Mutate every changed line, and give a mutation score.")
@sandbox_option()
@click.option("--no-cache", is_flag=True, help="Take every run afresh.")
@out_option(metavar="DIR", help="Write attestation.json and report.md here.")
@all_option()
@ci_options
@help_all_option
@json_option
def command(
    base: str | None,
    cmd: str | None,
    kind: Kind | None,
    task_file: Path | None,
    no_exec: bool,
    thorough: bool,
    sandbox: bool,
    no_cache: bool,
    out: Path | None,
    everything: bool,
    as_json: bool,
    **more: Unpack[_MoreOptions],
) -> int:
    """Say whether the work in this repository is really done.

    Exit codes: 0 pass, 1 fail, 3 needs review, 4 unverifiable, 2 bad usage or input.
    """
    request = Request(
        base=base,
        command=cmd,
        kind=kind,
        task_file=task_file,
        execute=not no_exec,
        thorough=thorough,
        sandbox=sandbox,
        use_cache=not no_cache,
        out=out,
    )
    request = with_ci(with_evidence(checked_request(request), **more), more)  # type: ignore[misc]
    if more["shard"] and more["save"]:
        return record_shard(request, more["shard"], more["shard_cmd"], more["save"], as_json=as_json)
    with live_progress() as progress:
        result = verify(request, progress)
    if out:
        write_summary(result, out)
    write_reports(result, more["report"], out)
    show_result(result, as_json=as_json, everything=everything)
    return exit_code(result.verdict, "never" if more["report_only"] else more["fail_on"])


def show_result(result: Result, *, as_json: bool, everything: bool = False) -> int:
    """Print a result, and give the exit code of its verdict."""
    if as_json:
        print_json(result)
    else:
        from doneness.report.terminal import render

        print_styled(render(result, everything=everything))
    return EXIT_CODES[result.verdict]
