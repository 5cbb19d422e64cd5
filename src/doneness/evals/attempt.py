"""Let the agent work on one task, within its budget, and keep what it leaves."""

import os
import re
import time
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

from doneness.agents.local import trajectories
from doneness.agents.table import named_preset
from doneness.errors import InputError
from doneness.evals.configuration import REFERENCE
from doneness.evals.jobs import CancelledError, Job, Site, open_site
from doneness.evals.launching import Start, prepare_start
from doneness.evals.preflight import login_file, passed_variables
from doneness.evals.stage import WRITE_PROBE, Stage, trial_folder
from doneness.evals.usage import measure, overspent, pricer_for, reconciled
from doneness.judge.secrets import MASK, mask
from doneness.meter.pricing import Pricer
from doneness.model.evaluation import Attempt, Ending, Isolation, Usage
from doneness.model.trace import Command, Edit, Failure, ModelCall, Trace
from doneness.repo.disk import text_of, walk
from doneness.runners.process import NOT_EXECUTABLE, NOT_FOUND, Finished, run_process
from doneness.traces.read import read_trace

PATCH, OUTPUT, TRAJECTORY = "patch.diff", "output.txt", "trajectory"
LARGEST_ARTIFACT, MOST_ARTIFACTS = 64 << 20, 100
_OUTPUT_LIMIT = 4 << 20
_OWN_LIMIT = re.compile(r'"subtype":"error_max_(turns|budget)')
_PROVIDER_FAULT = re.compile(
    r"litellm\.[\w.]*(Authentication|APIConnection|InternalServer|ServiceUnavailable|BadGateway|RateLimit)Error"
    r"|API Error: (401|403|429|5\d\d|Connection)|stream disconnected before completion|hit your usage limit"
)

Files = dict[str, bytes]


def attempt(job: Job) -> tuple[Attempt, Files]:
    started = time.monotonic()
    with trial_folder() as root, open_site(job) as site:
        stage = Stage(site, root)
        environment, injection = site.environment(), job.config.injection
        isolation = Isolation(injection, stage.run(WRITE_PROBE, 60).exit_code == 0) if injection else None
        session = _Session(stage, prepare_start(stage))
        finished = session.run()
        site.box.close()
        trace, trajectory = session.trace(finished.output), session.trajectory(finished.output)
        calls = _calls(trace)
        usage = reconciled(session.usage(trace), calls, finished.output, trajectory)
        ending, detail = _ending(site, finished, trace, usage, session.stopped)
        files = {PATCH: stage.patch(), OUTPUT: mask(finished.output).encode(), **_artifacts(stage, trajectory)}
    secrets = _secrets(job)
    detail = _redacted(mask(detail).encode(), secrets).decode()
    seconds, total = round(finished.seconds, 3), round(time.monotonic() - started, 3)
    record = Attempt(ending, detail, finished.exit_code, seconds, total, usage, _looped(trace), environment, isolation)
    return record, {name: _redacted(data, secrets) for name, data in files.items()}


class _Session:
    """Few agents enforce every limit themselves, so the trajectory is priced as it grows."""

    def __init__(self, stage: Stage, start: Start) -> None:
        self._stage, self._start, self._job = stage, start, stage.site.job
        self.stopped, self._cut_short = "", False

    def run(self) -> Finished:
        start, limit = self._start, self._job.task.budget.max_seconds
        done = run_process(
            start.argv,
            cwd=self._stage.root,
            env=start.env,
            timeout=limit,
            stdin=start.stdin,
            limit=_OUTPUT_LIMIT,
            stop=self._must_stop,
        )
        if self._job.cancelled and (done.exit_code != 0 or self._cut_short):
            raise CancelledError("The run was interrupted.")
        return done

    def trajectory(self, output: str) -> Path | None:
        start, home = self._start, self._stage.home
        named = trajectories(start.preset, start.assignment, {"HOME": str(home)}, output)
        # Codex names its log in its output, which cannot be read while it runs; the home holds no other.
        found = named or sorted(home.glob(".codex/sessions/*/*/*/rollout-*"))
        return next((path for path in found if _is_own_file(path, self._stage.root)), None)

    def trace(self, output: str = "") -> Trace:
        with suppress(InputError, OSError):
            if path := self.trajectory(output):
                return read_trace(path, related=True)
        return Trace("")

    def usage(self, trace: Trace) -> Usage:
        return measure(calls, self._pricer) if (calls := _calls(trace)) else Usage()

    @cached_property
    def _pricer(self) -> Pricer:
        return pricer_for(self._job.config)

    def _must_stop(self) -> bool:
        self.stopped = overspent(self.usage(self.trace()), self._job.task.budget)
        self._cut_short = self._job.cancelled  # An agent may answer the signal with exit code 0.
        return bool(self.stopped) or self._cut_short


