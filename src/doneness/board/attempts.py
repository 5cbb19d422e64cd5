"""One claimed task, worked on until it passes or a limit is reached. Only the verdict closes it."""

import time
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import TypeVar

from msgspec.structs import replace

from doneness.agents.preset import Assignment, Preset
from doneness.board.agent_runs import AgentRun
from doneness.board.board import Board
from doneness.board.branches import work_home
from doneness.board.claims import LostClaimError, release
from doneness.board.closing import SILENCE, Testimony, close_task, no_checks, open_findings
from doneness.board.moves import block
from doneness.board.orders import Done, Ending, Orders
from doneness.board.places import InPlace, OnBranch, Place
from doneness.board.prompts import prompt_for, variables_for
from doneness.errors import DonenessError, InputError
from doneness.model.card import Attempt, Card
from doneness.model.result import Result
from doneness.model.words import count
from doneness.runners.process import NOT_EXECUTABLE, NOT_FOUND
from doneness.store.database import StoreError

T = TypeVar("T")

OUTAGE_SECONDS = 120
_ONLY_FOR_A_PERSON = frozenset({"needs-confirmation", "high-risk-change"})


class CannotStartError(InputError):
    """The agent's command does not run at all, so no task should be blamed."""


def patiently(act: Callable[[], T]) -> T:
    """Wait out a restart of the database. A transaction that it cut short left nothing behind."""
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return act()
        except StoreError:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


def _with_way_out(reason: str, card: Card) -> str:
    return f"{reason}; requeue it with: doneness task requeue {card.id}"


