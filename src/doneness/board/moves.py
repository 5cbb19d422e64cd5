"""The moves that need no proof, because they finish nothing."""

from msgspec.structs import replace

from doneness.board.board import Board
from doneness.board.claims import refuse_move, require_claim
from doneness.errors import InputError, RefusedError
from doneness.model.card import SETTLED, Card


def block(board: Board, ref: str, actor: str, reason: str, token: str | None = None) -> Card:
    reason = _stated(reason)
    with board.changing(ref) as card:
        if token:
            require_claim(card, token)
        if card.status not in ("open", "claimed", "blocked"):
            refuse_move(card, "blocked", "reopen", " --reason TEXT")
        return board.record(card, replace(card, status="blocked", claim=None, reason=reason), "blocked", actor, reason)


def requeue(board: Board, ref: str, actor: str) -> Card:
    """It also forgets the task's own failed checks, which would keep a worker from mending them."""
    with board.changing(ref) as card:
        if card.status != "blocked" and not (card.status == "open" and card.failing):
            refuse_move(card, "requeued", "show")
        return board.record(card, replace(card, status="open", reason="", failing=()), "requeued", actor)


def reopen(board: Board, ref: str, actor: str, reason: str) -> Card:
    """The evidence leaves the task and stays in its history."""
    reason = _stated(reason)
    with board.changing(ref) as card:
        if card.status not in (*SETTLED, "review"):
            refuse_move(card, "reopened", "requeue" if card.status == "blocked" else "show")
        if card.parent and board.get(card.parent).status in (*SETTLED, "review"):
            raise RefusedError(
                f"the parent of task {card.id} rests on it; first run: doneness task reopen {card.parent} --reason TEXT"
            )
        opened = replace(card, status="open", evidence=None, confirmed_by="", merged="", failing=(), reason=reason)
        if card.status in ("closed", "confirmed") and card.start:
            # What was done is accepted, so the next claim starts from the files as they are then.
            opened = replace(opened, start=replace(card.start, taken="creation"), edits=())
        return board.record(card, opened, "reopened", actor, reason)


def drop(board: Board, ref: str, actor: str, reason: str) -> Card:
    """Give a task up. It is never counted as done."""
    reason = _stated(reason)
    with board.changing(ref) as card:
        if card.status in SETTLED:
            refuse_move(card, "dropped", "reopen", " --reason TEXT")
        for other in map(board.get, board.index.dependants(card.id)):
            if other.status not in SETTLED:
                raise RefusedError(
                    f"task {other.id} needs task {card.id}; "
                    f"drop it too, or run: doneness task edit {other.id} --not-after {card.id}"
                )
        return board.record(card, replace(card, status="dropped", claim=None, reason=reason), "dropped", actor, reason)


def _stated(reason: str) -> str:
    if not reason.strip():
        raise InputError("the reason is empty; say why with: --reason TEXT")
    return reason.strip()[:4000].encode(errors="replace").decode()
