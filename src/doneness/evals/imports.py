"""Results that other harnesses wrote: SWE-bench reports, Inspect logs and Harbor trials."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from doneness.config.decode import convert, json_records
from doneness.errors import InputError
from doneness.evals.swebench.reports import REPORT, read_report
from doneness.limits import LARGEST_DOCUMENT
from doneness.model.comparison import Sample
from doneness.model.digest import digest
from doneness.model.evaluation import Configuration, Usage
from doneness.model.trace import ModelCall
from doneness.traces.values import dig, seconds

HARBOR_RESULT = "result.json"
_KNOWN = "a CSV file, a SWE-bench report or folder of logs, an Inspect log, or a Harbor job's folder"
_INSPECT_SCORES = {
    "c": True,
    "yes": True,
    "true": True,
    "i": False,
    "p": False,
    "n": False,
    "no": False,
    "false": False,
}
_AGENTS_OWN_FAULTS = ("AgentTimeoutError", "NonZeroAgentExitCodeError", "ContextLengthExceededError")


class _Summary(Struct):
    resolved_ids: list[str]
    unresolved_ids: list[str]
    empty_patch_ids: list[str] = []
    error_ids: list[str] = []
    infra_failure_ids: list[str] = []


class _HarborUsage(Struct):
    n_input_tokens: int | None = None
    n_output_tokens: int | None = None
    cost_usd: float | None = None


class _HarborRewards(Struct):
    rewards: dict[str, float] | None = None


class _HarborTrial(Struct):
    task_name: str
    trial_name: str
    task_checksum: str = ""
    agent_result: _HarborUsage | None = None
    verifier_result: _HarborRewards | None = None
    exception_info: dict[str, Any] | None = None
    agent_execution: dict[str, Any] | None = None


def read_results(path: Path) -> tuple[str, list[Sample]]:
    """The format's name, and its trials."""
    found: dict[str, list[Sample]] = defaultdict(list)
    for file in _files(path):
        for source, sample in _read(file):
            found[source].append(sample)
    if len(found) != 1:
        what = f"mixes {' and '.join(found)}" if found else "holds no results that doneness reads"
        raise InputError(f"{path} {what}; give {_KNOWN}.")
    [(source, samples)] = found.items()
    # A sample's own id pairs with other harnesses' task ids, where one Inspect task makes it unambiguous.
    if source == "Inspect" and len({sample.task.partition("\0")[0] for sample in samples}) == 1:
        return source, [replace(sample, task=sample.task.partition("\0")[2]) for sample in samples]
    return source, [replace(sample, task=sample.task.replace("\0", "/")) for sample in samples]


def _files(path: Path) -> list[Path]:
    if path.name == HARBOR_RESULT and any(path.parent.glob(f"*/{HARBOR_RESULT}")):
        path = path.parent  # A job's own file has only totals.
    if not path.is_dir():
        return [path]
    choices = (f"**/{HARBOR_RESULT}", f"**/{REPORT}", "*.eval", "*.json")
    return next((files for pattern in choices if (files := sorted(path.glob(pattern)))), [])


def _read(path: Path) -> Iterator[tuple[str, Sample]]:
    if path.suffix.lower() == ".eval":
        from doneness.traces.formats.inspect_ai import archive_records

        records = archive_records(path)
        header = next(records, None)
        yield from (("Inspect", sample) for sample in _inspect(path, header or {}, records))
        return
    for _, document in json_records(path, LARGEST_DOCUMENT):
        if not isinstance(document, dict):
            continue
        if "resolved_ids" in document:
            yield from (("SWE-bench", sample) for sample in _summary(path, document))
        elif "trial_name" in document:
            yield "Harbor", _harbor(convert(document, _HarborTrial, str(path), "Harbor's manual"))
        elif dig(document, "eval", "task"):
            yield from (("Inspect", sample) for sample in _inspect(path, document, document.get("samples") or ()))
        elif document and all(dig(report, "resolved") is not None for report in document.values()):
            for task, each in read_report(path).items():
                flags = (each.disagreement,) if each.disagreement else ()
                trial = f"{path}:{task}"
                yield "SWE-bench", Sample(task, trial, each.passed, reason=each.reason or each.detail, flags=flags)


def _summary(path: Path, document: dict[str, Any]) -> Iterator[Sample]:
    summary = convert(document, _Summary, str(path), "SWE-bench's manual")
    states: dict[str, tuple[bool | None, str]] = {
        **dict.fromkeys(summary.unresolved_ids, (False, "unresolved")),
        **dict.fromkeys(summary.empty_patch_ids, (False, "nothing-changed")),
        **dict.fromkeys([*summary.error_ids, *summary.infra_failure_ids], (None, "harness error")),
        **dict.fromkeys(summary.resolved_ids, (True, "")),
    }
    return (Sample(task, f"{path}:{task}", passed, reason=reason) for task, (passed, reason) in states.items())


def _harbor(trial: _HarborTrial) -> Sample:
    rewards = (trial.verifier_result and trial.verifier_result.rewards) or {}
    error, usage = str(dig(trial.exception_info, "exception_type") or ""), trial.agent_result or _HarborUsage()
    passed = (
        rewards.get("reward", min(rewards.values())) >= 1 if rewards else False if error in _AGENTS_OWN_FAULTS else None
    )
    began, ended = (seconds(dig(trial.agent_execution, name)) for name in ("started_at", "finished_at"))
    return Sample(
        trial.task_name,
        trial.trial_name,
        passed,
        tokens=None if usage.n_input_tokens is None else usage.n_input_tokens + (usage.n_output_tokens or 0),
        usd=usage.cost_usd,
        seconds=ended - began if began and ended else None,
        fingerprint=trial.task_checksum,
        category="budget" if error == "AgentTimeoutError" else "other",
        reason=error,
    )


def _inspect(path: Path, header: dict[str, Any], samples: Iterable[Any]) -> Iterator[Sample]:
    name, usages = dig(header, "eval", "task"), _usages(path)
    run = digest([dig(header, "eval", key) for key in ("run_id", "task_id", "created")])[:8]
    for sample in samples:
        if dig(sample, "id") is None:
            raise InputError(f"{path} holds a sample that cannot be read; copy the log again.")
        found = usages[f"{name}/{sample['id']}"]
        usage, took = found.pop(0) if found else Usage(), sample.get("total_time")
        passed = _score(sample.get("scores"))
        yield Sample(
            f"{name}\0{sample['id']}",
            f"{run}:{sample['id']}:{sample.get('epoch')}",
            passed,
            usage.tokens,
            usage.usd,
            took if isinstance(took, int | float) else None,
            fingerprint=digest([name, dig(header, "eval", "task_version"), sample.get("target")])[:16],
            category="budget" if sample.get("limit") else "other",
            reason="" if passed is not None else "harness error" if sample.get("error") else "not scored",
        )


def _score(scores: object) -> bool | None:
    """By the first scorer; partial credit is no pass."""
    value = dig(next(iter(scores.values()), None), "value") if isinstance(scores, dict) else None
    return value >= 1 if isinstance(value, int | float) else _INSPECT_SCORES.get(str(value).lower())


def _usages(path: Path) -> dict[str, list[Usage]]:
    from doneness.evals.usage import measure, pricer_for
    from doneness.traces.read import read_trace

    found, pricer = defaultdict[str, list[Usage]](list), pricer_for(Configuration(agent=""))
    for session in read_trace(path, content=False).sessions:
        found[session.task].append(measure([event for event in session.events if isinstance(event, ModelCall)], pricer))
    return found
