"""Whether an agent may stop, and what it and the user are told."""

from contextlib import suppress
from pathlib import Path

from doneness.agents.hooking.protocol import Event, Reply
from doneness.errors import InputError
from doneness.judge.claims.closing import Closing, read_closing
from doneness.session import baseline, wording
from doneness.session.jobs import Job, Order, Outcome
from doneness.session.pause import current_pause
from doneness.session.state import Desk, Worker, short

_ASKED_ABOUT = ("special-cased-input", "placeholder")


def on_stop(desk: Desk, event: Event, snapshot: str, trouble: str, deadline: float) -> Reply:
    worker = desk.load() or baseline.begin_late(desk)
    if snapshot:
        worker = baseline.absorb_arrivals(desk.repo, worker, snapshot)
    if snapshot != worker.judged and not (event.continuing or worker.blocked):
        worker = worker._replace(rounds=0)
    stop = _Stop(desk, event, worker, snapshot)
    reply = stop.decide(trouble, deadline)
    resting = not reply.block and not (event.background_edits and not event.agent)
    desk.save(
        stop.worker._replace(
            rest=snapshot if resting else "",
            blocked=bool(reply.block),
            rounds=stop.worker.rounds + bool(reply.block),
            heard=len(event.message or "") if reply.block and event.whole_turn else 0,
        )
    )
    return reply


class _Stop:
    def __init__(self, desk: Desk, event: Event, worker: Worker, snapshot: str) -> None:
        self.desk, self.event, self.worker, self.snapshot = desk, event, worker, snapshot
        self.job = Job(desk.folder)
        self.unchanged = snapshot == worker.base or (
            bool(snapshot) and snapshot == worker.judged and not worker.blocked
        )
        self.closing = self._closing()

    def _closing(self) -> Closing:
        event = self.event
        said = (event.message or "")[self.worker.heard if event.continuing else 0 :]
        if (event.message is None or event.whole_turn) and event.transcript and not self.unchanged:
            last = _last_words(Path(event.transcript))
            # A log may lag behind the client.
            said = last if last and (event.message is None or said.rstrip().endswith(last)) else said
        return read_closing(said)

    def decide(self, trouble: str, deadline: float) -> Reply:
        if self._needs_no_verdict():
            late = self.job.take_late_outcome() if self.job.order().snapshot == self.snapshot else None
            return Reply(to_user=wording.late_report(late, current=True).to_user) if late else Reply()
        if pause := current_pause(self.desk.repo):
            return Reply(to_user=wording.paused(pause) if self.desk.first_time(pause, self.snapshot) else "")
        if trouble:
            return Reply(to_user=wording.unchecked(trouble))
        order = self._order()
        if self.snapshot == self.worker.base and not order.claims and not self.closing.honestly_unfinished:
            news = not self.event.agent and self.desk.first_time("idle")
            return Reply(to_user=wording.NOTHING_CHANGED if news else "")
        outcome = self.job.outcome_of(order, deadline)
        if outcome.error:
            return Reply(to_user=wording.unchecked(outcome.error))
        self.worker = self.worker._replace(judged=self.snapshot)
        return self._answer(outcome)

    def _needs_no_verdict(self) -> bool:
        closing, worker = self.closing, self.worker
        if closing.claims_success or (worker.blocked and closing.honestly_unfinished):
            return False
        return self.unchanged or bool(closing.question) or self.event.background or worker.in_company

    def _order(self) -> Order:
        event, worker, closing = self.event, self.worker, self.closing
        specific = [claim._replace(quote="") for claim in closing.claims if claim.kind != "done"]
        return Order(
            folder=str(self.desk.repo.root),
            base=worker.base,
            snapshot=self.snapshot,
            claims=short(specific, closing.gives_up) if specific else "",
            commit=worker.tips[0] if worker.tips else "",
            closing=closing.text,
            transcript=str(Path(event.transcript).absolute()) if event.transcript else "",
            local=worker.local,
            session=event.session,
            actor=event.client,
            linger=not event.agent,
        )

    def _answer(self, outcome: Outcome) -> Reply:
        may_block = self.worker.rounds < wording.MAX_ROUNDS
        if self.closing.honestly_unfinished:
            return Reply(to_user=wording.gave_up(self.closing.admission, outcome))
        if outcome.verdict == "fail":
            return wording.blocked(outcome, self.worker.rounds + 1) if may_block else wording.released(outcome)
        if may_block:
            suspect = [issue for issue in outcome.issues if issue.rule in _ASKED_ABOUT]
            new = {key for key in {(it.rule, it.path) for it in suspect} if self.desk.first_time("asked", key)}
            if new:
                return wording.questioned([issue for issue in suspect if (issue.rule, issue.path) in new])
        self.worker = self.worker._replace(rounds=0)
        return Reply(to_user=self._news(outcome))

    def _news(self, outcome: Outcome) -> str:
        """A subagent's parent is judged in turn, so only what is wrong with a subagent's work is news."""
        first_time, subagent = self.desk.first_time, bool(self.event.agent)
        if not outcome.complete:
            return wording.still_running() if not subagent and first_time("running", self.snapshot) else ""
        if not outcome.issues:
            return wording.verdict_line(outcome, ()) if not subagent and first_time("verdict", self.snapshot) else ""
        new = [issue for issue in outcome.issues if first_time("told", issue.rule, issue.path, issue.message)]
        return wording.verdict_line(outcome, new) if new else ""


def _last_words(transcript: Path) -> str:
    from doneness.traces.read import read_trace

    with suppress(InputError, OSError):
        if last := read_trace(transcript).closing:
            return last.text.strip()
    return ""
