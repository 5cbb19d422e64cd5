"""Whether what once slipped through would be caught today."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from doneness.audit.checkers import challenge_snapshot
from doneness.audit.misses import ledger_at, recorded_misses
from doneness.errors import InputError
from doneness.gate.replay import replay
from doneness.ledger.verdicts import load_result
from doneness.model.challenge import Trial, trial
from doneness.model.result import Result
from doneness.repo.repository import project_at
from doneness.verify.request import Progress


def challenge_misses(command: str | None, timeout: float, progress: Progress) -> Iterator[Trial]:
    with ledger_at(Path()) as ledger:
        misses = [(miss, miss.verdict and load_result(ledger, miss.verdict)) for miss in recorded_misses(ledger)]
    if not misses:
        raise InputError("no miss is recorded; add one with: doneness audit miss add --verdict ID")
    for miss, old in misses:
        given = f"{miss.id} ({miss.category})"
        try:
            if not old:
                raise InputError("it names no verification")
            if command:
                yield challenge_snapshot(command, given, old.snapshot, timeout, progress)
            else:
                yield _replayed(given, old, progress)
        except InputError as error:
            yield Trial(command or "verifier", "negative", given, "skipped", str(error))


def _replayed(given: str, old: Result, progress: Progress) -> Trial:
    """Today's local settings apply, so that a rule which was tightened since can show that it would have helped."""
    again = replay(project_at(Path()), replace(old, local_settings=True), today=False, sandbox=False, progress=progress)
    detail = f"was {again.verdict_old}, and is now {again.verdict_new}"
    if any(change.name.startswith("could-not-run") for change in again.diverged):
        return Trial("verifier", "negative", given, "skipped", "its checks cannot be run here")
    caught = again.verdict_new == "fail" or again.verdict_new not in ("pass", again.verdict_old)
    return trial("verifier", "negative", given, held=caught, detail=detail)
