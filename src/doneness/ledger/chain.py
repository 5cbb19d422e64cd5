"""The append-only record. Each entry's hash covers all its columns and the hash before it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import msgspec

from doneness.errors import InputError
from doneness.judge.secrets import mask
from doneness.ledger.project import project_name
from doneness.model.digest import digest
from doneness.model.entry import Draft, Entry, Head
from doneness.store.connect import connect
from doneness.store.database import Database, Parameters, StoreError
from doneness.store.migrations import migrate

SHARED_MARK = "recorded-elsewhere"
"""Present once a shared ledger has entries about the repository, which may name its snapshots."""
FILE_NAME = "ledger.db"
INDEXED = ("snapshot", "session", "task", "subject", "kind", "at", "project")
"""From the most selective to the least."""
MIGRATIONS = [
    [
        """CREATE TABLE entries (
            hash {key} NOT NULL, seq {serial}, previous TEXT NOT NULL, at {key} NOT NULL, project {key} NOT NULL,
            kind {key} NOT NULL, subject {key} NOT NULL, actor TEXT NOT NULL, label TEXT NOT NULL,
            snapshot {key} NOT NULL, task {key} NOT NULL, session {key} NOT NULL,
            output_digest TEXT NOT NULL, body TEXT NOT NULL
        )""",
        "CREATE INDEX entries_by_hash ON entries (hash)",
        "CREATE INDEX entries_by_snapshot ON entries (snapshot, seq)",
        "CREATE INDEX entries_by_session ON entries (session, seq)",
        "CREATE INDEX entries_by_task ON entries (task, seq)",
        "CREATE INDEX entries_by_subject ON entries (subject, seq)",
        "CREATE INDEX entries_by_kind ON entries (kind, seq)",
        "CREATE INDEX entries_by_time ON entries (at, seq)",
        "CREATE INDEX entries_by_project ON entries (project, seq)",
        "CREATE TABLE outputs (seq {serial}, data {bytes} NOT NULL)",
        "CREATE TABLE head (seq BIGINT NOT NULL, hash TEXT NOT NULL)",
        "INSERT INTO head VALUES (0, '')",
    ],
    ["CREATE INDEX entries_by_kind_and_time ON entries (kind, at, seq)"],
]
_COLUMNS = ", ".join(Entry.__struct_fields__)
_INSERT = f"INSERT INTO entries ({_COLUMNS}) VALUES ({', '.join('?' * len(Entry.__struct_fields__))})"
_PAGE = 2000


def timestamp(moment: datetime) -> str:
    """A spelling that sorts as time does."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def shared_location() -> str:
    return os.environ.get("DONENESS_DB", "")


def ledger_exists(state_dir: Path) -> bool:
    return bool(shared_location()) or (state_dir / FILE_NAME).exists()


def open_ledger(state_dir: Path) -> "Ledger":
    return _open(state_dir, shared_location())


def open_local_ledger(state_dir: Path) -> "Ledger":
    """The repository's own, even while a shared one is named."""
    return _open(state_dir, "")


def _open(state_dir: Path, elsewhere: str) -> "Ledger":
    database = connect(elsewhere or str(state_dir / FILE_NAME))
    try:
        migrate(database, "ledger", MIGRATIONS)
    except BaseException:
        database.close()
        raise
    return Ledger(database, state_dir, shared=bool(elsewhere))


