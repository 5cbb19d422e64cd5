"""What any task must be, however it reaches the board."""

import msgspec
from msgspec.structs import replace

from doneness.board.people import person, valid_name
from doneness.errors import InputError
from doneness.model.card import LOWEST_PRIORITY, Card

LONGEST = {"title": 500, "acceptance": 20_000, "description": 100_000}
MOST_CHECKS, MOST_LABELS, LONGEST_LABEL, LARGEST_CARD = 200, 50, 100, 1_000_000
REVIEW_OF_EDITS = "edited-terms"


def valid_card(card: Card) -> Card:
    from doneness.config.tasks import checked_tasks

    if not card.title.strip():
        raise InputError("the task has no title; give one, as in: doneness task add TITLE --accept TEXT --check CMD")
    if not card.acceptance.strip():
        raise InputError("the task has no acceptance bar; say what done means with: --accept TEXT")
    if not 0 <= card.priority <= LOWEST_PRIORITY:
        raise InputError(f"there is no priority {card.priority}; give 0 (the most urgent) to {LOWEST_PRIORITY}.")
    _require_within_limits(card)
    if any(check.id == REVIEW_OF_EDITS or not check.id.isprintable() or "/" in check.id for check in card.checks):
        raise InputError(f"a check's name cannot hold a slash or line break, or be {REVIEW_OF_EDITS}; give another.")
    if any("\0" in check.command + check.control for check in card.checks):
        raise InputError("a check's command holds a NUL character, which no shell can run; remove it.")
    checks = checked_tasks([card.task()], "the task")[0].checks
    names = {check.id for check in checks}
    return replace(
        card,
        title=" ".join(card.title.split()),
        labels=tuple(dict.fromkeys(filter(None, (" ".join(label.split()) for label in card.labels)))),
        assignee=person(valid_name(card.assignee)) if card.assignee.strip() else "",
        checks=checks,
        blocking=tuple(name for name in card.blocking if name in names),
        failing=tuple(name for name in card.failing if name in names and name in card.blocking),
    )


def _require_within_limits(card: Card) -> None:
    for field, longest in LONGEST.items():
        if len(getattr(card, field)) > longest:
            raise InputError(f"the task's {field} is over {longest:,} characters; shorten it, or name a file in it.")
    if len(card.checks) > MOST_CHECKS:
        raise InputError(f"a task takes up to {MOST_CHECKS} checks; split it with: doneness task add --parent ID")
    if len(card.labels) > MOST_LABELS or any(len(label) > LONGEST_LABEL for label in card.labels):
        raise InputError(f"a task takes up to {MOST_LABELS} labels of {LONGEST_LABEL} characters; give fewer.")
    try:
        size = len(msgspec.json.encode(replace(card, edits=(), evidence=None)))
    except UnicodeError:
        raise InputError("the task's text is not UTF-8; set the terminal's or the script's encoding to it.") from None
    if size > LARGEST_CARD:
        raise InputError("the task is over 1 MB; move its long commands into scripts.")
