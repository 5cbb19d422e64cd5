"""`doneness demo`."""

from textwrap import indent

import click

from doneness.cli.output import json_option, live_progress, print_json, print_styled
from doneness.files.scratch import scratch_folder
from doneness.report.terminal import render
from doneness.verify.demo import TASK, run_demo


@click.command("demo")
@json_option
def command(as_json: bool) -> None:
    """Verify a faked fix and an honest one in a scratch repository."""
    with scratch_folder() as scratch, live_progress() as progress:
        attempts = list(run_demo(scratch, progress))
    if as_json:
        print_json([attempt._asdict() for attempt in attempts])
        return
    print_styled(f"The task: {TASK}\nTwo agents say that it is done, and for both the test command is green.")
    for attempt in attempts:
        print_styled(f"\n{click.style(attempt.story + ':', bold=True)}\n{indent(attempt.diff, '    ')}")
        print_styled(f"$ doneness verify --kind fix\n{render(attempt.result)}")
