"""The dashboard's pages."""

from typing import NamedTuple

from msgspec.structs import replace

from doneness.board.board import Board
from doneness.board.confirming import objection_to
from doneness.board.listing import Query, briefs, count, described
from doneness.board.terms import check_text
from doneness.errors import InputError
from doneness.judge.rules import RULES
from doneness.ledger.attestation import open_attestation
from doneness.model.card import DONE, Brief
from doneness.report.pages import render_page
from doneness.report.wording import place, provenance

COLUMNS = {
    "Ready": Query(ready=True),
    "Waiting": Query(ready=False, statuses=["open"]),
    "In progress": Query(statuses=["claimed"]),
    "Blocked": Query(statuses=["blocked"]),
    "In review": Query(statuses=["review"]),
    "Done": Query(statuses=DONE, newest_first=True),
}
_PER_COLUMN, _PER_PAGE, _RELATIVES_SHOWN = 12, 100, 50


class Viewer(NamedTuple):
    actor: str
    reviewer: bool
    form_key: str


class Column(NamedTuple):
    name: str
    total: int
    tasks: list[Brief]


def page(name: str, board: Board, viewer: Viewer, **values: object) -> str:
    return render_page(
        f"board/{name}.html",
        viewer=viewer,
        here=name,
        project=board.repo.root.name,
        to_decide=count(board, COLUMNS["In review"]),
        rules=RULES,
        **values,
    )


def login(*, wrong: bool) -> str:
    return render_page("board/login.html", wrong=wrong)


def problem(message: str) -> str:
    return render_page("board/problem.html", message=message)


def board_page(board: Board, viewer: Viewer, search: str, label: str, column: str, number: int) -> str:
    """Every column's first tasks, or one column a page at a time."""
    if column and column not in COLUMNS:
        raise InputError(f"the board has no column {column!r}; choose one of: {', '.join(COLUMNS)}.")
    limit, columns = _PER_PAGE if column else _PER_COLUMN, []
    for name in [column] if column else COLUMNS:
        query = replace(COLUMNS[name], search=search, labels=[label] if label else [], limit=limit, page=number)
        columns.append(Column(name, count(board, query), briefs(board, query)))
    filters = {"search": search, "label": label}
    return page("board", board, viewer, columns=columns, filters=filters, only=column, number=number, limit=limit)


def task_page(board: Board, viewer: Viewer, ref: str) -> str:
    task = described(board, board.get(ref))
    judged = board.last_judged(task.id)
    result = open_attestation(judged.attestation.encode()).result if judged else None
    relatives = {"Parent": [task.parent] if task.parent else [], "After": task.after}
    relatives |= {"Children": task.children, "Before": task.dependants}
    return page(
        "task",
        board,
        viewer,
        task=task,
        relatives={
            name: [board.get(other) for other in ids[:_RELATIVES_SHOWN]] for name, ids in relatives.items() if ids
        },
        result=result if task.evidence and result and task.evidence.result == result.id else None,
        provenance=provenance(result) if result else {},
        diff=_diff_lines(judged.output) if judged else [],
        history=board.history(task.id),
        may_confirm=viewer.reviewer and not objection_to(task, viewer.actor),
        check_text=check_text,
        place=place,
    )


def _diff_lines(patch: str) -> list[tuple[str, str]]:
    lines, in_hunk = [], False
    for line in patch.removesuffix("\n").split("\n") if patch else ():
        in_hunk = line.startswith("@@") or (in_hunk and not line.startswith("diff --git"))
        if in_hunk:
            lines.append(({"@": "hunk", "+": "add", "-": "cut"}.get(line[:1], ""), line))
        elif not line.startswith(("index ", "--- ", "+++ ")):
            lines.append(("file" if line.startswith("diff --git") else "hunk", line))
    return lines