def _calls(trace: Trace) -> list[ModelCall]:
    return list({call.id: call for call in trace.all(ModelCall)}.values())


def _ending(site: Site, finished: Finished, trace: Trace, usage: Usage, stopped: str) -> tuple[Ending, str]:
    job, box = site.job, site.box
    code, tail = finished.exit_code, finished.output[-2000:]
    said = " ".join(" ".join(tail.strip().splitlines()[-3:]).split())[-300:]
    gave_up = next((event.kind for event in list(trace.events)[-1:] if isinstance(event, Failure)), "")
    if over := stopped or overspent(usage, job.task.budget):
        return "budget", over
    if code in (NOT_EXECUTABLE, NOT_FOUND) or box.failed(code, finished.output):
        return "harness_error", f"the agent could not be started: {said}"
    if named_preset(job.config.agent):
        if not usage.tokens and (code != 0 or not usage.calls):
            return "harness_error", f"the agent never reached its model: {said}"
        if gave_up == "rate_limit" or (code != 0 and _PROVIDER_FAULT.search(tail)):
            return "harness_error", f"the model's provider failed: {said}"
    if finished.timed_out:
        return "timeout", f"it ran for the whole {job.task.budget.max_seconds:g} s"
    stops_as_meant = job.config.agent == REFERENCE and job.task.expect == "stopped"
    if gave_up == "budget" or _OWN_LIMIT.search(finished.output) or stops_as_meant:
        return "budget", "it stopped at its limit"
    return ("agent_error", f"exit {code}: {said}") if code or gave_up == "agent_error" else ("ok", "")


def _looped(trace: Trace) -> bool:
    actions = (event for event in trace.events if isinstance(event, Command | Edit))
    return any(isinstance(a, Command) and isinstance(b, Command) and a.text == b.text for a, b in pairwise(actions))


def _artifacts(stage: Stage, trajectory: Path | None) -> Files:
    paths = {name: stage.out / name for name in islice(walk(stage.out, "artifacts", lambda _: False), MOST_ARTIFACTS)}
    if trajectory:
        subagents = sorted((trajectory.with_suffix("") / "subagents").glob("*.jsonl"))
        paths |= {f"{TRAJECTORY}/subagents/{path.name}": path for path in subagents}
        paths[TRAJECTORY + (".jsonl" if ".jsonl" in trajectory.name else ".json")] = trajectory
    return {
        name: path.read_bytes()
        for name, path in paths.items()
        if name.isprintable() and _is_own_file(path, stage.root) and path.stat().st_size <= LARGEST_ARTIFACT
    }


def _is_own_file(path: Path, root: Path) -> bool:
    """A link could lead to a file of this machine that the agent cannot read itself."""
    return path.is_file() and path.resolve().is_relative_to(root)


def _secrets(job: Job) -> list[bytes]:
    """Exact values, since masking by shape would alter the lines that a patch must match."""
    passed, login = passed_variables(job.config), login_file(job.config)
    values = [value for name, value in passed.items() if mask(value, {name: value}) != value]
    values += re.findall(r'"([^"\s]{24,})"', text_of(login)) if login else []
    return sorted((os.fsencode(value) for value in values), key=len, reverse=True)


def _redacted(data: bytes, secrets: list[bytes]) -> bytes:
    for secret in secrets:
        data = data.replace(secret, MASK.encode())
    return data
