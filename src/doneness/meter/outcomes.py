"""Join sessions to the ledger's verdicts and to the user's own marks."""

import os
from collections.abc import Iterable
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from doneness.errors import InputError
from doneness.meter.attempts import Attempt
from doneness.meter.discovery import data_dir
from doneness.meter.projects import Project, project_at, project_named
from doneness.model.spend import Judged, OutcomeKind

if TYPE_CHECKING:
    from doneness.ledger.chain import Ledger
    from doneness.model.entry import Entry

GRACE_SECONDS = 1800
"""A verdict that names no session still belongs to one that was at work on its branch this recently."""
DAY = 86400
UNNAMED_TASKS = ("", "default")
OUTCOMES: dict[str, OutcomeKind] = {"pass": "verified", "fail": "failed"}


class Mark(Struct, frozen=True):
    session: str
    outcome: Literal["marked", "failed", "unknown"]
    """`unknown` takes an earlier mark back."""
    minutes: float = 0.0


def add_mark(mark: Mark) -> None:
    """Marks are kept beside the index and not in it, so that rebuilding it loses none."""
    data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data_dir() / "marks.jsonl").open("ab") as file:
        file.write(b"\n" + msgspec.json.encode(mark))


def _marks(notes: list[str]) -> dict[str, Mark]:
    path, marks = data_dir() / "marks.jsonl", {}
    for number, line in enumerate(path.read_bytes().splitlines() if path.is_file() else (), 1):
        try:
            if line.strip():
                mark = msgspec.json.decode(line, type=Mark)
                marks[mark.session] = mark
        except (msgspec.DecodeError, UnicodeDecodeError):
            notes.append(f"Line {number} of {path} is damaged; mark that session again with: doneness cost accept")
    return marks


def judge(attempts: list[Attempt], notes: list[str], *, local: bool = True) -> dict[str, Project]:
    """Fills in each attempt's project and outcome, and returns the project at each folder.

    Unless the sessions are `local`, their folders are only names, and no ledger or mark of this machine is read.
    """
    find = project_at if local else project_named
    projects = {folder: find(folder) for folder in {attempt.cwd for attempt in attempts}}
    verdicts, marks = (_all_verdicts(attempts, projects, notes), _marks(notes)) if local else ({}, {})
    latest = {attempt.session: attempt for attempt in attempts}
    for attempt in attempts:
        origin, last = attempt.origin, latest[attempt.session] is attempt
        attempt.project = origin.project if origin else projects[attempt.cwd].name
        attempt.person = origin.person if origin else ""
        judged = (last and verdicts.get(attempt.session)) or (origin.judged if origin else attempt.judged)
        if judged.outcome == "unknown" and not judged.commits and (claimed := attempt.own_word()) != "unknown":
            judged = replace(judged, outcome=claimed)
        if last and (mark := marks.get(attempt.session)):
            judged = _marked(judged, mark)
        attempt.judged = judged
    return projects


def _marked(judged: Judged, mark: Mark) -> Judged:
    if mark.outcome == "failed":
        return replace(judged, outcome="failed", passed=(), minutes=mark.minutes)
    outcome = judged.outcome if mark.outcome == "unknown" or judged.outcome == "verified" else mark.outcome
    return replace(judged, outcome=outcome, minutes=mark.minutes)


def _all_verdicts(attempts: list[Attempt], projects: dict[str, Project], notes: list[str]) -> dict[str, Judged]:
    by_project: dict[Path | None, list[Attempt]] = {project_at(str(Path.cwd())).state_dir: []}
    for attempt in attempts:
        by_project.setdefault(projects[attempt.cwd].state_dir, []).append(attempt)
    sessions, found = {attempt.session for attempt in attempts}, dict[str, Judged]()
    for state_dir in sorted(filter(None, by_project)):
        # Asked here as well as by the ledger, which is slow to import.
        if not os.environ.get("DONENESS_DB") and not state_dir.is_dir():
            continue
        from doneness.ledger.chain import ledger_exists, open_ledger

        try:
            if ledger_exists(state_dir):
                with open_ledger(state_dir) as ledger:
                    found |= _verdicts(ledger, sessions, by_project[state_dir])
        except InputError as error:
            notes.append(f"Some outcomes are unknown: {error}")
    return found


def _verdicts(ledger: "Ledger", sessions: set[str], here: list[Attempt]) -> dict[str, Judged]:
    tasks: dict[str, list[str]] = {}
    for entry in ledger.entries(kind="task"):
        if entry.task not in UNNAMED_TASKS:
            tasks.setdefault(entry.subject, []).append(entry.task)
    on_branch = _by_branch_and_day(here)
    by_session: dict[str, list[Entry]] = {}
    for entry in reversed(ledger.entries(kind="verdict")):
        time = datetime.fromisoformat(entry.at).timestamp()
        session = entry.session or _at_work(on_branch.get((entry.subject, int(time // DAY)), ()), time)
        if session and session in sessions:
            by_session.setdefault(session, []).append(entry)
    return {session: _judged(entries, tasks) for session, entries in by_session.items()}


def _by_branch_and_day(attempts: list[Attempt]) -> dict[tuple[str, int], list[Attempt]]:
    """So that a verdict is not compared with every session that the branch ever had."""
    found: dict[tuple[str, int], list[Attempt]] = {}
    for attempt in attempts:
        days = range(int(attempt.start // DAY), int((attempt.end + GRACE_SECONDS) // DAY) + 1)
        for key in product({part.branch for part in attempt.slices}, days):
            found.setdefault(key, []).append(attempt)
    return found


def _at_work(attempts: Iterable[Attempt], time: float) -> str:
    """The one session that the verdict can be about; where two were at work, neither."""
    recent = [attempt for attempt in attempts if attempt.start <= time <= attempt.end + GRACE_SECONDS]
    newest = max(recent, key=lambda attempt: attempt.start, default=None)
    rivals = [attempt for attempt in recent if newest and attempt.end > newest.start and attempt is not newest]
    return newest.session if newest and not rivals else ""


def _judged(entries: "list[Entry]", tasks: dict[str, list[str]]) -> Judged:
    from doneness.ledger.verdicts import summary_of

    last = {task: entry.label for entry in entries for task in tasks.get(entry.id, ())}
    passed = tuple(task for task, verdict in last.items() if verdict == "pass")
    outcome = "verified" if passed else OUTCOMES.get(entries[-1].label, "unknown")
    commits = (entries[-1].snapshot, summary_of(entries[-1]).head or "")
    return Judged(outcome, tuple(last), passed, commits=tuple(filter(None, commits)))
