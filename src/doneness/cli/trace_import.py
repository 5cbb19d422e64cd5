"""`doneness trace import`."""

from pathlib import Path

import click
from msgspec.structs import replace

from doneness.cli.options import out_option
from doneness.cli.output import json_option, print_json
from doneness.cli.values import PATH
from doneness.errors import InputError
from doneness.files.atomic import write_output
from doneness.model.documents import indented_json
from doneness.model.recorded import Records, RunsFile
from doneness.model.words import count
from doneness.report.masking import masked_runs
from doneness.traces.pull_request import fetch
from doneness.traces.runs import moment
from doneness.verify.recorded import load_runs, marker_in, pull_request_runs


@click.command("import")
@click.argument("source", metavar="[FILE]", required=False, type=PATH)
@click.option("--pr", metavar="PR", help="Ask `gh` for a pull request, by its number, URL or branch.")
@click.option("--final-edit", metavar="DATE", help="When the last edit was made.")
@out_option()
@json_option
def command(source: Path | None, pr: str | None, final_edit: str | None, out: Path | None, as_json: bool) -> None:
    """Turn a log, a trace or a pull request into a runs file for `verify --runs`.

    Nothing in it is run.
    """
    if (source is None) == (pr is None):
        raise InputError("give either a FILE or --pr PR to import.")
    if source and out and out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"--out {out} is the file being imported; name another.")
    marker_in(Records(marker=final_edit))
    found = load_runs(source) if source else pull_request_runs(fetch(pr or ""))
    found = replace(masked_runs(found), final_edit_marker=final_edit or found.final_edit_marker)
    if out:
        try:
            write_output(out, indented_json(found))
        except OSError as error:
            raise InputError(f"{out} cannot be written ({error.strerror}); name another place.") from None
    if as_json or not out:
        print_json(found)
    click.echo(_summary(found), err=True)


def _summary(found: RunsFile) -> str:
    figures = {
        "run without a start time": sum(moment(run.start_timestamp) is None for run in found.runs),
        "run without an exit code": sum(run.exit_code is None for run in found.runs),
        "record without a command": len(found.events),
        "claim that no run backs": len(found.claims),
        "line that cannot be read": found.bad_lines,
    }
    notes = [f"{count(n, what.split()[0])} {what.partition(' ')[2]}" for what, n in figures.items() if n]
    return f"Imported {count(len(found.runs), 'run')}" + "".join(f"; {note}" for note in notes) + "."
