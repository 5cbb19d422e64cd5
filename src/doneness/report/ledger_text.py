"""The ledger's entries, counts and reviews on a terminal."""

from collections.abc import Sequence

from doneness.ledger.verdicts import summary_of
from doneness.model.entry import Entry
from doneness.model.review import Approval, Waiver
from doneness.model.words import short_id
from doneness.report.tables import table
from doneness.report.terminal import COLOURS


def entries_table(entries: Sequence[Entry]) -> str:
    """A column that no entry fills is left out."""
    typed = any(entry.kind != "verdict" for entry in entries)
    rows = [_cells(entry, typed=typed) for entry in entries]
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    return table(names, ([row[name] for name in names] for row in rows), colours=COLOURS)


def _cells(entry: Entry, *, typed: bool) -> dict[str, str]:
    is_verdict = entry.kind == "verdict"
    return {
        "id": entry.id,
        "time (UTC)": entry.at[:16].replace("T", " "),
        "type": entry.kind if typed else "",
        "outcome": entry.label,
        "task": entry.task,
        "about": entry.subject if is_verdict else entry.subject[:40],
        "actor": "" if is_verdict else entry.actor,
        "headline": summary_of(entry).headline if is_verdict else "",
    }


def reviews_table(reviews: Sequence[tuple[str, Approval | Waiver]]) -> str:
    rows = ([name, f"{review.created:%Y-%m-%d}", *_review_cells(review)] for name, review in reviews)
    return table(("id", "date", "decision", "person", "about", "note"), rows)


def _review_cells(review: Approval | Waiver) -> list[str]:
    if isinstance(review, Waiver):
        return ["waive", review.issuer, f"finding {review.finding} until {review.expires:%Y-%m-%d}", review.reason]
    return [review.decision, review.person, f"snapshot {short_id(review.snapshot)}", review.note]
