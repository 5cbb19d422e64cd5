"""`doneness attest lint`, `supervise` and `publish`."""

from pathlib import Path
from typing import TypedDict, Unpack

import click

from doneness.cli.options import base_option, cmd_option, kind_option, out_option, sandbox_option, task_option, together
from doneness.cli.output import answer, json_option, live_progress, print_json
from doneness.cli.values import PATH
from doneness.cli.verify.ci import exit_code, fail_on_option, report_option, write_reports
from doneness.cli.verify.command import show_result
from doneness.gate.terms import Terms
from doneness.model.words import EXIT_CODES, Kind
from doneness.repo.repository import project_at
from doneness.report.files import require_report_files
from doneness.verify.subject import REPORT, require_repository

file_argument = click.argument("file", type=PATH)


class TermOptions(TypedDict):
    cmd: str | None
    kind: Kind | None
    task_file: Path | None


term_options = together(
    task_option(help="The task that it must be judged by."),
    cmd_option(help="The test command that it must be judged by."),
    kind_option(),
)


@click.command()
@file_argument
@base_option()
@term_options
@json_option
def lint(file: Path, base: str | None, as_json: bool, **terms: Unpack[TermOptions]) -> int:
    """Check a report, ours or Mergen's, without running anything.

    Exit 0 says only that nothing is wrong with it; otherwise the codes are those of verify.
    """
    from doneness.gate import supervision

    outcome = supervision.lint(project_at(Path.cwd()), file, Terms(base, **terms))
    clean = "clean: nothing is wrong with it; `doneness attest supervise` reproduces it"
    faults = (f"  {finding.rule}  {finding.message}" for finding in outcome.findings)
    answer(as_json, outcome, clean if outcome.ok else "unsound: do not rely on it as it is", *faults)
    return next((EXIT_CODES[finding.effect] for finding in outcome.findings if finding.effect != "advisory"), 0)


@click.command()
@file_argument
@base_option()
@term_options
@click.option("--no-exec", is_flag=True, help="Do not reproduce it, and so never pass it.")
@sandbox_option()
@report_option
@json_option
def supervise(
    file: Path,
    base: str | None,
    no_exec: bool,
    sandbox: bool,
    report: tuple[Path, ...],
    as_json: bool,
    **terms: Unpack[TermOptions],
) -> int:
    """Check a report, ours or Mergen's, and reproduce it. It prints and exits as verify does.

    No command is taken from FILE: what runs is --task, --cmd, or the suites of the base.
    """
    from doneness.gate import supervision

    require_report_files(report)
    repo = project_at(Path.cwd())
    with live_progress() as progress:
        result = supervision.supervise(
            repo, file, Terms(base, **terms), execute=not no_exec, sandbox=sandbox, progress=progress
        )
    write_reports(result, report)
    return show_result(result, as_json=as_json)


@click.command()
@click.option(
    "--workflow",
    metavar="NAME",
    default="verify.yml",
    show_default=True,
    help="The file of the workflow that runs verify.",
)
@out_option(metavar="DIR", required=True, help="Write attestation.json and report.md here.")
@term_options
@fail_on_option
@report_option
@json_option
def publish(
    workflow: str, out: Path, fail_on: str, report: tuple[Path, ...], as_json: bool, **terms: Unpack[TermOptions]
) -> None:
    """On GitHub, apply reviews to a pull request's verdict, sign it, comment, and set the commit's status.

    It runs none of the project's code. The status is the gate, so it exits 0 whatever the verdict.
    """
    from doneness.gate import publishing
    from doneness.report import markdown

    require_report_files(report)
    publication = publishing.settle(require_repository(Path()), Terms(None, **terms), workflow, out)
    if publication is None:
        click.echo("Nothing to publish: no open pull request has a finished run for this commit.", err=True)
        if as_json:
            print_json({"verdict": None})
        return
    result = publication.result
    write_reports(result, (out / REPORT, *report))
    publishing.announce(publication, markdown.render(result), blocks=exit_code(result.verdict, fail_on) != 0)
    click.echo(f"The attestation in {out} is {'signed' if publication.signed else 'not signed'}.", err=True)
    show_result(result, as_json=as_json)
