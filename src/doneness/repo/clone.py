"""Copies of installed packages.

A program sees them at the workspace's path, so it resolves its imports there. No file is shared with the user's
folder, since a test may write into any of them. Copying is paid for once: a later copy takes over what is unchanged.
"""

import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from doneness.files.removal import remove
from doneness.repo.disk import entries
from doneness.repo.kinds import is_cache
from doneness.repo.relocation import Relocation

_STORES = (".pnpm", ".store", ".bun", ".deno")
_LARGEST_SCRIPT = 1 << 20

Place = Callable[[str, str], object]


def clone(source: str, copy: str, relocation: Relocation, place: Place, skip: Callable[[str], bool]) -> None:
    """Copy a folder, putting each file by `place`. `skip` is asked of each full path."""
    pending = [(source, copy)]
    while pending:
        source, copy = pending.pop()
        with suppress(FileExistsError):
            os.mkdir(copy)  # noqa: PTH102
        for entry in entries(source):
            new = f"{copy}/{entry.name}"
            if skip(entry.path):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append((entry.path, new))
                continue
            # The first of several folders to supply a file wins, and one that we may not read is of no use.
            with suppress(FileExistsError, FileNotFoundError, PermissionError):
                if entry.is_symlink():
                    Path(new).symlink_to(relocation.link_target(Path(entry.path), Path(new)))
                elif entry.is_file():
                    place(entry.path, new)


@contextmanager
def renewing(copy: Path, earlier: Path) -> Iterator[Place]:
    """Clear `copy`, and give a way to put files into it. What it held waits at `earlier`, to be used again."""
    remove(earlier)
    if copy.is_dir() and not copy.is_symlink():
        with suppress(OSError):
            copy.rename(earlier)
    remove(copy)
    has_earlier, inside = earlier.exists(), len(str(copy))

    def place(source: str, new: str) -> None:
        if not (has_earlier and _taken_over(f"{earlier}{new[inside:]}", source, new)):
            _copy_file(source, new)

    yield place
    remove(earlier)


def _taken_over(old: str, source: str, new: str) -> bool:
    """Some installers give every file one date, so the source must also be untouched since it was copied."""
    try:
        ours, theirs = os.lstat(old), os.lstat(source)
        same = (ours.st_mode, ours.st_size, ours.st_mtime_ns) == (theirs.st_mode, theirs.st_size, theirs.st_mtime_ns)
        if same and ours.st_nlink == 1 and theirs.st_ctime_ns < ours.st_ctime_ns:
            os.link(old, new)
            return True
    except OSError:
        pass
    return False


def _copy_file(source: str, new: str) -> None:
    with open(source, "rb", buffering=0) as original, open(new, "xb") as copy:  # noqa: PTH123
        info = os.fstat(original.fileno())
        copied = 0
        if hasattr(os, "copy_file_range"):
            with suppress(OSError):  # Btrfs, XFS and ZFS share the blocks until either file is written.
                copied = os.copy_file_range(original.fileno(), copy.fileno(), info.st_size)
        if copied < info.st_size:
            shutil.copyfileobj(original, copy)
    os.chmod(new, stat.S_IMODE(info.st_mode))  # noqa: PTH101
    os.utime(new, ns=(info.st_atime_ns, info.st_mtime_ns))


def link_unwritable(place: Place) -> Place:
    """A file that this user can never write, as in the system's Python, needs no copy."""

    def link_or_place(source: str, new: str) -> None:
        if os.access(source, os.W_OK) or os.lstat(source).st_uid == os.geteuid():
            place(source, new)
        else:
            Path(new).symlink_to(source)

    return link_or_place if hasattr(os, "geteuid") else place


def files_state(folders: Iterable[Path]) -> str:
    """Changes when any file at any depth is written, added or removed, caches apart."""
    facts, pending = [], [str(folder) for folder in folders]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as found:
            for entry in found:
                if entry.is_dir(follow_symlinks=False):
                    if not is_cache(entry.name):
                        pending.append(entry.path)
                        facts.append(entry.name)
                elif not is_cache(entry.name):
                    info = entry.stat(follow_symlinks=False)
                    facts.append(f"{entry.name} {info.st_mode} {info.st_size} {info.st_mtime_ns}")
    return hashlib.sha256(os.fsencode("\0".join(facts))).hexdigest()


def copy_relocated(source: str, copy: str, relocation: Relocation) -> None:
    """A real copy, with the paths in it moved if it is text."""
    file = Path(source)
    contents = file.read_bytes() if file.stat().st_size < _LARGEST_SCRIPT else b"\0"
    if b"\0" in contents:
        shutil.copy2(source, copy)
        return
    with Path(copy).open("xb") as new:
        new.write(os.fsencode(relocation.text(os.fsdecode(contents))))
    shutil.copystat(source, copy)


def clone_packages(source: Path, copy: Path, relocation: Relocation, put: Place) -> None:
    """`node_modules` and its like. What tools generate there may name the checkout's path."""
    source = source.resolve()
    relocation = relocation.plus({str(source): str(copy)})

    def place(file: str, new: str) -> None:
        inside = file[len(str(source)) + 1 :]
        if "/.bin/" in inside or (
            inside.startswith(".") and not inside.startswith(tuple(f"{name}/" for name in _STORES))
        ):
            copy_relocated(file, new, relocation)
        else:
            put(file, new)

    caches = {entry.path for entry in entries(source) if is_cache(entry.name)}
    clone(str(source), str(copy), relocation, place, caches.__contains__)
