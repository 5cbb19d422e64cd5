"""Making a folder hold exactly a tree, by writing only what differs.

An index of our own says what the folder holds. git runs with the user's settings, so line endings and filters come
out as in their checkout, but it is given nothing of theirs to write.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from subprocess import Popen

import msgspec

from doneness.files.removal import remove
from doneness.model.files import Overlay
from doneness.repo.disk import entries, forget_bytecode, inside, make_room, stamp, text_of, through_link, unkept
from doneness.repo.git import GitError, finish_git, join_nul, split_nul
from doneness.repo.kinds import is_own_cache
from doneness.repo.notes import take_notes, write_notes
from doneness.repo.places import short_name
from doneness.repo.private_git import set_up_git
from doneness.repo.relocation import Relocation
from doneness.repo.repository import Repository
from doneness.repo.slots import Slot
from doneness.repo.trees import LFS_HEADER, Entry, parse_raw_diff

_SETTINGS = (
    *("index.sparse=false", "index.skipHash=true", "core.fsync=none"),
    *("core.fileMode=true", "checkout.workers=0"),
    # LFS would download what is missing.
    *("filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.clean=", "filter.lfs.required=false"),
)
_OPTIONS = tuple(part for setting in _SETTINGS for part in ("-c", setting))
_UNTRACKED = ("ls-files", "-z", "--others", "--directory")
_LARGEST_POINTER = 1024


class _Record(msgspec.Struct):
    """What the index cannot say. It is absent during a sync, so one that was killed is started afresh."""

    submodules: dict[str, str] = {}
    substituted: dict[str, str] = {}
    """The stamps of files that rightly differ from their blobs: LFS contents and relocated links."""
    contested: dict[str, str] = {}
    """The blobs of the tree's files at paths that the checkout ignores."""
    linked_modules: dict[str, str] = {}
    """The blobs of links to Python files. Their bytecode lies beside the link, where no write to the file clears it."""


