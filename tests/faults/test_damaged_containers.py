"""Databases and zip files give a result or a refusal, whether their bytes or their values are damaged."""

import io
import json
import random
import sqlite3
import zipfile
from contextlib import closing

import pytest

from doneness.board.board import open_board
from doneness.board.listing import Query, count
from doneness.board.transfer.archive import exported
from doneness.board.transfer.importing import import_file
from doneness.traces.export import as_otlp
from doneness.traces.read import read_trace
from tests.faults.damage import ROUNDS, crashes

AT = "2026-01-02T03:04:05+00:00"
ODD_CELLS = [None, -1, 2**63 - 1, 1.5, float("inf"), "", "x", "a\0b", "0001-01-01", "[]", "null", b"\xff", "x" * 5000]
BEVIS = {
    "job": {"id": 1, "parent_id": None, "status": "verified", "verify_exit": 0, "control_exit": 1}
    | dict.fromkeys(("title", "description", "acceptance", "assignee", "blocked_reason"), "text")
    | dict.fromkeys(("verify_cmd", "verify_output", "control_cmd", "control_output"), "true")
    | dict.fromkeys(("created_at", "updated_at", "closed_at"), AT)
    | {"claimed_by": "ada", "closed_by": "ada", "verified_by": "bo"},
    "job_dep": {"job_id": 1, "blocker_id": 2},
    "job_check": {"job_id": 1, "name": "unit", "cmd": "true", "blocking": 1, "last_exit": 0},
    "job_run": {"job_id": 1, "actor": "ada", "adapter_cmd": "true", "exit_code": 0, "stdout": "a", "stderr": "b"}
    | {"started_at": AT, "finished_at": AT},
    "event": {"job_id": 1, "kind": "created", "actor": "ada", "ts": AT, "detail": "text"},
    "adapter": {"name": "scribe", "cmd": "echo {title}", "note": "text"},
}
MESSAGE = {"role": "assistant", "modelID": "m", "tokens": {"input": 10, "output": 5}}
OPENCODE = {
    "session": {"id": "s", "parent_id": "p"},
    "message": {"id": "m", "session_id": "s", "time_created": 1, "data": json.dumps(MESSAGE)},
    "part": {"id": "p", "message_id": "m", "data": json.dumps({"type": "text", "text": "Done."})},
}


def database(tables):
    with closing(sqlite3.connect(":memory:")) as made:
        made.execute("PRAGMA page_size = 512")
        for name, row in tables.items():
            made.execute(f"CREATE TABLE {name} ({', '.join(row)})")
            made.execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", list(row.values()))
        made.commit()
        return made.serialize()


def with_odd_cells(tables, tries):
    cells = [(name, column, value) for name, row in tables.items() for column in row for value in ODD_CELLS]
    for name, column, value in random.Random(0).sample(cells, min(len(cells), tries * ROUNDS)):
        yield database(tables | {name: tables[name] | {column: value}})


def with_odd_bytes(data, tries):
    """The length stays, since a file whose offsets all moved is refused at once."""
    chance, used = random.Random(0), [place for place in range(4, len(data)) if any(data[place - 4 : place + 4])]
    for _ in range(tries * ROUNDS):
        copy = bytearray(data)
        for place in chance.sample(used, chance.choice((1, 1, 3))):
            copy[place] = chance.choice((0, 1, 0x80, 0xFF, chance.randrange(256)))
        yield bytes(copy[: chance.randrange(len(copy))] if chance.random() < 0.05 else copy)


def trace_reader(path):
    def read(data):
        path.write_bytes(data)
        as_otlp(trace := read_trace(path), content=True)
        return trace

    return read


def test_a_damaged_bevis_database_is_refused_or_leaves_a_board_that_can_be_read(project, tmp_path):
    class UndoError(Exception):
        pass

    def read(data):
        (tmp_path / "bevis.db").write_bytes(data)
        try:
            with board.transaction():
                done = import_file(board, tmp_path / "bevis.db", "me")
                try:
                    assert len([board.get(name) for name in done.ids.values()]) == count(board, Query())
                    list(exported(board))
                except Exception as error:
                    raise AssertionError(error) from error
                raise UndoError
        except UndoError:
            return done.imported

    project.commit({"a": "1"})
    with open_board(project.root) as board:
        assert read(database(BEVIS)) == read(database(BEVIS)) == 1
        assert crashes(read, [*with_odd_cells(BEVIS, 50), *with_odd_bytes(database(BEVIS), 20)]) == []


def test_a_damaged_opencode_database_is_read_or_refused(tmp_path):
    read = trace_reader(tmp_path / "opencode.db")
    assert "Done." in repr(read(database(OPENCODE)))
    assert crashes(read, [*with_odd_cells(OPENCODE, 120), *with_odd_bytes(database(OPENCODE), 150)]) == []


@pytest.mark.filterwarnings("ignore:Overlapped entries")
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_zip_of_samples_is_read_or_refused(tmp_path, method):
    members = {"header.json": {"eval": {"task": "t"}}, "samples/1.json": {"id": "the-sample"}}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), json.dumps(member), method)
    read = trace_reader(tmp_path / "log.eval")
    assert "the-sample" in repr(read(buffer.getvalue()))
    assert crashes(read, with_odd_bytes(buffer.getvalue(), 200)) == []
