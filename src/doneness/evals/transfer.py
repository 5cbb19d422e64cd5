"""Trials in one file, so that the machine that holds a login need not be the one that judges."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from doneness.errors import InputError
from doneness.evals.records import Records
from doneness.limits import LARGEST_TRIALS_EXPORT
from doneness.model.evaluation import Configuration, EvalTask, Trial


class _Parcel(Struct):
    config: Configuration
    tasks: list[EvalTask]
    bundles: dict[str, bytes]
    trials: list[tuple[Trial, dict[str, bytes]]]


def export_trials(records: Records, config: Configuration, trials: Sequence[Trial], path: Path) -> None:
    tasks = [records.task(digest) for digest in dict.fromkeys(trial.task_digest for trial in trials)]
    bundles = {task.base: Path(task.bundle).read_bytes() for task in tasks if task.bundle}
    files = [(trial, {name: records.artifact(trial, name) for name in trial.artifacts}) for trial in trials]
    path.write_bytes(msgspec.msgpack.encode(_Parcel(config, tasks, bundles, files)))


def import_trials(records: Records, path: Path) -> list[Trial]:
    """Any verdict in the file is dropped: this machine judges for itself."""
    if path.stat().st_size > LARGEST_TRIALS_EXPORT:
        raise InputError(
            f"{path} is larger than {LARGEST_TRIALS_EXPORT >> 30} GB; export fewer tasks at a time, with --only."
        )
    try:
        parcel = msgspec.msgpack.decode(path.read_bytes(), type=_Parcel)
    except msgspec.DecodeError:
        raise InputError(f"{path} is not a whole export; write it with `doneness eval run --export FILE`.") from None
    if not _is_intact(parcel):
        raise InputError(f"{path} does not match its own digests; export it again.")
    records.add_configuration(parcel.config)
    for task in parcel.tasks:
        records.add_task(task, parcel.bundles.get(task.base, b""))
    known = {trial.id: trial for trial in records.history(parcel.config.id)}
    return [known.get(t.id) or records.add_trial(replace(t, judgement=None), files) for t, files in parcel.trials]


def _is_intact(parcel: _Parcel) -> bool:
    digests = {task.digest for task in parcel.tasks if not task.bundle or parcel.bundles.get(task.base)}
    return all(
        trial.config == parcel.config.id
        and trial.task_digest in digests
        and trial.artifacts == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        for trial, files in parcel.trials
    )
