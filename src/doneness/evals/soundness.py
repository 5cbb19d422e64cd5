"""Whether a task can be passed in this environment at all, and cannot be passed without work."""

import secrets
from collections.abc import Sequence

from doneness.evals.courtroom import Courtroom
from doneness.evals.decision import decide, named_tests
from doneness.evals.jobs import Job, open_site
from doneness.evals.workers import open_workers
from doneness.judge.outcomes import failing, listing
from doneness.judge.tasks import SuiteIndex, judge_named_tests
from doneness.model.digest import digest
from doneness.model.evaluation import Configuration, EvalTask, Judgement
from doneness.model.evidence import SuiteEvidence
from doneness.model.task import Check

_sound_tasks: set[str] = set()


def fault_of_task(court: Courtroom) -> str:
    """Why no agent could be blamed for failing here. Without a solution, the base has to run its tests."""
    task, key = court.task, digest([court.task.digest, court.site.environment()])
    if key in _sound_tasks:
        return ""
    run = court.run(court.with_hidden(court.solved))
    what = "the task's own solution" if task.solution else "the untouched task"
    if run.obstacle:
        return f"`{task.test_command}` gives no result on {what}: {run.obstacle_detail}"
    if not run.outcomes and (named_tests(task) or (task.solution and not run.green)):
        return f"`{task.test_command}` reports no test on {what}: {' '.join(run.output.split())[-200:]}"
    index = SuiteIndex([SuiteEvidence(court.suite, False, run)])
    checks = (Check(test, tests=test) for test in (named_tests(task) if task.solution else task.pass_to_pass))
    red = [check.id for check in checks if judge_named_tests(check, index)[0].status != "verified"]
    if task.lists_unchecked and not task.solution:  # A test that got as far as its assertion may be the agent's to fix.
        asserted = {test.id for test in failing(run).values() if test.asserted}
        red = [test for test in red if test not in asserted]
    if red:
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
        green = [result.id for result in results if result.status == "verified"]
        if green and (not task.lists_unchecked or len(green) == len(task.fail_to_pass)):
            return f"{listing(green)} passes before any work"
        judgement = decide(court, court.solved) if task.solution else Judgement(True)
    return "" if judgement.passed else f"its own solution does not pass: {judgement.detail}"
