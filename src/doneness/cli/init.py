"""`doneness init`."""

from pathlib import Path

import click

from doneness.cli.output import answer, json_option, live_progress
from doneness.model.words import count
from doneness.verify import setup


@click.command("init")
@click.option("--gate", is_flag=True, help="Ask for a person when a change is high risk.")
@click.option(
    "--record-failures", is_flag=True, help="Only record which tests fail on this machine at the last commit."
)
@click.option("--forget", is_flag=True, help="Drop this clone's local settings and recorded failures.")
@json_option
def command(gate: bool, record_failures: bool, forget: bool, as_json: bool) -> None:
    """Write the detected choices to doneness.toml, and put that file in force in this clone.

    Run it again after editing the file.
    """
    document: object
    if forget:
        setup.forget_local(Path())
        lines = ["Local settings are gone; the base revision's apply."]
        document = {"local_settings": False}
    elif record_failures:
        with live_progress() as progress:
            failures = setup.record_failures(Path(), progress)
        document = {"known_failures": failures}
        lines = [
            f"Recorded {count(len(failures), 'known failure')} for this clone.",
            *(f"  {name}" for name in failures),
        ]
    else:
        document = done = setup.initialise(Path(), gate=gate)
        lines = _summary(done)
    answer(as_json, document, *lines)


def _summary(done: setup.Initialised) -> list[str]:
    lines = [f"{'Wrote' if done.written else 'Read'} {done.path}. It now applies in this clone; commit it for CI."]
    lines.append(f"  base: {done.base}")
    lines += [f"  {suite.id}: {suite.command}" for suite in done.suites] or [
        "  no test command; add one under [[suites]]"
    ]
    if not done.review_high_risk:
        lines.append(
            "To hold high-risk changes for a person, set review_high_risk = true and run `doneness init` again."
        )
    return lines
