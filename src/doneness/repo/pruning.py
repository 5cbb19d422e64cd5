"""Dropping snapshot objects that nothing needs."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from doneness.files.upkeep import DAY, age
from doneness.repo.disk import entries
from doneness.repo.repository import Repository

# A snapshot is written some time before any record names it. git dates an object anew when it is written again.
_GRACE = DAY


def ids_in(texts: Iterable[str]) -> set[str]:
    return {found for text in texts for found in re.findall(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b", text)}


def prune(repo: Repository, needed: Collection[str]) -> None:
    """Keep these objects, those written lately, and all that either lead to. Unknown ids are passed over."""
    folders = [folder for folder in entries(repo.store) if len(folder.name) == 2]
    stored = {folder.name + file.name: file.path for folder in folders for file in entries(folder.path)}
    roots = [name for name, path in stored.items() if (name in needed or age(path) < _GRACE) and "_" not in name]
    walk = ("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=allow-any", "--stdin")
    kept = repo.run(*walk, stdin="".join(f"{name}\n" for name in roots).encode()).decode().split() if roots else ()
    for name in stored.keys() - {*kept, *roots}:
        if age(stored[name]) >= _GRACE:
            with suppress(FileNotFoundError):
                Path(stored[name]).unlink()
