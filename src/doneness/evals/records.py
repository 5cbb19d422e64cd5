"""Configurations, trials and baselines, as entries of the ledger; and each trial's files, in a folder beside it."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import msgspec
from msgspec.structs import replace

from doneness.config.decode import require_inside
from doneness.errors import InputError
from doneness.files.atomic import replace_file, replacing
from doneness.ledger.chain import Ledger, open_ledger
from doneness.model.evaluation import Baseline, Configuration, EvalTask, Trial
from doneness.repo.disk import make_room
from doneness.repo.repository import find_repository

HOME_VARIABLE = "DONENESS_EVALS"
_CONFIG, _TRIAL, _BASELINE, _COMPARISON = "eval-config", "eval-trial", "eval-baseline", "eval-comparison"
_PLAN, _ACTOR = "eval-plan", "eval"


@contextmanager
def open_records() -> Iterator["Records"]:
    """Those of the current repository; outside one, the user's own."""
    from platformdirs import user_data_path

    repo = None if os.environ.get(HOME_VARIABLE) else find_repository(Path())
    folder = repo.state_dir if repo else Path(os.environ.get(HOME_VARIABLE) or user_data_path("doneness")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with open_ledger(folder) as ledger:
        yield Records(ledger, folder / "evals", (folder, *((repo.root, repo.common_dir) if repo else ())))


class Records:
    def __init__(self, ledger: Ledger, folder: Path, private: tuple[Path, ...]) -> None:
        self.ledger, self.folder = ledger, folder
        self.private = tuple(map(str, private))
        """What an agent must not see."""

    def add_configuration(self, config: Configuration) -> None:
        latest = self.ledger.latest(kind=_CONFIG, label=config.name)
        if latest is None or latest.subject != config.id:
            self.ledger.append(_CONFIG, config.id, _ACTOR, config, label=config.name)

    def configurations(self) -> list[Configuration]:
        """The newest first."""
        entries = {(entry.label, entry.subject): entry for entry in self.ledger.entries(kind=_CONFIG)}
        return [entry.read(Configuration) for entry in entries.values()]

    def configuration(self, name: str) -> Configuration:
        """A name means the content that it had last; an id, or 6 digits of it, means one content for ever."""
        known = self.configurations()
        found = [config for config in known if config.name == name]
        found += [config for config in known if len(name) >= 6 and config.id.startswith(name)]
        if not found:
            names = ", ".join(list(dict.fromkeys(config.name for config in known))[:10])
            fix = (
                f"the stored ones are {names}" if known else "none is stored here until `doneness eval run` has run it"
            )
            raise InputError(f"{name} is neither a file nor a stored configuration; {fix}.")
        return found[0]

    def add_trial(self, trial: Trial, files: Mapping[str, bytes]) -> Trial:
        """The files go first, so that no entry names a file that is not there."""
        for name, data in files.items():
            require_inside(name, f"The trial {trial.id}")
            self.folder_of(trial).mkdir(parents=True, exist_ok=True)
            make_room(self.folder_of(trial), name).write_bytes(data)
        digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        trial = replace(trial, artifacts=trial.artifacts | digests)
        label = {True: "pass", False: "fail", None: "open"}[trial.passed]
        self.ledger.append(_TRIAL, trial.config, _ACTOR, trial, label=label, task=trial.task, session=trial.id)
        return trial

    def history(self, config: str | None = None) -> list[Trial]:
        """Every trial in its last state, in the order in which they began; those since replaced too."""
        entries = reversed(self.ledger.entries(kind=_TRIAL, subject=config))
        return [entry.read(Trial) for entry in {entry.session: entry for entry in entries}.values()]

    def trials(self, config: str | None = None, tasks: Mapping[str, str] | None = None) -> list[Trial]:
        """The last trial of each repetition, of these tasks and digests or else of each task's last version."""
        history = self.history(config)
        last = {(trial.config, trial.task): trial.task_digest for trial in history}
        current = {
            (trial.config, trial.task, trial.repetition): trial
            for trial in history
            if trial.task_digest == (last[trial.config, trial.task] if tasks is None else tasks.get(trial.task))
        }
        return [current[key] for key in sorted(current)]

    def add_plan(self, config: str, repetitions: dict[str, int]) -> None:
        self.ledger.append(_PLAN, config, _ACTOR, repetitions)

    def repetitions(self, config: str) -> dict[str, int]:
        """How many trials of each task were last asked for, so that a run that stopped early shows its holes."""
        plans = (entry.read(dict[str, int]) for entry in reversed(self.ledger.entries(kind=_PLAN, subject=config)))
        return {task: times for plan in plans for task, times in plan.items()}

    def trial(self, trial_id: str) -> Trial:
        entry = self.ledger.latest(kind=_TRIAL, session=trial_id)
        if entry is None:
            raise InputError(f"There is no trial {trial_id}; list them with `doneness eval list CONFIGURATION`.")
        return entry.read(Trial)

    def folder_of(self, trial: Trial) -> Path:
        return self.folder / "trials" / _file_name(trial.id)

    def artifact(self, trial: Trial, name: str) -> bytes:
        path = self.folder_of(trial) / name
        data = path.read_bytes() if path.is_file() else None
        if data is None or hashlib.sha256(data).hexdigest() != trial.artifacts.get(name):
            raise InputError(f"{path} is missing or was altered; repeat the trial with `doneness eval run --fresh`.")
        return data

    def add_task(self, task: EvalTask, bundle: bytes = b"") -> None:
        """Kept whole, so that a trial can be judged or replayed after its suite has changed."""
        path = self.folder / "tasks" / task.digest
        if task.bundle:
            kept = path.with_name(f"{_file_name(task.base)}.bundle")
            if not kept.exists():
                with replacing(kept) as file, BytesIO(bundle) if bundle else Path(task.bundle).open("rb") as source:
                    shutil.copyfileobj(source, file)
            task = replace(task, bundle=str(kept))
        replace_file(path, msgspec.msgpack.encode(task))

    def task(self, digest: str) -> EvalTask:
        path = self.folder / "tasks" / _file_name(digest)
        if not path.is_file():
            raise InputError(f"{path} is missing; run the task's suite again with `doneness eval run`.")
        return msgspec.msgpack.decode(path.read_bytes(), type=EvalTask)

    def set_baseline(self, name: str, baseline: Baseline) -> None:
        self.ledger.append(_BASELINE, name, _ACTOR, baseline)

    def baseline(self, name: str) -> Baseline:
        entry = self.ledger.latest(kind=_BASELINE, subject=name)
        if entry is None:
            raise InputError(
                f"There is no baseline called {name}; set one with `doneness eval baseline set --config FILE`."
            )
        return entry.read(Baseline)

    def note_comparison(self, baseline: str, candidate: str, name: str) -> list[str]:
        """The other candidates that this baseline's trials were compared with."""
        earlier = {entry.session: entry.label for entry in self.ledger.entries(kind=_COMPARISON, subject=baseline)}
        if candidate not in earlier:
            self.ledger.append(_COMPARISON, baseline, _ACTOR, {}, label=name, session=candidate)
        return sorted(label for config, label in earlier.items() if config not in (candidate, baseline))


def _file_name(name: str) -> str:
    if not re.fullmatch(r"[0-9a-f]+", name):
        raise InputError(f"{name!r} is not an id that doneness writes; export the trials again.")
    return name
