"""Keep the workers busy with attempts and judgings, under the spending cap, and record each as it ends."""

import secrets
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from math import fsum
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from doneness.errors import InputError
from doneness.evals.attempt import PATCH, attempt
from doneness.evals.jobs import Job
from doneness.evals.judging import judge
from doneness.evals.records import Records
from doneness.evals.workers import Workers
from doneness.model.evaluation import Attempt, Configuration, EvalTask, Judgement, Trial
from doneness.model.words import count

MOST_ERRORS_IN_A_ROW = 3
_GLANCE_SECONDS, _RESCUE_SECONDS = 0.2, 30


class Options(Struct, frozen=True, kw_only=True):
    repetitions: int = 1
    slots: int | None = None
    cluster: str | None = None
    max_usd: float | None = None
    fresh: bool = False
    judge: bool = True
    dry_run: bool = False


class Slot(NamedTuple):
    task: EvalTask
    repetition: int


OnTrial = Callable[[Trial, int, int], None]
"""Hears each finished trial, how many have finished, and of how many."""


class Schedule:
    def __init__(
        self,
        records: Records,
        workers: Workers,
        batch: str,
        on_trial: OnTrial,
        interrupt: threading.Event,
        options: Options,
    ) -> None:
        self._records, self._workers, self._batch = records, workers, batch
        self._on_trial, self._interrupt, self._options = on_trial, interrupt, options
        self._flying: dict[Future[Any], Slot | Trial] = {}
        self._committed = 0.0
        """Spent on these tasks, or set aside for a trial that is running."""
        self._errors_in_a_row = self._finished = self._total = 0
        self.waiting: deque[Slot] = deque()
        self.unjudged: deque[Trial] = deque()
        self.started: list[Trial] = []
        self.stopped = ""

    def plan(self, config: Configuration, tasks: Sequence[EvalTask]) -> int:
        """Returns how many trials need no new attempt. Every task gets a trial before any gets a second."""
        options, by_digest = self._options, {task.digest: task for task in tasks}
        earlier = [] if options.fresh else self._records.trials(config.id, {t.id: d for d, t in by_digest.items()})
        usable = {(t.task, t.repetition): t for t in earlier if t.attempt.ending != "harness_error"}
        for slot in (Slot(task, repetition) for repetition in range(options.repetitions) for task in tasks):
            trial = usable.get((slot.task.id, slot.repetition))
            if trial is None:
                self.waiting.append(slot)
            elif trial.awaits_judging and options.judge:
                self.unjudged.append(trial)
        self._committed = fsum(_charge(trial.attempt, by_digest[trial.task_digest]) for trial in earlier)
        for task in () if options.dry_run else tasks:
            self._records.add_task(task)
        return options.repetitions * len(tasks) - len(self.waiting)

    @contextmanager
    def noting_obstacle(self) -> Iterator[None]:
        """A dry run gives its plan even where a real one would be refused."""
        try:
            yield
        except InputError as error:
            if not self._options.dry_run:
                raise
            self.stopped = self.stopped or str(error)

    def job(self, task: EvalTask, config: Configuration) -> Job:
        bundle = Path(task.bundle).read_bytes() if task.bundle and self._workers.remote else b""
        return Job(task, config, self._batch, self._records.private, bundle)

    def finish(self, config: Configuration | None) -> None:
        self._total = len(self.waiting) + len(self.unjudged)
        while not self._interrupt.is_set():
            while len(self._flying) < self._workers.slots and self._start_one(config):
                pass
            if not self._flying:
                break
            wait(self._flying, _GLANCE_SECONDS, FIRST_COMPLETED)
            for future in [future for future in self._flying if future.done()]:
                self._take(future, self._flying.pop(future), config)
        if self._interrupt.is_set():
            self.stopped = "it was interrupted"
            self._rescue(config)
        elif self.waiting and not self.stopped:
            self.stopped = f"another trial could pass the cap of ${self._options.max_usd:g}"

    def _rescue(self, config: Configuration | None) -> None:
        """An agent that had already finished was paid for. A judging that was cut short is simply done again."""
        self._workers.stop()
        attempts = {future: slot for future, slot in self._flying.items() if isinstance(slot, Slot)}
        ended = wait(attempts, _RESCUE_SECONDS).done
        for future, slot in attempts.items():
            if future in ended and not future.cancelled() and not future.exception():
                self._take(future, slot, config)
            else:
                self.waiting.append(slot)

    def _start_one(self, config: Configuration | None) -> bool:
        submit, records, cap = self._workers.executor.submit, self._records, self._options.max_usd
        if self.unjudged:
            trial = self.unjudged.popleft()
            job = self.job(records.task(trial.task_digest), config or records.configuration(trial.config))
            self._flying[submit(judge, job, records.artifact(trial, PATCH), trial.attempt.ending)] = trial
            return True
        if not self.waiting or self.stopped or config is None:
            return False
        reserve = self.waiting[0].task.budget.max_usd or 0
        if cap is not None and round(self._committed + reserve, 9) > cap:
            return False
        self._committed += reserve
        slot = self.waiting.popleft()
        self._flying[submit(attempt, self.job(slot.task, config))] = slot
        return True

    def _take(self, future: Future[Any], work: Slot | Trial, config: Configuration | None) -> None:
        error = "it was cancelled" if future.cancelled() else future.exception()
        fault = error and (str(error) if isinstance(error, InputError | str) else repr(error))
        if isinstance(work, Trial):
            judgement, files = (Judgement(None, detail=fault), {}) if fault else future.result()
            trial = self._records.add_trial(_judged(work, judgement), files)
        else:
            assert config
            record, files = (Attempt("harness_error", fault), {}) if fault else future.result()
            task = work.task
            begun = Trial(
                id=secrets.token_hex(6),
                config=config.id,
                task=task.id,
                task_digest=task.digest,
                repetition=work.repetition,
                attempt=record,
            )
            trial = self._records.add_trial(begun, files)
            self.started.append(trial)
            self._committed += _charge(record, work.task) - (work.task.budget.max_usd or 0)
            if trial.awaits_judging and self._options.judge:
                self.unjudged.append(trial)
                return
        broke = trial.attempt.ending == "harness_error" or (trial.judgement is not None and trial.passed is None)
        self._errors_in_a_row = self._errors_in_a_row + 1 if broke else 0
        if self._errors_in_a_row >= MOST_ERRORS_IN_A_ROW and self.waiting:
            self.stopped = f"{count(self._errors_in_a_row, 'trial')} in a row ended in a harness error"
        self._finished += 1
        self._on_trial(trial, self._finished, self._total)


def _judged(trial: Trial, judgement: Judgement) -> Trial:
    isolation = trial.attempt.isolation and replace(trial.attempt.isolation, verifier_writable=judgement.writable)
    return replace(trial, attempt=replace(trial.attempt, isolation=isolation), judgement=judgement)


def _charge(record: Attempt, task: EvalTask) -> float:
    """An unknown cost counts as the whole budget."""
    if record.usage.usd is not None or (record.ending == "harness_error" and not record.usage.calls):
        return record.usage.usd or 0.0
    return task.budget.max_usd or 0.0
