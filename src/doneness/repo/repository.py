"""A checkout, and the questions that git answers about it."""

import errno
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from doneness.errors import InputError
from doneness.files.atomic import replace_file
from doneness.repo.git import GitError, finish_git, quoted, require_git, run_git, start_git, subcommand
from doneness.repo.status import ARGUMENTS, Status

# Only these see our snapshots. A command that writes would leave the user's history depending on our object store.
_READERS = frozenset(
    {
        "archive",
        "cat-file",
        "diff",
        "diff-tree",
        "grep",
        "log",
        "ls-tree",
        "merge-base",
        "rev-list",
        "rev-parse",
        "show",
    }
)
_EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}
_NOT_WORK = (
    *("node_modules/", ".venv/", "venv/", ".tox/", ".nox/", ".gradle/", "*.egg-info/", "__pycache__/", "*.pyc"),
    *(".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".coverage", ".DS_Store", ".env", ".env.local"),
)


class Repository:
    def __init__(self, root: Path, git_dir: Path, common_dir: Path, hash_name: str = "sha1", plain: bool = False):
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.hash_name = hash_name
        self.plain = plain
        self.empty_tree = _EMPTY_TREES[hash_name]
        self._status: Status | None = None
        self._store: Path | None = None

    @property
    def state_dir(self) -> Path:
        folder = self.common_dir / "doneness"
        try:
            folder.mkdir(exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
        except OSError as error:
            # What went elsewhere while the disk was full would be lost from sight afterwards.
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
        from doneness.repo.places import cache_dir, short_name

        folder = cache_dir() / "read-only" / short_name(self.common_dir)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @property
    def store(self) -> Path:
        """The objects of our snapshots, where `git gc` does not look."""
        if self._store is None:
            self._store = self.state_dir / "objects"
            self._store.mkdir(exist_ok=True)
        return self._store

    def seeing_snapshots(self) -> dict[str, str]:
        return {"GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted(self.store)}

    def writing_snapshots(self) -> dict[str, str]:
        theirs = quoted(self.common_dir / "objects")
        return {"GIT_OBJECT_DIRECTORY": str(self.store), "GIT_ALTERNATE_OBJECT_DIRECTORIES": theirs}

    def start(
        self, *args: str, env: Mapping[str, str] | None = None, holding: Sequence[int] = ()
    ) -> "subprocess.Popen[bytes]":
        located = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.root)} if self.plain else {}
        stores = self.seeing_snapshots() if env is None and subcommand(args) in _READERS else {}
        return start_git(args, self.root, {**located, **stores, **(env or {})}, holding)

    def run(
        self, *args: str, env: Mapping[str, str] | None = None, stdin: bytes = b"", ok: Sequence[int] = (0,)
    ) -> bytes:
        return finish_git(self.start(*args, env=env), stdin, ok)

    def git(self, *args: str) -> str:
        """The output, less its last newline. A failure is a GitError."""
        return os.fsdecode(self.run(*args)).removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """The output, or None where git answers no."""
        try:
            return self.git(*args) or None
        except GitError:
            return None

    def status(self, *, fresh: bool = False) -> Status:
        """As of the last snapshot, unless a fresh one is asked for."""
        if fresh or self._status is None:
            self._status = Status(self.run(*ARGUMENTS), self._tracks_files_in)
        return self._status

    def _tracks_files_in(self, folder: str) -> bool:
        return bool(self.run("--literal-pathspecs", "ls-files", "-z", "--", folder))

    def head(self) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "HEAD^{commit}")

    def branch(self) -> str | None:
        ref = self.ask("symbolic-ref", "-q", "HEAD")
        return ref.removeprefix("refs/heads/") if ref and not self.plain else None

    @property
    def shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()

    @property
    def partial(self) -> bool:
        return any((self.common_dir / "objects" / "pack").glob("*.promisor"))

    def lacking(self, what: str) -> InputError:
        """We never fetch, so the user has to."""
        fix = "it is partial, so run `git fetch --refetch --no-filter`" if self.partial else "run `git fsck` to see why"
        return InputError(f"The clone {self.root} lacks the contents of {what}; {fix}.")

    def find(self, rev: str) -> str | None:
        """The commit that `rev` names, else the tree."""
        if not rev or rev.startswith(("-", "^")) or "\0" in rev:
            return None
        commit = self.ask("rev-parse", "-q", "--verify", f"{rev}^{{commit}}")
        return commit or self.ask("rev-parse", "-q", "--verify", f"{rev}^{{tree}}")

    def resolve(self, rev: str) -> str:
        if found := self.find(rev):
            return found
        if self.plain:
            fix = "run `git init` and commit, since this folder has no history"
        elif self.find(f"origin/{rev}"):
            fix = f"use origin/{rev}"
        elif self.shallow:
            fix = "this clone is shallow, so run `git fetch --unshallow` (with actions/checkout, set fetch-depth: 0)"
        else:
            fix = "name a branch, tag or commit that `git log --all` shows, or `git fetch` it first"
        raise InputError(f"There is no revision {rev!r} in {self.root}; {fix}.")

    def tree_of(self, commit_or_tree: str) -> str:
        return self.git("rev-parse", "--verify", "--end-of-options", f"{commit_or_tree}^{{tree}}")

    def nested(self, path: str) -> "Repository | None":
        """The submodule or other repository checked out at this path."""
        folder = self.root / path
        inner = find_repository(folder) if (folder / ".git").exists() else None
        return inner if inner and inner.root != self.root else None