class Ledger:
    def __init__(self, database: Database, state_dir: Path, *, shared: bool) -> None:
        self.database = database
        self.state_dir = state_dir
        self.project = _storable(project_name(state_dir))
        self.shared = shared

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def transaction(self) -> AbstractContextManager[None]:
        """Appends made inside are kept or lost together with the caller's own writes to `database`."""
        return self.database.transaction()

    def head(self) -> Head:
        rows = self.database.query("SELECT seq, hash FROM head")
        if len(rows) != 1 or not isinstance(rows[0][0], int):
            raise StoreError(f"the ledger {self.database.location} has lost its head; restore it from a backup.")
        return Head(*rows[0])

    def append(self, kind: str, subject: str, actor: str, body: object, **details: str) -> Entry:
        """The details are the other fields of `Draft`: label, snapshot, task, session and output."""
        return self.append_all([Draft(kind, subject, actor, body, **details)])[0]

    def append_all(self, drafts: Sequence[Draft]) -> list[Entry]:
        outputs = [mask(draft.output) for draft in drafts]
        entries: list[Entry] = []
        with self.transaction():
            head, at = self.head(), timestamp(datetime.now(UTC))
            for draft, output in zip(drafts, outputs, strict=True):
                entries.append(self._link(head, at, draft, output))
                head = Head(entries[-1].seq, entries[-1].hash)
            self.database.execute_many(_INSERT, [msgspec.structs.astuple(entry) for entry in entries])
            self.database.execute_many(
                "INSERT INTO outputs VALUES (?, ?)",
                [(entry.seq, output.encode()) for entry, output in zip(entries, outputs, strict=True) if output],
            )
            self.database.execute("UPDATE head SET seq = ?, hash = ?", [head.seq, head.hash])
        if self.shared:
            with suppress(OSError):
                (self.state_dir / SHARED_MARK).touch()
        return entries

    def _link(self, head: Head, at: str, draft: Draft, output: str) -> Entry:
        entry = Entry(
            hash="",
            seq=head.seq + 1,
            previous=head.hash,
            at=at,
            project=self.project,
            kind=draft.kind,
            subject=_storable(draft.subject),
            actor=_storable(draft.actor),
            label=_storable(draft.label),
            snapshot=draft.snapshot,
            task=_storable(draft.task),
            session=_storable(draft.session),
            output_digest=digest(output) if output else "",
            body=msgspec.json.encode(draft.body).decode(),
        )
        return msgspec.structs.replace(entry, hash=entry.computed_hash())

    def entries(
        self,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int | None = None,
        all_projects: bool = False,
        **equal: str | None,
    ) -> list[Entry]:
        """The newest first. Filter by kind, subject, snapshot, task, session, actor or label; None means any."""
        if self.shared and not all_projects:
            equal["project"] = self.project
        tests = [(column, "=", _storable(value)) for column, value in equal.items() if value is not None]
        tests += [("at", sign, timestamp(moment)) for sign, moment in ((">=", since), ("<", until)) if moment]
        columns = {column for column, _, _ in tests}
        if unknown := columns - set(Entry.__struct_fields__):
            raise TypeError(f"entries have no column {unknown}")
        # SQLite keeps no statistics to choose an index by, so `|| ''` hides all but the best one from it.
        best = next((column for column in INDEXED if column in columns), "")
        used = {"kind", "at"} & columns if best == "kind" else {best}
        where = [f"{column} {sign} ?" if column in used else f"{column} || '' {sign} ?" for column, sign, _ in tests]
        order = "at DESC, seq DESC" if "at" in used else "seq DESC"
        end = "" if limit is None else f" LIMIT {limit:d}"
        return self._select(f"{' AND '.join(where) or 'TRUE'} ORDER BY {order}{end}", [test[2] for test in tests])

    def latest(self, **equal: str | None) -> Entry | None:
        return next(iter(self.entries(since=None, until=None, limit=1, all_projects=False, **equal)), None)

    def find(self, id_or_prefix: str) -> Entry:
        prefix = id_or_prefix.strip().lower()
        if not re.fullmatch("[0-9a-f]{4,64}", prefix):
            raise InputError(
                f"{id_or_prefix!r} is not a ledger id; give 4 or more of its hex digits, from: doneness ledger log"
            )
        found = self._select("hash >= ? AND hash < ? ORDER BY hash LIMIT 2", [prefix, prefix + "g"])
        if not found:
            raise InputError(f"no ledger entry starts with {prefix}; list them with: doneness ledger log")
        if len(found) > 1:
            raise InputError(f"several ledger entries start with {prefix}; give more of the id.")
        return found[0]

    def between(self, first: int, last: int) -> list[Entry]:
        """By position in the chain, both ends included, the oldest first."""
        return self._select("seq BETWEEN ? AND ? ORDER BY seq", [first, last])

    def pages(self) -> Iterator[list[Entry]]:
        """Every row, the oldest first, a little at a time."""
        page = self._select(f"TRUE ORDER BY seq LIMIT {_PAGE}", [])
        while page:
            yield page
            page = self._select(f"seq > ? ORDER BY seq LIMIT {_PAGE}", [page[-1].seq])

    def outputs(self, first: int, last: int) -> dict[int, str]:
        """The bulky output that is still kept for these positions."""
        rows = self.database.query("SELECT seq, data FROM outputs WHERE seq BETWEEN ? AND ?", [first, last])
        return {seq: data.decode(errors="replace") if isinstance(data, bytes) else str(data) for seq, data in rows}

    def _select(self, where: str, parameters: Parameters) -> list[Entry]:
        return [Entry(*row) for row in self.database.query(f"SELECT {_COLUMNS} FROM entries WHERE {where}", parameters)]


def _storable(name: str) -> str:
    """PostgreSQL holds no NUL in text, and indexes no value over 2,700 bytes. The body keeps the whole text."""
    return name[:600].replace("\0", "\ufffd").encode(errors="replace").decode()
