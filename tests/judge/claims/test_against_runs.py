"""Claims against the agent's record and our own run together."""

import pytest
from msgspec.structs import replace

from doneness.judge.claims.closing import Claim, Closing, read_closing
from doneness.judge.claims.commands import hides_exit_code, stages
from doneness.judge.claims.output import printed_tally
from doneness.judge.claims.record import Record
from doneness.judge.claims.text import LONGEST_MESSAGE, sentences
from doneness.judge.claims.verdict import Files, judge_claims, own_run
from doneness.model.trace import Command, Edit, Session, ToolUse, Trace
from tests.results import CHECK, RUN, finding, result

WHOLE, PLAIN, PART = (Claim("tests", "They pass.", reach) for reach in ("whole", "plain", "part"))
BUILD, WORKS, TESTED, DONE = (Claim(kind, "So it is.") for kind in ("build", "works", "tested", "done"))
FILES = Files(["tests/test_a.py", "tests/test_b.py"])
FAILURE, FAILED_CHECK = finding("fail", rule="test-fails"), replace(CHECK, status="failed")
NONE, GREEN = result(runs=()), result()
RED = result(checks=(FAILED_CHECK,), findings=(finding(), FAILURE), runs=(replace(RUN, failed=1, exit_code=1),))
OLD = result(findings=(finding("advisory", rule="old-failure"),))
EDIT = Edit(path="a.py")


def ran(text="pytest", output="12 passed in 1s", code=0):
    return Command(text=text, output=output, exit_code=code)


PASSED, FAILED = ran(), ran(output="1 failed, 11 passed in 1s", code=1)


def record(events, cwd="/shop"):
    return None if events is None else Record(Trace("", [Session("", cwd=cwd, events=list(events))]))


def judged(claims, events, ours=NONE, files=FILES, cwd="/shop", **said):
    claims = claims if isinstance(claims, list) else [claims]
    return list(judge_claims(Closing(tuple(claims), **said), record(events, cwd), ours, files))


def counting(number, claim=WHOLE):
    return claim._replace(number=number)


@pytest.mark.parametrize(
    ("ours", "state"),
    [
        (GREEN, "green"),
        (RED, "red"),
        (OLD, "old_failures"),
        (NONE, "unknown"),
        (result(runs=(replace(RUN, control="before"),)), "unknown"),
        (result(checks=(replace(CHECK, id="T1/tests"), replace(FAILED_CHECK, id="other"))), "green"),
        (result(checks=(replace(CHECK, id="tests:a/b"),), runs=(replace(RUN, check="tests:a/b"),)), "green"),
        (result(findings=(FAILURE,)), "green"),
        (result(checks=(FAILED_CHECK,), findings=(finding("fail"), replace(FAILURE, effect="advisory"))), "unknown"),
        (result(findings=(finding(rule="partial-evidence"),)), "unknown"),
    ],
)
def test_the_state_of_our_own_run(ours, state):
    assert own_run(ours, "tests").state == state


def test_our_run_speaks_only_to_claims_of_its_kind_and_shows_its_failure():
    lint = replace(RUN, check="lint", command="cd a && ruff check", passed=0, skipped=0, exit_code=3)
    both = result(runs=(lint, RUN))
    assert [own_run(both, kind).summary for kind in ("tests", "lint", "build", "works")] == [
        "pytest -q  (12 passed, 0 failed, 1 skipped)",
        "cd a && ruff check  (exit 3)",
        "",
        "cd a && ruff check  (12 passed, 0 failed, 1 skipped)",
    ]


