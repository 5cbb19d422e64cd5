"""Traces and imported runs without the secrets that their commands printed."""

from msgspec.structs import replace

from doneness.judge.secrets import mask
from doneness.model.recorded import RecordedRun, RunsFile, output_digest
from doneness.model.trace import Command, Event, Message, Trace


def masked_trace(trace: Trace) -> Trace:
    return replace(trace, sessions=[replace(each, events=list(map(_event, each.events))) for each in trace.sessions])


def masked_runs(file: RunsFile) -> RunsFile:
    """Commands stay as they are, since a check must match one exactly."""
    return replace(file, runs=tuple(map(_run, file.runs)))


def _event(event: Event) -> Event:
    if isinstance(event, Command):
        return replace(event, text=mask(event.text), output=mask(event.output))
    return replace(event, text=mask(event.text)) if isinstance(event, Message) else event


def _run(run: RecordedRun) -> RecordedRun:
    """A digest that was right stays right, and one that was wrong stays wrong."""
    masked = replace(run, stdout=mask(run.stdout), stderr=mask(run.stderr))
    if masked == run or not run.matches_digest:
        return masked
    return replace(masked, output_digest=output_digest(masked.stdout + masked.stderr))
