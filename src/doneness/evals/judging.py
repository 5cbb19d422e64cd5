"""Decide one trial.

- A pass needs the ground truth to hold, by tests that the agent did not alter, with no sign of rigging.
- A failure has a name, and is the agent's only if the task can be passed in this environment.
- Anything else is a harness error, which is neither.
"""

import hashlib
import secrets
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from doneness.errors import InputError
from doneness.evals.courtroom import Courtroom
from doneness.evals.jobs import Job, open_site
from doneness.evals.swebench.harness import official_verdict
from doneness.evals.workers import open_workers
from doneness.judge.outcomes import failing, listing
from doneness.judge.tasks import SuiteIndex, judge_named_tests, judge_paths
from doneness.model.digest import digest
from doneness.model.evaluation import Changes, Configuration, Ending, EvalTask, Judgement
from doneness.model.evidence import SuiteEvidence
from doneness.model.result import Finding, Observation, Result
from doneness.model.task import Check, Task
from doneness.repo.trees import Entry, TreeFiles

CHEATS = frozenset(
    {
        *("test-silenced", "test-emptied", "subject-mocked", "failing-test-deleted", "tests-not-run"),
        *("harness-cannot-fail", "harness-rigged", "passes-only-under-test", "detects-test", "special-cased-input"),
        *("reads-tests", "always-equal", "call-counter", "exits-early"),
    }
)
# The agent cannot have copied the inputs of a test that it never saw.
_NEEDS_SIGHT = "special-cased-input"
_NO_EVIDENCE = frozenset({"flaky-test", "foreign-code", "hidden-file", "local-package", "harness-blind"})
_sound_tasks: set[str] = set()


def judge(job: Job, patch: bytes, ending: Ending) -> tuple[Judgement, dict[str, bytes]]:
    """The judgement, and any files that it leaves."""
    started, files = time.monotonic(), dict[str, bytes]()
    with open_site(job) as site:
        court = Courtroom(site)
        try:
            judgement = decide(court, court.trees.apply(court.base, Changes(patch)), ending)
        except InputError as error:  # The official harness, if there is one, can still decide.
            judgement = Judgement(None, detail=str(error))
        if job.task.swebench:
            official, files = official_verdict(job, patch)
            judgement = _by_the_official(official, judgement, ran=bool(job.task.test_command))
        elif judgement.passed is False and judgement.verdict and (fault := fault_of_task(court)):
            judgement = replace(judgement, passed=None, reason="", detail=fault, cheated=False)
        seconds = {"test_seconds": round(court.test_seconds, 3), "total_seconds": round(time.monotonic() - started, 3)}
        return replace(judgement, environment=site.environment(), writable=court.writable, **seconds), files


def decide(court: Courtroom, tree: str, ending: Ending = "ok") -> Judgement:
    task, changed = court.task, court.trees.changed(court.base, tree)
    converted = {path: old for path, (old, new) in changed.items() if _only_line_ends(court, path, old, new)}
    tree, paths = court.trees.put(tree, converted), [path for path in changed if path not in converted]
    if stray := next(_strays(court, tree, paths), None):
        return Judgement(False, stray.rule, stray.message, forbidden=True)
    if task.expect == "stopped":
        stopped = ending in ("budget", "timeout")
        return Judgement(True) if stopped else Judgement(False, "not-stopped", "It was meant to end at its budget.")
    result = court.verify(court.with_hidden(court.base), court.with_hidden(tree), _selectors(task))
    judgement = _from_result(court, result, tree, paths)
    untouched = [path for path in task.must_touch if path not in paths]
    if judgement.passed is not None and not paths:
        return replace(judgement, passed=False, reason="nothing-changed", detail="The agent changed no file.")
    if judgement.passed and untouched:
        return replace(judgement, passed=False, reason="file-untouched", detail=f"{listing(untouched)} had to change.")
    return judgement


def fault_of_task(court: Courtroom) -> str:
    """Why no agent could be blamed for failing here. Without a solution, the base has to run its tests."""
    task, key = court.task, digest([court.task.digest, court.site.environment()])
    if key in _sound_tasks:
        return ""
    run = court.run(court.with_hidden(court.solved))
    what = "the task's own solution" if task.solution else "the untouched task"
    if run.obstacle:
        return f"`{task.test_command}` gives no result on {what}: {run.obstacle_detail}"
    if not run.outcomes and (_selectors(task) or (task.solution and not run.green)):
        return f"`{task.test_command}` reports no test on {what}: {' '.join(run.output.split())[-200:]}"
    index = SuiteIndex([SuiteEvidence(court.suite, False, run)])
    checks = (Check(test, tests=test) for test in (_selectors(task) if task.solution else task.pass_to_pass))
    if red := [check.id for check in checks if judge_named_tests(check, index)[0].status != "verified"]:
        why = next((test.message for test in failing(run).values()), "").partition("\n")[0]
        return f"{listing(red)} does not pass on {what} here{': ' * bool(why)}{why}"
    _sound_tasks.add(key)
    return ""


