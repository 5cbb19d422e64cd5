"""One line of the doctor's report."""

from typing import Literal

from msgspec import Struct


class Diagnosis(Struct, frozen=True):
    name: str
    status: Literal["ok", "problem", "unproven"]
    detail: str
    fix: str = ""


def problem_from(name: str, error: Exception) -> Diagnosis:
    """Our errors read "cause; fix"."""
    cause, _, fix = str(error).rpartition("; ")
    if not cause:
        return Diagnosis(name, "problem", fix, "Mend that, and run `doneness doctor` again.")
    return Diagnosis(name, "problem", f"{cause}.", fix[:1].upper() + fix[1:])
