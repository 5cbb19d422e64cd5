"""A beads export: one issue a line, as `bd export` writes it, or the list that `bd list --json` prints."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from doneness.board.transfer.archive import Archive, Record
from doneness.board.transfer.beads_links import Node, lineage, prerequisites
from doneness.board.validity import LONGEST
from doneness.errors import InputError
from doneness.model.card import DEFAULT_PRIORITY, LOWEST_PRIORITY, Card, Event, Evidence, State
from doneness.model.words import count
from doneness.traces.values import seconds

NO_BAR = "no-bar"
_STATES: dict[str, State] = {"closed": "closed", "tombstone": "dropped"}
_WORKABLE = ("open", "in_progress", "hooked")
_NOT_WORK = ("agent", "gate", "merge-request", "message", "molecule", "rig", "role")


class _Link(Struct):
    depends_on_id: str = ""
    type: str = ""
    id: str = ""
    dependency_type: str = ""
    """With `id`, how `bd show --json` spells a link."""


class _Comment(Struct):
    author: str = ""
    text: str = ""
    created_at: str = ""


class _Issue(Struct):
    id: str
    title: str
    description: str = ""
    design: str = ""
    notes: str = ""
    acceptance_criteria: str = ""
    status: str = "open"
    priority: int = DEFAULT_PRIORITY
    issue_type: str = ""
    assignee: str = ""
    labels: list[str] = []
    dependencies: list[_Link] = []
    comments: list[_Comment] = []
    created_at: str = ""
    created_by: str = ""
    closed_at: str = ""
    close_reason: str = ""
    updated_at: str = ""
    defer_until: str = ""
    pinned: bool = False
    ephemeral: bool = False
    is_template: bool = False

    def __post_init__(self) -> None:
        self.status = self.status.strip().lower() or "open"


def read_beads(documents: Sequence[tuple[int, Any]], origin: str) -> Archive:
    wanted = [(n, each) for n, each in documents if not isinstance(each, dict) or each.get("_type", "issue") == "issue"]
    read = _newest((_issue(document, f"{origin}, line {number}"), document) for number, document in wanted)
    issues = {issue.id: issue for issue, _ in read}
    nodes = {name: _node(issue) for name, issue in issues.items()}
    links, archive = prerequisites(nodes), Archive("beads")
    for issue, document in read:
        history = [Event(kind="created", actor=issue.created_by, at=issue.created_at)]
        history += [Event(kind="comment", actor=c.author, at=c.created_at, detail=c.text) for c in issue.comments]
        after = links.after[issue.id]
        waits = any(other in nodes and not nodes[other].settled for other in after)
        reason = _why_not_offered([issues[name] for name in lineage(issue.id, nodes)], waits=waits)
        archive.records.append(Record(_card(issue, nodes[issue.id].parent, after, reason), history, document))
    barless = sum(NO_BAR in record.task.labels for record in archive.records)
    notes = {
        f"The title stands in for the acceptance criteria of {count(barless, 'issue')}; "
        f"find them with: doneness task list --label {NO_BAR}": barless,
        f"Left out: {count(len(documents) - len(wanted), 'record')} other than issues.": len(documents) - len(wanted),
        f"Left out: {count(len(wanted) - len(read), 'earlier version')} of an issue.": len(wanted) - len(read),
        f"Left out: {count(links.dropped, 'link')} by which a task would wait for itself, "
        "since a parent here waits for its children.": links.dropped,
    }
    archive.notes = [note for note, applies in notes.items() if applies]
    return archive


def _issue(document: Any, origin: str) -> _Issue:
    given = {k: v for k, v in document.items() if v is not None} if isinstance(document, dict) else document
    try:
        return msgspec.convert(given, _Issue, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{origin} is not a beads issue ({error}); run: bd export") from None


def _newest(issues: Iterable[tuple[_Issue, Any]]) -> list[tuple[_Issue, Any]]:
    """A merge of two branches can leave both versions of an issue in the file."""
    kept: dict[str, tuple[_Issue, Any]] = {}
    for issue, document in issues:
        other = kept.setdefault(issue.id, (issue, document))[0]
        ours, theirs = (seconds(each.updated_at) or 0 for each in (issue, other))
        if ours == theirs and issue != other:
            raise InputError(
                f"the id {issue.id!r} is used twice, and neither issue is the newer; mend that in the file."
            )
        if ours > theirs:
            kept[issue.id] = issue, document
    return list(kept.values())


def _node(issue: _Issue) -> Node:
    links = [(it.type or it.dependency_type or "blocks", it.depends_on_id or it.id) for it in issue.dependencies]
    return Node(links, settled=issue.status in _STATES, pinned=issue.status == "pinned")


def _why_not_offered(line: Sequence[_Issue], *, waits: bool) -> str:
    """Why `bd ready` would leave the issue out, whatever else closes. `line` is the issue and its ancestors."""
    issue = line[0]
    # An issue is also called blocked while it merely waits for others.
    if issue.status not in _WORKABLE and not (issue.status == "blocked" and waits):
        return f"its status in beads was {issue.status}"
    if later := next((each for each in line[:2] if (seconds(each.defer_until) or 0) > time.time()), None):
        return f"beads defers {later.id} until {later.defer_until}"
    if issue.pinned or issue.ephemeral or issue.is_template or issue.issue_type in _NOT_WORK:
        return "beads does not offer it as work"
    return ""


def _card(issue: _Issue, parent: str | None, after: Sequence[str], reason: str) -> Card:
    status, bar = _STATES.get(issue.status, "blocked" if reason else "open"), issue.acceptance_criteria.strip()
    description = "\n\n".join(filter(None, (issue.description, issue.design, issue.notes)))
    closed = Evidence(
        kind="imported",
        verdict="unverifiable",
        summary=f"Closed in beads, which keeps no evidence. {issue.close_reason}".strip(),
        by=issue.assignee,
        at=issue.closed_at,
    )
    return Card(
        id=issue.id,
        title=issue.title,
        status=status,
        acceptance=bar or issue.title,
        description=description[: LONGEST["description"]],  # The original record has the rest.
        priority=min(max(issue.priority, 0), LOWEST_PRIORITY),
        labels=(*issue.labels, *filter(None, (issue.issue_type, "" if bar else NO_BAR))),
        assignee=issue.assignee,
        parent=parent,
        after=tuple(after),
        uid=issue.id,
        author=issue.created_by,
        created=issue.created_at,
        reason="" if status == "closed" else reason,
        evidence=closed if status == "closed" else None,
    )
