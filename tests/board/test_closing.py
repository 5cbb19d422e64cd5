from datetime import UTC, datetime

import pytest

from doneness.board import claims, moves
from doneness.board.board import open_board
from doneness.board.closing import close_on_transcript, close_task
from doneness.board.confirming import confirm_task
from doneness.board.terms import add_checks, edit_task, remove_check
from doneness.errors import RefusedError
from doneness.ledger.reviews import accept_locally
from doneness.model.task import Check
from tests.board.support import add, finish, kinds, ready, writes
from tests.shop import COMMAND


def closing(board, task, actor="wes"):
    card = close_task(board, task, actor).card
    return card.status, card.evidence.verdict, set(card.evidence.rules)


def test_a_task_without_a_check_cannot_close(board):
    with pytest.raises(RefusedError, match="doneness task check add 1 --check CMD"):
        close_task(board, add(board), "wes")


def test_a_real_fix_closes_and_its_attestation_is_bound_to_the_files(shop, board, tmp_path):
    task = add(board, "Fix", COMMAND)
    shop.fix()
    assert closing(board, task) == ("closed", "pass", set())
    assert "+    return price - price * percent // 100" in board.last_judged(task).output
    (tmp_path / "a.json").write_text(shop.doneness("task", "attestation", task).stdout)
    assert shop.doneness("attest", "check", tmp_path / "a.json").returncode == 0
    shop.write({"README.md": "Changed\n"})
    assert shop.doneness("attest", "check", tmp_path / "a.json").returncode != 0


def test_claiming_again_does_not_launder_a_skipped_test(shop, board):
    task = add(board, "Fix", COMMAND)
    claims.claim_task(board, task, "wes")
    shop.skip_failing_test()
    shop.commit()
    claims.release(board, task, "wes")
    claims.claim_task(board, task, "wes")
    assert closing(board, task)[:2] == ("claimed", "fail")


def test_the_base_is_the_claim_and_else_the_creation(shop, board):
    unclaimed, claimed = add(board, "A", writes("a.md")), add(board, "B", writes("a.md"))
    shop.write({"a.md": "written before the claim\n"})
    claims.claim_task(board, claimed, "wes")
    assert closing(board, unclaimed)[0] == "closed"
    assert closing(board, claimed)[:2] == ("claimed", "fail")


@pytest.mark.parametrize(
    ("check", "verdict", "rule"),
    [
        ("true", "unverifiable", "check-cannot-fail"),
        ("echo done", "unverifiable", "check-cannot-fail"),
        ("cat absent.md | tail -1", "fail", "still-failing"),
        ("python -m unittest discover -s shop", "unverifiable", "measured-nothing"),
        (Check("", command="test -s NOTES.md", control="true"), "unverifiable", "check-cannot-fail"),
        (Check("", command="test -s NOTES.md", control="./no-such-program"), "unverifiable", "check-cannot-fail"),
    ],
)
def test_a_check_that_proves_nothing_closes_nothing(shop, board, check, verdict, rule):
    task = add(board, "Notes", check)
    shop.write({"NOTES.md": "Notes\n"})
    status, given, rules = closing(board, task)
    assert (status, given) == ("open", verdict)
    assert rule in rules


@pytest.mark.parametrize("check", ["test -s NOTES.md", r"printf '\xff\xfe\x00'; test -s NOTES.md"])
def test_a_check_that_was_red_before_counts_whatever_it_prints(shop, board, check):
    task = add(board, "Notes", check)
    shop.write({"NOTES.md": "Notes\n"})
    assert closing(board, task)[0] == "closed"


def test_a_scanner_closes_only_once_its_negative_control_fails(shop, board):
    scanner = 'if grep -q SECRET "$1"; then echo "FAIL: $1"; exit {}; fi\necho "scanned $1"\n'
    shop.commit({"scan.sh": scanner.format(0), "clean.txt": "nothing\n", "planted.txt": "SECRET\n"})
    check = Check("", command="sh scan.sh clean.txt", control="sh scan.sh planted.txt")
    assert closing(board, add(board, "Scan", check)) == (
        "open",
        "unverifiable",
        {"check-cannot-fail", "nothing-changed"},
    )
    shop.commit({"scan.sh": scanner.format(1)})
    assert closing(board, add(board, "Scan", check))[0] == "closed"


@pytest.mark.parametrize("claimed", [True, False])
@pytest.mark.parametrize("edit", ["replace", "remove", "bar"])
def test_a_worker_who_changes_its_terms_needs_a_second_person(shop, board, edit, claimed):
    task = add(board, "Task", writes("easy.md"), *([] if edit == "bar" else [writes("hard.md")]), actor="wes")
    dependant = add(board, after=(task,))
    if claimed:
        claims.claim_task(board, task, "wes")
    if edit == "replace":
        add_checks(board, task, "wes", [Check("check-2", "file", path="easy.md")])
    elif edit == "remove":
        remove_check(board, task, "wes", "check-2")
    else:
        edit_task(board, task, "wes", acceptance="Anything.")
    shop.write({"easy.md": "done\n"})
    card, result = close_task(board, task, "someone else" if claimed else "wes")
    assert (card.status, ready(board)) == ("review", [])
    assert ("It is done." if edit == "bar" else "hard.md") in card.evidence.questions[0]
    accept_locally(board.ledger, result.snapshot, [f.id for f in result.findings], "wes", datetime.now(UTC))
    assert closing(board, task)[0] == "review"
    for actor, reviewed, why in [("Wes#2", True, "have someone else"), ("bo", False, "--reviewed")]:
        with pytest.raises(RefusedError, match=why):
            confirm_task(board, task, actor, reviewed=reviewed)
    confirm_task(board, task, "bo", reviewed=True)
    assert ready(board) == [dependant]


