"""The tree id of the files as they are.

`git status` finds what differs from HEAD. Those paths are added to a copy of the index, and the objects go to our own
store. The answer is remembered against the contents of those paths, so a repeat costs one `git status`.
"""

import hashlib
import os
import stat
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from doneness import limits
from doneness.errors import InputError
from doneness.files.atomic import replace_file
from doneness.repo.git import join_nul, split_nul
from doneness.repo.repository import Repository
from doneness.repo.status import Status

_FEW_FILES = 300
_SMALL_FILE = 1 << 18
_COARSEST_CLOCK_NS = 2_000_000_000
_ABANDONED_AFTER_S = 3600


def take_snapshot(repo: Repository, leave_out: Sequence[str] = ()) -> str:
    """Uncommitted changes to the files and folders in `leave_out`, such as our own reports, do not count."""
    status = repo.status(fresh=True)
    if status.conflicts:
        raise InputError(f"{status.conflicts[0]} has an unresolved conflict; resolve it and `git add` the file.")
    edits = _Edits(repo, status, leave_out)
    memo = repo.state_dir / f"snapshot-{hashlib.sha256(os.fsencode(repo.root)).hexdigest()[:12]}"
    key = edits.key()
    if tree := _recall(repo, memo, key):
        return tree
    tree = edits.write_tree()
    if edits.key() == key:
        with suppress(OSError):
            replace_file(memo, f"{key} {tree} {int(_is_stored(repo, tree))}".encode())
    return tree


class _Edits:
    """What turns the user's index into the snapshot."""

    def __init__(self, repo: Repository, status: Status, leave_out: Sequence[str]) -> None:
        self.repo, self.status = repo, status
        self.files: list[str] = []
        self.entries: dict[str, str] = {}
        left_out = tuple(os.path.relpath(repo.root / path, repo.root).replace(os.sep, "/") + "/" for path in leave_out)
        for change in status.changes:
            if f"{change.path}/".startswith(left_out):
                self.entries[change.path] = change.in_head
            elif change.missing:
                self.entries[change.path] = f"0 {'0' * len(repo.empty_tree)}"
            elif change.edited:
                self._add(change.path, nested=change.is_submodule)
        for path in status.untracked:
            if not f"{path}/".startswith(left_out):
                self._add(path.removesuffix("/"), nested=path.endswith("/"))

    def _add(self, path: str, *, nested: bool) -> None:
        if not nested:
            self.files.append(path)
        elif (inner := self.repo.nested(path)) and inner.common_dir != self.repo.common_dir:
            self.entries[path] = f"160000 {_commit_of_files(inner)}"

    def key(self) -> str:
        facts = [self.status.head, [change.record for change in self.status.changes], self.entries, self.files]
        digest = hashlib.sha256(ascii(facts).encode())
        for path in self.files:
            digest.update(_identity(self.repo.root / path, read=len(self.files) <= _FEW_FILES))
        for name in ("config", "info/attributes"):
            digest.update(_identity(self.repo.common_dir / name, read=True))
        return digest.hexdigest()

    def write_tree(self) -> str:
        repo = self.repo
        base = self.status.head or repo.empty_tree
        if not (self.status.changes or self.entries or self.files):
            return repo.tree_of(base)
        _require_within_limits(repo.root, self.files)
        index = _scratch_file(repo)
        env = {**repo.writing_snapshots(), "GIT_INDEX_FILE": str(index)}
        try:
            _copy_index(repo, index)
            if self.entries:
                records = join_nul(f"{entry}\t{path}" for path, entry in self.entries.items())
                repo.run("update-index", "-z", "--index-info", env=env, stdin=records)
            if self.files:
                _add_files(repo, self.files, env)
            tree = repo.run("write-tree", "--missing-ok", env=env).decode().strip()
        finally:
            index.unlink(missing_ok=True)
        _keep_objects(repo, base, tree)
        return tree


def _require_within_limits(root: Path, paths: Sequence[str]) -> None:
    """Each of these is about to be stored, and copied to a workspace."""
    if len(paths) > limits.MOST_CHANGED_FILES:
        amount, weights = f"{limits.MOST_CHANGED_FILES:,} files", dict.fromkeys(paths, 1)
    else:
        amount, weights = limits.size_in_words(limits.LARGEST_UNCOMMITTED), {}
        for path in paths:
            with suppress(OSError):
                weights[path] = os.lstat(f"{root}/{path}").st_size
        if sum(weights.values()) <= limits.LARGEST_UNCOMMITTED:
            return
    by_top: Counter[str] = Counter()
    for path, weight in weights.items():
        by_top[path.partition("/")[0]] += weight
    most = by_top.most_common(1)[0][0]
    raise InputError(f"Over {amount} are uncommitted, mostly {most}; commit that, or name it in .gitignore.")


