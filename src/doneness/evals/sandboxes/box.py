"""What a disposable sandbox offers a trial."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol


class Mount(NamedTuple):
    source: Path
    target: Path
    writable: bool = False


def in_place(path: Path, *, writable: bool = False) -> Mount:
    return Mount(path, path, writable)


def steers_launcher(name: str) -> bool:
    """Such a variable is for the command alone: bwrap or docker would act on it, outside the sandbox, or drop it."""
    return name.startswith(("LD_", "DYLD_", "DOCKER_")) or name in ("TMPDIR", "GODEBUG")


class Box(Protocol):
    """Each command gets a new sandbox, which holds only the system, the tools and the mounts."""

    search_path: str

    def wrap(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], mounts: Sequence[Mount], *, network: bool = False
    ) -> tuple[list[str], dict[str, str]]:
        """The command and the variables that run `argv` inside, where it sees `env` alone."""

    def failed(self, exit_code: int | None, output: str) -> bool:
        """Whether it was the sandbox that failed, and not the command in it."""

    def describe(self) -> dict[str, str]:
        """The facts that the fingerprint covers."""

    def close(self) -> None:
        """Leave nothing running."""