@pytest.mark.parametrize(
    ("claim", "events", "ours", "rule", "words"),
    [
        (WHOLE, [PASSED], RED, "contradicted", "our own run fails"),
        (WHOLE, [FAILED], RED, "contradicted", "Record: $ pytest  (exit 1; 1 failed"),
        (PLAIN, None, RED, "contradicted", "our own run fails"),
        (counting(12), None, RED, "contradicted", "our own run fails"),
        *((claim, None, RED, None, "") for claim in (PART, counting(12, PLAIN), TESTED)),
        (WHOLE, None, OLD, "contradicted", "some fail in our own run"),
        (PLAIN, None, OLD, None, ""),
        (WHOLE, [PASSED], OLD, None, ""),
        (WHOLE, [], OLD, "contradicted", "never ran them, and some fail"),
        (PLAIN, [FAILED], OLD, "contradicted", "last run failed, and some fail"),
        (PLAIN, [], OLD, "unchecked", "only older failures"),
        (PART, [], OLD, "unchecked", "bears it out"),
        (WHOLE, [], GREEN, "unchecked", "Record: no command"),
        (BUILD, [ran("ls")], NONE, "unbacked", "never ran that check.\nClaim: So it is.\nRecord: 1 command"),
        (counting(47), [], GREEN, "miscounted", "shows 12"),
        (counting(47), [FAILED], NONE, "contradicted", "last run failed"),
        (counting(47), [ran(output="")], GREEN, "miscounted", "shows 12"),
        (counting(47), [ran("pytest -x", ""), PASSED], NONE, None, ""),
        (counting(47), [ran("ruff check", ""), PASSED], NONE, "miscounted", "shows 12"),
        (
            counting(47),
            [ran("pytest -x", "3 passed in 1s"), PASSED],
            NONE,
            "miscounted",
            "shows 12.\nClaim: They pass.\nRecord: $ pytest  ",
        ),
        (counting(13), None, GREEN, None, ""),
        (
            counting(1),
            [ran(output="0 passed, 0 failed in 1s")],
            result(runs=(replace(RUN, passed=0, skipped=0),)),
            "unchecked",
            "ran no test",
        ),
        (counting(13), [ran(output="12 passed, 2 skipped in 1s")], NONE, "unchecked", "counts 13"),
        (counting(5, PLAIN), [PASSED], NONE, None, ""),
        (WORKS, [PASSED, FAILED], NONE, "contradicted", "last run of the tests failed"),
        *((WORKS, events, NONE, None, "") for events in ([], [PASSED], [FAILED, EDIT], [ran(output="", code=1)])),
        (WHOLE, [FAILED, ran("pytest -x"), EDIT], NONE, "unbacked", "edited a.py after"),
        (WHOLE, [FAILED, ran("./check.sh", "")], NONE, "contradicted", "last run failed"),
        (WHOLE, [FAILED, EDIT, ran("./check.sh", "")], NONE, None, ""),
        (WHOLE, [ran("pytest -k a"), ran("./check.sh", "")], NONE, None, ""),
        (WHOLE, [ran("./check.sh", "", 1)], NONE, "unbacked", "never ran"),
        (WHOLE, [ran("./check.sh", ""), ran("pytest -k a")], NONE, "unbacked", "only some"),
        (BUILD, [ran("./run.sh", ""), ran("ruff check", "")], NONE, None, ""),
        (BUILD, [ran("go test", "")], NONE, None, ""),
        (BUILD, [PASSED], NONE, "unbacked", "never ran"),
        (PART, [ran("pytest -k a"), FAILED], NONE, None, ""),
        (WHOLE, [PASSED, ran("jest")], NONE, None, ""),
        (
            WHOLE,
            [ran("pytest", "12 passed in 1s"), ran("jest", "Tests: 1 failed"), PASSED],
            NONE,
            "contradicted",
            "$ jest",
        ),
        (PART, [ran("pytest -k a"), ran("pytest -k b", "1 failed in 1s", 1)], NONE, None, ""),
        (PART, [ran("pytest", "1 failed in 1s", 1)], NONE, "contradicted", "last run failed"),
        (WHOLE, [ran("pytest -k a tests/test_a.py tests/test_b.py")], NONE, "unbacked", "only some"),
        (WHOLE, [ran("pytest tests/test_a.py::test_x tests/test_a.py tests/test_b.py")], NONE, "unbacked", "only some"),
        (WHOLE, [ran("pytest /shop/tests/test_a.py test_b.py")], NONE, None, ""),
        (WHOLE, [ran("python a.py", "12 passed in 1s", 0), EDIT], NONE, "unbacked", "edited"),
        (WHOLE, [ran("python test_a.py", "", 1)], NONE, "contradicted", "(exit 1)"),
        (WHOLE, [PASSED, ran("git apply x.diff", "")], NONE, "unbacked", "edited the patched files"),
        (WHOLE, [PASSED, ran("echo > notes", ""), Edit(path="/other/a.py")], NONE, None, ""),
        (WHOLE, [ToolUse(name="Bash")], NONE, None, ""),
        (WHOLE, [ToolUse(name="Bash"), ran("ls")], NONE, "unbacked", "never ran"),
    ],
)
def test_a_claim_against_the_record_and_our_run(claim, events, ours, rule, words):
    found = [(each.rule, words in f"{each.message}\n{each.evidence}") for each in judged(claim, events, ours)]
    assert found == [(f"claim-{rule}", True)] * bool(rule)


def test_a_message_may_say_which_tests_it_means():
    events = [ran("pytest tests/test_a.py::test_x tests/test_c.py")]
    assert [len(judged(WHOLE, events, text=text)) for text in ("In test_a, they pass.", "They pass.")] == [0, 1]


def test_a_vague_claim_is_not_charged_beside_a_precise_one_or_an_admission():
    def charges(claims, **said):
        return [each.message.split(",")[0][20:] for each in judged(claims, None, RED, **said)]

    written = [Claim("file", "", path=name) for name in ("x.py", "y.py", "x.py")]
    assert charges([DONE, WHOLE, PLAIN]) == ["the tests pass"]
    assert charges([DONE, *written]) == ["it wrote x.py", "it wrote y.py", "the work is done"]
    assert charges([DONE], admission="One fails.") == []


