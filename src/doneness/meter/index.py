"""The index on disk: a row for each log, holding counts and identifiers and never a prompt, command or output."""

import os
import sqlite3
import sys
import time
import zlib
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

T = TypeVar("T")

FILE_NAME = "index-1.db"
LOCK_WAIT_SECONDS = 120
SCHEMA = """
    PRAGMA page_size = 65536;
    CREATE TABLE IF NOT EXISTS logs (
        id INTEGER PRIMARY KEY, path BLOB NOT NULL, stamp TEXT NOT NULL, history INTEGER NOT NULL,
        basis TEXT NOT NULL, summary BLOB NOT NULL
    );
    CREATE TABLE IF NOT EXISTS details (id INTEGER PRIMARY KEY, calls BLOB NOT NULL, state BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS settled (selection TEXT NOT NULL);
"""


class DamagedError(Exception):
    """Something in the index is not what was written."""


class Row(NamedTuple):
    id: int
    path: str
    """Empty for the earlier contents of a log that was rewritten."""
    stamp: str
    history: bool
    """It was found where a client keeps its logs, so it is remembered after the file has gone."""
    basis: str
    """The prices, and the calls counted elsewhere, with which the summary was made."""
    summary: bytes


def pack(value: object) -> bytes:
    data = msgspec.msgpack.encode(value)
    return zlib.crc32(data).to_bytes(4) + data


def unpack(blob: bytes, shape: type[T]) -> T:
    if not isinstance(blob, bytes) or zlib.crc32(data := memoryview(blob)[4:]).to_bytes(4) != blob[:4]:
        raise DamagedError("a checksum differs")
    try:
        return msgspec.msgpack.decode(data, type=shape)
    except msgspec.DecodeError as error:
        raise DamagedError(str(error)) from error


def is_damage(error: Exception) -> bool:
    """As opposed to an index that is sound but locked, read-only or on a full disk."""
    code = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
    return not isinstance(error, OSError) and code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"))


def set_aside(path: Path) -> Path:
    aside = path.with_name(f"{path.name}.damaged-{time.strftime('%Y%m%dT%H%M%S')}-{os.getpid()}")
    for suffix in ("", "-journal"):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{aside}{suffix}")
    return aside


class Index:
    """One transaction, which holds the write lock, so two runs take turns and an interrupted one changes nothing."""

    def __init__(self, path: Path | None) -> None:
        if path:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A new index holds nothing that the logs do not, so it need not wait for the disk.
        self._synchronous = "NORMAL" if path and path.exists() else "OFF"
        self._database = sqlite3.connect(path or ":memory:", timeout=LOCK_WAIT_SECONDS, isolation_level=None)

    def __enter__(self) -> "Index":
        try:
            self._database.executescript(f"PRAGMA synchronous = {self._synchronous}; {SCHEMA} BEGIN IMMEDIATE;")
        except sqlite3.Error:
            self._database.close()
            raise
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if error_type is None:
                self._database.commit()
        finally:
            self._database.close()

    def rows(self) -> list[Row]:
        found = self._database.execute("SELECT * FROM logs ORDER BY id")
        spelling = (sys.getfilesystemencoding(), sys.getfilesystemencodeerrors())
        return [
            Row(log_id, path.decode(*spelling), stamp, history, basis, summary)
            for log_id, path, stamp, history, basis, summary in found
        ]

    def save(self, log_id: int | None, path: str, stamp: str, history: bool, basis: str, summary: bytes) -> int:
        row = (log_id, os.fsencode(path), stamp, history, basis, summary)
        return self._database.execute("REPLACE INTO logs VALUES (?, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def save_details(self, log_id: int, calls: bytes, state: bytes) -> None:
        self._database.execute("REPLACE INTO details VALUES (?, ?, ?)", (log_id, calls, state))

    def calls(self, log_id: int) -> bytes:
        return self._one("SELECT calls FROM details WHERE id = ?", log_id)

    def state(self, log_id: int) -> bytes:
        """Empty for a file that is not a trace."""
        return self._one("SELECT state FROM details WHERE id = ?", log_id)

    def _one(self, query: str, log_id: int) -> bytes:
        found = self._database.execute(query, (log_id,)).fetchone()
        if found is None:
            raise DamagedError("a row is missing")
        return found[0]  # type: ignore[no-any-return]

    def forget(self, log_id: int) -> None:
        for table in ("logs", "details"):
            self._database.execute(f"DELETE FROM {table} WHERE id = ?", (log_id,))

    def is_settled(self, selection: str) -> bool:
        """The summaries were last made for exactly these logs and prices."""
        return self._database.execute("SELECT selection FROM settled").fetchall() == [(selection,)]

    def settle(self, selection: str) -> None:
        self._database.execute("DELETE FROM settled")
        self._database.execute("INSERT INTO settled VALUES (?)", (selection,))
