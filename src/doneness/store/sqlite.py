"""The default database: one file."""

import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path

from doneness.store.database import LOCK_WAIT_SECONDS, Connection, Parameters, Row, StoreError


class SQLite(Connection):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.location = str(path)
        self.column_types = {"serial": "INTEGER PRIMARY KEY", "key": "TEXT", "bytes": "BLOB"}
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._driver = sqlite3.connect(
                path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._driver.text_factory = lambda data: data.decode(errors="replace")
            self._use_write_ahead_log()
            self._driver.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _use_write_ahead_log(self) -> None:
        # When several processes create the file at once, SQLite reports this lock without waiting for it.
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                self._driver.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _run(self, sql: str, parameters: Parameters = ()) -> tuple[list[Row], int]:
        try:
            cursor = self._driver.execute(sql, parameters)
            return cursor.fetchall(), cursor.rowcount
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _run_many(self, sql: str, rows: Sequence[Parameters]) -> None:
        try:
            self._driver.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _begin(self) -> None:
        self._run("BEGIN IMMEDIATE")

    def _explain(self, error: sqlite3.Error) -> StoreError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            fix = "restore it from a backup, or move it aside to start a new one"
        elif name.startswith("SQLITE_BUSY"):
            fix = "end the process that holds it, and try again"
        else:
            fix = "check its permissions and the free space, or point DONENESS_DB at another file"
        return StoreError(f"cannot use the database {self.location} ({error}); {fix}.")

    def has_table(self, name: str) -> bool:
        return bool(self.query("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", [name]))

    def close(self) -> None:
        self._driver.close()
