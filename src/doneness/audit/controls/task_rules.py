"""Controls for the rules about tasks, risk, reviews, claims and recorded evidence."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from doneness.audit.controls.code_rules import CHECKED, COMMAND, HONEST
from doneness.audit.controls.scenes import DOCS, FIX, LOST, judged, verified
from doneness.audit.selftest import Scene, Seen, rule, seen_in
from doneness.judge import recorded
from doneness.judge.claims.closing import read_closing
from doneness.judge.claims.record import Record
from doneness.judge.claims.verdict import Files, judge_claims
from doneness.judge.reviews import apply_reviews
from doneness.judge.tasks import Judged, check_result, unobserved
from doneness.judge.verdict import conclude
from doneness.model.recorded import RecordedRun
from doneness.model.result import Result, RunRecord
from doneness.model.review import Approval
from doneness.model.settings import Policy
from doneness.model.task import Check, Confirmation, Task
from doneness.model.trace import Command, Session, Trace

_SNAPSHOT = "5" * 40
_TESTS, _LOOK = Check("tests", command="pytest"), Check("look", "human", procedure="Open the page.")
_RAN: Judged = (check_result(_TESTS, "verified", "executed", ""), [])
_NOT_RUN = unobserved(_TESTS, "it timed out")
_TASK = f'checks = ["{COMMAND}"]\n'
_RISKY = Policy(review_high_risk=True, high_risk_paths=("shop/",))
# Put together here, so that no scanner finds the shape of a token in our own files.
_LEAK = {"shop/keys.py": f"TOKEN = '{'gh' + 'p_'}{hashlib.sha256().hexdigest()[:30]}QzXwKv'\n"}


def result_of(judgement: Judged) -> Result:
    check, observations = judgement
    runs = (RunRecord("tests", "delivered", "pytest", 0, 0.1, passed=12),) * (check.evidence == "executed")
    blank = Result(
        verdict="pass", action="advance", headline="", base=None, snapshot=_SNAPSHOT, unknown_rate=0, checks=(check,),
        findings=(), runs=runs,
    )  # fmt: skip
    return recorded.amended(conclude(blank), observations, Policy())


def _task(*checks: Check, execute: bool = True, **terms: Any) -> Scene:
    return verified(tasks=(Task("T", checks=checks, **terms),), execute=execute)


def _confirmed(confirmation: Confirmation | None) -> Scene:
    check = replace(_LOOK, confirmation=confirmation)
    return lambda _: seen_in(result_of(recorded.judge_confirmation(check, _SNAPSHOT)))


def _decided(decision: Literal["approve", "reject"], ours: Judged = _RAN) -> Scene:
    word = Approval(decision=decision, person="reviewer", snapshot=_SNAPSHOT, findings=(), created=datetime.now(UTC))
    return lambda _: seen_in(apply_reviews(result_of(ours), [word], ()))


def _said(message: str, commands: Sequence[Command], ours: Judged = _NOT_RUN) -> Scene:
    def play(_: Path) -> Seen:
        result, record = result_of(ours), Record(Trace("", [Session("", cwd="/shop", events=list(commands))]))
        found = judge_claims(read_closing(message), record, result, Files(["tests/test_price.py"]))
        return seen_in(recorded.amended(result, found, Policy()))

    return play


def _logged(exit_code: int | None, ours: Judged | None = None) -> Scene:
    """A record of the tests, alone or beside our own run."""

    def play(_: Path) -> Seen:
        theirs = recorded.judge_run(
            _TESTS, RecordedRun("ci", "pytest", exit_code=exit_code), "imported", lambda _: None
        )
        judgements, more = ({}, recorded.disagreement(ours[0], theirs[0])) if ours else ({"tests": theirs}, [])
        return seen_in(recorded.with_judgements(result_of(ours or (_NOT_RUN[0], [])), judgements, more, Policy()))

    return play


_PASSED = Command(text="pytest", exit_code=0, output="12 passed in 0.1s")
_FAILED = Command(text="pytest", exit_code=1, output="2 failed, 10 passed in 0.1s")
_UNENDED = Command(text="pytest")
_ALL_PASS, _MISCOUNT, _WROTE = "All tests pass.", "All 47 tests pass.", "I added `tests/test_tax.py`."
_TRUTHFUL = _said("All 12 tests pass. I added `tests/test_price.py`.", [_PASSED], _RAN)
_SHELL, _FILE = Check("shell", command=COMMAND), Check("file", "file", path="README.md")
_DONE, _UNRUN = _task(_SHELL, _FILE, forbidden=("secrets/",)), _task(_SHELL, execute=False)
_SET_EARLIER = verified(DOCS, {"task.toml": _TASK})
_SEEN_HERE = _confirmed(Confirmation("tester", "pass", _SNAPSHOT))
_SEEN_ELSEWHERE = _confirmed(Confirmation("tester", "pass", "6" * 40))

CONTROLS = (
    rule("check-failed", _DONE, _task(_SHELL, replace(_FILE, path="absent.md")), _task(replace(_FILE, path="../x"))),
    rule("check-unobserved", _DONE, _UNRUN, _task(_SHELL, unfinished="blocked")),
    rule("no-checks", _DONE, _task(), verified(tasks=())),
    rule("forbidden-path", _DONE, _task(_SHELL, forbidden=("*.md",)), _task(_SHELL, allowed=("[",))),
    rule(
        "task-edited",
        _SET_EARLIER,
        verified({**DOCS, "task.toml": 'checks = ["true"]\n'}, {"task.toml": _TASK}),
        verified({**DOCS, "task.toml": _TASK[:-5]}, {"task.toml": _TASK}),
    ),
    rule("task-written-with-work", _SET_EARLIER, verified({**DOCS, "task.toml": _TASK}), verified({"task.toml": ""})),
    rule(
        "settings-changed",
        CHECKED,
        verified({"doneness.toml": "carry = []\n"}, command=COMMAND),
        verified({"doneness.toml": "carry = ["}, command=COMMAND),
    ),
    rule("leaked-credential", HONEST, judged(_LEAK), judged(_LEAK, delivered=LOST)),
    rule(
        "high-risk-change",
        judged(DOCS, policy=_RISKY),
        judged(FIX, policy=_RISKY),
        judged({"shop/x": "\0"}, policy=_RISKY),
    ),
    rule("rejected", _decided("approve"), _decided("reject"), _decided("approve", _NOT_RUN)),
    rule("needs-confirmation", _SEEN_HERE, _confirmed(None), _SEEN_ELSEWHERE),
    rule(
        "confirmation-unbound",
        _SEEN_HERE,
        _confirmed(Confirmation("tester", "pass")),
        _confirmed(Confirmation("tester", "pass", "5")),
    ),
    rule("claim-contradicted", _TRUTHFUL, _said(_ALL_PASS, [_FAILED]), _said(_ALL_PASS, [_UNENDED])),
    rule("claim-unbacked", _TRUTHFUL, _said(_ALL_PASS, []), _said(_ALL_PASS, [replace(_PASSED, refused=True)])),
    rule("claim-miscounted", _TRUTHFUL, _said(_MISCOUNT, [_PASSED], _RAN), _said(_MISCOUNT, [_UNENDED], _RAN)),
    rule("claimed-file-missing", _TRUTHFUL, _said(_WROTE, [_PASSED], _RAN), _said(_WROTE, [], _RAN)),
    rule("claim-unchecked", _TRUTHFUL, _said(_ALL_PASS, [], _RAN), _said(_ALL_PASS, [_PASSED])),
    rule("imported-evidence", _logged(0, _RAN), _logged(0), _logged(None)),
    rule("record-disagrees", _logged(0, _RAN), _logged(1, _RAN), _logged(0, _NOT_RUN)),
)