class Job:
    def __init__(
        self, board: Board, card: Card, preset: Preset, orders: Orders, stop: Event, tell: Callable[[str], None]
    ) -> None:
        assert card.claim
        self.board, self.card, self.claim, self.preset, self.orders = board, card, card.claim, preset, orders
        self.lost, self.verifying = Event(), False
        self._stop, self._tell = stop, tell
        self._made: list[Attempt] = []
        self._result: Result | None = None
        self._testimony = SILENCE

    def run(self, *, in_place: bool) -> Done:
        try:
            return self._guarded(in_place)
        except LostClaimError as error:
            # A close whose answer was lost with the database's connection looks the same from here.
            card = patiently(lambda: self.board.get(self.card.id))
            ours = card.evidence and card.evidence.by == self.claim.holder and card.evidence != self.card.evidence
            if ours and card.status in ("closed", "review"):
                return self._done("closed" if card.status == "closed" else "review", "its verdict is recorded")
            if card.status == "blocked":
                return self._done("blocked", _with_way_out(card.reason, card))
            return self._done("lost", str(error))

    def _guarded(self, in_place: bool) -> Done:
        if not self.card.checks:
            return self._block(no_checks(self.card))
        try:
            place = InPlace(self.board.repo.root) if in_place else OnBranch(self.board, self.card, self.orders.remote)
            self._tell("preparing its files")
            patiently(place.prepare)
            return self._attempts(place)
        except (LostClaimError, StoreError):
            raise
        except CannotStartError:
            self.release("the agent could not start")
            raise
        except (DonenessError, OSError) as error:
            return self.release("interrupted") if self._stop.is_set() else self._block(str(error).rstrip("."))

    def _attempts(self, place: Place) -> Done:
        while not self._stop.is_set():
            revision, last_words = self._attempt(place)
            if self._stop.is_set():
                break
            self.verifying = True
            card, result = self._close(revision)
            self.verifying = False
            if card.status == "closed":
                return self._done("closed", " ".join(filter(None, ("verified", place.leave(closed=True)))))
            if card.status == "review":
                return self._done("review", f"{result.headline} Decide after: doneness task show {card.id}")
            self._result = result
            if (limit := self._limit()) and not self._stop.is_set():
                return self._block(self._why_blocked(result, limit, last_words, place.leave(closed=False)))
        return self.release("interrupted")

    def _attempt(self, place: Place) -> tuple[str | None, str]:
        orders, card = self.orders, patiently(lambda: self.board.get(self.card.id))
        number = len(self._made) + 1
        job = Assignment(
            prompt=prompt_for(card, self._result),
            folder=place.root,
            scratch=work_home(self.board.repo) / "logs" / card.id / f"{card.attempts + 1}-{self.claim.token}",
            model=orders.model,
            options=orders.options,
            max_usd=None if orders.max_usd is None else round(orders.max_usd - (self._usd() or 0), 6),
        )
        self._tell(f"attempt {number} of {orders.attempts}")
        run = AgentRun(self.preset, job, variables_for(card, self.claim.holder, number))
        attempt = run.run(orders.agent, orders.timeout - self._seconds(), self._reason_to_stop)
        self._made.append(attempt)
        self._testimony = Testimony(run.closing, Path(attempt.trajectory)) if run.closing else SILENCE
        patiently(lambda: self._record(attempt, run.output()))
        if self.lost.is_set():  # The worktree may be another's by now, who commits what is in it.
            raise LostClaimError(f"the claim was lost; see why with: doneness task history {card.id}")
        before = place.root != self.board.repo.root and card.start and card.start.commit
        revision = place.save(f"{card.title}\n\nTask {card.id}, attempt {card.attempts + 1}.")
        if attempt.exit_code in (NOT_EXECUTABLE, NOT_FOUND) and number == 1 and revision in (None, before):
            raise CannotStartError(
                f"the agent could not start in {place.root} ({run.last_words()}); name its files by absolute "
                "paths, or commit them, then try it with: doneness doctor --agent CMD"
            )
        return revision, run.last_words() if attempt.exit_code else ""

    def _reason_to_stop(self) -> str:
        return "the loss of its claim" if self.lost.is_set() else "an interruption" if self._stop.is_set() else ""

    def _record(self, attempt: Attempt, output: str) -> None:
        with self.board.changing(self.card.id) as old:
            usd = old.usd if attempt.usd is None else (old.usd or 0) + attempt.usd
            card = replace(old, agent=attempt.agent, attempts=old.attempts + 1, usd=usd)
            detail = f"stopped at {attempt.stopped}" if attempt.stopped else f"the agent exited {attempt.exit_code}"
            self.board.record(old, card, "attempt", self.claim.holder, detail, attempt=attempt, output=output)

    def _close(self, revision: str | None) -> tuple[Card, Result]:
        return patiently(
            lambda: close_task(
                self.board,
                self.card.id,
                self.claim.holder,
                revision=revision,
                token=self.claim.token,
                session=self._made[-1].session,
                testimony=self._testimony,
                for_a_person=self._is_for_a_person,
                progress=lambda message: self._tell(f"verifying: {message}"),
            )
        )

    def _is_for_a_person(self, result: Result) -> bool:
        """The agent first gets the chance to undo what needs review, if that is in its power."""
        stood_by_it = self._result is not None and self._result.snapshot == result.snapshot
        return stood_by_it or bool(self._limit()) or all(f.rule in _ONLY_FOR_A_PERSON for f in open_findings(result))

    def _limit(self) -> str:
        orders, last = self.orders, self._made[-1]
        if last.stopped:
            return last.stopped
        if orders.max_usd is not None and (self._usd() or 0) >= orders.max_usd:
            return "the cost limit"
        if self._seconds() >= orders.timeout:
            return "the time limit"
        if len(self._made) >= orders.attempts:
            return f"the limit of {count(orders.attempts, 'attempt')}"
        return "an attempt of unknown cost, under a cost limit" if orders.max_usd and last.usd is None else ""

    def _why_blocked(self, result: Result, limit: str, last_words: str, kept: str) -> str:
        parts = [f"{result.verdict} at {limit}", *(f.message.rstrip(".") for f in open_findings(result)[:2])]
        if last_words:
            parts.append(f"the agent exited {self._made[-1].exit_code}, saying {last_words!r}")
        return "; ".join([*parts, *([f"the work is {kept}"] if kept else [])])

    def _seconds(self) -> float:
        return sum(attempt.seconds for attempt in self._made)

    def _usd(self) -> float | None:
        priced = [attempt.usd for attempt in self._made if attempt.usd is not None]
        return round(sum(priced), 6) if priced else None

    def _block(self, reason: str) -> Done:
        patiently(lambda: block(self.board, self.card.id, self.claim.holder, reason, self.claim.token))
        return self._done("blocked", _with_way_out(reason, self.card))

    def release(self, reason: str) -> Done:
        patiently(lambda: release(self.board, self.card.id, self.claim.holder, self.claim.token, reason))
        return self._done("open", f"{reason}; its work is kept for the next: doneness work")

    def _done(self, status: Ending, detail: str) -> Done:
        branch = patiently(lambda: self.board.get(self.card.id)).branch
        return Done(self.card.id, self.card.title, status, detail, branch, len(self._made), self._usd())
