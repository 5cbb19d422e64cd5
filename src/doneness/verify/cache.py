"""Runs and whole examinations, kept by what they depend on."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from doneness import __version__, limits
from doneness.files.atomic import replace_file
from doneness.files.upkeep import trim
from doneness.model.digest import digest
from doneness.repo.carried import carried_fingerprint
from doneness.repo.repository import Repository

T = TypeVar("T")

# These differ between terminals and agent sessions, and no test's outcome should.
_VOLATILE = (
    *("_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "COLORTERM", "WINDOWID", "STY", "PS1", "LS_COLORS"),
    *("DONENESS_ACTOR", "DONENESS_DB", "NO_COLOR"),
)
_VOLATILE_PREFIXES = (
    "TERM",
    "TMUX",
    "SSH_",
    "ITERM",
    "VSCODE_",
    "XDG_SESSION",
    "CLAUDE",
    "CODEX_",
    "GEMINI_",
    "HYPERFINE",
)
_TOOLCHAINS = ("python", "python3", "node", "go", "cargo", "java")


def surroundings(repo: Repository, carry: tuple[str, ...]) -> str:
    """A digest of everything outside the snapshot that a run's result may depend on."""
    env = {
        name: os.fsencode(value)
        for name, value in os.environ.items()
        if name not in _VOLATILE and not name.startswith(_VOLATILE_PREFIXES) and name.isascii()
    }
    tools = [Path(found).stat().st_mtime_ns for name in _TOOLCHAINS if (found := shutil.which(name))]
    return digest([__version__, env, tools, carried_fingerprint(repo, carry)])


class Cache:
    """Only ever a short cut: an entry that cannot be read or written is simply not there."""

    def __init__(self, state_dir: Path, *, enabled: bool) -> None:
        self._folder = state_dir / "cache"
        self._enabled = enabled

    def get(self, key: str, shape: type[T]) -> T | None:
        if self._enabled:
            with suppress(OSError, UnicodeError, msgspec.DecodeError):
                return msgspec.msgpack.decode((self._folder / key).read_bytes(), type=shape)
        return None

    def put(self, key: str, value: object) -> None:
        with suppress(OSError):
            replace_file(self._folder / key, msgspec.msgpack.encode(value))

    def trim(self) -> None:
        trim(self._folder.glob("*"), limits.RUN_CACHE_CAP)
