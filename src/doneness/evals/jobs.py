"""One trial's inputs, complete enough to send to another machine, and the place where it runs."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from doneness.errors import DonenessError, InputError
from doneness.evals.frozen import TESTBED, Frozen, freeze
from doneness.evals.sandboxes.box import Box, Mount, in_place
from doneness.evals.sandboxes.bubblewrap import Bubblewrap
from doneness.evals.sandboxes.docker import DEFAULT_IMAGE, Docker
from doneness.evals.sandboxes.installs import own_installation
from doneness.ledger.keys import key_folder
from doneness.model.digest import digest
from doneness.model.evaluation import Configuration, EvalTask
from doneness.repo.carried import carried_paths
from doneness.repo.disk import text_of
from doneness.repo.kinds import Kind, is_built
from doneness.repo.places import cache_dir
from doneness.repo.repository import Repository, find_repository

_INSTALLED_LISTS = (".package-lock.json", ".modules.yaml", ".yarn-state.yml", "modules.txt")
_cancelled: set[str] = set()


class CancelledError(DonenessError):
    """The run that this job belongs to was interrupted."""


class Job(Struct, frozen=True):
    task: EvalTask
    config: Configuration
    batch: str = ""
    private: tuple[str, ...] = ()
    """Folders that the agent must not see, besides the task's own sources."""
    bundle: bytes = b""

    @property
    def cancelled(self) -> bool:
        return self.batch in _cancelled

    @property
    def sandbox(self) -> str:
        by_default = "docker" if self.config.image or self.task.image or not shutil.which("bwrap") else "bubblewrap"
        return self.config.sandbox or by_default


def cancel(batch: str) -> None:
    _cancelled.add(batch)


class Site(NamedTuple):
    job: Job
    box: Box
    frozen: Frozen
    checkout: Repository | None
    """The working copy that lends its dependencies."""
    carried: dict[str, Kind]

    @property
    def folder(self) -> Path:
        """Where the agent finds its files. At the checkout's own path they hide it, and its installs lead to them."""
        return self.checkout.root if self.checkout else TESTBED

    @property
    def dependencies(self) -> list[Path]:
        return [self.folder / path for path, kind in self.carried.items() if kind in (Kind.ENVIRONMENT, Kind.PACKAGES)]

    @property
    def generated(self) -> list[str]:
        """Small things that an install wrote, such as a version file. Other build output would hold the future."""
        return [path for path in self.carried if any(map(is_built, Path(path).parts))]

    def mounts(self) -> list[Mount]:
        pythons = [path for folder in self.dependencies for path in own_installation(folder / "bin/python")]
        outside = [path for path in pythons if path.is_dir() and not path.is_relative_to(self.folder)]
        listed = [Path(path) for path in self.job.config.mounts if Path(path).exists()]
        return [*map(in_place, dict.fromkeys([*outside, *listed, *self.dependencies]))]

    def environment(self) -> dict[str, str]:
        lists = [text_of(folder / name) for folder in self.dependencies for name in _INSTALLED_LISTS]
        return self.box.describe() | ({"dependencies": digest(lists)[:16]} if any(lists) else {})


@contextmanager
def open_site(job: Job) -> Iterator[Site]:
    task, config = job.task, job.config
    checkout = _checkout(task) if task.checkout and job.sandbox == "bubblewrap" else None
    box: Box
    if job.sandbox == "docker":
        box = Docker(config.image or task.image or DEFAULT_IMAGE, config.network, swebench=bool(task.swebench))
    elif task.bundle or task.files:
        private = [
            *map(Path, (*job.private, *task.sources)),
            cache_dir(),
            key_folder(),
            Path(__file__).parent / "suite",
        ]
        box = Bubblewrap(
            [*private, *([checkout.root] if checkout else [])], task.test_command, checkout.root if checkout else None
        )
    else:
        raise InputError(f"The task {task.id} lives in the image {task.image}; run it with --sandbox docker.")
    with closing(box):
        yield Site(job, box, freeze(task, job.bundle), checkout, carried_paths(checkout, ()) if checkout else {})


def _checkout(task: EvalTask) -> Repository:
    repo = find_repository(Path(task.checkout)) if Path(task.checkout).is_dir() else None
    if repo is None:
        raise InputError(
            f"The task {task.id} borrows its dependencies from {task.checkout}, which is no checkout here; "
            "correct `checkout` in its file, or give an image that holds them with --image."
        )
    return repo
