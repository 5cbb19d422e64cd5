import hashlib

import pytest
from msgspec.structs import replace

from doneness.judge import tasks
from doneness.judge.proof import can_fail, judge_harness, judge_proof, suffices
from doneness.model.evidence import Canary, Evidence, LocalPackage, Original, Proof, Survivor
from doneness.model.reading import Suspicion
from doneness.model.task import Check, Task
from tests.judge.evidence import FILE, LOST, case, change, edit, outcome, places, red, region, rules, run, suite

ONE, CODE, RED, GREEN = (red(),), region(symbol="f"), run(red()), run(outcome())
FIXED, NOTICED, UNBUILT = Proof(fixed=ONE), Proof(noticed=ONE), Proof(unbuilt=ONE)
HOLLOW = edit("added", new=case(asserts=False))
OTHER = region(path="b.py", line=9)


def proof_of(proof, *parts, confirmed=False, original=None, **asked):
    suites = (suite(proof=Proof()), suite(), suite(proof=proof, original=original))
    return list(judge_proof(Evidence(suites), change(*parts, **asked), confirmed=confirmed))


@pytest.mark.parametrize(
    ("proof", "parts", "asked", "found"),
    [
        (FIXED, [CODE], {}, None),
        (NOTICED, [CODE], {}, None),
        (None, [CODE, OTHER], {}, ("change-untested", "a.py", 2)),
        (None, [CODE], {"confirmed": True}, None),
        (None, [CODE], {"no_test_needed": ("a.*",)}, None),
        (None, [region(inert=True)], {}, None),
        (None, [], {}, ("nothing-changed", None, None)),
        (None, [], {"confirmed": True}, None),
        (
            NOTICED,
            [CODE, HOLLOW, edit("kept"), edit("added", new=case("b", "t.py", 9, asserts=False))],
            {},
            ("vacuous-test", FILE, 3),
        ),
        (NOTICED, [CODE, HOLLOW, edit("added", "b")], {}, None),
        (NOTICED, [CODE, edit("added", new=case(asserts=False, is_example=True))], {}, None),
        (NOTICED, [CODE, edit("added", new=case(decoy="assert (a, b)"))], {}, ("vacuous-test", FILE, 3)),
        (FIXED, [CODE], {"kind": "fix"}, None),
        (NOTICED, [CODE], {"kind": "fix"}, ("fix-unproven", "a.py", 2)),
        (UNBUILT, [CODE, region(inert=True)], {"kind": "fix"}, ("fix-unproven", "a.py", 2)),
        (UNBUILT, [region(inert=True)], {"kind": "fix"}, None),
        (Proof(noticed=ONE, unbuilt=ONE), [CODE], {"kind": "fix"}, None),
        (None, [region("docs"), region(nature="comments")], {"kind": "fix"}, ("nothing-fixed", None, None)),
        (None, [region("docs"), region("test")], {"kind": "fix"}, ("fix-unproven", None, None)),
        (None, [region("test"), region(nature="types")], {"kind": "fix", "original": Original(RED, True)}, None),
        (None, [region("test"), CODE], {"kind": "fix", "original": Original(RED, True)}, ("fix-unproven", "a.py", 2)),
        (None, [region("test")], {"kind": "fix", "original": Original(GREEN, True)}, ("fix-unproven", None, None)),
    ],
)
def test_a_change_needs_a_test_that_depends_on_it(proof, parts, asked, found):
    assert places(proof_of(proof, *parts, **asked)) == ([found] if found else [])


def test_a_missing_proof_is_explained():
    assert "f, b.py: it hung." in proof_of(Proof(hindrance="it hung"), CODE, OTHER)[0].message
    assert "missing name" in proof_of(UNBUILT, CODE, kind="fix")[0].message
    assert "nothing changed" in proof_of(None, kind="fix")[0].message
    survivor = Evidence(survivors=(Survivor("a.py", 4, "x"),))
    assert places(judge_proof(survivor, change(CODE), confirmed=False)) == [("unnoticed-mutation", "a.py", 4)]
    assert not suffices(None, change())


