"""Closing is verifying.

The checks run outside any transaction. The verdict then counts only if the task's terms and holder are still the same.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from doneness.board.board import Board, now
from doneness.board.claims import require_claim
from doneness.board.listing import why_held_back, why_not_ready
from doneness.board.people import among
from doneness.board.starts import base_of
from doneness.board.validity import REVIEW_OF_EDITS
from doneness.errors import InputError, RefusedError
from doneness.files.scratch import scratch_folder
from doneness.judge.recorded import judge_run
from doneness.judge.secrets import mask
from doneness.ledger.verdicts import load_result
from doneness.model.card import Card, Edit, Evidence
from doneness.model.recorded import RecordedRun
from doneness.model.result import Finding, Result
from doneness.model.task import Check, Task
from doneness.repo.repository import Repository
from doneness.runners.process import clip
from doneness.verify.api import verify
from doneness.verify.request import Progress, Request
from doneness.verify.subject import ATTESTATION

LONGEST_DIFF = 256 * 1024
MOST_QUESTIONS = 20


class Outcome(NamedTuple):
    card: Card
    result: Result


class Testimony(NamedTuple):
    """What an agent said as it stopped, and the log that should back it."""

    closing: str | None = None
    trace: Path | None = None


SILENCE = Testimony()


def close_task(
    board: Board,
    ref: str,
    actor: str,
    *,
    revision: str | None = None,
    token: str | None = None,
    session: str = "",
    testimony: Testimony = SILENCE,
    for_a_person: Callable[[Result], bool] = lambda _: True,
    progress: Progress = lambda _: None,
) -> Outcome:
    """A pass closes the task, and `needs_review` hands it to a person. Anything else leaves it as it was.

    `revision` is judged in place of the files as they are; `token` is the claim under which a dispatcher closes.
    """
    seen = board.get(ref)
    _require_closable(board, seen, token)
    base, binding = base_of(board.repo, seen)
    if not revision and seen.status == "review" and seen.branch and seen.evidence:
        revision = seen.evidence.commit
    request = Request(base=base, snapshot=revision, actor=actor, session=session, checks_must_bite=True)
    request = replace(request, closing=testimony.closing, trace=testimony.trace)
    result, attestation = attested(board, _as_judged(seen, actor), _explained(request, seen), progress)
    evidence = _evidence(board.repo, result, actor, binding)
    patch = _diff(board.repo, result)
    with board.changing(seen.id) as old:
        _require_closable(board, old, token)
        if (old.task(), old.edits, old.start, old.workers) != (seen.task(), seen.edits, seen.start, seen.workers):
            raise RefusedError(f"task {old.id} changed while its checks ran; run again: doneness task close {old.id}")
        card, kind = replace(old, evidence=evidence, failing=_failing(old, result)), "close refused"
        if result.verdict == "pass":
            card, kind = replace(card, status="closed", claim=None, reason=""), "closed"
        elif result.verdict == "needs_review" and for_a_person(result):
            card, kind = replace(card, status="review", claim=None, reason=""), "sent to review"
        elif old.status == "review":
            card = replace(card, status="open")
        board.record(old, card, kind, actor, result.headline, attestation=attestation, output=patch)
    return Outcome(card, result)


def run_checks(board: Board, ref: str, actor: str, progress: Progress = lambda _: None) -> Outcome:
    """The verdict that a close would get on the files here. Only the state of the blocking checks changes."""
    seen = board.get(ref)
    _require_checks(seen)
    base = base_of(board.repo, seen)[0]
    request = Request(base=base, actor=actor, checks_must_bite=True)
    result = attested(board, _as_judged(seen, actor), _explained(request, seen), progress)[0]
    with board.changing(seen.id) as old:
        card = replace(old, failing=_failing(old, result)) if old.checks == seen.checks else old
        detail = ", ".join(f"{check.id} {check.status}" for check in result.checks)
        return Outcome(board.record(old, card, "checks run", actor, f"{detail} (verdict {result.id})"), result)


def close_on_transcript(board: Board, ref: str, actor: str, command: str, exit_code: int, output: str) -> Card:
    """Evidence from elsewhere. The command is never run, and the task waits for a second person."""
    if not command.strip():
        raise InputError("the transcribed command is empty; say what was run with: --ran CMD")
    with board.changing(ref) as old:
        _require_closable(board, old, None, needs_checks=False)
        run = RecordedRun("transcript", command, exit_code=exit_code, stdout=output)
        if (read := judge_run(Check("transcript"), run, "imported", lambda _: None)[0]).status != "verified":
            raise RefusedError(
                f"the transcribed evidence shows no success ({read.detail}); "
                f"mend the work, then run: doneness task close {old.id}"
            )
        claimed = f"{actor} says that this command exited 0 elsewhere. It was not run here, and is tied to no files."
        evidence = Evidence(
            kind="imported",
            verdict="unverifiable",
            summary="The evidence was transcribed from elsewhere.",
            by=actor,
            at=now(),
            questions=(claimed, *map(edit_sentence, workers_edits(old, actor))),
            command=mask(clip(command)),
            output=mask(clip(output)),
        )
        card = replace(old, status="review", claim=None, evidence=evidence, reason="")
        return board.record(old, card, "sent to review", actor, evidence.summary)


def attested(board: Board, task: Task, request: Request, progress: Progress) -> tuple[Result, str]:
    """The result as the ledger has it, where a worker's own `review accept` does not count, and its attestation."""
    with scratch_folder() as out:
        result = verify(replace(request, folder=board.repo.root, tasks=(task,), out=out), progress)
        return load_result(board.ledger, result.id), (out / ATTESTATION).read_text(encoding="utf-8")


