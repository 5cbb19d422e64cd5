"""Lists of tasks, and everything about one."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from doneness.board.board import Board
from doneness.board.index import folded
from doneness.model.card import STATES, Brief, Card, State
from doneness.model.words import first_few


class Query(Struct, frozen=True, kw_only=True):
    ready: bool | None = None
    """What can be claimed now comes the most urgent first. Any other list is in the order of creation."""
    statuses: Sequence[State] = ()
    labels: Sequence[str] = ()
    search: str = ""
    """Words that must all occur in the title, bar, description, labels or commands, in any case."""
    parent: str | None = None
    priority: int | None = None
    assignee: str | None = None
    free_for: str | None = None
    """Only what is assigned to this person or to nobody."""
    newest_first: bool = False
    limit: int | None = None
    page: int = 1


class Shown(Card, frozen=True, kw_only=True):
    """A task, and where it stands among the others."""

    ready: bool
    not_ready_reason: str | None
    children: list[str]
    dependants: list[str]


def encoded_briefs(board: Board, query: Query) -> list[bytes]:
    """Each is a `Brief` in JSON, as stored, so that a long list costs next to nothing to print."""
    where, parameters = _conditions(board, query)
    order = "priority, number" if query.ready else "number DESC" if query.newest_first else "number"
    page = f" LIMIT {query.limit:d} OFFSET {(query.page - 1) * query.limit:d}" if query.limit else ""
    rows = board.database.query(f"SELECT brief FROM cards WHERE {where} ORDER BY {order}{page}", parameters)
    return [row[0] for row in rows]


def briefs(board: Board, query: Query) -> list[Brief]:
    return msgspec.json.decode(b"[%b]" % b",".join(encoded_briefs(board, query)), type=list[Brief])


def count(board: Board, query: Query) -> int:
    where, parameters = _conditions(board, query)
    return int(board.database.query(f"SELECT COUNT(*) FROM cards WHERE {where}", parameters)[0][0])


def counts(board: Board) -> dict[str, int]:
    found = board.database.query(
        "SELECT status, COUNT(*) FROM cards WHERE project = ? GROUP BY status", [board.project]
    )
    return dict.fromkeys(STATES, 0) | {row[0]: row[1] for row in found}


def _conditions(board: Board, query: Query) -> tuple[str, list[object]]:
    tests: list[tuple[str, Sequence[object]]] = [("project = ?", [board.project])]
    if query.ready is not None:
        tests.append((f"ready = {query.ready:d}", []))
    if query.statuses:
        tests.append((f"status IN ({', '.join('?' * len(query.statuses))})", query.statuses))
    if query.priority is not None:
        tests.append(("priority = ?", [query.priority]))
    if query.assignee is not None:
        tests.append(("assignee = ?", [folded(query.assignee)]))
    if query.free_for is not None:
        tests.append(("assignee IN ('', ?)", [folded(query.free_for)]))
    if query.parent:
        children = "SELECT awaited FROM card_links WHERE project = ? AND waiter = ? AND kind = 'child'"
        tests.append((f"number IN ({children})", [board.project, int(board.get(query.parent).id)]))
    wanted = [("labels", f"\n{label.strip()}\n") for label in query.labels]
    wanted += [("words", word) for word in query.search.split()[:20]]
    if wanted:
        likes = " AND ".join(f"w.{column} LIKE ? ESCAPE '!'" for column, _ in wanted)
        same = "w.project = cards.project AND w.number = cards.number"
        tests.append((f"EXISTS (SELECT 1 FROM card_words w WHERE {same} AND {likes})", [_like(w) for _, w in wanted]))
    return " AND ".join(sql for sql, _ in tests), [value for _, values in tests for value in values]


def _like(text: str) -> str:
    storable = folded(text[:500]).encode(errors="replace").decode()
    return "%" + storable.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"


def described(board: Board, card: Card) -> Shown:
    reason = why_not_ready(board, card)
    return Shown(
        **msgspec.structs.asdict(card),
        ready=reason is None,
        not_ready_reason=reason,
        children=board.index.children(card.id),
        dependants=board.index.dependants(card.id),
    )


def why_not_ready(board: Board, card: Card) -> str | None:
    """A reason that ends with the command that helps."""
    if card.claim:
        return (
            f"{card.claim.holder} holds it until {card.claim.until[:19]}Z; "
            "once that has passed, free it with: doneness task reclaim"
        )
    if card.status == "open":
        return why_held_back(board, card)
    if card.status == "blocked":
        return f"it is blocked ({card.reason}); requeue it with: doneness task requeue {card.id}"
    if card.status == "review":
        return f"it awaits a second person; see what about with: doneness task show {card.id}"
    return f"it is {card.status}; to work on it again, run: doneness task reopen {card.id} --reason TEXT"


def why_held_back(board: Board, card: Card, *, own_checks: bool = True) -> str | None:
    if waiting := board.index.unsettled(card.id):
        return f"it waits for task {first_few(waiting, 5)}; start with: doneness task show {waiting[0]}"
    source = board.index.held_by(card.id)
    if source and (own_checks or source != card.id):
        failing = ", ".join(board.get(source).failing)
        return (
            f"the blocking check {failing} of task {source} failed; "
            f"mend that, then run: doneness task check run {source}"
        )
    return None
