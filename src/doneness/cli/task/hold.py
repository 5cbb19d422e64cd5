"""`doneness task claim`, and the other moves that finish nothing."""

import click

from doneness.board import claims, moves
from doneness.board.board import Board
from doneness.board.index import brief_of
from doneness.cli.options import labels_option
from doneness.cli.output import print_json, say
from doneness.cli.task.options import as_actor, moves_task, on_board
from doneness.cli.values import Duration
from doneness.errors import RefusedError
from doneness.model.card import Card

_ID = click.argument("ref", metavar="ID")
_LEASE = click.option(
    "--lease", type=Duration(), default=claims.LEASE_SECONDS, help="How long you hold it. By default 2h."
)
_REASON = click.option("--reason", metavar="TEXT", default="", help="Why. Required.")


def _held(card: Card) -> tuple[Card, str]:
    assert card.claim
    return card, f"{card.claim.holder} holds task {card.id} until {card.claim.until[:19]}Z: {card.title}"


@click.command("claim")
@click.argument("ref", metavar="[ID]", required=False)
@_LEASE
@labels_option(help="Without ID, choose only among these.")
@moves_task
def claim_command(board: Board, ref: str | None, actor: str, lease: float, labels: tuple[str, ...]) -> tuple[Card, str]:
    """Take a task, or the most urgent one that is ready. The work is judged against the files as they are now."""
    if ref is not None:
        return _held(claims.claim_task(board, ref, actor, lease))
    if card := claims.claim_next(board, actor, lease, labels):
        return _held(card)
    raise RefusedError("no task is ready; see what there is with: doneness task list")


@click.command("renew")
@_ID
@_LEASE
@moves_task
def renew_command(board: Board, ref: str, actor: str, lease: float) -> tuple[Card, str]:
    """Extend your lease."""
    return _held(claims.renew(board, ref, actor, lease))


@click.command("release")
@_ID
@moves_task
def release_command(board: Board, ref: str, actor: str) -> tuple[Card, str]:
    """Give a task back."""
    card = claims.release(board, ref, actor)
    return card, f"Task {card.id} is open again."


@click.command("reclaim")
@click.argument("ref", metavar="[ID]", required=False)
@on_board
@as_actor
def reclaim_command(board: Board, ref: str | None, actor: str, as_json: bool) -> None:
    """Free the tasks whose leases have run out; or one task, whatever its lease."""
    cards = claims.reclaim(board, actor) if ref is None else [claims.reclaim_task(board, ref, actor)]
    if as_json:
        print_json(list(map(brief_of, cards)))
    else:
        say(*[f"Task {card.id} is open again: {card.title}" for card in cards] or ["No lease has run out."])


@click.command("block")
@_ID
@_REASON
@moves_task
def block_command(board: Board, ref: str, actor: str, reason: str) -> tuple[Card, str]:
    """Take a task out of the queue."""
    card = moves.block(board, ref, actor, reason)
    return card, f"Task {card.id} is blocked; put it back with: doneness task requeue {card.id}"


@click.command("requeue")
@_ID
@moves_task
def requeue_command(board: Board, ref: str, actor: str) -> tuple[Card, str]:
    """Put a blocked task back. Its work so far is kept, and its own failed checks no longer hold it."""
    card = moves.requeue(board, ref, actor)
    return card, f"Task {card.id} is open again."


@click.command("reopen")
@_ID
@_REASON
@moves_task
def reopen_command(board: Board, ref: str, actor: str, reason: str) -> tuple[Card, str]:
    """Send back a task that is closed, dropped or in review. The next agent is told the reason."""
    card = moves.reopen(board, ref, actor, reason)
    return card, f"Task {card.id} is open again; its evidence stays in: doneness task history {card.id}"


@click.command("drop")
@_ID
@_REASON
@moves_task
def drop_command(board: Board, ref: str, actor: str, reason: str) -> tuple[Card, str]:
    """Give a task up. It never counts as done."""
    card = moves.drop(board, ref, actor, reason)
    return card, f"Dropped task {card.id}: {card.title}"