def open_findings(result: Result) -> list[Finding]:
    return [finding for finding in result.findings if finding.effect != "advisory" and not finding.cleared_by]


def workers_edits(card: Card, closer: str) -> list[Edit]:
    return [edit for edit in card.edits if among(edit.actor, (*card.workers, closer))]


def edit_sentence(edit: Edit) -> str:
    return f"{edit.actor} changed the {edit.what} from {edit.old or 'nothing'!r} to {edit.new or 'nothing'!r}."


def _explained(request: Request, card: Card) -> Request:
    return replace(request, base_reason=f"the files at the {card.start and card.start.taken} of task {card.id}")


def _as_judged(card: Card, closer: str) -> Task:
    """A worker's edits to the terms become a check that only a person can pass."""
    edits = workers_edits(card, closer)
    edited = {edit.what for edit in edits}
    checks = [replace(check, by_worker=f"check {check.id}" in edited) for check in card.checks]
    if edits:
        procedure = "the worker changed the task's terms. " + " ".join(map(edit_sentence, edits))
        checks.append(Check(REVIEW_OF_EDITS, "review", procedure=procedure))
    return replace(card.task(), checks=tuple(checks))


def _require_closable(board: Board, card: Card, token: str | None, *, needs_checks: bool = True) -> None:
    if token:
        require_claim(card, token)
    elif card.claim and card.claim.dispatcher and card.claim.until > now():
        raise RefusedError(
            f"`doneness work` holds task {card.id}, and closes it when its agent stops; "
            f"for the verdict so far, run: doneness task check run {card.id}"
        )
    finished = card.status in ("closed", "confirmed", "dropped")
    if reason := why_not_ready(board, card) if finished else why_held_back(board, card, own_checks=False):
        raise RefusedError(f"task {card.id} cannot be closed: {reason}")
    if needs_checks:
        _require_checks(card)


def _require_checks(card: Card) -> None:
    if not card.checks:
        raise RefusedError(f"task {card.id} cannot be judged: {no_checks(card)}")


def no_checks(card: Card) -> str:
    return f"it has no check that could show it done; add one with: doneness task check add {card.id} --check CMD"


def _failing(card: Card, result: Result) -> tuple[str, ...]:
    """A check that could not run stays as it last was."""
    statuses = {check.id: check.status for check in result.checks}
    still = [name for name in card.failing if statuses.get(name) != "verified"]
    return tuple(name for name in card.blocking if statuses.get(name) == "failed" or name in still)


def _evidence(repo: Repository, result: Result, actor: str, binding: str) -> Evidence:
    findings = open_findings(result)
    return Evidence(
        kind="executed",
        verdict=result.verdict,
        summary=result.headline,
        by=actor,
        at=now(),
        result=result.id,
        base=result.base,
        snapshot=result.snapshot,
        head=result.head,
        commit=result.head if result.head and repo.tree_of(result.head) == result.snapshot else None,
        binding=binding,
        questions=tuple(f"{f.path}: {f.message}" if f.path else f.message for f in findings[:MOST_QUESTIONS]),
        rules=tuple(dict.fromkeys(finding.rule for finding in findings)),
    )


def _diff(repo: Repository, result: Result) -> str:
    """Kept with the evidence, since another machine of the team may never have these files."""
    patch = repo.run("diff-tree", "-p", "-M", result.base or repo.empty_tree, result.snapshot)
    return clip(patch.decode(errors="replace"), LONGEST_DIFF)
