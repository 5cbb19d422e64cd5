import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from doneness.board import claims, moves
from doneness.board.board import NoSuchTaskError, open_board
from doneness.board.closing import close_task, run_checks
from doneness.board.listing import Query, briefs, count, described
from doneness.board.terms import add_checks, edit_task
from doneness.errors import InputError, RefusedError
from doneness.model.task import Check
from tests.board.support import add, finish, kinds, ready, writes
from tests.support import Project


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"acceptance": " \n"}, "--accept TEXT"),
        ({"title": " "}, "no title"),
        ({"title": "x" * 501}, "over 500"),
        ({"title": "caf\udce9"}, "not UTF-8"),
        ({"priority": 9}, "no priority 9"),
        ({"after": ("7",)}, "no task '7'"),
    ],
)
def test_a_task_that_is_not_whole_is_refused_and_leaves_nothing(board, fields, cause):
    with pytest.raises(InputError, match=cause):
        add(board, **fields)
    assert count(board, Query()) == board.ledger.head().seq == 0


def test_ready_follows_priority_prerequisites_and_children(shared_board):
    board = shared_board
    parent = add(board, "Parent", writes("p.md"))
    first = add(board, "First", writes("a.md"), parent=parent)
    second = add(board, "Second", writes("b.md"), parent=parent, after=(first,))
    urgent = add(board, "Urgent", priority=0)
    assert ready(board) == [urgent, first]
    assert board.get("1.2").id == board.get("#3").id == second
    finish(board, first)
    assert ready(board) == [urgent, second]
    finish(board, second)
    assert ready(board) == [urgent, parent]
    moves.reopen(board, first, "ada", "not right")
    assert ready(board) == [urgent, first]


@pytest.mark.parametrize("ref", ["", "0", "9", "1.1", "1.0", "1; DROP TABLE cards", "9" * 40, "\0", "\udce9"])
def test_an_unknown_id_names_the_command_that_lists_them(shared_board, ref):
    add(shared_board)
    with pytest.raises(NoSuchTaskError, match="doneness task list"):
        shared_board.get(ref)


def test_cycles_are_refused_through_prerequisites_and_parents(shared_board):
    board = shared_board
    one = add(board)
    two = add(board, after=(one,))
    three = add(board, after=(two,))
    for task, change in [(one, {"after": (three,)}), (one, {"after": (one,)}), (three, {"parent": one})]:
        with pytest.raises(RefusedError, match="cycle"):
            edit_task(board, task, "ada", **change)
    with pytest.raises(RefusedError, match="cycle"):
        add(board, parent=one, after=(three,))
    assert (ready(board), count(board, Query())) == ([one], 3)
    edit_task(board, two, "ada", after=())
    assert ready(board) == [one, two]


def test_search_labels_and_paging(shared_board):
    board = shared_board
    add(board, "Größe 100%", labels=("api", "needs docs"))
    add(board, "Size 100 kB", labels=("apis",), description="a_b\0")
    add(board, "Other", "make größe")

    def found(**query):
        return [brief.id for brief in briefs(board, Query(**query))]

    assert found(search="GRÖSSE") == ["1", "3"]
    assert found(search="100%") == found(labels=["API"]) == found(labels=["api", "needs docs"]) == ["1"]
    assert found(search="kb size") == found(search="_") == ["2"]
    assert [found(limit=2, page=page) for page in (1, 2, 3)] == [["1", "2"], ["3"], []]


def test_of_many_who_claim_one_task_exactly_one_gets_it(shared_board):
    task = add(shared_board)

    def claim(_):
        with open_board(shared_board.repo.root) as own:
            try:
                return claims.claim_task(own, task, "the same name").status
            except RefusedError as error:
                return "holds it" in str(error)

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(claim, range(8)), key=str) == [True] * 7 + ["claimed"]


def test_only_a_lapsed_lease_is_reclaimed(shared_board):
    board = shared_board
    lapsed, renewed, taken_over = add(board), add(board), add(board)
    for task in (taken_over, lapsed, renewed):
        claims.claim_task(board, task, "wes", lease=0.01)
    claims.renew(board, renewed, "wes")
    time.sleep(0.02)
    assert claims.claim_task(board, taken_over, "bo").workers == ("wes", "bo")
    assert [card.id for card in claims.reclaim(board, "ada")] == ready(board) == [lapsed]
    with pytest.raises(RefusedError, match="wes holds task 2, not bo"):
        claims.release(board, renewed, "bo")


def test_the_next_task_skips_what_is_assigned_to_others(board):
    add(board, assignee="Bo", priority=0)
    free = add(board)
    assert claims.claim_next(board, "wes").id == free
    assert claims.claim_next(board, "wes") is None
    assert claims.claim_next(board, "bo#2").id == "1"


