"""`doneness task add`, `edit` and `check`."""

from typing import Any

import click
from msgspec.structs import replace

from doneness.board.board import Board
from doneness.board.terms import add_checks, add_task, amend_task, named_checks, remove_check
from doneness.cli.options import kind_option, labels_option
from doneness.cli.output import live_progress
from doneness.cli.task.options import as_actor, check_options, moves_task, on_board, take_checks
from doneness.errors import InputError
from doneness.model.card import DEFAULT_PRIORITY, LOWEST_PRIORITY, Card

_PRIORITY = click.IntRange(0, LOWEST_PRIORITY)
_BEHAVIOUR = "Existing tests' expectations are meant to change."


@click.command("add")
@click.argument("title")
@click.option("--accept", "acceptance", metavar="TEXT", default="", help="What done means. Required.")
@check_options
@click.option("--description", metavar="TEXT", default="", help="What a worker needs to know.")
@click.option("--after", metavar="ID", multiple=True, help="A task that must be closed first.")
@click.option("--parent", metavar="ID", help="The task that this is a part of.")
@click.option(
    "--priority", metavar="N", type=_PRIORITY, default=DEFAULT_PRIORITY, show_default=True, help="0 is the most urgent."
)
@labels_option(help="A word to find it by.")
@click.option("--assignee", metavar="NAME", default="", help="Only this worker is handed it.")
@kind_option()
@click.option("--changes-behaviour", is_flag=True, help=_BEHAVIOUR)
@click.option("--allow", "allowed", metavar="GLOB", multiple=True, help="The only paths that may change.")
@click.option("--forbid", "forbidden", metavar="GLOB", multiple=True, help="Paths that must not change.")
@moves_task
def add_command(board: Board, actor: str, blocking: bool, **fields: Any) -> tuple[Card, *tuple[str, ...]]:
    """Add a task, with its acceptance bar and checks."""
    checks = named_checks(take_checks(fields), (), actor)
    gates = tuple(check.id for check in checks if blocking)
    card = add_task(board, Card(id="", checks=checks, blocking=gates, **fields), actor)
    hint = f"It cannot close without a check; add one with: doneness task check add {card.id} --check CMD"
    added = f"Added task {card.id}: {card.title}"
    return (card, added) if checks else (card, added, hint)


@click.command("edit")
@click.argument("ref", metavar="ID")
@click.option("--title", metavar="TEXT", help="Its new title.")
@click.option("--accept", "acceptance", metavar="TEXT", help="What done means.")
@click.option("--description", metavar="TEXT", help="What a worker needs to know.")
@click.option("--after", metavar="ID", multiple=True, help="Add a prerequisite.")
@click.option("--not-after", metavar="ID", multiple=True, help="Drop a prerequisite.")
@click.option("--parent", metavar="ID", help='The task that this is a part of; "" for none.')
@click.option("--priority", metavar="N", type=_PRIORITY, help="0 is the most urgent.")
@click.option("--label", metavar="WORD", multiple=True, help="Add a label.")
@click.option("--unlabel", metavar="WORD", multiple=True, help="Drop a label.")
@click.option("--assignee", metavar="NAME", help='Only this worker is handed it; "" for nobody.')
@kind_option()
@click.option("--changes-behaviour/--keeps-behaviour", default=None, help=_BEHAVIOUR)
@click.option("--allow", "allowed", metavar="GLOB", multiple=True, help='Replace the allowed paths; "" for any.')
@click.option("--forbid", "forbidden", metavar="GLOB", multiple=True, help='Replace the forbidden paths; "" for none.')
@moves_task
def edit_command(board: Board, ref: str, actor: str, **options: Any) -> tuple[Card, str]:
    """Change a task. The old text is kept, and a worker's change to its own terms needs review."""
    given = {name: value for name, value in options.items() if value is not None and value != ()}
    if not given:
        raise InputError("nothing to change was given; see the options with: doneness task edit --help")
    given |= {name: tuple(filter(None, given[name])) for name in ("allowed", "forbidden") if name in given}
    card = amend_task(board, ref, actor, **given)
    return card, f"Edited task {card.id}: {card.title}"


@click.group("check")
def check_command() -> None:
    """Add, remove or run a task's checks."""


@check_command.command("add")
@click.argument("ref", metavar="ID")
@click.option("--name", metavar="NAME", default="", help="The check's id. A check that has it already is replaced.")
@check_options
@moves_task
def add_check(board: Board, ref: str, actor: str, name: str, blocking: bool, **options: Any) -> tuple[Card, str]:
    """Add checks to a task."""
    checks = take_checks(options)
    if not checks or (name and len(checks) > 1):
        raise InputError(f"give a check, and only one with --name, as in: doneness task check add {ref} --check CMD")
    card = add_checks(board, ref, actor, [replace(check, id=name) for check in checks], blocking=blocking)
    return card, f"Task {card.id} has the checks: {', '.join(check.id for check in card.checks)}"


@check_command.command("remove")
@click.argument("ref", metavar="ID")
@click.argument("name")
@moves_task
def remove(board: Board, ref: str, name: str, actor: str) -> tuple[Card, str]:
    """Remove a check. Its text stays in the history."""
    card = remove_check(board, ref, actor, name)
    return card, f"Removed the check {name} from task {card.id}."


@check_command.command("run")
@click.argument("ref", metavar="ID")
@on_board
@as_actor
def run(board: Board, ref: str, actor: str, as_json: bool) -> int:
    """Give the verdict that a close would get, and close nothing. It exits as `doneness verify` does."""
    from doneness.board.closing import run_checks
    from doneness.cli.verify.command import show_result

    with live_progress() as progress:
        outcome = run_checks(board, ref, actor, progress)
    return show_result(outcome.result, as_json=as_json)
