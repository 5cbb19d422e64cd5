"""Reading and comparing trees without checking them out."""

import os
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cached_property
from typing import NamedTuple, Self

from doneness import limits
from doneness.errors import InputError
from doneness.model.files import FileChange
from doneness.repo.git import split_nul
from doneness.repo.repository import Repository

LFS_HEADER = b"version https://git-lfs.github.com/spec/"
_BINARY_PROBE = 8000
_PATHS_PER_CALL = 400


class Entry(NamedTuple):
    mode: str
    id: str

    @property
    def exists(self) -> bool:
        return self.mode != "000000"

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"


def parse_raw_diff(output: bytes) -> dict[str, tuple[Entry, Entry]]:
    """Each path's old and new entry, from `--raw -z --no-renames`."""
    records = split_nul(output)
    sides = ((path, record[1:].split()) for record, path in zip(records[::2], records[1::2], strict=True))
    return {path: (Entry(part[0], part[2]), Entry(part[1], part[3])) for path, part in sides}


def changed_entries(repo: Repository, old_tree: str, new_tree: str) -> dict[str, tuple[Entry, Entry]]:
    options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
    return parse_raw_diff(repo.run("diff-tree", *options, old_tree, new_tree))


class _Objects:
    """One `git cat-file`, started on first use."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()

    def get(self, name: str) -> bytes | None:
        """None unless it is a blob."""
        with self._turn:
            process = self._process = self._process or self._repo.start("cat-file", "--batch")
            assert process.stdin
            assert process.stdout
            process.stdin.write(os.fsencode(name) + b"\n")
            process.stdin.flush()
            header = process.stdout.readline()
            if not header:
                self.close()
                raise self._repo.lacking(name)
            _, kind, size = (b"", b"", b"", *header.split())[-3:]
            if not size.isdigit():
                return None
            contents = process.stdout.read(int(size) + 1)[:-1]
            return contents if kind == b"blob" else None

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with process:
                process.kill()


class TreeFiles:
    """The files of a tree. A link reads as its target's name, and a submodule is not a file."""

    def __init__(self, repo: Repository, tree: str) -> None:
        self.repo, self.tree = repo, tree
        self._objects = _Objects(repo)

    @cached_property
    def _paths(self) -> list[str]:
        records = split_nul(self.repo.run("ls-tree", "-r", "-z", self.tree))
        return [record.partition("\t")[2] for record in records if not record.startswith("16")]

    def paths(self) -> Sequence[str]:
        return self._paths

    def read(self, path: str) -> bytes | None:
        path = path.removeprefix("./")
        if not path or "\0" in path or {".", ".."} & set(path.split("/")):
            return None
        name = f"{self.tree}:{path}"
        # The batch protocol is one name a line.
        if "\n" in path or "\r" in path:
            name = self.repo.ask("rev-parse", "-q", "--verify", name) or "missing:"
        return self._objects.get(name)

    def containing(self, words: Sequence[str], among: Sequence[str]) -> list[str]:
        patterns = "".join(f"{word}\n" for word in words if word and "\n" not in word)
        if not patterns or not among:
            return []
        search = ("--literal-pathspecs", "grep", "-l", "-z", "-a", "-w", "-F", "--no-color", "-f", "-", self.tree, "--")
        output = self.repo.run(*search, *_covering(among), stdin=os.fsencode(patterns), ok=(0, 1))
        found = {name.partition(":")[2] for name in split_nul(output)}
        return [path for path in among if path in found]

    def close(self) -> None:
        self._objects.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _covering(paths: Sequence[str]) -> list[str]:
    """Few enough files or folders for one command line that hold all of these paths."""
    cover = set(paths)
    depth = max(path.count("/") for path in cover)
    while len(cover) > _PATHS_PER_CALL:
        cover = {"/".join(path.split("/")[:depth]) or "." for path in cover}
        depth -= 1
    return sorted(cover)


def diff(repo: Repository, old_tree: str, new_tree: str) -> list[FileChange]:
    """A change of mode alone has equal sides."""
    changed = changed_entries(repo, old_tree, new_tree)
    readable = _small_blobs(repo, changed)
    with closing(_Objects(repo)) as blobs:

        def text(path: str, entry: Entry) -> bytes | None:
            """None if it is opaque."""
            if not (entry.is_file and entry.id in readable):
                return None if entry.exists else b""
            contents = blobs.get(entry.id)
            if contents is None:
                raise repo.lacking(path)
            return None if b"\0" in contents[:_BINARY_PROBE] or contents.startswith(LFS_HEADER) else contents

        changes = []
        for path, (old, new) in changed.items():
            before, after = text(path, old), text(path, new)
            opaque = before is None or after is None
            if opaque:
                before = after = b""
            changes.append(FileChange(path, before if old.exists else None, after if new.exists else None, opaque))
        return changes


def _small_blobs(repo: Repository, changed: Mapping[str, tuple[Entry, Entry]]) -> set[str]:
    """Those that may be text. One that is missing is among them, so that reading it names its path."""
    fix = "check the base, or ignore what is generated"
    if len(changed) > limits.MOST_CHANGED_FILES:
        raise InputError(f"The change has {len(changed):,} files, over the {limits.MOST_CHANGED_FILES:,} read; {fix}.")
    ids = [entry.id for sides in changed.values() for entry in sides if entry.is_file]
    asking = "".join(f"{name}\n" for name in ids).encode()
    answers = repo.run("cat-file", "--batch-check=%(objectsize)", stdin=asking, ok=(0, 128)) if ids else b""
    sizes = [int(answer) if answer.isdigit() else 0 for answer in answers.splitlines()]
    if sum(size for size in sizes if size <= limits.LARGEST_TEXT) > limits.LARGEST_DIFF:
        raise InputError(f"The changed files hold over {limits.size_in_words(limits.LARGEST_DIFF)} of text; {fix}.")
    return set(ids) - {name for name, size in zip(ids, sizes, strict=False) if size > limits.LARGEST_TEXT}
