"""Export this machine's records, and merge other people's into ours."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from doneness.config.prices import Prices
from doneness.files.atomic import replace_file
from doneness.meter.attempts import Attempt, attempts_of
from doneness.meter.calendar import Calendar
from doneness.meter.changes import Attribution
from doneness.meter.discovery import data_dir
from doneness.meter.exchange import Export, Record, read_export
from doneness.meter.gather import gather
from doneness.meter.index import unpack
from doneness.meter.logs import LogState
from doneness.meter.outcomes import judge
from doneness.meter.projects import own_name
from doneness.model.digest import digest
from doneness.model.spend import Origin
from doneness.model.trace import Event, ModelCall, Session


class Imported(NamedTuple):
    sessions: int
    calls: int
    new_calls: int
    people: list[str]


def export_records(paths: Sequence[Path], prices: Prices, person: str, calendar: Calendar) -> tuple[Export, list[str]]:
    """Whole sessions that were at work within the dates. What was imported is not passed on."""
    gathered = gather(paths, prices, with_states=True)
    attempts = [attempt for attempt in attempts_of(gathered.threads) if not attempt.origin]
    attribution, person = Attribution(attempts, judge(attempts, gathered.notes)), person or own_name()
    origins = {
        (attempt.session, attempt.attempt): _origin(attempt, person, attribution)
        for attempt in attempts
        if any(calendar.covers(part.slot) for part in attempt.slices)
    }
    records = []
    for state in (unpack(packed, LogState) for packed in gathered.states):
        for session in () if state.origins else state.progress.trace.sessions:
            if origin := origins.get((session.id, session.attempt)):
                records.append(Record(replace(origin, format=state.progress.trace.format), _without_paths(session)))
    return Export(1, _united(records)), gathered.notes


def _origin(attempt: Attempt, person: str, attribution: Attribution) -> Origin:
    marks = {
        branch: attribution.marks(attempt, branch) for branch in {part.branch for part in attempt.slices} if branch
    }
    known = {branch: tuple(sorted(found)) for branch, found in sorted(marks.items()) if found}
    return Origin(person, "", attempt.project, attempt.judged, known)


def _without_paths(session: Session) -> Session:
    """A local model can be named by its file."""
    events: list[Event] = [
        replace(event, model=Path(event.model).name)
        if isinstance(event, ModelCall) and event.model.startswith(("/", "~", "."))
        else event
        for event in session.events
    ]
    return replace(session, cwd="", events=events)


def _united(records: Iterable[Record]) -> list[Record]:
    """One record for each session, with each call once and at its fullest."""
    united: dict[tuple[str, ...], Record] = {}
    for record in records:
        key = (record.origin.format, record.session.id, record.session.agent, record.session.attempt)
        united[key] = _newer(united[key], record) if key in united else record
    return list(united.values())


def _newer(old: Record, new: Record) -> Record:
    old_calls, new_calls = _calls([old]), _calls([new])
    if new_calls.keys() < old_calls.keys():
        return old
    if old_calls.keys() <= new_calls.keys():
        events = new.session.events
    else:
        known = {(type(event), event.id) for event in new.session.events}
        events = [event for event in old.session.events if event.id and (type(event), event.id) not in known]
        events = events + new.session.events
    fullest: list[Event] = [
        max(event, old_calls.get(event.id, event), key=lambda call: call.output)
        if isinstance(event, ModelCall)
        else event
        for event in events
    ]
    judged = old.origin.judged if new.origin.judged.outcome == "unknown" else new.origin.judged
    origin = replace(new.origin, judged=judged, marks=old.origin.marks | new.origin.marks)
    return Record(origin, replace(new.session, events=fullest))


def _calls(records: Iterable[Record]) -> dict[str, ModelCall]:
    return {event.id: event for record in records for event in record.session.events if isinstance(event, ModelCall)}


def import_records(files: Sequence[Path]) -> Imported:
    """Each person's records are kept in one file, which `doneness cost` then reads like any log."""
    arriving = [record for file in files for record in read_export(file).sessions]
    people = sorted({record.origin.person for record in arriving})
    folder = data_dir() / "imports"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        stored = {path: read_export(path).sessions for path in folder.glob("*.json")}
        new_calls = _calls(arriving).keys() - _calls(record for records in stored.values() for record in records).keys()
        for person in people:
            path = folder / f"{digest(person)[:16]}.json"
            theirs = [*stored.get(path, ()), *(record for record in arriving if record.origin.person == person)]
            replace_file(path, msgspec.json.encode(Export(1, _united(theirs))))
    sessions = {(record.session.id, record.session.attempt) for record in arriving}
    return Imported(len(sessions), len(_calls(arriving)), len(new_calls), people)
