"""Removing what a run may have left in any state."""

import os
import shutil
from pathlib import Path


def remove(path: Path) -> None:
    """Whatever is there, without following links."""
    if path.is_symlink() or not path.is_dir():
        try:
            path.unlink(missing_ok=True)
        except NotADirectoryError:
            pass
        except PermissionError:
            path.parent.chmod(0o755)
            path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        if not os.access(path.parent, os.W_OK):
            path.parent.chmod(0o755)
        path.chmod(0o755)
        for child in path.iterdir():
            remove(child)
        path.rmdir()