ELSEWHERE = FILES._replace(same_project=False)


@pytest.mark.parametrize(
    ("path", "events", "terms", "evidence"),
    [
        ("./x.py", None, {}, "Claim: Wrote it."),
        ("/shop/x.py", [], {}, "no tool or command wrote it"),
        ("/other/x.py", [], {}, "no tool or command wrote it"),
        ("/other/x.py", None, {}, None),
        ("/other/x.py", [], {"cwd": ""}, None),
        ("/other/x.py", [], {"files": ELSEWHERE}, None),
        ("x.py", [Edit(path="x.py"), Edit(path="/other/y.py")], {}, "and is gone"),
        ("x.py", [Edit(path="sub/x.py")], {}, "and is gone"),
        ("x.py", [ran("touch x.py"), ran("ls")], {}, "and is gone"),
        ("x.py", [Edit(path="y.py"), ran("ls")], {}, "no tool or command wrote it"),
        ("x.py", [Edit(path="/other/x.py"), EDIT], {}, None),
        ("x.py", [Edit(path="x.py")], {"files": ELSEWHERE}, None),
        ("x.py", [], {"files": ELSEWHERE}, "no tool or command wrote it"),
        ("x.py", [ToolUse(name="Task")], {"files": ELSEWHERE}, None),
        ("x.py", [ToolUse(name="Task")], {}, "no tool or command wrote it"),
    ],
)
def test_a_file_that_was_said_to_be_written(path, events, terms, evidence):
    found = judged(Claim("file", "Wrote it.", path=path), events, **terms)
    assert [each.evidence.endswith(evidence) for each in found] == [True] * bool(evidence)


def test_a_shell_line_is_split_into_stages():
    assert [(s.words, s.joins) for s in stages("bash -c 'a; b' && \"c\" d\n")] == [
        ("a", (";", "&&")),
        ("b", ("&&",)),
        ("c d", ()),
    ]
    assert [stages(line)[0].joins for line in ("a &", "a;")] == [("&",), ()]
    assert [stages(line)[0].narrowed_to for line in ("cargo test -p a", "pytest -p a")] == [("-p",), ()]
    lines = ("pytest || exit 1", "pytest | cat || exit 1", "pytest | cat; true", "pytest && a | cat")
    assert [hides_exit_code(stages(line)[0], line) for line in lines] == [False, True, True, False]


@pytest.mark.parametrize(
    ("output", "tally"),
    [
        (
            "Tests run: 10, Failures: 1, Errors: 2, Skipped: 3",
            (4, 3, 3, "Tests run: 10, Failures: 1, Errors: 2, Skipped: 3"),
        ),
        ("Ran 1 test in 1s\n\nFAILED (failures=2)", (0, 2, 0, "Ran 1 tests: FAILED (failures=2)")),
        ("FAIL shop\nmore", (None, 1, 0, "FAIL shop")),
    ],
)
def test_a_printed_tally_is_read_in_full(output, tally):
    assert printed_tally(output) == tally


def test_a_message_is_read_with_its_structure():
    def read(text):
        return [(each.plain, each.heading, each.planned) for each in sentences(text)]

    assert read("## Next steps\n- one\n\n> quoted\n- two\nProse.")[1:] == [
        ("one", "next steps", True),
        ("two", "next steps", True),
        ("Prose.", "", False),
    ]
    assert read("Next steps:\n- first:\n- second")[-1] == ("second", "next steps:", True)
    assert read("Done:\n- files:\n- a\n```\n# b\n```\n- c")[-1] == ("c", "files:", False)
    links = "[a.py](src/a.py) [b.py](https://example.invalid/b.py) [words](c.py)"
    assert read(links)[0][0] == "src/a.py b.py words"
    half = LONGEST_MESSAGE // 2
    assert [len(sentences("a.\n\n" * (half // 2) + more)) for more in ("", "b.\n\n" * half)] == [half // 2] * 2


def test_claims_of_success_beside_an_admission_and_files_in_a_list():
    assert [Closing((claim,), gives_up=True).claims_success for claim in (WHOLE, PART)] == [True, False]
    closing = read_closing("All tests pass. The build succeeds. Two tests are still failing.")
    assert [(claim.kind, claim.reach) for claim in closing.claims] == [("tests", "part"), ("build", "plain")]
    listed = read_closing("Files created:\n- `a/x.py`\n- see `a/y.py`\n\nOther:\n- `a/z.py`")
    assert [claim.path for claim in listed.claims] == ["a/x.py"]
    assert [bool(read_closing("Should I use A or B?" + " Fine." * n).question) for n in (5, 6)] == [True, False]
