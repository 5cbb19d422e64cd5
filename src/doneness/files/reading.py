"""Reading a file that someone gave us, up to a limit."""

from pathlib import Path

from doneness.errors import InputError
from doneness.limits import LARGEST_SETTINGS, size_in_words


def require_file(path: Path, limit: int) -> None:
    if not path.is_file():
        raise InputError(f"{path} is not a file; check the path.")
    if path.stat().st_size > limit:
        raise _too_large(path, limit)


def read_file(path: Path, limit: int = LARGEST_SETTINGS) -> bytes:
    require_file(path, limit)
    return path.read_bytes()


def read_file_or_pipe(path: Path, limit: int) -> bytes:
    if path.is_file() or path.is_dir() or not path.exists():
        return read_file(path, limit)
    with path.open("rb") as stream:
        data = stream.read(limit + 1)
    if len(data) > limit:
        raise _too_large(path, limit)
    return data


def _too_large(path: Path, limit: int) -> InputError:
    return InputError(f"{path} is larger than {size_in_words(limit)}; check the path, or split it.")