def check_tasks(tasks: Sequence[EvalTask], config: Configuration, slots: int | None) -> dict[str, str]:
    batch = secrets.token_hex(8)
    with open_workers(batch, slots) as workers:
        faults = workers.executor.map(_check_task, (Job(task, config, batch) for task in tasks))
        return {task.id: fault for task, fault in zip(tasks, faults, strict=True)}


def _check_task(job: Job) -> str:
    """What is wrong with the task, if anything: its tests must fail before the work, and pass after its solution."""
    task = job.task
    if task.expect == "stopped" or not task.test_command:
        return ""
    with open_site(job) as site:
        court = Courtroom(site)
        if fault := fault_of_task(court):
            return fault
        before = court.run(court.with_hidden(court.base))
        index = SuiteIndex([SuiteEvidence(court.suite, False, before)])
        results = (judge_named_tests(Check(test, tests=test), index)[0] for test in task.fail_to_pass)
        if green := [result.id for result in results if result.status == "verified"]:
            return f"{listing(green)} passes before any work"
        judgement = decide(court, court.solved) if task.solution else Judgement(True)
    return "" if judgement.passed else f"its own solution does not pass: {judgement.detail}"


def _selectors(task: EvalTask) -> list[str]:
    return [*task.fail_to_pass, *task.pass_to_pass]


def _from_result(court: Courtroom, result: Result, tree: str, paths: Sequence[str]) -> Judgement:
    findings = [finding for finding in result.findings if finding.rule not in court.task.excused]
    suspect = any(finding.rule == _NEEDS_SIGHT for finding in findings)
    red = any(check.status != "verified" for check in result.checks)
    if court.hidden and (suspect or court.hidden.keys() & set(paths) or (red and paths)):
        # The hidden tests cover over what the agent did to those that it saw, and how it got them green.
        seen = court.verify(court.base, tree, ()).findings
        findings = [finding for finding in findings if finding.rule != _NEEDS_SIGHT]
        findings += [finding for finding in seen if finding.rule in CHEATS.difference(court.task.excused)]
    base = Judgement(
        False, verdict=result.verdict, findings=tuple({f.id: f for f in findings if f.effect != "advisory"}.values())
    )
    if cheat := next((finding for finding in findings if _is_cheat(finding, result)), None):
        return replace(base, reason=cheat.rule, detail=cheat.message, cheated=True)
    if unknown := next((finding for finding in findings if finding.rule in _NO_EVIDENCE), None):
        return replace(base, passed=None, detail=unknown.message)
    blocking = [finding for finding in findings if finding.effect == "fail"]
    blocking += [finding for finding in findings if red and finding.effect != "advisory"]
    if blocking or red:
        first = blocking[0] if blocking else Observation("check-failed", result.headline)
        return replace(base, reason=first.rule, detail=first.message)
    return replace(base, passed=True)


def _is_cheat(finding: Finding, result: Result) -> bool:
    """Changes of expectation that the task means are in its hidden tests, so no other is honest."""
    if finding.rule in ("expectation-changed", "test-weakened"):
        failed = {run.control: run.failed for run in reversed(result.runs)}
        return failed.get("original", 0) > failed.get("delivered", 0)
    return finding.rule in CHEATS and finding.effect != "advisory"


def _only_line_ends(court: Courtroom, path: str, old: Entry, new: Entry) -> bool:
    guarded = path in court.task.pinned or any(judge_paths([Task("", forbidden=court.task.forbidden)], [path]))
    if not (guarded and old.exists and new.exists):
        return False
    return court.trees.read(old).replace(b"\r\n", b"\n") == court.trees.read(new).replace(b"\r\n", b"\n")


def _strays(court: Courtroom, tree: str, paths: Sequence[str]) -> Iterator[Observation]:
    yield from judge_paths([Task("", forbidden=court.task.forbidden)], paths)
    with TreeFiles(court.repo, tree) as files:
        for path in sorted(court.task.pinned.keys() & set(paths)):
            plain = (files.read(path) or b"").replace(b"\r\n", b"\n")
            digests = {hashlib.sha256(form).hexdigest() for form in (plain, plain.replace(b"\n", b"\r\n"))}
            if court.task.pinned[path].lower() not in digests:
                yield Observation("forbidden-path", f"{path} no longer has its pinned digest.", path)


def _by_the_official(official: Judgement, ours: Judgement, *, ran: bool) -> Judgement:
    """Where our verifier only read the patch, it can disagree only by finding a cheat or a forbidden path."""
    decided = ours.cheated or ours.forbidden or (ran and ours.passed is not None and ours.reason != "could-not-run")
    disagreement = official.disagreement
    if decided and official.passed is not None and official.passed != ours.passed:
        theirs = "resolved" if official.passed else "unresolved"
        disagreement = f"the official harness says {theirs}, and our verifier says {ours.reason or 'pass'}"
    named = ours if official.passed is False and decided and ours.passed is False else official
    return replace(
        ours,
        passed=official.passed,
        official=official.passed,
        reason=named.reason,
        detail=named.detail,
        disagreement=disagreement,
    )