def test_a_failed_blocking_check_holds_back_everything_downstream(shop, shared_board):
    board = shared_board
    gate = add(board, "Gate", Check("notes", "file", path="NOTES.md", changed=True), blocking=("notes",))
    middle = add(board, "Middle", writes("m.md"), after=(gate,))
    epic = add(board, "Epic", after=(middle,))
    leaf, apart = add(board, "Leaf", writes("l.md"), parent=epic), add(board, "Apart")
    assert ready(board) == [gate, leaf, apart], "a check that never ran holds nothing"
    finish(board, gate)
    finish(board, middle)
    shop.write({"NOTES.md": None})
    run_checks(board, gate, "ada")
    late = add(board, "Late", after=(middle,))
    assert ready(board) == [apart]
    assert "check run 1" in described(board, board.get(late)).not_ready_reason
    for refused in (claims.claim_task, close_task):
        with pytest.raises(RefusedError, match="blocking check notes of task 1 failed"):
            refused(board, leaf, "wes")
    shop.write({"NOTES.md": "back\n"})
    run_checks(board, gate, "ada")
    assert ready(board) == [leaf, apart, late]


def test_requeueing_lets_a_worker_at_its_own_failed_gate(board):
    task = add(board)
    add_checks(board, task, "ada", [writes("NOTES.md")], blocking=True)
    run_checks(board, task, "ada")
    assert ready(board) == []
    moves.requeue(board, task, "ada")
    assert ready(board) == [task]


def test_blocked_is_sticky_and_says_how_to_requeue(board):
    task = add(board)
    with pytest.raises(InputError, match="--reason"):
        moves.block(board, task, "ada", " ")
    moves.block(board, task, "ada", "no database")
    with pytest.raises(RefusedError, match=r"no database.*doneness task requeue 1$"):
        claims.claim_task(board, task, "wes")
    moves.requeue(board, task, "ada")
    assert kinds(board, task) == ["created", "blocked", "requeued"]


def test_dropping_a_task_never_releases_what_needs_it(board):
    needed = add(board)
    add(board, after=(needed,))
    with pytest.raises(RefusedError, match="task 2 needs task 1"):
        moves.drop(board, needed, "wes", "too hard")
    moves.drop(board, "2", "ada", "not wanted")
    assert moves.drop(board, needed, "ada", "not wanted").status == "dropped"


def test_the_old_bar_is_kept_and_cannot_be_emptied(board):
    task = add(board, acceptance="All rows load.")
    with pytest.raises(InputError, match="acceptance bar"):
        edit_task(board, task, "ada", acceptance="")
    edit_task(board, task, "ada", acceptance="Some rows load.")
    [edit] = board.history(task)[-1].edits
    assert (edit.what, edit.old, edit.new) == ("acceptance", "All rows load.", "Some rows load.")


def test_a_rewritten_record_is_noticed(shop, board):
    task = add(board, "Task", "make test")
    board.database.execute("UPDATE entries SET body = replace(body, 'make test', 'true')")
    with pytest.raises(RefusedError, match="was altered"):
        close_task(board, task, "wes")
    assert shop.doneness("ledger", "check").returncode != 0


def test_projects_that_share_a_database_have_separate_boards(shared_board, tmp_path):
    add(shared_board, "Ours")
    with open_board(Project.create(tmp_path / "other").root) as other:
        assert add(other, "Theirs") == "1"
        assert (other.get("1").title, shared_board.get("1").title, count(other, Query())) == ("Theirs", "Ours", 1)


def test_a_board_outlives_a_move_of_its_repository(shop, board):
    add(board, "Kept")
    board.database.close()
    with open_board(shop.root.rename(shop.root.with_name("moved"))) as moved:
        assert ready(moved) == ["1"]


def test_the_command_line_keeps_to_the_fixed_interface(shop):
    title = "$(touch pwned) \x1b]0;title\x07"
    task = shop.json("task", "add", title, "--accept", "Notes exist.", "--check", "test -s NOTES.md")
    assert (task["id"], task["title"], task["status"]) == ("1", title, "open")
    assert shop.json("task", "add", "Next", "--accept", "x", "--check", "true", "--after", "1")["after"] == ["1"]
    assert [each["id"] for each in shop.json("task", "ready")] == ["1"]
    assert "\x1b" not in shop.doneness("task", "list").stdout + shop.doneness("task", "show", "1").stdout
    assert shop.json("task", "claim", "1", "--actor", "wes")["status"] == "claimed"
    assert shop.doneness("task", "close", "1", "--actor", "wes").returncode == 1
    shop.write({"NOTES.md": "Notes\n"})
    assert shop.json("task", "close", "1", "--actor", "wes")["status"] == "closed"
    refused = shop.doneness("task", "confirm", "1", "--actor", " WES", "--json")
    assert refused.returncode == 1
    assert "--actor NAME" in refused.stdout
    assert shop.json("task", "confirm", "1", "--actor", "bo")["status"] == "confirmed"
    assert [each["status"] for each in shop.json("task", "list")] == ["confirmed", "open"]
