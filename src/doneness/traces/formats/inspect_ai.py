"""Inspect AI logs, as one JSON document or as a zip with one file for each sample."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doneness.errors import InputError
from doneness.limits import LARGEST_DOCUMENT
from doneness.model.trace import Command
from doneness.traces import values
from doneness.traces.reader import SHELL_TOOLS, Reader, failure_kind
from doneness.traces.values import Record, dig, exit_code, seconds, shell_line, stored_cost, text_of, word

HEADERS = ("header.json", "_journal/start.json")  # an unfinished log has only the second
SCORES: dict[object, bool] = {"C": True, "I": False, 1: True, 0: False}


class InspectAi(Reader):
    name = "inspect-ai"

    @staticmethod
    def recognises(record: Record) -> bool:
        return isinstance(record.get("eval"), dict) and "task" in record["eval"]

    def read(self, record: Record) -> None:
        if "eval" not in record:
            self._sample(record)
            return
        self.carry = {key: word(record["eval"].get(key)) for key in ("task", "task_id", "created")}
        self.take(record.get("samples") or [])

    def _sample(self, sample: Record) -> None:
        task = f"{self.carry['task']}/{sample['id']}"
        run = values.fingerprint(self.carry["task_id"], task, sample.get("epoch"))
        session = self.enter(task, "", run)
        session.task, self._attachments = task, sample.get("attachments") or {}
        score = dig(next(iter((sample.get("scores") or {}).values()), None), "value")
        session.success = SCORES.get(score) if isinstance(score, str | int | float) else None
        self.say("user", self._resolved(sample.get("input")), None)
        self._events(run, sample.get("events") or [])
        if not sample.get("events"):
            for model, usage in (sample.get("model_usage") or {}).items():
                self.call(f"{run}:{model}", seconds(self.carry["created"]), model, _counts(usage), usage="summed")
        self.say("assistant", self._resolved(dig(sample, "output", "choices", 0, "message", "content")), None)
        if stopped := sample.get("error") or sample.get("limit"):
            self.fail(failure_kind(stopped), None)

    def _events(self, run: str, events: list[Record]) -> None:
        scoring, self._shell = False, ""
        for place, event in enumerate(events):
            kind = event.get("event")
            scoring = scoring or (kind in ("span_begin", "step") and event.get("type") in ("scorer", "scorers"))
            # A grader's calls are paid for, but a scorer's commands are not the agent's.
            if kind == "model" or not scoring:
                self.guarded(self._event, f"{run}:{place}", event)

    def _event(self, event_id: str, event: Record) -> None:
        kind, times = event.get("event"), (seconds(event.get("timestamp")), seconds(event.get("completed")))
        if kind == "model" and event.get("cache") != "read" and (usage := dig(event, "output", "usage")):
            self.call(event_id, times[0], event["model"], _counts(usage), usd=stored_cost(usage.get("total_cost")))
            self._shell = ""
        elif kind == "tool":
            arguments = {key: self._resolved(value) for key, value in (event.get("arguments") or {}).items()}
            output = text_of(self._resolved(event.get("result")))
            self.tool(event_id, times, event["function"], arguments, output, failed=bool(event.get("error")))
            self._shell = event_id if event["function"] in SHELL_TOOLS else ""
        elif kind == "sandbox" and event.get("action") == "exec":
            # A shell tool's exit code is only on the sandbox event that follows it.
            command_id, self._shell = self._shell or event_id, ""
            if not self.find(Command, command_id):
                self.command(command_id, times[0], shell_line(self._resolved(event["cmd"])))
            output = word(self._resolved(event.get("output")))
            self.ended(command_id, times[1], exit_code(event.get("result")), output)
        elif kind == "sandbox" and event.get("action") == "write_file":
            self.edit(event_id, times[0], event.get("file"))

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, str) and value.startswith("attachment://"):
            return self._attachments.get(value.removeprefix("attachment://"), value)
        return value


def _counts(usage: Record) -> Record:
    keys = ("input_tokens_cache_read", "input_tokens_cache_write", "total_tokens", "reasoning_tokens")
    return values.loose_tokens(usage["input_tokens"], usage["output_tokens"], *map(usage.get, keys))


def archive_records(path: Path) -> Iterator[Record | None]:
    """The header, then each sample; None for a member that cannot be read."""
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile

    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError(f"{path} is a damaged zip file; copy it again.") from None
    with archive:
        names = dict.fromkeys(archive.namelist())
        header = [name for name in HEADERS if name in names][:1]
        for name in header and header + [name for name in names if name.startswith("samples/")]:
            try:
                fits = archive.getinfo(name).file_size < LARGEST_DOCUMENT
                record = values.parse(archive.read(name)) if fits else None
            except Exception:  # Each method of compression has errors of its own, and so does a password.
                record = None
            yield record
