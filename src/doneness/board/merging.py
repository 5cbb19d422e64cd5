"""Bring a finished task's branch into the user's. The user's branch moves only once the merged files are verified."""

from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter

from filelock import FileLock
from msgspec import Struct
from msgspec.structs import replace

from doneness.board.board import KIND, Board
from doneness.board.branches import ConflictError, Worktree, contains
from doneness.board.closing import attested, open_findings
from doneness.board.listing import Query, briefs
from doneness.board.starts import base_of
from doneness.errors import InputError, RefusedError
from doneness.ledger.attestation import open_attestation
from doneness.model.card import DONE, Card, Event
from doneness.model.result import Result
from doneness.model.task import Check
from doneness.model.words import short_id
from doneness.repo.git import GitError
from doneness.repo.repository import require_settled
from doneness.verify.api import verify
from doneness.verify.request import Progress, Request


class Merged(Struct, frozen=True):
    id: str
    title: str
    commit: str
    result: str
    """The id of the verdict on the merged files."""


def unmerged(board: Board) -> list[str]:
    done = (board.get(brief.id) for brief in briefs(board, Query(statuses=DONE)) if brief.evidence == "executed")
    return [card.id for card in done if _awaits_merge(card)]


def merge_tasks(board: Board, refs: Sequence[str], actor: str, progress: Progress) -> Iterator[Merged]:
    """Their unmerged prerequisites and children go first."""
    cards = [board.get(ref) for ref in refs]
    for card in cards:
        if card.status not in DONE:
            raise RefusedError(f"task {card.id} is not closed; see why with: doneness task show {card.id}")
        if not (card.merged or _awaits_merge(card)):
            raise RefusedError(f"task {card.id} was not closed on a branch from `doneness work`; use: git merge")
    with FileLock(board.repo.state_dir / "merge.lock"):
        for card in _in_order(board, cards):
            progress(f"merging task {card.id}")
            yield _merge(board, card, actor, progress)


def _awaits_merge(card: Card) -> bool:
    return card.status in DONE and bool(card.branch and card.evidence and card.evidence.commit) and not card.merged


def _in_order(board: Board, cards: Sequence[Card]) -> list[Card]:
    waiting, found, needs = list(cards), {card.id: card for card in cards}, {}
    for card in waiting:
        needs[card.id] = [*card.after, *board.index.children(card.id)]
        for other in map(board.get, set(needs[card.id]) - found.keys()):
            if other.branch and other.status not in (*DONE, "dropped"):
                raise RefusedError(
                    f"task {card.id} rests on task {other.id}; first run: doneness task close {other.id}"
                )
            found[other.id] = other
            waiting += [other] if not other.merged else []
    return [found[card_id] for card_id in TopologicalSorter(needs).static_order() if _awaits_merge(found[card_id])]


def _merge(board: Board, card: Card, actor: str, progress: Progress) -> Merged:
    repo = board.repo
    require_settled(repo)
    assert card.evidence
    assert card.evidence.commit
    head, commit = repo.resolve("HEAD"), card.evidence.commit
    if not repo.find(commit):
        raise InputError(f"this clone lacks the result of task {card.id}; run: git fetch origin {card.branch}")
    merged = head if contains(repo, head, commit) else _merged_aside(board, card, head, commit, actor)
    result, attestation = _verified(board, card, head, merged, actor, progress)
    if repo.head() != head:
        raise RefusedError(f"HEAD moved while the merge was verified; run again: doneness task merge {card.id}")
    try:
        repo.git("merge", "-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash", merged)
    except GitError as error:
        raise RefusedError(
            f"your uncommitted files are in the way ({' '.join(error.said.split())[:300]}); "
            f"commit or stash them, then run: doneness task merge {card.id}"
        ) from None
    with board.changing(card.id) as old:
        detail = f"as {short_id(merged)} (verdict {result.id})"
        board.record(old, replace(old, merged=merged), "merged", actor, detail, attestation=attestation)
    return Merged(card.id, card.title, merged, result.id)


def _merged_aside(board: Board, card: Card, head: str, commit: str, actor: str) -> str:
    tree = Worktree(board.repo, "merging", actor)
    tree.discard()
    tree.create(head)
    try:
        return tree.merge(commit, f"Merge task {card.id}: {card.title}")
    except ConflictError as paths:
        raise RefusedError(
            f"task {card.id} conflicts in {paths}; run `git merge {short_id(commit)}`, resolve and commit that, "
            f"then verify it with: doneness task merge {card.id}"
        ) from None
    finally:
        tree.discard()


def _verified(board: Board, card: Card, head: str, merged: str, actor: str, progress: Progress) -> tuple[Result, str]:
    """By its own checks, those of the tasks that it has not met before, and the project's suites."""
    repo = board.repo
    adds = repo.tree_of(head) != repo.tree_of(merged)
    request = Request(folder=repo.root, base=head if adds else base_of(repo, card)[0], snapshot=merged, actor=actor)
    task = replace(card.task(), checks=(*card.checks, *_neighbours_checks(board, card)))
    if not adds:  # Others' work lies between the base and these files, and is not bound by this task's paths.
        task = replace(task, allowed=(), forbidden=())
    result, attestation = attested(board, task, request, progress)
    accepted = _accepted_rules(board, card)
    objections = [f for f in open_findings(result) if f.effect != "needs_review" or f.rule not in accepted]
    if not objections and result.verdict in ("pass", "needs_review"):
        suites = verify(replace(request, record=False), progress)
        objections = [finding for finding in open_findings(suites) if finding.effect == "fail"]
        if not objections:
            return result, attestation
    why = " ".join(finding.message for finding in objections[:3]) or result.headline
    with board.changing(card.id) as old:
        board.record(old, old, "merge refused", actor, why, attestation=attestation)
    raise RefusedError(
        f"merged, task {card.id} no longer holds, so your branch is as it was: {why} "
        f"Send it back with: doneness task reopen {card.id} --reason TEXT"
    )


def _accepted_rules(board: Board, card: Card) -> set[str]:
    """What a person had to accept for the task to be done at all."""
    judged = board.last_judged(card.id)
    findings = open_attestation(judged.attestation.encode()).result.findings if judged else ()
    return {finding.rule for finding in findings if finding.effect == "needs_review"}


def _neighbours_checks(board: Board, card: Card) -> list[Check]:
    """Two tasks that each pass alone can break each other without any conflict."""
    assert card.evidence
    unseen = set(board.repo.git("rev-list", f"{card.evidence.commit}..HEAD").split())
    if not unseen:
        return []
    events = (entry.read(Event) for entry in board.ledger.entries(kind=KIND, label="merged"))
    others = {e.card.id: e.card for e in events if e.card and e.card.merged in unseen and e.card.id != card.id}
    return [
        replace(check, id=f"task-{other.id}-{check.id}", changed=False)
        for other in others.values()
        for check in other.checks
        if check.type in ("command", "file")
    ]
