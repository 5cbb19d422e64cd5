"""A task's repository with its past and future removed: one commit, and only that commit's objects."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from doneness.errors import InputError
from doneness.evals.sandboxes.docker import copy_from_image, image_facts
from doneness.files.atomic import replace_file
from doneness.files.removal import remove
from doneness.files.scratch import scratch_folder
from doneness.files.upkeep import DAY, once_a_day, trim
from doneness.limits import EVAL_CACHE_CAP
from doneness.model.digest import digest
from doneness.model.evaluation import Changes, EvalTask
from doneness.repo.editing import Trees
from doneness.repo.git import run_git
from doneness.repo.places import cache_dir
from doneness.repo.repository import Repository, find_repository

TESTBED = Path("/testbed")
_IDENTITY = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "task", "EMAIL": "task@example.invalid", "DATE": "2000-01-01T00:00:00Z"}.items()
}
_SETTINGS = "[core]\nautocrlf = false\n[user]\nname = agent\nemail = agent@example.invalid\n"


class Frozen(NamedTuple):
    seen: Path
    """A checkout to copy for the agent. Nothing is ever written in it."""
    repo: Repository
    """A second one, whose store takes patches and hidden tests."""
    tree: str


def freeze(task: EvalTask, bundle: bytes = b"") -> Frozen:
    """`bundle` stands in for a file that is on another machine."""
    in_image = not (task.bundle or task.files)
    key = digest([image_facts(task.image).id if in_image else task.base, task.files])[:16]
    folder = _cache("frozen") / key
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "tree").exists():
            remove(folder)
            folder.mkdir()
            with scratch_folder(folder) as scratch:
                tree = _check_out(task, bundle, scratch, folder / "seen")
            shutil.copytree(folder / "seen", folder / "testbed", symlinks=True)
            replace_file(folder / "tree", tree.encode())
        os.utime(folder)
    return Frozen(folder / "seen", _repository(folder / "testbed"), (folder / "tree").read_text())


def bundle_from(root: Path, revision: str, target: Path | None = None) -> tuple[Path, str]:
    """A bundle of the revision's files alone, and the id of its one commit."""
    repo = find_repository(root)
    if repo is None:
        raise InputError(f"{root} is not a git repository; correct the task's `repo`.")
    tree = repo.tree_of(repo.resolve(revision))
    target = target or _cache("bundles") / f"{tree}.bundle"
    with scratch_folder(target.parent) as folder:
        scratch = _init(folder)
        (scratch.git_dir / "objects/info/alternates").write_bytes(os.fsencode(repo.common_dir / "objects"))
        commit = _root_commit(scratch, tree)
        scratch.run("update-ref", "HEAD", commit)
        if not target.exists():
            scratch.run("bundle", "create", "draft", "HEAD", "main")
            (scratch.root / "draft").rename(target)
        os.utime(target)
    return target, commit


def _check_out(task: EvalTask, bundle: bytes, scratch: Path, seen: Path) -> str:
    source = _source(task, bundle, scratch, seen)
    if task.bundle and not source.find(task.base):
        raise InputError(f"{task.bundle} lacks the commit {task.base}; correct the base of the task {task.id}.")
    start = source.tree_of(task.base) if task.bundle else source.empty_tree if task.files else source.tree_of("HEAD")
    tree = Trees(source).apply(start, Changes(files=task.files))
    commit = _root_commit(source, tree, source.writing_snapshots())
    pack = source.run(
        "pack-objects", "--revs", "--stdout", env=source.writing_snapshots(), stdin=commit.encode() + b"\n"
    )
    checkout = _init(seen)
    checkout.run("index-pack", "--stdin", stdin=pack)
    checkout.run("reset", "--quiet", "--hard", commit)
    remove(checkout.git_dir / "logs")
    return tree


def _source(task: EvalTask, bundle: bytes, scratch: Path, seen: Path) -> Repository:
    source = _init(scratch)
    if bundle:
        (scratch / "sent.bundle").write_bytes(bundle)
    if task.bundle:
        source.run("bundle", "unbundle", "sent.bundle" if bundle else task.bundle)
    elif not task.files:
        # The image's checkout is kept for what it has built, and its history is taken away.
        copy_from_image(task.image, TESTBED, seen)
        if not (seen / ".git").is_dir():
            raise InputError(f"The image {task.image} has no repository in {TESTBED}; give the task a `repo`.")
        shutil.copy(source.git_dir / "config", seen / ".git/config")
        remove(source.git_dir)
        (seen / ".git").rename(source.git_dir)
    return source


def _root_commit(repo: Repository, tree: str, env: dict[str, str] | None = None) -> str:
    made = repo.run("commit-tree", "--no-gpg-sign", "-m", "The task", tree, env=_IDENTITY | (env or {}))
    return made.decode().strip()


def _init(root: Path) -> Repository:
    root.mkdir(exist_ok=True)
    run_git(("init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1"), root)
    with (root / ".git/config").open("a") as config:
        config.write(_SETTINGS)
    return _repository(root)


def _repository(root: Path) -> Repository:
    return Repository(root, root / ".git", root / ".git")


def _cache(name: str) -> Path:
    folder = cache_dir() / "evals" / name
    folder.mkdir(parents=True, exist_ok=True)
    if once_a_day(folder.parent / "trimmed"):
        trim(folder.parent.glob("*/*"), EVAL_CACHE_CAP, spare=2 * DAY)  # A long run may still be using the rest.
    return folder
