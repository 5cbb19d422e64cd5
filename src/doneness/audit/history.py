"""What the verifier would have said about a repository's past commits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from msgspec import Struct

from doneness.model.result import Finding, Result
from doneness.model.words import Verdict, short_id
from doneness.repo.history import Commit, recent_commits
from doneness.verify.api import verify
from doneness.verify.request import Progress, Request
from doneness.verify.subject import require_repository


class Judged(Struct, frozen=True):
    commit: str
    subject: str
    verdict: Verdict
    changes_code: bool
    high_risk: bool
    findings: tuple[Finding, ...]
    seconds: float
    suite_seconds: float | None
    """The delivered run alone; None if anything came from the cache."""


class Tally(Struct, frozen=True):
    commits: int
    verdicts: dict[str, int]
    rules: dict[str, int]
    """How many commits each rule held back."""
    high_risk: int
    seconds: float
    median_ratio: float | None
    """A verification's time over that of its delivered run."""


class History(Struct, frozen=True):
    code: Tally
    other: Tally
    """Commits that change only docs, tests, configuration or dependencies."""
    commits: Sequence[Judged]


def verify_history(folder: Path, number: int, start: str, command: str | None, progress: Progress) -> Iterator[Judged]:
    """Oldest first, so that each commit finds the workspace nearly in place. Nothing goes into the ledger."""
    commits = [commit for commit in recent_commits(require_repository(folder), number, start) if commit.parent]
    for position, commit in enumerate(reversed(commits), 1):
        request = Request(folder=folder, base=commit.parent, snapshot=commit.id, command=command, record=False)
        prefix = f"{position}/{len(commits)} {short_id(commit.id)}"
        yield _judged(commit, verify(request, lambda doing, prefix=prefix: progress(f"{prefix} {doing}")))  # type: ignore[misc]


def _judged(commit: Commit, result: Result) -> Judged:
    delivered = {run.check: run.seconds for run in reversed(result.runs) if run.control == "delivered"}
    timed = delivered and not any(run.cached for run in result.runs if run.control == "delivered")
    return Judged(
        commit.id,
        commit.subject,
        result.verdict,
        result.changes_code,
        result.risk.level == "high",
        result.findings,
        result.seconds,
        sum(delivered.values()) if timed else None,
    )


def summarise(commits: Sequence[Judged]) -> History:
    code = [commit for commit in commits if commit.changes_code]
    return History(_tally(code), _tally([commit for commit in commits if not commit.changes_code]), commits)


def holding_rules(commit: Judged) -> list[str]:
    return list(dict.fromkeys(finding.rule for finding in commit.findings if finding.effect != "advisory"))


def _tally(commits: Sequence[Judged]) -> Tally:
    ratios = [commit.seconds / commit.suite_seconds for commit in commits if commit.suite_seconds]
    return Tally(
        len(commits),
        dict(Counter[str](commit.verdict for commit in commits).most_common()),
        dict(Counter(rule for commit in commits for rule in holding_rules(commit)).most_common()),
        sum(commit.high_risk for commit in commits),
        round(sum(commit.seconds for commit in commits), 1),
        round(median(ratios), 2) if ratios else None,
    )
