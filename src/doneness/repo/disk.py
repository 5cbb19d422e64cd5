"""File operations inside a workspace, where a run may have left anything in the way."""

import os
import re
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path

from doneness.errors import InputError
from doneness.files.removal import remove


def through_link(root: Path, path: str) -> bool:
    """Whether a folder on the way is a link, so that touching the path could reach outside the root."""
    return any((root / parent).is_symlink() for parent in Path(path).parents[:-1])


def inside(root: Path, path: str) -> Path:
    if {"", "..", ".git"} & set(path.split("/")) or root / path == root:
        raise InputError(f"{path!r} is not a path inside the project; give one relative to its root.")
    return root / path


def make_room(root: Path, path: str) -> Path:
    """Make the path's parents real folders, and leave nothing at the path itself."""
    folder = root
    for part in inside(root, path).relative_to(root).parts[:-1]:
        folder /= part
        if folder.is_symlink() or not folder.is_dir():
            remove(folder)
            folder.mkdir()
    remove(root / path)
    return root / path


def forget_bytecode(source: Path) -> None:
    """Python trusts bytecode whose source has the same size and the same second."""
    cache, prefix = source.parent / "__pycache__", f"{source.stem}."
    if source.suffix == ".py" and cache.is_dir() and not cache.is_symlink():
        for name in os.listdir(cache):  # noqa: PTH208
            if name.startswith(prefix):
                remove(cache / name)


def stamp(path: Path | str) -> str:
    """Differs once the file is written or replaced; empty if there is none."""
    try:
        info = os.lstat(path)
    except OSError:
        return ""
    return f"{info.st_mode} {info.st_size} {info.st_ino} {info.st_mtime_ns}"


def entries(folder: Path | str) -> list[os.DirEntry[str]]:
    """By name; none if the folder cannot be read."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except OSError:
        return []


def walk(root: Path, path: str, skip: Callable[[str], bool]) -> Iterator[str]:
    """The files and links at or under a path, less those whose name, or whose folder's name, is skipped."""
    try:
        mode = (root / path).lstat().st_mode
    except OSError:
        return
    if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
        yield path
    pending = [path] if stat.S_ISDIR(mode) else []
    while pending:
        folder = pending.pop()
        for entry in entries(root / folder):
            if skip(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(f"{folder}/{entry.name}")
            elif entry.is_symlink() or entry.is_file():
                yield f"{folder}/{entry.name}"


def unkept(root: Path, paths: Iterable[str], keep: Collection[str]) -> Iterator[str]:
    """These files and folders, less what is kept. A folder that holds something kept is given by its other contents."""
    holders = {path[: slash.start()] for path in keep for slash in re.finditer("/", path)}
    pending = [path.removesuffix("/") for path in paths]
    while pending:
        path = pending.pop()
        if path in keep:
            continue
        if path in holders and not (root / path).is_symlink() and (root / path).is_dir():
            pending += [f"{path}/{entry.name}" for entry in entries(root / path)]
        else:
            yield path


def text_of(path: Path | str) -> str:
    """Empty if it cannot be read. Writing it back with `os.fsencode` gives the same bytes."""
    try:
        return os.fsdecode(Path(path).read_bytes())
    except OSError:
        return ""


def write_files(root: Path, files: Mapping[str, str | bytes | None]) -> None:
    """None removes the file."""
    for name, content in files.items():
        path = make_room(root, name)
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
