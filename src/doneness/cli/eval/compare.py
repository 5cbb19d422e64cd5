"""`doneness eval compare` and `report`."""

import os
from pathlib import Path
from typing import Any

import click

from doneness.cli.options import out_option, together
from doneness.cli.output import json_option, print_json, print_styled, say
from doneness.cli.values import FILE, NAME_OR_PATH
from doneness.errors import InputError
from doneness.files.atomic import write_output
from doneness.model.comparison import Comparison

_options = together(
    click.argument("baseline", type=NAME_OR_PATH),
    click.argument("candidate", type=NAME_OR_PATH),
    click.option(
        "--margin",
        metavar="SHARE",
        type=float,
        default=0.05,
        show_default=True,
        help="The change in pass rate that does not matter.",
    ),
    click.option("--task-set", metavar="FILE", type=FILE, help="Compare these tasks alone: one id a line."),
    click.option("--overrides", metavar="FILE", type=FILE, help="JSON that gives failed trials, by id, another kind."),
    click.option("--allow-mismatch", is_flag=True, help="Compare the tasks that both sides have."),
    click.option("--allow-drift", is_flag=True, help="Compare although a task or its environment changed."),
    click.option("--allow-holes", is_flag=True, help="Leave out the trials that have no verdict."),
    json_option,
)


@click.command("compare")
@_options
def compare_command(as_json: bool, **given: Any) -> int:
    """Say whether CANDIDATE is better or worse than BASELINE. A hard alarm exits 1.

    Each is a stored configuration's name, a CSV file with the columns task and passed, a SWE-bench report or folder
    of logs, an Inspect log, or a Harbor job's folder.
    """
    comparison = _compared(**given)
    if as_json:
        print_json(comparison)
    else:
        from doneness.report.evals.terminal import render_comparison

        print_styled(render_comparison(comparison))
    return int(comparison.alarm == "hard")


@click.command("report")
@out_option("targets", type=FILE, multiple=True, help="An .html or .md file to write.")
@_options
def report_command(targets: tuple[Path, ...], as_json: bool, **given: Any) -> int:
    """Write a comparison in full, as Markdown or as HTML with plots. A hard alarm exits 1."""
    from doneness.report.evals import html, markdown

    renderers = {".md": markdown.render, ".html": html.render}
    if unknown := [path for path in targets if path.suffix.lower() not in renderers]:
        raise InputError(f"{unknown[0]} names no format; end it with .md or .html.")
    comparison = _compared(**given)
    for path in targets:
        write_output(path, renderers[path.suffix.lower()](comparison).encode())
        say(f"Wrote {path}.", err=True)
    if as_json:
        print_json(comparison)
    elif not targets:
        click.echo(markdown.render(comparison), nl=False)
    return int(comparison.alarm == "hard")


def _compared(
    baseline: str, candidate: str, margin: float, task_set: Path | None, overrides: Path | None, **allowed: bool
) -> Comparison:
    # Starting NumPy's pool of threads takes longer than the resampling, which never uses it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from doneness.evals.arms import compare_named, read_overrides
    from doneness.evals.compare import Terms
    from doneness.evals.documents import read_lines

    if not 0.001 <= margin < 1:
        raise InputError(f"The margin is {margin:g}; give a share from 0.001 up to 1, such as 0.05 for five points.")
    chosen, kinds = read_lines(task_set) if task_set else None, read_overrides(overrides) if overrides else {}
    return compare_named(baseline, candidate, Terms(margin=margin, task_set=chosen, overrides=kinds, **allowed))
