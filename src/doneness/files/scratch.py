"""Temporary folders. Each is locked while in use, so those of a killed process are known, and go with the next one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from doneness.files.locks import try_lock
from doneness.files.removal import remove

PREFIX = "doneness-scratch-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A real path that only this user can enter, in `parent` or else in the system's temporary folder."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    _remove_abandoned(parent)
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
        # Another process may take it for abandoned in the moment before it is locked.
        while not _claim(folder, stack, unlockable=True):
            folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
        try:
            yield folder
        finally:
            with suppress(OSError):
                remove(folder)


def _claim(folder: Path, stack: ExitStack, *, unlockable: bool) -> bool:
    """`unlockable` is the answer on a file system that cannot lock a folder."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        return try_lock(descriptor, folder)
    except FileNotFoundError:
        return False
    except OSError:
        return unlockable


@cache
def _remove_abandoned(parent: Path) -> None:
    """Once for each process."""
    for folder in parent.glob(f"{PREFIX}*"):
        with suppress(OSError), ExitStack() as stack:
            ours = hasattr(os, "getuid") and folder.lstat().st_uid == os.getuid()
            if ours and folder.is_dir() and _claim(folder, stack, unlockable=False):
                remove(folder)
