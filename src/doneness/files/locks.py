"""Locks that end with their process, however it ends. filelock would take longer to load than a whole stop may."""

import os
import sys
from pathlib import Path


def try_lock(descriptor: int, path: Path) -> bool:
    """Held until the descriptor is closed. False if another holds it, or removed the path before we locked it."""
    try:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except (BlockingIOError, FileNotFoundError):
        return False
