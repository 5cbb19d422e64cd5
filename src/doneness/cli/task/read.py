"""`doneness task list`, `ready`, `show` and `history`."""

import sys
from typing import Any

import click
from msgspec.structs import replace

from doneness.board.board import Board
from doneness.board.listing import Query, briefs, count, described, encoded_briefs
from doneness.cli.options import actor_option, labels_option, limit_option, together
from doneness.cli.output import print_json, print_styled
from doneness.cli.task.options import on_board
from doneness.cli.values import choice
from doneness.model.card import LOWEST_PRIORITY, STATES

PAGE = 50


_filters = together(
    click.option("--search", metavar="WORDS", default="", help="All must occur in the task's text."),
    labels_option(help="Only those with this label."),
    click.option("--parent", metavar="ID", help="Only this task's children."),
    click.option(
        "--priority", metavar="N", type=click.IntRange(0, LOWEST_PRIORITY), help="Only those of this priority."
    ),
    click.option("--assignee", metavar="NAME", help="Only those assigned to this worker."),
    limit_option(type=click.IntRange(1, 10**9), help="The size of a page."),
    click.option(
        "--page", metavar="N", type=click.IntRange(1, 10**9), help=f"A terminal gets the first {PAGE} by default."
    ),
)


@click.command("list")
@click.option("--status", "statuses", type=choice(STATES), multiple=True, help="Only those in this state.")
@_filters
@on_board
def list_command(board: Board, **options: Any) -> None:
    """List and search tasks, the oldest first."""
    _list(board, **options)


@click.command("ready")
@_filters
@on_board
def ready_command(board: Board, **options: Any) -> None:
    """List what can be claimed now, the most urgent first."""
    _list(board, ready=True, **options)


def _list(board: Board, as_json: bool, limit: int | None, page: int | None, **filters: Any) -> None:
    paged = page or (sys.stdout.isatty() and not as_json)
    query = Query(limit=limit or (PAGE if paged else None), page=page or 1, **filters)
    if as_json:
        sys.stdout.buffer.writelines([b"[", b",\n".join(encoded_briefs(board, query)), b"]\n"])
        return
    from doneness.report.board.terminal import listing

    found = briefs(board, query)
    if found:
        print_styled(listing(found, coloured=sys.stdout.isatty()))
    else:
        click.echo("Nothing is ready." if query.ready else "There are no such tasks.", err=True)
    if query.limit and len(found) == query.limit and (left := count(board, query) - query.page * query.limit) > 0:
        click.echo(f"{left:,} more; go on with --page {query.page + 1}", err=True)


@click.command("show")
@click.argument("ref", metavar="ID")
@click.option("--diff", is_flag=True, help="Print only the change that was last judged.")
@actor_option(hidden=True)
@on_board
def show_command(board: Board, ref: str, diff: bool, as_json: bool, actor: str | None) -> None:
    """Show a task, with its evidence. ID may be PARENT.N, for a task's Nth child."""
    card = board.get(ref)
    if diff:
        from doneness.report.wording import visible

        judged = board.last_judged(card.id)
        patch = judged.output if judged else ""
        print_json({"id": card.id, "diff": patch}) if as_json else click.echo(visible(patch), nl=False)
    elif as_json:
        print_json(described(board, card))
    else:
        from doneness.report.board.terminal import details

        print_styled(details(described(board, card)))


@click.command("history")
@click.argument("ref", metavar="ID")
@on_board
def history_command(board: Board, ref: str, as_json: bool) -> None:
    """Show all that happened to a task, with the old text of whatever changed."""
    events = board.history(board.get(ref).id)
    if as_json:
        print_json([replace(event, attestation="") for event in events])
    else:
        from doneness.report.board.terminal import history

        print_styled(history(events))
