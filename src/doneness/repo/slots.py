"""The folders that hold workspaces: one is locked while in use, and those used least recently are evicted."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, NamedTuple

from doneness import limits
from doneness.files.locks import try_lock
from doneness.files.removal import remove
from doneness.files.upkeep import DAY, age, once_a_day, size_of
from doneness.repo.disk import entries, text_of
from doneness.repo.places import short_name


class Slot(NamedTuple):
    folder: Path
    lock: int
    """A process that inherits this descriptor keeps the slot taken, even if we are killed."""

    @property
    def notes(self) -> Path:
        return self.folder / "notes"


@contextmanager
def claim_slot(home: Path, checkout: Path) -> Iterator[Slot]:
    home.mkdir(parents=True, exist_ok=True)
    candidates = (home / f"{short_name(checkout)}-{number}" for number in count())
    slot, lock = next((folder, held) for folder in candidates if (held := _lock(folder)))
    with lock:
        is_new = not slot.exists()
        slot.mkdir(mode=0o700, exist_ok=True)
        (slot / "notes").mkdir(exist_ok=True)
        os.utime(slot)
        if once_a_day(home / "measured") or is_new:
            _evict(home)
        yield Slot(slot, lock.fileno())


def _lock(slot: Path) -> IO[bytes] | None:
    path = slot.with_suffix(".lock")
    file = path.open("ab")
    if try_lock(file.fileno(), path):
        return file
    file.close()
    return None


def _evict(home: Path) -> None:
    slots = sorted((Path(entry.path) for entry in entries(home) if entry.is_dir(follow_symlinks=False)), key=age)
    total = 0
    for rank, slot in enumerate(slots):
        if lock := _lock(slot):
            with lock, suppress(OSError):
                total += _size(slot) if rank < limits.MOST_WORKSPACES else 0
                if rank >= limits.MOST_WORKSPACES or total > limits.WORKSPACES_CAP:
                    # The notes go first, so that an eviction that is killed leaves nothing that looks whole.
                    remove(slot / "notes")
                    remove(slot)
                    slot.with_suffix(".lock").unlink()


def _size(slot: Path) -> int:
    """It is measured again only after it is used, and at most daily."""
    note = slot / "notes" / "size"
    known = text_of(note)
    if known.isdecimal() and not (age(note) > DAY and age(note) > age(slot)):
        return int(known)
    size = size_of(slot)
    with suppress(OSError):  # A full disk is when eviction matters most.
        note.write_text(str(size))
    return size
