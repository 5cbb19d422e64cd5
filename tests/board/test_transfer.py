import json
import re
import shutil
import sqlite3
from codecs import BOM_UTF8
from contextlib import closing

import pytest
from msgspec.structs import replace

from doneness.board import moves
from doneness.board.board import open_board
from doneness.board.listing import Query, count
from doneness.board.registry import register_agent, registered_agents
from doneness.board.terms import edit_task
from doneness.board.transfer.archive import exported
from doneness.board.transfer.importing import import_file
from doneness.errors import InputError
from doneness.model.card import Agent
from tests.board.support import add, beads_file, finish, kinds, ready, writes
from tests.support import Project


@pytest.fixture
def bevis(shared, tmp_path):
    return shutil.copyfile(shared / "peers" / "examples" / "bevis" / "bevis.db", tmp_path / "bevis.db")


def link(kind, other):
    return {"depends_on_id": other, "type": kind}


def test_the_bevis_example_imports_whole_and_only_once(shared_board, bevis):
    board = shared_board
    assert import_file(board, bevis, "ada").ids == {"1": "1", "2": "2", "3": "3"}
    parent, fix, notes = map(board.get, ("1", "1.1", "1.2"))
    assert [card.status for card in (parent, fix, notes)] == ["blocked", "confirmed", "closed"]
    assert (fix.confirmed_by, fix.evidence.kind, fix.evidence.command) == ("reader", "imported", "grep 'a + b' calc.py")
    assert "negative control exited 1" in fix.evidence.output
    assert (notes.after, notes.blocking, notes.checks[0].command) == (("2",), ("notes",), "test -s NOTES.md")
    assert kinds(board, "3") == ["created", "check added", "claimed", "attempt", "check run", "closed", "imported"]
    assert registered_agents(board) == [Agent("scribe", 'echo "$DONENESS_TASK_TITLE" > NOTES.md')]
    events = [event for task in ("", "1", "2", "3") for event in board.history(task)]
    with closing(sqlite3.connect(bevis)) as source:
        assert set(source.execute("SELECT ts, actor, detail FROM event")) <= {(e.at, e.actor, e.detail) for e in events}
        source.row_factory = sqlite3.Row
        for row in map(dict, [*source.execute("SELECT * FROM job"), *source.execute("SELECT * FROM job_run")]):
            assert any(row.items() <= (event.original or {}).items() for event in events)
    head = board.ledger.head()
    assert (import_file(board, bevis, "ada").already_there, board.ledger.head()) == (3, head)


def test_a_check_that_reads_a_variable_of_bevis_is_pointed_out(board, bevis):
    with closing(sqlite3.connect(bevis)) as source, source:
        source.execute("UPDATE job_check SET cmd = 'test -s $BEVIS_JOB_ID.md' WHERE job_id = 3")
    assert any(note.endswith("use one, in job 3.") for note in import_file(board, bevis, "ada").notes)


def test_what_bevis_should_not_have_allowed_is_not_carried_over(board, bevis):
    secret = "ghp_" + "a1B2" * 9
    with closing(sqlite3.connect(bevis)) as source, source:
        source.execute("UPDATE job SET status = 'verified', verified_by = 'worker' WHERE id = 3")
        source.execute("UPDATE job_run SET adapter_cmd = ?, stdout = CAST(x'ff00' AS TEXT)", [f"agent {secret}"])
        source.execute("UPDATE adapter SET cmd = ?", [f"agent {secret}"])
    add(board)
    done = import_file(board, bevis, "ada")
    assert (board.get(done.ids["3"]).status, board.get("4").after, done.agents) == ("closed", ("3",), [])
    assert secret not in repr(list(exported(board)))


