"""What slipped through, kept in the one ledger."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from doneness.errors import InputError
from doneness.ledger.chain import Ledger, open_ledger
from doneness.ledger.verdicts import load_result
from doneness.model.entry import Draft
from doneness.model.golden import Miss
from doneness.repo.repository import project_at


class MissStats(Struct, frozen=True):
    misses: int
    by_category: dict[str, int]
    by_severity: dict[str, int]
    by_caught_by: dict[str, int]
    replayable: int
    without_follow_up: int


@contextmanager
def ledger_at(folder: Path) -> Iterator[Ledger]:
    with open_ledger(project_at(folder).state_dir) as ledger:
        yield ledger


def recorded_misses(ledger: Ledger) -> list[Miss]:
    return [replace(entry.read(Miss), recorded=entry.at) for entry in reversed(ledger.entries(kind="miss"))]


def next_id(ledger: Ledger) -> str:
    taken = {miss.id for miss in recorded_misses(ledger)}
    return next(name for number in count(len(taken) + 1) if (name := f"miss-{number}") not in taken)


def add_misses(ledger: Ledger, misses: Sequence[Miss], actor: str) -> list[Miss]:
    """All or none. One that is there already is passed over, and another with its id is refused."""
    with ledger.transaction():
        known = {miss.id: replace(miss, recorded="") for miss in recorded_misses(ledger)}
        bound = [replace(miss, recorded="", verdict=_verdict_id(ledger, miss.verdict)) for miss in misses]
        if clash := next((miss for miss in bound if known.get(miss.id, miss) != miss), None):
            raise InputError(f"another miss has the id {clash.id!r}; give this one its own.")
        fresh = [miss for miss in bound if miss.id not in known]
        ledger.append_all([Draft("miss", miss.id, actor, miss, miss.category) for miss in fresh])
    return fresh


def _verdict_id(ledger: Ledger, given: str) -> str:
    return load_result(ledger, given).id if given else ""


def miss_stats(misses: Sequence[Miss]) -> MissStats:
    def by(values: Iterable[str]) -> dict[str, int]:
        return dict(Counter(values).most_common())

    return MissStats(
        misses=len(misses),
        by_category=by(miss.category for miss in misses),
        by_severity=by(miss.severity for miss in misses),
        by_caught_by=by(miss.caught_by for miss in misses),
        replayable=sum(bool(miss.verdict) for miss in misses),
        without_follow_up=sum(not miss.follow_up for miss in misses),
    )
