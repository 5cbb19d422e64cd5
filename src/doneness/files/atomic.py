"""Writing a file whole or not at all. Every stop of an agent loads this, so it imports next to nothing."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """What is written takes the path's place at the end. A file that is there keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if path.is_file() and not path.is_symlink():
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            yield file
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft), draft):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        if os.path.lexists(draft):
            draft.unlink(missing_ok=True)


def replace_file(path: Path, data: bytes, mode: int = 0o666) -> None:
    """For a file of our own. A link at the path is replaced, never followed."""
    with replacing(path, mode) as file:
        file.write(data)


def write_output(path: Path, data: bytes) -> None:
    """For a path that the user named, which may be a link, a pipe or /dev/stdout."""
    if path.absolute().is_relative_to("/dev") or (path.exists() and not path.is_file()):
        path.write_bytes(data)
    else:
        replace_file(path.resolve(), data)
