"""Who holds a task, and for how long."""

import os
from collections.abc import Callable, Collection, Sequence
from typing import NoReturn

from msgspec.structs import replace

from doneness.board.board import Board, now
from doneness.board.listing import Query, briefs, why_not_ready
from doneness.board.people import among, person
from doneness.board.starts import has_base, start_here
from doneness.errors import RefusedError
from doneness.model.card import Card, Claim, Start

LEASE_SECONDS = 2 * 3600.0


class LostClaimError(RefusedError):
    """The claim under which the work began is no longer the task's."""


def claim_task(board: Board, ref: str, actor: str, lease: float = LEASE_SECONDS) -> Card:
    start = start_here(board.repo, "claim")
    with board.changing(ref) as card:
        if card.claim and has_lapsed(card.claim):
            card = _reclaimed(board, card, actor)
        return take(board, card, actor, lease, start)


def claim_next(board: Board, actor: str, lease: float = LEASE_SECONDS, labels: Sequence[str] = ()) -> Card | None:
    start = start_here(board.repo, "claim")
    with board.transaction():
        card = next_ready(board, actor, labels)
        return card and take(board, card, actor, lease, start)


def next_ready(board: Board, actor: str, labels: Sequence[str] = (), skip: Collection[str] = ()) -> Card | None:
    found = briefs(board, Query(ready=True, labels=labels, free_for=person(actor), limit=len(skip) + 1))
    return next((board.get(brief.id) for brief in found if brief.id not in skip), None)


def take(board: Board, card: Card, actor: str, lease: float, start: Start | None, dispatcher: str = "") -> Card:
    """Inside the transaction that read the card."""
    if reason := why_not_ready(board, card):
        raise RefusedError(f"task {card.id} cannot be claimed: {reason}")
    taken = replace(
        card,
        status="claimed",
        claim=Claim(actor, os.urandom(8).hex(), now(lease), dispatcher),
        workers=card.workers if among(actor, card.workers) else (*card.workers, actor),
        start=card.start if start is None or _keeps_start(board, card) else start,
    )
    return board.record(card, taken, "claimed", actor)


def _keeps_start(board: Board, card: Card) -> bool:
    """Claiming again must not make earlier edits part of the base, and a parent's work includes its children's."""
    begun = card.start and (card.start.taken == "claim" or board.index.children(card.id))
    return bool(begun) and has_base(board.repo, card)


def require_claim(card: Card, token: str) -> Claim:
    if not card.claim or card.claim.token != token:
        raise LostClaimError(f"the claim on task {card.id} was lost; see why with: doneness task history {card.id}")
    return card.claim


def renew(board: Board, ref: str, actor: str, lease: float = LEASE_SECONDS, token: str | None = None) -> Card:
    with board.changing(ref) as card:
        claim = replace(require_claim(card, token) if token else _own_claim(card, actor), until=now(lease))
        board.index.extend_lease(card.id, claim.until)
        return replace(card, claim=claim)


def release(board: Board, ref: str, actor: str, token: str | None = None, detail: str = "") -> Card:
    with board.changing(ref) as card:
        require_claim(card, token) if token else _own_claim(card, actor)
        return board.record(card, replace(card, status="open", claim=None), "released", actor, detail)


def _own_claim(card: Card, actor: str) -> Claim:
    if not card.claim:
        raise RefusedError(f"nobody holds task {card.id}; take it with: doneness task claim {card.id}")
    if not among(actor, [card.claim.holder]):
        raise RefusedError(
            f"{card.claim.holder} holds task {card.id}, not {actor}; "
            f"take it from them with: doneness task reclaim {card.id}"
        )
    return card.claim


def has_lapsed(claim: Claim) -> bool:
    return claim.until <= now()


def reclaim(board: Board, actor: str, is_over: Callable[[Claim], bool] = has_lapsed) -> list[Card]:
    with board.transaction():
        cards = [card for card in map(board.get, board.index.claimed()) if card.claim and is_over(card.claim)]
        return [_reclaimed(board, card, actor) for card in cards]


def reclaim_task(board: Board, ref: str, actor: str) -> Card:
    """Whatever is left of its lease."""
    with board.changing(ref) as card:
        return _reclaimed(board, card, actor) if card.claim else refuse_move(card, "reclaimed", "show")


def _reclaimed(board: Board, card: Card, actor: str) -> Card:
    detail = f"from {card.claim.holder}" if card.claim else ""
    return board.record(card, replace(card, status="open", claim=None), "reclaimed", actor, detail)


def refuse_move(card: Card, done: str, command: str, options: str = "") -> NoReturn:
    raise RefusedError(
        f"task {card.id} cannot be {done}, since its status is {card.status}; "
        f"run: doneness task {command} {card.id}{options}"
    )
