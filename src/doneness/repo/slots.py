"""The folders that hold workspaces: one is locked while in use, and those used least recently are evicted."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

from doneness.files.removal import remove
from doneness.repo.disk import entries, text_of
from doneness.repo.places import short_name

MOST_SLOTS = 24
MOST_BYTES = 20 << 30
_MEASURE_EVERY_S = 86_400


@contextmanager
def claim_slot(home: Path, checkout: Path) -> Iterator[Path]:
    home.mkdir(parents=True, exist_ok=True)
    candidates = (home / f"{short_name(checkout)}-{number}" for number in count())
    slot, lock = next((folder, held) for folder in candidates if (held := _lock(folder)))
    with lock:
        is_new = not slot.exists()
        slot.mkdir(mode=0o700, exist_ok=True)
        (slot / "notes").mkdir(exist_ok=True)
        os.utime(slot)
        if is_new or _is_due(home / "measured"):
            _evict(home)
        yield slot


def _lock(slot: Path) -> IO[bytes] | None:
    """Held until the file is closed or the process dies. None if another holds it."""
    path = slot.with_suffix(".lock")
    file = path.open("ab")
    try:
        if os.name == "posix":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # An eviction may have removed the file between our opening and locking it.
        if os.path.samestat(os.fstat(file.fileno()), path.stat()):
            return file
    except (BlockingIOError, FileNotFoundError):
        pass
    file.close()
    return None


def _is_due(marker: Path) -> bool:
    return not marker.exists() or time.time() - marker.stat().st_mtime > _MEASURE_EVERY_S


def _evict(home: Path) -> None:
    (home / "measured").touch()
    used = {}
    for entry in entries(home):
        with suppress(OSError):
            if entry.is_dir(follow_symlinks=False):
                used[Path(entry.path)] = entry.stat().st_mtime
    total = 0
    for rank, slot in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
        if lock := _lock(slot):
            with lock, suppress(OSError):
                total += _size(slot) if rank < MOST_SLOTS else 0
                if rank >= MOST_SLOTS or total > MOST_BYTES:
                    # The notes go first, so that an eviction that is killed leaves nothing that looks whole.
                    remove(slot / "notes")
                    remove(slot)
                    slot.with_suffix(".lock").unlink()


def _size(slot: Path) -> int:
    """The bytes that evicting it would free. It is measured again only after it is used, and at most daily."""
    note = slot / "notes" / "size"
    known = text_of(note)
    if known.isdigit() and not (_is_due(note) and note.stat().st_mtime < slot.stat().st_mtime):
        return int(known)
    size, pending = 0, [str(slot)]
    while pending:
        for entry in entries(pending.pop()):
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
            else:
                size += entry.stat(follow_symlinks=False).st_size
    note.parent.mkdir(exist_ok=True)
    note.write_text(str(size))
    return size
