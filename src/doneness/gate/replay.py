"""`ledger replay`: ask a recorded question again, and say what diverged."""

from collections.abc import Iterator
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from doneness.errors import InputError
from doneness.judge.rules import claims, supervision
from doneness.judge.verdict import decide
from doneness.model.digest import digest
from doneness.model.result import Result
from doneness.model.settings import LocalSettings
from doneness.model.words import Kind, short_id
from doneness.repo.repository import Repository
from doneness.verify.api import verify
from doneness.verify.request import Progress, Request

# These come from a trace, a report or a person, none of which is replayed.
_NOT_REPLAYED = {"rejected", *(rule.slug for rule in (*supervision.RULES, *claims.RULES))}


class Divergence(Struct, frozen=True):
    kind: str
    """A check, finding or task; or the risk."""
    name: str
    old: str
    new: str


class Replay(Struct, frozen=True, kw_only=True):
    id: str
    match: bool
    verdict_old: str
    """By the evidence alone, before any review."""
    verdict_new: str
    snapshot_old: str
    snapshot_new: str
    diverged: tuple[Divergence, ...]
    notes: tuple[str, ...] = ()


def replay(repo: Repository, old: Result, *, today: bool, sandbox: bool, progress: Progress) -> Replay:
    command, folder, kind = _question(old)
    task_path = next((f.path for f in old.findings if f.rule in ("task-edited", "task-written-with-work")), None)
    request = Request(
        folder=repo.root / folder,
        base=require_present(repo, old.base, "base") if old.base else None,
        snapshot=None if today else require_present(repo, _commit_or_snapshot(repo, old), "snapshot"),
        command=command,
        kind=kind,
        tasks=old.tasks or (() if digest([(), command, kind]) == old.task_digest else None),
        task_file=repo.root / task_path if task_path else None,
        sandbox=sandbox or old.sandboxed,
        local=None if old.local_settings else LocalSettings(),
        use_cache=False,
        record=False,
    )
    new = verify(request, progress)
    notes = ["The policy, or the version of doneness, is not the recorded one."] * (
        old.policy_digest != new.policy_digest
    )
    if any(finding.cleared_by or finding.rule in _NOT_REPLAYED for finding in old.findings):
        notes.append(f"Reviews, traces and reports are not replayed; with them, the verdict was {old.verdict}.")
    diverged = tuple(divergences(_facts(old), _facts(new)))
    before, after = _bare_verdict(old), _bare_verdict(new)
    return Replay(
        id=old.id,
        match=not diverged and before == after,
        verdict_old=before,
        verdict_new=after,
        snapshot_old=old.snapshot,
        snapshot_new=new.snapshot,
        diverged=diverged,
        notes=tuple(notes),
    )


def _question(old: Result) -> tuple[str | None, str, Kind | None]:
    """The `--cmd`, its folder and the `--kind`, which the task digest picks out among the few that they can be."""
    written = old.checks[0].command if old.checks else ""
    folder, _, rest = written.removeprefix("cd ").partition(" && ")
    for command, place in ((None, "."), (written, "."), (rest, folder.strip("'"))):
        for kind in (None, *get_args(Kind)):
            if any(digest([tasks, command, kind]) == old.task_digest for tasks in (old.tasks, None)):
                return command, place, kind
    raise InputError(f"{old.id} is not from this version of `doneness verify`; run that, or `audit finalize`, again.")


def _commit_or_snapshot(repo: Repository, old: Result) -> str:
    """Tests that ask git see the commit, where there was one."""
    return old.head if old.head and repo.find(old.head) and repo.tree_of(old.head) == old.snapshot else old.snapshot


def require_present(repo: Repository, name: str, what: str) -> str:
    if repo.find(name) != name:
        other = ", or add --today" * (what != "base")
        raise InputError(f"this clone lacks the recorded {what}, {short_id(name)}; fetch it{other}.")
    return name


def _facts(result: Result) -> dict[tuple[str, str], str]:
    facts = {("risk", "level"): str(result.risk.level)}
    facts |= {("check", check.id): check.status for check in result.checks if check.type in ("command", "file")}
    return facts | {
        ("finding", f"{finding.rule} {finding.path or ''}".strip()): finding.effect
        for finding in result.findings
        if finding.effect != "advisory" and finding.rule not in _NOT_REPLAYED
    }


def divergences(old: dict[tuple[str, str], str], new: dict[tuple[str, str], str]) -> Iterator[Divergence]:
    for key in old | new:
        if old.get(key) != new.get(key):
            yield Divergence(*key, old.get(key, "absent"), new.get(key, "absent"))


def _bare_verdict(result: Result) -> str:
    return decide(result.checks, [replace(f, cleared_by="") for f in result.findings if f.rule not in _NOT_REPLAYED])
