"""Run an agent once, on this machine, within its limits."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from doneness.agents.local import logged_argv, trajectories
from doneness.agents.preset import OUTPUT_FILE, Assignment, Preset
from doneness.errors import InputError
from doneness.judge.secrets import mask
from doneness.ledger.keys import KEY_VARIABLE
from doneness.model.card import Attempt
from doneness.model.trace import Trace
from doneness.runners.process import run_process

LARGEST_OUTPUT, KEPT_OUTPUT = 512 * 2**20, 32 * 1024


class AgentRun:
    def __init__(self, preset: Preset, job: Assignment, variables: Mapping[str, str]) -> None:
        self._preset, self._job, self._launch = preset, job, preset.launch(job)
        inherited = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
        self._env = {**inherited, "PWD": str(job.folder), **variables, **self._launch.env}
        self._output = job.scratch / OUTPUT_FILE
        self._stopped = ""
        self.closing = ""
        """Once it has run: the last message in its log, unless we cut it short."""

    def run(self, name: str, timeout: float, reason_to_stop: Callable[[], str] = lambda: "") -> Attempt:
        def stop() -> str:
            with suppress(OSError):
                self._stopped = reason_to_stop() or self._limit_passed()
            return self._stopped

        argv, stdin = logged_argv(self._job, self._launch), self._launch.stdin.encode()
        done = run_process(argv, cwd=self._job.folder, env=self._env, timeout=timeout, stdin=stdin, stop=stop)
        trajectory = self._trajectory()
        trace = _readable(trajectory)
        stopped = "the time limit" if done.timed_out else self._stopped
        self.closing = trace.closing.text if trace.closing and not stopped else ""
        return Attempt(
            agent=name,
            exit_code=done.exit_code,
            seconds=round(done.seconds, 3),
            stopped=stopped,
            usd=self._usd(),
            session=next((session.id for session in trace.main), ""),
            trajectory=str(trajectory or ""),
        )

    def output(self) -> str:
        """Its end, with secrets hidden."""
        with suppress(FileNotFoundError), self._output.open("rb") as file:
            file.seek(max(0, self._output.stat().st_size - KEPT_OUTPUT))
            return mask(file.read(KEPT_OUTPUT).decode(errors="replace"), self._env)
        return ""

    def last_words(self) -> str:
        return self.output().strip().rpartition("\n")[2][-300:]

    def _limit_passed(self) -> str:
        if self._output.stat().st_size > LARGEST_OUTPUT:
            return "the limit on output"
        limit = self._job.max_usd
        return "the cost limit" if limit is not None and (self._usd() or 0) >= limit else ""

    def _trajectory(self) -> Path | None:
        with suppress(FileNotFoundError), self._output.open("rb") as file:
            start = file.read(KEPT_OUTPUT).decode(errors="replace")
            return next(iter(trajectories(self._preset, self._job, self._env, start)), None)
        return None

    def _usd(self) -> float | None:
        """None unless every call has a price, since a limit cannot rest on a part."""
        if not (trajectory := self._trajectory()):
            return None
        from doneness.meter.cost import price_trace

        try:
            total = price_trace(trajectory)
        except InputError:  # It may be half written.
            return None
        return None if total.unpriced_calls else total.usd


def _readable(trajectory: Path | None) -> Trace:
    """An agent need not leave a log, so one that is missing or damaged is taken as empty."""
    if trajectory:
        from doneness.traces.read import read_trace

        with suppress(InputError):
            return read_trace(trajectory)
    return Trace("")
