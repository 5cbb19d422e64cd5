"""One revision's files, indexed for finding packages, and what each ecosystem finds there."""

import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from doneness.model.files import Files

NOT_OURS = re.compile(
    r"(?:^|/)(?:examples?|samples?|demos?|_*fixtures?_*|testdata|test[-_]data|vendor(?:ed)?|_vendor|third[-_]?party"
    r"|node_modules|docs?|templates?|bench(?:es|marks?)?|(?:\w+[-_])?fuzz|playgrounds?|site-packages|\.[^/]+)/"
)
INSIDE_TESTS = re.compile(r"(?:^|/)(?:tests?|__tests__)/.+/")


class Package(Struct, frozen=True):
    folder: str
    """Empty for the root."""
    command: str = ""
    """Empty if it has neither tests nor a build; others may still depend on it."""
    tests: bool = True
    name: str = ""
    needs: tuple[str, ...] = ()
    """The names of its dependencies."""
    needs_folders: tuple[str, ...] = ()
    build: str = ""
    """The command that makes the untracked files through which other packages load it."""


class Project:
    def __init__(self, files: Files, checkout: Path) -> None:
        self.files, self.checkout = files, checkout
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in files.paths():
            self._by_name[path.rpartition("/")[2]].append(path)
        self._paths = set(files.paths())

    def has(self, folder: str, *names: str) -> bool:
        return any(join(folder, name) in self._paths for name in names)

    def named(self, pattern: str) -> list[str]:
        """The project's own files whose names match."""
        names = filter(re.compile(pattern).fullmatch, self._by_name)
        return sorted(path for name in names for path in self._by_name[name] if not NOT_OURS.search(path))

    def folders_with(self, *names: str) -> list[str]:
        """Where these manifests are, apart from those of examples, fixtures and vendored code."""
        paths = (path for name in names for path in self._by_name.get(name, ()))
        return sorted({parent(path) for path in paths if not (NOT_OURS.search(path) or INSIDE_TESTS.search(path))})

    def text(self, folder: str, name: str = "") -> str:
        path = join(folder, name)
        return (self.files.read(path) or b"").decode("utf-8-sig", errors="replace") if path in self._paths else ""

    def toml(self, folder: str, name: str) -> dict[str, Any]:
        """A manifest that does not parse is for its own tool to complain about, when the suite runs."""
        try:
            return tomllib.loads(self.text(folder, name))
        except (ValueError, RecursionError):
            return {}

    def json(self, folder: str, name: str) -> dict[str, Any]:
        try:
            return msgspec.json.decode(self.text(folder, name), type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError):
            return {}


def join(folder: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, name))
    return "" if path == "." else path


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def upwards(folder: str) -> Iterator[str]:
    """The folder, and each one above it."""
    while folder:
        yield folder
        folder = parent(folder)
    yield ""


def by_owner(paths: Iterable[str], folders: Iterable[str]) -> dict[str, list[str]]:
    """The paths, by the nearest of the folders that holds each."""
    known, owned = set(folders), defaultdict(list)
    for path in paths:
        owner = next((folder for folder in upwards(parent(path)) if folder in known), None)
        if owner is not None:
            owned[owner].append(path)
    return owned


def table(document: object, *keys: str) -> dict[str, Any]:
    """The table at these keys; empty if the manifest has anything else there."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def strings(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
