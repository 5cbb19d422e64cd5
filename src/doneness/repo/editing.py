"""Making trees from trees, with no checkout. New objects go to the repository's snapshot store."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from doneness.files.scratch import scratch_folder
from doneness.repo.git import GitError, join_nul, split_nul
from doneness.repo.repository import Repository
from doneness.repo.trees import Entry, changed_entries

if TYPE_CHECKING:
    from doneness.model.evaluation import Changes

_AS_WRITTEN = ("-c", "core.autocrlf=false", "-c", f"core.excludesFile={os.devnull}")


class Trees:
    def __init__(self, repo: Repository) -> None:
        self.repo = repo

    def changed(self, old: str, new: str) -> dict[str, tuple[Entry, Entry]]:
        return changed_entries(self.repo, old, new) if old != new else {}

    def patch(self, old: str, new: str) -> bytes:
        return self.repo.run("diff-tree", "-r", "-p", "--binary", "--full-index", "--no-renames", old, new)

    def apply(self, tree: str, changes: "Changes") -> str:
        if changes.patch:
            with self._index(tree) as env:
                self.repo.run("apply", "--cached", "--whitespace=nowarn", "-", env=env, stdin=changes.patch)
                tree = self._written(env)
        return self.put(tree, {path: self._blob(data) for path, data in changes.files.items()})

    def rewrite(self, tree: str, files: Mapping[str, bytes]) -> str:
        """Other contents for files that are there, which keep their modes."""
        old = self.entries(tree, list(files))
        return self.put(tree, {path: self._blob(data)._replace(mode=old[path].mode) for path, data in files.items()})

    def entries(self, tree: str, paths: Sequence[str]) -> dict[str, Entry]:
        """One for each of these files, whether or not it exists."""
        listed = split_nul(self.repo.run("--literal-pathspecs", "ls-tree", "-r", "-z", tree, "--", *paths))
        found = {path: Entry(*facts.split()[::2]) for facts, _, path in (line.partition("\t") for line in listed)}
        return {path: found.get(path, Entry("000000", "0" * len(self.repo.empty_tree))) for path in paths}

    def put(self, tree: str, entries: Mapping[str, Entry]) -> str:
        """An entry that does not exist removes its path."""
        if not entries:
            return tree
        removals_first = sorted(entries.items(), key=lambda item: item[1].exists)
        records = join_nul(f"{entry.mode} {entry.id}\t{path}" for path, entry in removals_first)
        with self._index(tree) as env:
            self.repo.run("update-index", "--add", "--replace", "-z", "--index-info", env=env, stdin=records)
            return self._written(env)

    def of_folder(self, tree: str, folder: Path) -> str:
        """The files of a folder that began as `tree`. Whatever git files lie there are never read."""
        with self._index(tree) as env:
            place = {"GIT_DIR": str(self.repo.git_dir), "GIT_WORK_TREE": str(folder)}
            self.repo.run(*_AS_WRITTEN, "add", "--all", "--ignore-errors", env=env | place, ok=(0, 1))
            return self._written(env)

    def merge(self, ours: Entry, base: Entry, theirs: Entry) -> Entry:
        """Where both changed the same lines, `theirs` wins."""
        with scratch_folder() as folder:
            names = [str(folder / str(place)) for place in range(3)]
            for name, entry in zip(names, (ours, base, theirs), strict=True):
                Path(name).write_bytes(self.read(entry))
            try:
                merged = self.repo.run("merge-file", "--stdout", "--theirs", *names)
            except GitError:
                return theirs  # Not text.
        return self._blob(merged)._replace(mode=theirs.mode)

    def read(self, entry: Entry) -> bytes:
        return self.repo.run("cat-file", "blob", entry.id) if entry.exists and not entry.is_submodule else b""

    def _blob(self, data: bytes) -> Entry:
        found = self.repo.run("hash-object", "-w", "--stdin", env=self.repo.writing_snapshots(), stdin=data)
        return Entry("100755" if data.startswith(b"#!") else "100644", found.decode().strip())

    def _written(self, env: Mapping[str, str]) -> str:
        return self.repo.run("write-tree", "--missing-ok", env=env).decode().strip()

    @contextmanager
    def _index(self, tree: str) -> Iterator[dict[str, str]]:
        with scratch_folder() as folder:
            env = self.repo.writing_snapshots() | {"GIT_INDEX_FILE": str(folder / "index")}
            self.repo.run("-c", "core.sparseCheckout=false", "read-tree", tree, env=env)
            yield env
