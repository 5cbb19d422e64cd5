"""Add to a result what the agent's closing message gets wrong."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from doneness.errors import InputError
from doneness.judge.claims.closing import read_closing
from doneness.judge.claims.record import Record
from doneness.judge.claims.verdict import Files, judge_claims
from doneness.judge.recorded import amended
from doneness.model.result import Result
from doneness.model.settings import Policy
from doneness.model.trace import Trace
from doneness.model.words import count
from doneness.repo.repository import find_repository
from doneness.repo.trees import TreeFiles
from doneness.verify.request import Request
from doneness.verify.subject import Subject, path_in


class Account(NamedTuple):
    """The agent's side of the story."""

    closing: str
    trace: Trace | None
    limits: tuple[str, ...] = ()

    @property
    def session(self) -> str:
        """By this, the verdict is joined to what the session cost."""
        return self.trace.main[-1].id if self.trace and self.trace.main else ""


def read_account(request: Request) -> Account:
    """Read before anything runs, so that a wrong file is refused at once."""
    if request.trace is None or (request.closing is not None and not read_closing(request.closing).claims):
        return Account(request.closing or "", None)
    from doneness.traces.read import read_trace

    try:
        trace = read_trace(request.trace, related=True)
    except InputError as error:
        if request.closing is None:
            raise
        return Account(request.closing, None, (f"That the agent ran what it says: {error}",))
    closing = request.closing or (trace.closing.text if trace.closing else "")
    limits = [] if closing else ["The trace ends without a message from the agent, so it has no claims to check."]
    if trace.skipped_lines:
        limits.append(f"{count(trace.skipped_lines, 'line')} of the trace could not be read.")
    return Account(closing, trace, tuple(limits))


def with_claims(result: Result, account: Account, subject: Subject, policy: Policy) -> Result:
    closing = read_closing(account.closing)
    result = replace(result, limits=(*account.limits, *result.limits))
    if not closing.claims:
        return result
    own_commands = [check.command for check in result.checks if check.id.startswith("tests")]
    record = Record(account.trace, own_commands) if account.trace else None
    with TreeFiles(subject.repo, subject.snapshot) as tree:
        paths = tree.paths()
    root = subject.repo.root
    inside = record is not None and bool(record.cwd) and _is_here(Path(record.cwd), subject)
    folders = [root, Path(record.cwd)] if record and inside else [root]
    files = Files(
        paths,
        on_disk=lambda path: any(_exists(folder / path) for folder in folders),
        same_project=record is None or inside or not record.written or not record.written.isdisjoint(result.changed),
    )
    observations = list(judge_claims(closing, record, result, files))
    if record and not observations and not record.has_gaps:
        note = f"Nothing contradicts the closing message ({count(len(closing.claims), 'claim')})."
        result = replace(result, proved=(*result.proved, note))
    elif record and record.has_gaps:
        note = "That the agent ran what it says: it used a tool or subagent whose work the trace does not show."
        result = replace(result, limits=(note, *result.limits))
    return amended(result, observations, policy)


def _is_here(folder: Path, subject: Subject) -> bool:
    """In this checkout, or in another worktree of its repository."""
    if path_in(subject.repo, folder) is not None:
        return True
    other = find_repository(folder) if _exists(folder / ".git") else None
    return other is not None and other.common_dir == subject.repo.common_dir


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # A message can name a path that is too long to look up.
        return False
