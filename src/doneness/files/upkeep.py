"""What keeping a cache under its cap takes."""

import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from doneness.files.removal import remove

DAY = 86_400


def age(path: Path | str) -> float:
    """Seconds since it was written; infinite if it is not there."""
    try:
        return time.time() - os.lstat(path).st_mtime
    except OSError:
        return float("inf")


def once_a_day(marker: Path) -> bool:
    if 0 <= age(marker) < DAY:
        return False
    with suppress(OSError):
        marker.touch()
    return True


def trim(entries: Iterable[Path], cap: int, *, spare: float = 0.0) -> None:
    """Remove the oldest of these files or folders until the rest fit, but none from the last `spare` seconds."""
    total = 0
    for seconds, path in sorted((age(path), path) for path in entries):
        total += size_of(path)
        if total > cap and seconds >= spare:
            with suppress(OSError):
                # Under its own name, a folder that is half removed would look whole.
                remove(path.rename(path.with_name(f".dropped-{os.urandom(4).hex()}")))


def size_of(path: Path) -> int:
    """The room that a file, or a folder with all in it, takes on the disk."""
    size, pending = 0, [str(path)]
    while pending:
        with suppress(OSError):
            info = os.lstat(current := pending.pop())
            size += max(info.st_size, getattr(info, "st_blocks", 0) * 512)
            if stat.S_ISDIR(info.st_mode):
                pending += [entry.path for entry in os.scandir(current)]
    return size