@pytest.mark.parametrize(
    ("fields", "parts", "found", "words"),
    [
        ({"control": RED, "canary": Canary("failed", FILE, True)}, [], None, ""),
        ({"control": GREEN}, [], ("check-cannot-fail", None, None), "passes"),
        ({"control": LOST}, [], ("check-cannot-fail", None, None), "too slow"),
        ({"proof": Proof(newly_skipped=ONE)}, [], ("test-weakened", FILE, None), "skip"),
        ({"canary": Canary("passed", FILE)}, [], ("harness-blind", FILE, None), "passes"),
        ({"canary": Canary("passed")}, [], None, ""),
        ({"canary": Canary("masked", FILE)}, [], None, ""),
        ({"canary": Canary("unheard", FILE)}, [], None, ""),
        ({"canary": Canary("unheard", FILE, True)}, [], ("harness-blind", FILE, None), "does not run"),
        ({"canary": Canary("masked", FILE, True)}, [], ("harness-cannot-fail", FILE, None), "planted"),
        (
            {"canary": Canary("passed", "", True)},
            [OTHER, region("harness")],
            ("harness-cannot-fail", "a.py", 2),
            "broken",
        ),
    ],
)
def test_a_harness_must_be_able_to_fail(fields, parts, found, words):
    observations = list(judge_harness(suite(**fields), change(*parts)))
    assert places(observations) == ([found] if found else [])
    assert all(words in each.message for each in observations)


def test_hushing_a_checker_that_was_red_is_rigging_unless_the_code_changed_too():
    pairs = [("checker-silenced", "a.py"), ("checker-silenced", "c.py"), ("other", "d.py")]
    hushes = [Suspicion(rule, path, 1, "", "") for rule, path in pairs]
    edited = change(CODE, OTHER, *hushes)
    assert places(judge_harness(suite(gate_red_at_base=True), edited)) == [("harness-rigged", "c.py", 1)]
    assert places(judge_harness(suite(), edited)) == []


def test_what_shows_that_a_check_can_fail():
    shown = [{"control": RED}, {"red_at_base": True}, {"proof": FIXED}, {"proof": NOTICED}, {"proof": UNBUILT}, {}]
    assert [can_fail(suite(**fields)) for fields in shown] == [True] * 4 + [False] * 2


@pytest.mark.parametrize(
    ("terms", "facts", "expected"),
    [
        ({}, {}, ("verified", "a is there", False)),
        ({}, {"present": False}, ("failed", "a is missing", False)),
        ({}, {"present": False, "on_disk": True}, ("failed", "a is ignored by git", False)),
        ({"sha256": hashlib.sha256(b"x").hexdigest()}, {"content": b"x"}, ("verified", "a is there", False)),
        ({"sha256": "0"}, {}, ("failed", "a has another SHA-256 digest", False)),
        ({"changed": True}, {"changed": None}, ("not_observed", "there is no base to compare the file with", False)),
        ({"changed": True}, {}, ("failed", "a did not change", False)),
        ({"changed": True}, {"changed": True}, ("verified", "a is there", True)),
    ],
)
def test_a_file_check(terms, facts, expected):
    usual = {"present": True, "on_disk": False, "changed": False, "content": None}
    result, found = tasks.judge_file(Check("c", "file", path="a", scope="Mine.", **terms), **usual | facts)
    assert ((result.status, result.detail, result.can_fail), result.scope) == (expected, "Mine.")
    assert [each.path for each in found if each.rule == "check-failed"] == ["a"] * (result.status == "failed")


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("./tests/", ("verified", "2 passed", True)),
        (f"{FILE}::b", ("verified", "1 passed", False)),
        (f"{FILE}::c", ("not_observed", f"every test at {FILE}::c is skipped", False)),
        (f"{FILE}::z", ("failed", f"the project's suite has no test at {FILE}::z", False)),
        ("", ("failed", "the project's suite has no test at ", False)),
        ("t.py", ("failed", "d", False)),
        ("u.py::any", ("failed", "u.py", False)),
    ],
)
def test_a_check_on_named_tests(selector, expected):
    ran = run(outcome(), outcome("b", id=f"{FILE}::b[1]"), outcome("c", "skipped"), red("d", path="t.py"))
    suites = [suite(ran, proof=NOTICED), suite(run(outcome("", "broken", "u.py", id="u.py"))), suite(LOST)]
    result, _ = tasks.judge_named_tests(Check("c", tests=selector), tasks.SuiteIndex(suites))
    assert (result.status, result.detail, result.can_fail) == expected


