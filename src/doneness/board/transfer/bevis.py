"""A bevis database, with its history. Its evidence is tied to no files, so it arrives as `imported`."""

import re
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from doneness.board.people import among
from doneness.board.transfer.archive import Archive, Record
from doneness.errors import InputError
from doneness.files.scratch import scratch_folder
from doneness.model.card import Agent, Attempt, Card, Event, Evidence, State
from doneness.model.task import Check

Row = dict[str, Any]

_TABLES = ("job", "job_dep", "job_check", "job_run", "event", "adapter")
_STATES: dict[str, State] = {"blocked": "blocked", "failed": "blocked", "closed": "closed", "verified": "confirmed"}
_FIELDS = "id|title|description|acceptance|assignee"


def read_bevis(path: Path) -> Archive:
    try:
        archive = _archive(_tables(path))
        _require_types(archive)
    except (sqlite3.Error, msgspec.ValidationError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a whole bevis database ({error}); give a .bevis/bevis.db file.") from None
    return archive


def _require_types(archive: Archive) -> None:
    """SQLite lets any cell hold any type, and an entry that cannot be read back would be in the ledger for good."""
    parts = [part for record in archive.records for part in (record.task, *record.history)]
    for part in (*parts, *archive.history, *archive.agents):
        msgspec.json.decode(msgspec.json.encode(part), type=type(part))


def _row(cells: sqlite3.Row) -> Row:
    return {
        name: cell.decode(errors="replace") if isinstance(cell, bytes) else cell for name, cell in dict(cells).items()
    }


def _tables(path: Path) -> dict[str, list[Row]]:
    """From a copy, since even reading a database in WAL mode writes beside it."""
    with scratch_folder() as scratch:
        for suffix in ("", "-wal"):
            if (source := path.with_name(path.name + suffix)).exists():
                shutil.copyfile(source, Path(scratch, f"copy{suffix}"))
        with closing(sqlite3.connect(scratch / "copy")) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            present = {"job"} | {row[0] for row in database.execute("SELECT name FROM sqlite_master")}
            return {
                table: [_row(row) for row in database.execute(f"SELECT * FROM {table}")] if table in present else []
                for table in _TABLES
            }


def _archive(tables: dict[str, list[Row]]) -> Archive:
    of_job: dict[tuple[str, object], list[Row]] = defaultdict(list)
    for table in ("job_dep", "job_check", "job_run", "event"):
        for row in tables[table]:
            of_job[table, row["job_id"]].append(row)
    archive = Archive("bevis", history=[_event(row) for row in of_job["event", None]])
    archive.agents = [Agent(row["name"], _command(row["cmd"]), note=row["note"] or "") for row in tables["adapter"]]
    for job in tables["job"]:
        checks, runs = of_job["job_check", job["id"]], of_job["job_run", job["id"]]
        history = sorted([*map(_event, of_job["event", job["id"]]), *map(_run, runs)], key=lambda event: event.at)
        card = _card(job, checks, [str(row["blocker_id"]) for row in of_job["job_dep", job["id"]]], len(runs))
        archive.records.append(Record(card, history, {**job, "checks": checks}))
    if held := sum(job["status"] in ("claimed", "running") for job in tables["job"]):
        archive.notes.append(f"{held:,} claimed or running jobs are open again, since bevis's claims have no lease.")
    if reading := sorted({row["job_id"] for row in tables["job_check"] if "BEVIS_" in row["cmd"]}):
        jobs = ", ".join(map(str, reading))
        archive.notes.append(f"No BEVIS_ variable is set for a check; edit the checks that use one, in job {jobs}.")
    return archive


def _card(job: Row, rows: list[Row], after: list[str], runs: int) -> Card:
    names = {row["name"]: re.sub(r"[/\x00-\x1f]", "-", row["name"]) for row in rows}
    checks = [Check(names[row["name"]], command=row["cmd"]) for row in rows]
    status, workers = _STATES.get(job["status"], "open"), tuple(filter(None, [job["claimed_by"]]))
    if status == "confirmed" and among(job["verified_by"] or "", (*workers, job["closed_by"] or "")):
        status = "closed"  # bevis lets a worker confirm its own job.
    return Card(
        id=str(job["id"]),
        title=job["title"],
        status=status,
        acceptance=job["acceptance"],
        description=job["description"] or "",
        assignee=job["assignee"] or "",
        parent=None if job["parent_id"] is None else str(job["parent_id"]),
        after=tuple(after),
        checks=tuple(checks),
        blocking=tuple(names[row["name"]] for row in rows if row["blocking"]),
        failing=tuple(names[row["name"]] for row in rows if row["blocking"] and row["last_exit"]),
        uid=f"bevis:{job['id']}:{job['created_at']}",
        created=job["created_at"],
        workers=workers,
        reason=(job["blocked_reason"] or "it failed in bevis") if status == "blocked" else "",
        evidence=_evidence(job) if status in ("closed", "confirmed") else None,
        confirmed_by=job["verified_by"] if status == "confirmed" else "",
        attempts=runs,
    )


def _evidence(job: Row) -> Evidence:
    output = job["verify_output"] or ""
    if job.get("control_cmd"):
        output += f"\n\nThe negative control exited {job['control_exit']}:\n$ {job['control_cmd']}\n"
        output += job["control_output"] or ""
    return Evidence(
        kind="imported",
        verdict="unverifiable",
        summary=f"Closed in bevis on a command that exited {job['verify_exit']}; nothing ties that to any files.",
        by=job["closed_by"] or "",
        at=job["closed_at"] or job["updated_at"],
        command=job["verify_cmd"] or "",
        output=output,
    )


def _event(row: Row) -> Event:
    return Event(kind=row["kind"].replace("_", " "), actor=row["actor"] or "", at=row["ts"], detail=row["detail"] or "")


def _run(row: Row) -> Event:
    started, finished = (datetime.fromisoformat(row[end] or row["started_at"]) for end in ("started_at", "finished_at"))
    return Event(
        kind="attempt",
        actor=row["actor"] or "",
        at=row["started_at"],
        detail=f"the agent exited {row['exit_code']}",
        attempt=Attempt(
            agent=row["adapter_cmd"], exit_code=row["exit_code"], seconds=(finished - started).total_seconds()
        ),
        original=row,
        output=(row["stdout"] or "") + (row["stderr"] or ""),
    )


def _command(template: str) -> str:
    """bevis puts a job's text into the command line; here the same words become variables."""
    ours = template.replace("{display_id}", "{id}")
    return re.sub(rf"(?<!\$)\{{({_FIELDS})\}}", lambda found: f'"$DONENESS_TASK_{found[1].upper()}"', ours)