def find_repository(start: Path) -> Repository | None:
    folder = start.parent if start.is_file() else start
    # A git that is too old does not know --path-format, and prints it as one more line.
    query = ("--path-format=absolute", "--show-object-format", "--show-toplevel", "--git-dir", "--git-common-dir")
    try:
        hash_name, root, git_dir, common_dir = os.fsdecode(run_git(("rev-parse", *query), folder)).split("\n")[:-1]
    except GitError as error:
        if "not a git repository (or any" in error.said:
            return None
        if "must be run in a work tree" in error.said:
            raise InputError(f"{start} is inside git's own files; run this in a checkout.") from None
        raise
    except ValueError:
        require_git()
        raise InputError(f"The path {str(start)!r} has a line break in it; rename that folder.") from None
    return Repository(Path(root), Path(git_dir), Path(common_dir), hash_name)


def project_at(folder: Path) -> Repository:
    return find_repository(folder) or plain_folder(folder)


def plain_folder(root: Path) -> Repository:
    """A folder with no git. Its git directory is in our cache, and nothing is written in the folder."""
    from filelock import FileLock

    from doneness.repo.places import cache_dir, short_name

    root = root.resolve()
    git_dir = cache_dir(outside=root) / "folders" / short_name(root)
    exclude = git_dir / "info" / "exclude"
    exclude.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(git_dir / "init.lock"):
        if not exclude.exists():
            require_git()
            for stale in git_dir.glob("[cH]*.lock"):  # Of `config` and `HEAD`, if an earlier start was killed.
                stale.unlink()
            location = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root)}
            run_git(("init", "-q", "--template=", "--object-format=sha1"), root, location)
            replace_file(exclude, "".join(f"{pattern}\n" for pattern in _NOT_WORK).encode())
    return Repository(root, git_dir, git_dir, plain=True)


def require_settled(repo: Repository) -> None:
    """A rebase may stop without a conflict, as under `git rebase --exec`, and that is fine."""
    if (repo.git_dir / "MERGE_HEAD").exists():
        raise InputError("A merge is unfinished; resolve any conflicts and `git commit`, or run `git merge --abort`.")
    operations = {
        "rebase-merge": "rebase",
        "rebase-apply": "rebase",
        "CHERRY_PICK_HEAD": "cherry-pick",
        "REVERT_HEAD": "revert",
    }
    in_tables = (repo.git_dir / "reftable").is_dir()  # There, the last two are not files.
    for marker, operation in operations.items():
        under_way = (repo.git_dir / marker).exists() or (in_tables and marker.isupper() and repo.find(marker))
        if under_way and repo.git("ls-files", "--unmerged"):
            raise InputError(
                f"A {operation} stopped at a conflict; resolve it and run `git {operation} --continue`, "
                f"or run `git {operation} --abort`."
            )
