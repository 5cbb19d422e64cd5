"""Run trials side by side. Each attempt is recorded as it ends, and again when judged, so a new run resumes."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import fsum

from filelock import FileLock, Timeout
from msgspec import Struct
from msgspec.structs import replace

from doneness.errors import InputError
from doneness.evals.jobs import Job, open_site
from doneness.evals.preflight import agent_version
from doneness.evals.records import Records
from doneness.evals.scheduling import OnTrial, Options, Schedule
from doneness.evals.swebench.harness import harness_python
from doneness.evals.usage import is_priced
from doneness.evals.workers import interruptible, open_workers
from doneness.model.evaluation import Configuration, EvalTask, Trial


class Outcome(Struct, frozen=True, kw_only=True):
    config: str
    name: str
    trials: list[Trial]
    reused: int
    to_run: list[str]
    """The task of each trial that has yet to start."""
    usd: float | None
    """What this run spent."""
    most_usd: float | None
    """What the budgets of `to_run` add up to."""
    stopped: str = ""
    interrupted: bool = False


def run_trials(
    records: Records, config: Configuration, tasks: Sequence[EvalTask], options: Options, on_trial: OnTrial
) -> Outcome:
    batch = secrets.token_hex(8)
    with interruptible() as interrupt, open_workers(batch, options.slots, options.cluster) as workers:
        run = Schedule(records, workers, batch, on_trial, interrupt, options)
        with run.noting_obstacle():
            config = replace(config, agent_version=workers.executor.submit(agent_version, config).result())
            _require_cap_can_hold(config, tasks, options)
        with _alone(records, config):
            reused = run.plan(config, tasks)
            if run.waiting:
                first = run.job(run.waiting[0].task, config)
                with run.noting_obstacle():
                    workers.executor.submit(_rehearse, first, options.judge, options.dry_run).result()
            if not options.dry_run:
                records.add_configuration(config)
                records.add_plan(config.id, {task.id: options.repetitions for task in tasks})
                run.finish(config)
    wanted = {task.id: task.digest for task in tasks}
    budgets = [slot.task.budget.max_usd for slot in run.waiting]
    return Outcome(
        config=config.id,
        name=config.name,
        trials=[trial for trial in records.trials(config.id, wanted) if trial.repetition < options.repetitions],
        reused=reused,
        to_run=[slot.task.id for slot in run.waiting],
        usd=total_usd(
            [
                trial.attempt.usage.usd
                for trial in run.started
                if trial.attempt.ending != "harness_error" or trial.attempt.usage.calls
            ]
        ),
        most_usd=total_usd(budgets),
        stopped=run.stopped,
        interrupted=interrupt.is_set(),
    )


def judge_trials(records: Records, trials: Sequence[Trial], options: Options, on_trial: OnTrial) -> list[Trial]:
    batch = secrets.token_hex(8)
    with interruptible() as interrupt, open_workers(batch, options.slots, options.cluster) as workers:
        run = Schedule(records, workers, batch, on_trial, interrupt, options)
        run.unjudged.extend(trials)
        run.finish(None)
    if interrupt.is_set():
        raise KeyboardInterrupt
    return [records.trial(trial.id) for trial in trials]


def completed(outcome: Outcome) -> Outcome:
    if outcome.interrupted:
        raise KeyboardInterrupt
    if why := next((f"{t.task}: {t.reason}" for t in outcome.trials if t.passed is None), outcome.stopped):
        raise InputError(f"The trials of {outcome.name} are unfinished ({why}); mend that, and repeat the command.")
    return outcome


def total_usd(amounts: Sequence[float | None]) -> float | None:
    return None if None in amounts else fsum(amount or 0 for amount in amounts)


def _rehearse(job: Job, judged: bool, dry_run: bool) -> None:
    """Fail before any money is spent if there is no sandbox, or nothing to judge with."""
    if judged and job.task.swebench:
        harness_python(job.task)
    if not dry_run:
        with open_site(job):
            pass


def _require_cap_can_hold(config: Configuration, tasks: Sequence[EvalTask], options: Options) -> None:
    if options.max_usd is None:
        return
    if config.model and not is_priced(config):
        raise InputError(f"{config.model} has no price, so no cap can hold; give it one under `prices`.")
    if unlimited := [task.id for task in tasks if task.budget.max_usd is None]:
        raise InputError(f"The task {unlimited[0]} may cost any amount, so no cap can hold; give it a budget.max_usd.")


@contextmanager
def _alone(records: Records, config: Configuration) -> Iterator[None]:
    lock = FileLock(records.folder / "locks" / f"{config.id}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"{config.name} is being run by another process; wait for it, or stop it.") from None
    try:
        yield
    finally:
        lock.release()