class Mirror:
    def __init__(self, repo: Repository, root: Path, slot: Slot, relocation: Relocation, head: str | None) -> None:
        self.repo, self.root, self.head = repo, root, head
        self._slot, self._relocation = slot, relocation
        self._index = slot.notes / f"{short_name(root)}.index"
        self._record_file = self._index.with_suffix(".record")
        self._record = _Record()
        self._inner: dict[str, Mirror] = {}
        self._git_stamp = ""
        self._keep: set[str] = set()
        self._env = {
            **repo.seeing_snapshots(),
            "GIT_DIR": str(repo.git_dir),
            "GIT_WORK_TREE": str(root),
            "GIT_INDEX_FILE": str(self._index),
        }

    def sync(self, tree: str, borrowed: Mapping[str, tuple[Entry, Entry]], overlay: Overlay, keep: set[str]) -> None:
        """`borrowed` has a path's entry in the tree and the one wanted instead. Untracked paths in `keep` stay."""
        self._keep = keep
        try:
            if not (self._begin() and self._updated(tree, borrowed, overlay)):
                self._fill(tree)
                if borrowed:
                    self._update(tree, borrowed, overlay)
        except GitError as error:
            if "unable to read" in error.said or "promisor" in error.said:
                raise self.repo.lacking("some files") from None
            raise
        self._git_stamp = set_up_git(self.repo, self.root, self.head, self._index, self._git_stamp)
        self._sync_submodules(overlay)
        for path in self._record.linked_modules:
            forget_bytecode(self.root / path)
        self._lay_over({path: data for path, data in overlay.items() if not self._is_in_submodule(path)})
        write_notes(self._record_file, msgspec.structs.astuple(self._record))

    def tracked_among(self, paths: Collection[str]) -> set[str]:
        """Those of the checkout's ignored paths that the synced tree has a file for."""
        return self._record.contested.keys() & paths

    def leftovers(self) -> set[str]:
        """What runs have added since the last sync."""
        return set(unkept(self.root, split_nul(self._git(*_UNTRACKED)), self._keep))

    def _begin(self) -> bool:
        notes = take_notes(self._record_file)
        if not notes:
            return False
        self._record = _Record(*notes)
        return self._index.exists() and (self.root / ".git").is_dir() and not self.root.is_symlink()

    def _git(self, *args: str, stdin: bytes = b"") -> bytes:
        return finish_git(self._start(args), stdin)

    def _start(self, args: Sequence[str]) -> "Popen[bytes]":
        return self.repo.start(*_OPTIONS, "-C", str(self.root), *args, env=self._env, holding=[self._slot.lock])

    def _fill(self, tree: str) -> None:
        for stale in (self._index, self._index.with_suffix(".index.lock"), self.root / ".git"):
            remove(stale)
        if self.root.is_symlink() or not self.root.is_dir():
            remove(self.root)
            self.root.mkdir(parents=True)
        self._sweep([entry.name for entry in entries(self.root)], self._keep, keep_caches=False)
        # A sparse checkout is filled out, unless the clone lacks the other files.
        whole = () if self.repo.partial else ("--no-sparse-checkout",)
        self._git("read-tree", "--reset", "-u", *whole, tree)
        listed = (record.partition("\t") for record in split_nul(self._git("ls-files", "--stage", "-z")))
        self._record = _Record()
        self._note_written({path: Entry(*fields.split()[:2]) for fields, _, path in listed})

    def _updated(self, tree: str, borrowed: Mapping[str, tuple[Entry, Entry]], overlay: Overlay) -> bool:
        """False if a run left more than can be mended in place, such as a folder that cannot be entered."""
        try:
            self._update(tree, borrowed, overlay)
        except (OSError, GitError):
            return False
        return True

    def _update(self, tree: str, borrowed: Mapping[str, tuple[Entry, Entry]], overlay: Overlay) -> None:
        raw = ("-z", "--no-renames", "--no-ext-diff")
        questions = (
            ("diff-index", "--cached", *raw, "--ignore-submodules=none", tree),
            ("diff-files", *raw, "--ignore-submodules=all"),
            _UNTRACKED,
        )
        asked = [self._start(args) for args in questions]
        with asked[1], asked[2]:
            to_tree, touched, others = (finish_git(process) for process in asked)

        changes = _changes(parse_raw_diff(to_tree), borrowed)
        self._sweep(split_nul(others), self._keep | overlay.keys())
        restore = {
            path: entry
            for path, (entry, _) in parse_raw_diff(touched).items()
            if path not in overlay and self._record.substituted.get(path) != stamp(self.root / path)
        }
        self._write(changes, restore)

    def _write(self, changes: Mapping[str, Entry], restore: Mapping[str, Entry]) -> None:
        for path, entry in changes.items():
            if not entry.exists:
                self._forget(path)
                self._delete(path)
        if changes:
            ordered = sorted(changes.items(), key=lambda change: change[1].exists)
            records = join_nul(f"{entry.mode} {entry.id}\t{path}" for path, entry in ordered)
            self._git("update-index", "--replace", "-z", "--index-info", stdin=records)
        written = {path: entry for path, entry in {**restore, **changes}.items() if entry.exists}
        if files := [path for path, entry in written.items() if not entry.is_submodule]:
            for path in files:
                forget_bytecode(make_room(self.root, path))
            self._git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=join_nul(files))
        self._note_written(written)

    def _note_written(self, written: Mapping[str, Entry]) -> None:
        uses_lfs = (self.repo.common_dir / "lfs").is_dir() or "=lfs" in text_of(self.root / ".gitattributes")
        for path, entry in written.items():
            self._forget(path)
            if path in self._keep:
                self._record.contested[path] = entry.id
            if entry.mode == "120000" and path.endswith(".py"):
                self._record.linked_modules[path] = entry.id
            if entry.is_submodule:
                self._record.submodules[path] = entry.id
            elif self._relink(path) if entry.mode == "120000" else uses_lfs and self._smudge(path):
                self._record.substituted[path] = stamp(self.root / path)

    def _relink(self, path: str) -> bool:
        """A link by absolute path into the checkout, or by relative path out of it, would reach the wrong file."""
        link = self.root / path
        if not link.is_symlink():
            return False
        target = link.readlink()
        wanted = self._relocation.text(os.path.normpath((self.repo.root / path).parent / target))
        if wanted == os.path.normpath(link.parent / target):
            return False
        link.unlink()
        link.symlink_to(wanted)
        return True

    def _smudge(self, path: str) -> bool:
        """Replace an LFS pointer with the contents, if the user has them."""
        file = self.root / path
        pointer = file.read_bytes() if file.is_file() and file.stat().st_size < _LARGEST_POINTER else b""
        named = re.search(r"oid sha256:([0-9a-f]{64})\nsize (\d+)", pointer.decode(errors="replace"))
        if not (named and pointer.startswith(LFS_HEADER)):
            return False
        digest, size = named[1], int(named[2])
        stored = self.repo.common_dir / "lfs" / "objects" / digest[:2] / digest[2:4] / digest
        for source in (stored, self.repo.root / path):
            if source.is_file() and source.stat().st_size == size and (source == stored or _sha256(source) == digest):
                shutil.copyfile(source, file)
                return True
        return False

    def _forget(self, path: str) -> None:
        for table in msgspec.structs.astuple(self._record):
            table.pop(path, None)

    def _delete(self, path: str) -> None:
        if through_link(self.root, path):
            return
        remove(self.root / path)
        forget_bytecode(self.root / path)
        # Python would import a folder that is left behind as an empty package.
        for parent in Path(path).parents[:-1]:
            folder = self.root / parent
            if folder.is_file() or any(entry.name != "__pycache__" for entry in entries(folder)):
                break
            remove(folder)

    def _sweep(self, paths: Iterable[str], keep: Collection[str], *, keep_caches: bool = True) -> None:
        for path in unkept(self.root, paths, keep):
            if not (keep_caches and is_own_cache(self.root / path)):
                remove(self.root / path)
                forget_bytecode(self.root / path)

    def _is_in_submodule(self, path: str) -> bool:
        return any(path.startswith(f"{folder}/") for folder in self._inner)

    def _sync_submodules(self, overlay: Overlay) -> None:
        known, self._inner = self._inner, {}
        for path, commit in self._record.submodules.items():
            repo = known[path].repo if path in known else self.repo.nested(path)
            if repo is None or repo.find(commit) is None:
                make_room(self.root, path).mkdir()
                continue
            if through_link(self.root, path):
                make_room(self.root, path)
            inner = known.get(path) or Mirror(repo, self.root / path, self._slot, self._relocation, commit)
            self._inner[path], inner.head, prefix = inner, commit, f"{path}/"
            inner.sync(
                commit,
                {},
                {name.removeprefix(prefix): data for name, data in overlay.items() if name.startswith(prefix)},
                {name.removeprefix(prefix) for name in self._keep if name.startswith(prefix)},
            )

    def _lay_over(self, overlay: Overlay) -> None:
        for path, contents in overlay.items():
            file = inside(self.root, path)
            if contents is None:
                self._delete(path)
                continue
            is_plain = file.is_file() and not file.is_symlink() and not through_link(self.root, path)
            if is_plain and file.read_bytes() == contents:
                continue
            model = file if is_plain else self.repo.root / path
            executable = model.is_file() and model.stat().st_mode & 0o100
            forget_bytecode(make_room(self.root, path))
            file.write_bytes(contents)
            if executable:
                file.chmod(0o755)


def _changes(
    to_tree: Mapping[str, tuple[Entry, Entry]], borrowed: Mapping[str, tuple[Entry, Entry]]
) -> dict[str, Entry]:
    """The entries that the index must take, given each differing path's entry in the tree and in the index."""
    wanted = {path: in_tree for path, (in_tree, _) in to_tree.items()}
    for path, (in_tree, instead) in borrowed.items():
        wanted[path] = instead
        if instead == (to_tree[path][1] if path in to_tree else in_tree):
            del wanted[path]
    return wanted


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
