"""The shared vocabulary."""

from collections.abc import Sequence
from typing import Literal

Verdict = Literal["pass", "fail", "needs_review", "unverifiable"]
Action = Literal["advance", "remediate", "review", "hold"]
Effect = Literal["fail", "unverifiable", "needs_review", "advisory"]
Status = Literal["verified", "failed", "not_observed", "external_unverifiable", "not_applicable"]
EvidenceClass = Literal[
    "claimed", "inferred", "imported", "observed", "executed", "attested", "human", "unavailable", "conflicting"
]
Kind = Literal["fix", "refactor"]
Role = Literal["code", "test", "harness", "docs", "generated"]
Control = Literal["delivered", "original", "before", "baseline", "canary", "sabotage", "probe", "check"]

EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "needs_review": 3, "unverifiable": 4}
ACTIONS: dict[Verdict, Action] = {
    "pass": "advance",
    "fail": "remediate",
    "needs_review": "review",
    "unverifiable": "hold",
}


def short_id(name: str) -> str:
    """A commit, snapshot or digest as every message shows it."""
    return name[:12]


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def tally_of(**counts: int) -> str:
    return ", ".join(f"{number:,} {state}" for state, number in counts.items() if number)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