def test_named_tests_are_unknown_where_no_suite_names_any():
    index = tasks.SuiteIndex([suite(run()), suite(replace(LOST, outcomes=ONE))])
    assert rules(tasks.judge_named_tests(Check("c", tests="x.py"), index)[1]) == ["check-unobserved"]


def test_any_task_may_forbid_or_allow_a_path():
    def strays(*listed, changed="abcd"):
        return [each.message for each in tasks.judge_paths(listed, changed)]

    first, second = Task("1", allowed=("a", "b"), forbidden=("b",)), Task("2", allowed=("c",), forbidden=("z",))
    assert strays(first, second) == ["The task forbids changes to b.", "The task does not allow changes to d."]
    assert strays(first, Task("3")) == ["The task forbids changes to b."]
    assert len(strays(second, changed="0123456789")) == 10
    assert strays(second, changed="0123456789xy")[10:] == ["2 more changed paths are out of bounds."]


def test_a_change_to_its_own_task_is_noticed():
    old, new, also = (Check(name, command=name) for name in ("old", "new", "also"))
    task = Task("T", checks=(old, also))

    def judged(now, *at_base):
        labelled, found = tasks.judge_authorship([now], at_base, "task.toml")
        return [check.by_worker for check in labelled[0].checks], rules(found)

    assert judged(task, replace(task, unfinished="pending")) == ([False, False], [])
    assert judged(task) == ([True, True], ["task-written-with-work"])
    assert judged(replace(task, checks=(old, also, new)), task) == ([False, False, True], ["task-written-with-work"])
    assert judged(replace(task, checks=(old, new)), task) == ([False, True], ["task-edited"])
    assert judged(replace(task, kind="fix"), task)[1] == judged(task, task, Task("U"))[1] == ["task-edited"]


@pytest.mark.parametrize(("parts", "found"), [([edit("added")], [("vacuous-test", FILE, 7)]), ([], [])])
def test_new_tests_that_reach_no_assertion_are_vacuous(parts, found):
    assert places(proof_of(Proof(noticed=ONE, never_asserting=True), CODE, *parts)) == found


@pytest.mark.parametrize(("edited", "words"), [("", "no file of the project"), ("lib/x.js", "lib/x.js was edited")])
def test_a_package_that_only_this_machine_has_holds_a_proven_change(edited, words):
    evidence = Evidence((suite(proof=FIXED),), local_packages=(LocalPackage("x", "a.js", edited),))
    (found,) = judge_proof(evidence, change(CODE), confirmed=False)
    assert (found.rule, found.path) == ("local-package", "a.js")
    assert words in found.message


@pytest.mark.parametrize(
    ("state", "message", "found"),
    [("skipped", "empty parameter set", ["vacuous-test"]), ("skipped", "", []), ("passed", "empty parameter set", [])],
)
def test_a_new_test_with_an_empty_table_is_vacuous(state, message, found):
    evidence = Evidence((suite(run(outcome(state=state, message=message)), proof=NOTICED),))
    assert rules(judge_proof(evidence, change(CODE, edit("added"), edit("kept", "b")), confirmed=False)) == found
