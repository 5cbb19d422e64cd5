"""`doneness audit history`."""

from pathlib import Path

import click

from doneness.audit.history import summarise, verify_history
from doneness.cli.options import cmd_option, last_option, newest_option
from doneness.cli.output import json_option, live_progress, print_json, print_styled
from doneness.report.audits import commit_line, history_summary


@click.command("history")
@last_option(default=20, help="How many commits.")
@newest_option(help="The newest commit to verify.")
@cmd_option()
@json_option
def command(last: int, start: str, cmd: str | None, as_json: bool) -> None:
    """Verify each of the last commits against its parent, and tally verdicts, rules and time.

    Every commit runs with the dependencies that are installed now.
    """
    commits = []
    with live_progress() as progress:
        for commit in verify_history(Path(), last, start, cmd, progress):
            commits.append(commit)
            if not as_json:
                print_styled(commit_line(commit))
    history = summarise(commits)
    if as_json:
        print_json(history)
        return
    click.echo(
        history_summary(history.code, "that change code") + history_summary(history.other, "that do not"), nl=False
    )
    if not commits:
        click.echo("There is no commit with a parent to verify.")