def _add_files(repo: Repository, paths: Sequence[str], env: Mapping[str, str]) -> None:
    adding = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
    repo.run(
        "-c", "core.looseCompression=1", "-c", "core.bigFileThreshold=512m", *adding, env=env, stdin=join_nul(paths)
    )


def _identity(path: Path, *, read: bool) -> bytes:
    """Differs whenever the file does. Timestamps stand in for contents only once they are too old to be reused."""
    try:
        info = path.lstat()
        if stat.S_ISLNK(info.st_mode):
            return b"link %b\0" % os.fsencode(path.readlink())
        if read and stat.S_ISREG(info.st_mode) and info.st_size <= _SMALL_FILE:
            return b"%d %d %b" % (info.st_mode, info.st_size, path.read_bytes())
    except OSError:
        return b"absent"
    if time.time_ns() - max(info.st_ctime_ns, info.st_mtime_ns) < _COARSEST_CLOCK_NS:
        return os.urandom(16)
    return b"%d %d %d %d %d\0" % (info.st_mode, info.st_size, info.st_ino, info.st_mtime_ns, info.st_ctime_ns)


def _recall(repo: Repository, memo: Path, key: str) -> str | None:
    try:
        known, tree, stored = memo.read_text().split()
    except (OSError, ValueError):
        return None
    if known != key:
        return None
    if stored != "0":
        try:
            os.utime(repo.store / tree[:2] / tree[2:])  # It is in use again, and pruning spares what is recent.
        except OSError:
            return None
    return tree


def _is_stored(repo: Repository, object_id: str) -> bool:
    return (repo.store / object_id[:2] / object_id[2:]).exists()


def _scratch_file(repo: Repository) -> Path:
    folder = repo.state_dir / "scratch"
    folder.mkdir(exist_ok=True)
    now = int(time.time())
    for left in folder.iterdir():
        made = left.name.partition("-")[0]
        if made.isdigit() and now - int(made) > _ABANDONED_AFTER_S:
            left.unlink(missing_ok=True)
    return folder / f"{now}-{os.urandom(8).hex()}"


def _copy_index(repo: Repository, copy: Path) -> None:
    """The copy keeps the index's time, by which git tells the entries whose timestamps prove nothing."""
    try:
        with (repo.git_dir / "index").open("rb") as index:
            written = os.fstat(index.fileno()).st_mtime_ns
            copy.write_bytes(index.read())
    except FileNotFoundError:
        return
    os.utime(copy, ns=(written, written))


def _keep_objects(repo: Repository, base: str, tree: str) -> None:
    """Copy what only the user's store holds, such as a staged file, which `git gc` may later drop."""
    records = split_nul(repo.run("diff-tree", "-r", "-t", "-z", "--no-renames", base, tree))[::2]
    added = [fields[3] for fields in map(str.split, records) if fields[1] not in ("000000", "160000")]
    if lent := [object_id for object_id in (tree, *added) if not _is_stored(repo, object_id)]:
        wanted = "".join(f"{object_id}\n" for object_id in lent).encode()
        pack = repo.run("pack-objects", "-q", "--stdout", "--window=0", env=repo.seeing_snapshots(), stdin=wanted)
        repo.run("unpack-objects", "-q", env={"GIT_OBJECT_DIRECTORY": str(repo.store)}, stdin=pack)


def _commit_of_files(repo: Repository) -> str:
    """A submodule's HEAD or, with uncommitted work in it, a commit of that work that depends on nothing else."""
    tree, head = take_snapshot(repo), repo.status().head
    if head and repo.tree_of(head) == tree:
        return head
    parent = f"parent {head}\n" if head else ""
    who = "doneness <doneness@invalid> 0 +0000"
    commit = f"tree {tree}\n{parent}author {who}\ncommitter {who}\n\nUncommitted work\n".encode()
    written = repo.run("hash-object", "-w", "-t", "commit", "--stdin", env=repo.writing_snapshots(), stdin=commit)
    return written.decode().strip()
