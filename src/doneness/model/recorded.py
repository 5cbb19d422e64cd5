"""Runs that someone else recorded. They are data to judge by, never something to run."""

import hashlib
from typing import Any, Literal

from msgspec import Struct


def output_digest(output: str) -> str:
    return hashlib.sha256(output.encode()).hexdigest()


class RecordedRun(Struct, frozen=True):
    """One entry of a runs file. Times stay as they were written."""

    label: str
    command: str
    working_directory: str = ""
    start_timestamp: str | float | int | None = None
    end_timestamp: str | float | int | None = None
    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""
    output_digest: str = ""
    extra: dict[str, Any] = {}
    """The fields that we do not know."""

    @property
    def stated_digest(self) -> str:
        return self.output_digest.lower().removeprefix("sha256:")

    @property
    def matches_digest(self) -> bool:
        """Some recorders keep only its start."""
        return output_digest(self.stdout + self.stderr).startswith(self.stated_digest)


class Statement(Struct, frozen=True):
    """Something that a person or agent wrote, with no run behind it."""

    author: str
    text: str
    source: str = ""


class RunsFile(Struct, frozen=True):
    final_edit_marker: str | float | int | None = None
    runs: tuple[RecordedRun, ...] = ()
    events: tuple[dict[str, Any], ...] = ()
    """Records without a command, such as spans."""
    claims: tuple[Statement, ...] = ()
    bad_lines: int = 0
    extra: dict[str, Any] = {}


class DatedRun(Struct, frozen=True):
    run: RecordedRun
    started: float | None


class Citation(Struct, frozen=True):
    """What a verification made of one recorded run."""

    label: str
    command: str
    started: str | None
    exit_code: int | None
    use: Literal["cited", "unused", "superseded", "undated"]


class Allowlist(Struct, frozen=True):
    approved_by: str
    commands: tuple[str, ...]
    timeout: float


class Records(Struct, frozen=True):
    """What a verification is given besides the files."""

    file: RunsFile | None = None
    marker: str | None = None
    """When the last edit was made; it outranks the file's own marker."""
    infer_checks: bool = False
    allowlist: Allowlist | None = None
    """Confirmed by the user. Nothing else runs."""