@pytest.mark.parametrize("saved", ["plain", "windows", "list"])
def test_a_beads_export_imports_however_it_was_saved(board, tmp_path, saved):
    issues = [
        {
            "id": "bd-2",
            "priority": 0,
            "status": "Blocked",
            "dependencies": [link("blocks", "bd-1"), link("related", "x")],
        },
        {
            "id": "bd-1",
            "title": "A\u2028B",
            "acceptance_criteria": "It works.",
            "status": "in_progress",
            "labels": None,
        },
        {"id": "bd-3", "status": "closed", "close_reason": "Shipped.", "comments": [{"author": "bo", "text": "Hm."}]},
        {"id": "bd-4", "status": "tombstone", "dependencies": [link("parent-child", "bd-1"), link("blocks", "gone")]},
    ]
    file = beads_file(tmp_path / "issues.jsonl", issues)
    if saved == "windows":
        file.write_bytes(BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    elif saved == "list":
        file.write_text(json.dumps(list(map(json.loads, file.read_text().splitlines())), indent=2))
    notes = import_file(board, file, "ada").notes
    cards = [board.get(f"bd-{number}") for number in (1, 2, 3, 4)]
    assert [card.status for card in cards] == ["open", "open", "closed", "dropped"]
    assert (ready(board), cards[0].acceptance, cards[3].parent) == ([cards[0].id], "It works.", cards[0].id)
    assert (cards[2].evidence.kind, kinds(board, cards[2].id)) == ("imported", ["created", "comment", "imported"])
    assert [re.search(r"\d+ \w+", note)[0] for note in notes] == ["3 issues", "1 link", "2 unfinished"]


@pytest.mark.parametrize(
    ("issues", "offered"),
    [
        pytest.param(
            {"gate": {}, "epic": {"blocks": "gate"}, "part": {"parent-child": "epic"}, "bit": {"parent-child": "part"}},
            ["gate"],
            id="what blocks a parent blocks its children",
        ),
        pytest.param(
            {"epic": {"blocks": "a"}, "a": {"parent-child": "epic"}, "b": {"parent-child": "epic"}},
            ["a", "b"],
            id="an epic that names its own child",
        ),
        pytest.param({"epic": {}, "a": {"parent-child": "epic", "blocks": "epic"}}, ["a"], id="a child after its epic"),
        pytest.param(
            {"e": {}, "f": {}, "a": {"parent-child": "e", "blocks": "f"}, "b": {"parent-child": "f", "blocks": "e"}},
            1,
            id="a loop through two parents",
        ),
        pytest.param(
            {"fan": {}, "a": {"parent-child": "fan"}, "sum": {"waits-for": "fan"}, "b": {"conditional-blocks": "a"}},
            ["a"],
            id="the other blocking links",
        ),
        pytest.param(
            {"note": {"status": "pinned"}, "a": {"blocks": "note"}}, ["a"], id="a pinned issue blocks nothing"
        ),
        pytest.param(
            {
                "a": {"status": "done"},
                "b": {"ephemeral": True},
                "c": {"issue_type": "message"},
                "d": {"is_template": True},
                "e": {"defer_until": "2999-01-01T00:00:00.123456789-08:00"},
                "f": {"parent-child": "e"},
                "g": {"defer_until": "2001-01-01T00:00:00Z", "status": "hooked"},
            },
            ["g"],
            id="what is no work, or not yet",
        ),
    ],
)
def test_the_issues_that_beads_would_offer_are_the_ones_that_are_ready(board, tmp_path, issues, offered):
    kinds_of_link = ("blocks", "parent-child", "waits-for", "conditional-blocks")
    records = [
        {"id": name, **fields, "dependencies": [link(kind, fields[kind]) for kind in kinds_of_link if kind in fields]}
        for name, fields in issues.items()
    ]
    import_file(board, beads_file(tmp_path / "issues.jsonl", records), "ada")
    found = [board.get(card).uid for card in ready(board)]
    assert offered in (found, len(found))


def test_of_two_versions_of_an_issue_the_newer_is_kept(board, tmp_path):
    new = {"id": "a", "status": "closed", "updated_at": "2026-01-01T23:00:00-08:00"}
    old = {"id": "a", "updated_at": "2026-01-02T01:00:00Z"}
    import_file(board, beads_file(tmp_path / "issues.jsonl", [old, new, old]), "ada")
    assert (count(board, Query()), board.get("a").status) == (1, "closed")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no tasks"),
        (b"SQLite format 3\0" + b"x" * 200, "not a whole bevis database"),
        ('{"id": "a"}'.encode("utf-16"), "not UTF-8"),
        (b'{"id": "a", "title": "A"}\n<<<<<<< HEAD\n', "line 2"),
        (b'{"id": "a", "title": "A"}\n{"id": "b"}\n', "line 2 is not a beads issue"),
        (b'{"id": "a", "title": "A"}\n{"id": "a", "title": "B"}\n', "used twice"),
        (b'{"id": "a", "title": "A"}\n{"id": "b", "title": " "}\n', "task b: the task has no title"),
        (b'{"id": "a", "title": "A", "dependencies": [{"depends_on_id": "a"}]}', r"cycle \(a -> a\)"),
        (b'{"format": "doneness-board", "version": 1, "tasks": 2}', "cut short"),
    ],
)
def test_a_bad_file_names_its_fault_and_imports_nothing(board, tmp_path, content, cause):
    (file := tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        import_file(board, file, "ada")
    assert count(board, Query()) == board.ledger.head().seq == 0


def test_an_export_loses_nothing(shop, board, tmp_path):
    done = add(board, "Done", writes("a.md"), "test -s a.md", labels=("x",), forbidden=("tests/",))
    later = add(board, "Later", after=(done,), description="Two\nlines \u2028 🙂")
    finish(board, done)
    edit_task(board, later, "bo", acceptance="Another bar.")
    moves.block(board, later, "bo", "Not now.")
    register_agent(board, Agent("mine", "claude", "opus"), "ada")
    file = tmp_path / "board.jsonl"
    assert shop.doneness("task", "export", file).returncode == 0
    assert shop.doneness("task", "export", file).returncode == 2
    assert import_file(board, file, "ada").imported == 0
    with open_board(Project.create(tmp_path / "other").root) as other:
        import_file(other, file, "ada")
        (header, *records), (header_there, *records_there) = exported(board), exported(other)
        assert other.ledger.entries(kind="verdict") == [], "this ledger does not vouch for runs that it never saw"
    assert (header_there.agents, header_there.history[0]) == (header.agents, header.history[0])
    assert records[0].history[-1].result.runs
    for ours, theirs in zip(records, records_there, strict=True):
        assert theirs.history[:-1] == ours.history
        evidence = ours.task.evidence and replace(ours.task.evidence, kind="imported")
        assert theirs.task == replace(ours.task, start=theirs.task.start, evidence=evidence)
