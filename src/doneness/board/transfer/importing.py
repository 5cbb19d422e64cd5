"""Add a file's tasks to the board, all or none. A task that is there already is left as it is."""

from collections import Counter
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from doneness.board.board import Board, now
from doneness.board.index import in_order
from doneness.board.registry import register_agent, registered_agents
from doneness.board.starts import has_base, start_here
from doneness.board.transfer.archive import FORMAT, Archive, read_archive
from doneness.board.transfer.beads import read_beads
from doneness.board.transfer.bevis import read_bevis
from doneness.board.validity import valid_card
from doneness.config.decode import json_records
from doneness.errors import DonenessError, InputError
from doneness.files.reading import require_file
from doneness.judge.secrets import mask
from doneness.limits import LARGEST_BOARD_EXPORT
from doneness.model.card import DONE, SETTLED, Card, Event, Start
from doneness.model.words import count

_BATCH = 2000


class Imported(Struct):
    source: str
    imported: int
    already_there: int
    ids: dict[str, str]
    """From the file's id to the board's."""
    agents: list[str]
    notes: list[str]


def import_file(board: Board, path: Path, actor: str) -> Imported:
    archive, start = read_file(path), start_here(board.repo, "creation")
    with board.transaction():
        known = board.index.uids()
        ids = _numbered(archive, known, board.index.last_number())
        fresh = [record for record in archive.records if record.task.uid not in known]
        cards = _placed(board, [record.task for record in fresh], ids, start, archive.notes, str(path))
        events = [("", event) for event in archive.history if fresh]
        for record, card in zip(fresh, cards, strict=True):
            detail = f"from {archive.source}, where it was {record.task.id}"
            arrival = Event(kind="imported", actor=actor, at=now(), detail=detail, original=record.original, card=card)
            events += [(card.id, event) for event in (*record.history, arrival)]
        for first in range(0, len(events), _BATCH):
            board.append([(about, _masked(event)) for about, event in events[first : first + _BATCH]])
        board.index.put(cards)
        _require_no_cycle(board, cards, ids, str(path))
        agents = _register(board, archive, actor)
    if unchecked := sum(not card.checks and card.status not in SETTLED for card in cards):
        archive.notes.append(
            f"No check can close {count(unchecked, 'unfinished task')} yet; "
            "add one with: doneness task check add ID --check CMD"
        )
    if commands := sum(bool(check.command) for card in cards for check in card.checks):
        archive.notes.append(f"Closing these tasks runs commands from the file ({commands:,} in all).")
    return Imported(archive.source, len(cards), len(archive.records) - len(cards), ids, agents, archive.notes)


def read_file(path: Path) -> Archive:
    if not path.is_file():
        raise InputError(f"{path} is not a file; give a bevis database, a beads export or a doneness export.")
    require_file(path, LARGEST_BOARD_EXPORT)
    with path.open("rb") as file:
        if file.read(16) == b"SQLite format 3\0":
            return read_bevis(path)
    documents = json_records(path, LARGEST_BOARD_EXPORT)
    if not documents:
        raise InputError(f"{path} holds no tasks; give a bevis database, a beads export or a doneness export.")
    first = documents[0][1]
    is_ours = isinstance(first, dict) and first.get("format") == FORMAT
    return (read_archive if is_ours else read_beads)(documents, str(path))


def _numbered(archive: Archive, known: Mapping[str, str], last: int) -> dict[str, str]:
    for keys in ([r.task.id for r in archive.records], [r.task.uid for r in archive.records]):
        if repeated := [key for key, uses in Counter(keys).items() if uses > 1 or not key.isprintable()]:
            raise InputError(f"the id {repeated[0]!r} is used twice or is not text; mend that in the file.")
    fresh = [record.task.id for record in archive.records if record.task.uid not in known]
    ids = {record.task.id: known[record.task.uid] for record in archive.records if record.task.uid in known}
    return ids | {old: str(number) for number, old in enumerate(fresh, last + 1)}


def _placed(
    board: Board, cards: list[Card], ids: Mapping[str, str], start: Start, notes: list[str], origin: str
) -> list[Card]:
    placed, dangling, found = [], 0, dict[Start | None, bool]()
    for card in cards:
        links = {ref: ids.get(ref) or board.index.with_uid(ref) for ref in filter(None, (*card.after, card.parent))}
        dangling += sum(target is None for target in links.values())
        if card.start not in found:
            found[card.start] = has_base(board.repo, card)
        if card.status in (*DONE, "review") and not card.evidence:
            raise InputError(f"{origin}: task {card.id} is {card.status} without evidence; export it again.")
        try:
            valid = valid_card(card)
        except InputError as error:
            raise InputError(f"{origin}, task {card.id}: {error}") from None
        placed.append(
            replace(
                valid,
                id=ids[card.id],
                parent=links.get(card.parent or ""),
                after=tuple(in_order(filter(None, map(links.get, card.after)))),
                start=card.start if found[card.start] else start,
                status="open" if card.status == "claimed" else card.status,
                claim=None,
                # This ledger did not see the checks run, whatever the file says.
                evidence=card.evidence and replace(card.evidence, kind="imported", output=mask(card.evidence.output)),
            )
        )
    if dangling:
        notes.append(f"Left out: {count(dangling, 'link')} to tasks that are not in the file.")
    return placed


def _masked(event: Event) -> Event:
    """Other tools store commands and output as they come, and nothing can be removed from the chain."""
    original = event.original and _masked_strings(event.original)
    attempt = event.attempt and replace(event.attempt, agent=mask(event.attempt.agent))
    return replace(event, detail=mask(event.detail), original=original, attempt=attempt)


def _masked_strings(record: dict[str, Any]) -> dict[str, Any]:
    def masked(value: object) -> object:
        if isinstance(value, list):
            return list(map(masked, value))
        return _masked_strings(value) if isinstance(value, dict) else mask(value) if isinstance(value, str) else value

    text = msgspec.json.encode(record).decode()
    return record if mask(text) == text else {key: masked(value) for key, value in record.items()}


def _require_no_cycle(board: Board, cards: list[Card], ids: Mapping[str, str], origin: str) -> None:
    graph: TopologicalSorter[str] = TopologicalSorter()
    for card in cards:
        graph.add(card.id, *card.after)
        if card.parent:
            graph.add(card.parent, card.id)
    new = {card.id for card in cards}
    try:
        graph.prepare()
        # Only a new child of an old task can close a loop through the tasks that were there.
        loop = [c.id for c in cards if c.parent and c.parent not in new and board.index.waits_for_itself(c.id)]
    except CycleError as error:
        loop = error.args[1]
    if loop:
        names = {new_id: old for old, new_id in ids.items()}
        path = " -> ".join(names.get(card_id, card_id) for card_id in loop[:10])
        raise InputError(f"{origin}: tasks wait for each other in a cycle ({path}); drop one of those links there.")


def _register(board: Board, archive: Archive, actor: str) -> list[str]:
    present, added = {agent.name for agent in registered_agents(board)}, []
    for agent in (agent for agent in archive.agents if agent.name not in present):
        try:
            added.append(register_agent(board, agent, actor).name)
        except DonenessError as error:
            archive.notes.append(f"The agent {agent.name} was left out: {error}")
    return added