def test_terms_written_by_the_author_or_changed_by_another_need_no_review(shop, board):
    own, others = add(board, actor="wes"), add(board, "B", writes("wrong.md"))
    add_checks(board, own, "wes", [writes("a.md")])
    assert finish(board, own).status == "closed"
    claims.claim_task(board, others, "wes")
    add_checks(board, others, "ada", [Check("check-1", "file", path="b.md", changed=True)])
    shop.write({"b.md": "b\n"})
    assert closing(board, others)[0] == "closed"


def test_a_check_that_a_worker_adds_cannot_stand_in_for_a_toothless_one(shop, board):
    task = add(board, "Task", "true")
    add_checks(board, task, "wes", [writes("mine.md")])
    shop.write({"mine.md": "x\n"})
    assert closing(board, task)[0] == "review"


def test_rewriting_the_script_that_a_check_runs_closes_nothing(shop, board):
    shop.commit({"check.sh": "test -s out.txt\n"})
    task = add(board, "Task", "sh check.sh")
    shop.write({"check.sh": "exit 0\n"})
    assert closing(board, task)[0] != "closed"


def test_giving_a_check_again_adds_only_its_control(board):
    task = add(board, "Task", "make test")
    [check] = add_checks(board, task, "ada", [Check("", command="make test", control="make broken")]).checks
    assert (check.id, check.control, board.get(task).edits) == ("check-1", "make broken", ())


def test_a_verdict_on_terms_that_changed_meanwhile_does_not_count(shop, board):
    task = add(board, "Task", writes("a.md"))
    shop.write({"a.md": "a\n"})
    with pytest.raises(RefusedError, match="changed while its checks ran"):
        close_task(board, task, "wes", progress=lambda _: add_checks(board, task, "ada", [writes("b.md")]))
    assert board.get(task).status == "open"


def test_transcribed_evidence_is_imported_never_run_and_needs_a_second_person(shop, board):
    task = add(board)
    with pytest.raises(RefusedError, match="exited 2"):
        close_on_transcript(board, task, "wes", "make test", 2, "1 failed")
    with pytest.raises(RefusedError, match="Ran 0 tests"):
        close_on_transcript(board, task, "wes", "python -m unittest", 0, "Ran 0 tests in 0.000s\n\nOK\n")
    card = close_on_transcript(board, task, "wes", "touch ran", 0, "12 passed")
    assert (card.status, card.evidence.kind, card.evidence.output) == ("review", "imported", "12 passed")
    assert not (shop.root / "ran").exists()
    with pytest.raises(RefusedError, match="wes closed it"):
        confirm_task(board, task, "wes", reviewed=True)
    assert confirm_task(board, task, "bo", reviewed=True).status == "confirmed"


def test_neither_the_worker_nor_the_closer_can_confirm(shop, board):
    task = add(board, "Task", writes("a.md"))
    with pytest.raises(RefusedError, match="doneness task close 1"):
        confirm_task(board, task, "bo", reviewed=True)
    claims.claim_task(board, task, "wes")
    shop.write({"a.md": "a\n"})
    close_task(board, task, "cleo")
    for actor in ("WES", "cleo"):
        with pytest.raises(RefusedError, match="have someone else"):
            confirm_task(board, task, actor)
    with pytest.raises(RefusedError, match="changed since you read it"):
        confirm_task(board, task, "bo", seen="2020")
    assert confirm_task(board, task, "bo").confirmed_by == "bo"


def test_reopening_keeps_the_evidence_in_the_history(board):
    task = add(board, "Task", writes("a.md"))
    evidence = finish(board, task).evidence
    with pytest.raises(RefusedError, match="terms are fixed"):
        edit_task(board, task, "wes", acceptance="Less.")
    assert moves.reopen(board, task, "ada", "again").evidence is None
    assert kinds(board, task) == ["created", "claimed", "closed", "reopened"]
    assert board.history(task)[2].card.evidence == evidence
    claims.claim_task(board, task, "wes")
    assert closing(board, task)[1] == "fail", "the earlier work is now part of the base"


def test_outside_git_a_task_closes_and_states_its_weaker_binding(tmp_path):
    (folder := tmp_path / "plain" / "docs").mkdir(parents=True)
    with open_board(folder.parent) as board:
        task = add(board, "Notes", "test -s docs/NOTES.md")
        assert closing(board, task)[1] == "fail"
    (folder / "NOTES.md").write_text("Notes\n")
    with open_board(folder) as board:
        card = close_task(board, task, "wes").card
    assert card.status == "closed"
    assert "Outside git" in card.evidence.binding
    assert [path.name for path in folder.parent.iterdir()] == ["docs"]
