"""Pin down what is being judged: the repository, the snapshot, the base and the local settings."""

from pathlib import Path
from typing import NamedTuple

from doneness.config.local import in_ci, load_local
from doneness.errors import InputError
from doneness.model.attestation import OUTPUT_FILES
from doneness.model.settings import LocalSettings
from doneness.repo.base import Base, choose_base
from doneness.repo.repository import Repository, find_repository, plain_folder, require_settled
from doneness.repo.snapshot import take_snapshot
from doneness.verify.request import Request

ATTESTATION, REPORT = OUTPUT_FILES


class Subject(NamedTuple):
    repo: Repository
    snapshot: str
    head: str | None
    base: Base | None
    local: LocalSettings
    left_out: tuple[str, ...]


def require_repository(folder: Path) -> Repository:
    repo = find_repository(folder)
    if repo is None:
        raise InputError(f"{folder.resolve()} is not in a git repository; go to one, or run `git init`.")
    return repo


def locate(request: Request) -> Subject:
    repo = find_repository(request.folder)
    if repo is None:
        if request.tasks is None:
            raise InputError(
                f"{request.folder.resolve()} is not in a git repository; go to one, or give a task with --task FILE."
            )
        repo = plain_folder(request.folder.resolve())
    left_out = _left_out(repo, request)
    head = repo.head()
    if request.snapshot:
        named = repo.resolve(request.snapshot)
        snapshot = repo.tree_of(named)
        head = head if named == snapshot else named
    else:
        require_settled(repo)
        snapshot = take_snapshot(repo, left_out)
    local = LocalSettings() if in_ci() else request.local or load_local(repo.state_dir)
    has_base = not repo.plain or request.base is not None
    base = choose_base(repo, request.base, snapshot) if has_base else None
    return Subject(repo, snapshot, head, base, local, left_out)


def path_in(repo: Repository, path: Path) -> str | None:
    """The path from the repository's root, if it lies there."""
    whole, root = path.resolve(), repo.root.resolve()
    return whole.relative_to(root).as_posix() if whole.is_relative_to(root) else None


def _left_out(repo: Repository, request: Request) -> tuple[str, ...]:
    """The records that we were given to read are not part of the work, but an attestation omits only itself."""
    paths = [request.out / name for name in (ATTESTATION, REPORT)] if request.out else request.evidence_files
    return tuple(filter(None, (path_in(repo, path) for path in paths)))
