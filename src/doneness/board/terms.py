"""Write a task, and change it. What it is judged by never changes without a trace."""

import os
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import msgspec
from msgspec.structs import replace

from doneness.board.board import Board, now
from doneness.board.index import in_order
from doneness.board.people import among
from doneness.board.starts import start_here
from doneness.board.validity import valid_card
from doneness.errors import InputError, RefusedError
from doneness.model.card import SETTLED, Card, Edit
from doneness.model.task import Check

TERMS = ("acceptance", "kind", "changes_behaviour", "allowed", "forbidden", "after", "parent", "blocking")


def add_task(board: Board, draft: Card, actor: str) -> Card:
    """The draft's id is ignored."""
    draft = valid_card(replace(draft, checks=named_checks(draft.checks, (), actor)))
    start = start_here(board.repo, "creation")
    with board.transaction():
        card = replace(
            _linked(board, draft),
            id=str(board.index.last_number() + 1),
            uid=os.urandom(12).hex(),
            author=actor,
            created=now(),
            start=start,
        )
        _require_unsettled_parent(board, card)
        return _recorded(board, None, card, "created", actor)


def edit_task(board: Board, ref: str, actor: str, **changes: Any) -> Card:
    """`changes` are new values for the fields that a task's author writes."""
    with board.changing(ref) as old:
        card = _linked(board, valid_card(replace(old, **changes)))
        edits = tuple(_differences(old, card, actor))
        if not edits:
            return old
        of_terms = [edit for edit in edits if edit.what in TERMS or edit.what.startswith("check ")]
        if of_terms and old.status in (*SETTLED, "review"):
            raise RefusedError(
                f"task {old.id} is {_worded(old)}, so its terms are fixed; "
                f"first run: doneness task reopen {old.id} --reason TEXT"
            )
        if card.parent != old.parent:
            _require_unsettled_parent(board, card)
        if not _is_still_being_written(old, card, actor):
            card = replace(card, edits=(*old.edits, *of_terms))
        return _recorded(board, old, card, "edited", actor, edits)


def amend_task(
    board: Board,
    ref: str,
    actor: str,
    *,
    after: Sequence[str] = (),
    not_after: Sequence[str] = (),
    label: Sequence[str] = (),
    unlabel: Sequence[str] = (),
    **changes: Any,
) -> Card:
    """An edit that adds to and drops from the prerequisites and labels, and keeps the rest of them."""
    with board.changing(ref) as card:
        dropped = {board.get(other).id for other in not_after}
        prerequisites = (*(other for other in card.after if other not in dropped), *after)
        labels = (*(word for word in card.labels if word not in unlabel), *label)
        return edit_task(board, card.id, actor, after=prerequisites, labels=labels, **changes)


def add_checks(board: Board, ref: str, actor: str, checks: Sequence[Check], *, blocking: bool = False) -> Card:
    """A check replaces one that has its id or, if it has none, one that differs at most in its control."""
    with board.changing(ref) as card:
        known = {_content(replace(check, id="", control="")): check.id for check in card.checks}
        checks = [replace(c, id=c.id or known.get(_content(replace(c, control="")), "")) for c in checks]
        new = {check.id: check for check in named_checks(checks, card.checks, actor)}
        merged = {check.id: check for check in card.checks} | new
        gates = tuple(dict.fromkeys([*card.blocking, *(new if blocking else ())]))
        return edit_task(board, card.id, actor, checks=tuple(merged.values()), blocking=gates)


def remove_check(board: Board, ref: str, actor: str, name: str) -> Card:
    with board.changing(ref) as card:
        if name not in (check.id for check in card.checks):
            raise InputError(f"task {card.id} has no check {name!r}; see its checks with: doneness task show {card.id}")
        return edit_task(board, card.id, actor, checks=tuple(check for check in card.checks if check.id != name))


def named_checks(checks: Sequence[Check], existing: Sequence[Check], actor: str) -> tuple[Check, ...]:
    taken = {check.id for check in (*checks, *existing)}
    free = (name for number in count(1) if (name := f"check-{number}") not in taken)
    return tuple(replace(check, id=check.id or next(free), author=actor, by_worker=False) for check in checks)


def _linked(board: Board, card: Card) -> Card:
    parent = board.get(card.parent).id if card.parent else None
    return replace(card, parent=parent, after=tuple(in_order(board.get(ref).id for ref in card.after)))


def _require_unsettled_parent(board: Board, card: Card) -> None:
    if card.parent and (parent := board.get(card.parent)).status in (*SETTLED, "review"):
        raise RefusedError(
            f"task {parent.id} is {_worded(parent)}, so it takes no more children; "
            f"first run: doneness task reopen {parent.id} --reason TEXT"
        )


def _worded(card: Card) -> str:
    return "in review" if card.status == "review" else card.status


def _recorded(board: Board, old: Card | None, card: Card, kind: str, actor: str, edits: Sequence[Edit] = ()) -> Card:
    board.record(old, card, kind, actor, edits=tuple(edits))
    may_loop = (old.parent, old.after) != (card.parent, card.after) if old else card.parent and card.after
    if may_loop and board.index.waits_for_itself(card.id):
        raise RefusedError(
            "that would make a cycle, in which the task waits for itself (a parent waits for its children); "
            "leave out that --after or --parent, or drop another link with: doneness task edit ID --not-after ID"
        )
    return card


def _is_still_being_written(old: Card, new: Card, actor: str) -> bool:
    """Before anyone works on it, its author may add to a task's terms as freely as when first writing it."""
    untouched = not old.workers and among(actor, [old.author])
    kept = {_content(replace(check, control=control)) for check in new.checks for control in (check.control, "")}
    only_adds = all(
        set(getattr(old, field)) <= set(getattr(new, field)) for field in ("after", "blocking", "forbidden")
    )
    same = all(getattr(old, f) == getattr(new, f) for f in ("acceptance", "kind", "changes_behaviour", "allowed"))
    return untouched and only_adds and same and all(_content(check) in kept for check in old.checks)


def _content(check: Check) -> Check:
    return replace(check, author="", by_worker=False)


def _differences(old: Card, new: Card, actor: str) -> Iterator[Edit]:
    for field in ("title", "description", "priority", "labels", "assignee", *TERMS):
        if (before := getattr(old, field)) != (after := getattr(new, field)):
            yield Edit(actor, field, _spelled(before), _spelled(after))
    checks = [{check.id: _content(check) for check in card.checks} for card in (old, new)]
    for name in checks[0] | checks[1]:
        if (was := checks[0].get(name)) != (is_now := checks[1].get(name)):
            yield Edit(actor, f"check {name}", check_text(was) if was else "", check_text(is_now) if is_now else "")


def _spelled(value: object) -> str:
    return ", ".join(value) if isinstance(value, tuple) else "" if value is None else str(value)


def check_text(check: Check) -> str:
    """The command, followed by whatever else the check asks."""
    rest = msgspec.to_builtins(_content(check))
    return " ".join(
        [
            *filter(None, [check.command]),
            *(f"[{k}: {v}]" for k, v in rest.items() if k not in ("id", "command", "type")),
        ]
    )
