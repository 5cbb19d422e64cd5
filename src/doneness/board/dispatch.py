"""Hand ready tasks to an agent, several at once."""

import os
import socket
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, nullcontext, suppress
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import Protocol

from filelock import FileLock, Timeout
from msgspec.structs import replace

from doneness.agents.preset import Preset
from doneness.agents.table import named_preset
from doneness.board.attempts import Job, patiently
from doneness.board.board import Board
from doneness.board.claims import LostClaimError, has_lapsed, next_ready, reclaim, renew, take
from doneness.board.orders import Done, Orders
from doneness.board.registry import runnable_agent
from doneness.board.starts import start_here
from doneness.errors import DonenessError, InputError
from doneness.model.card import Card, Claim
from doneness.store.database import StoreError

_LOOK_SECONDS = 2.0


class Audience(Protocol):
    """Called from several threads."""

    def note(self, text: str) -> None: ...

    def progress(self, card: Card, message: str) -> None: ...

    def finished(self, done: Done) -> None: ...


def work(board: Board, orders: Orders, audience: Audience) -> list[Done]:
    """Until nothing is ready or running. After Ctrl-C, what was in progress is kept and open again."""
    agent, preset = runnable_agent(board, orders.agent)
    if orders.remote and not board.repo.ask("remote", "get-url", "--", orders.remote):
        raise InputError(f"this repository has no remote {orders.remote!r}; list them with: git remote")
    own_name = agent.name if agent.name != agent.command or named_preset(agent.name) else "agent"
    actor = orders.actor or f"{own_name}@{socket.gethostname()}"
    orders = replace(orders, agent=agent.name, actor=actor, model=orders.model or agent.model)
    in_place = board.repo.plain or board.repo.head() is None
    lock = board.repo.state_dir / "dispatchers" / os.urandom(8).hex()
    lock.parent.mkdir(exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(lock.with_name("in-place"), timeout=0) if in_place else nullcontext())
        except Timeout:
            raise InputError("another `doneness work` is changing this folder; wait for it to end.") from None
        # By this lock, others in the same clone can tell at once that it was killed.
        stack.enter_context(FileLock(lock))
        finished = _Dispatcher(board, preset, orders, audience, lock, in_place).drain()
    lock.unlink(missing_ok=True)
    return finished


class _Dispatcher:
    def __init__(self, board: Board, preset: Preset, orders: Orders, audience: Audience, lock: Path, in_place: bool):
        self.board, self.preset, self.orders, self.audience = board, preset, orders, audience
        self.lock, self.in_place, self.actor = lock, in_place, orders.actor or ""
        self.name = lock.name
        self.dead: set[str] = set()
        self.lost: set[str] = set()
        self.slots = 1 if in_place else orders.slots
        self.running: dict[Future[Done], tuple[int, Job]] = {}
        self.finished: list[Done] = []
        self.stop = Event()
        self.renewed = time.monotonic()

    def drain(self) -> list[Done]:
        self._introduce()
        try:
            self._reclaim()
            while self._fill():
                self._wait()
        finally:
            self._wind_down()
        return self.finished

    def _introduce(self) -> None:
        if self.in_place:
            self.audience.note("There is no commit to branch from, so agents work in this folder, one at a time.")
        elif (status := self.board.repo.status(fresh=True)).changes or status.untracked:
            self.audience.note("Agents start from HEAD, without your uncommitted changes.")

    def _reclaim(self) -> None:
        for card in patiently(lambda: reclaim(self.board, self.actor, self._is_over)):
            self.audience.note(f"Task {card.id} was abandoned by its worker, and is open again.")

    def _is_over(self, claim: Claim) -> bool:
        """In this clone the lock decides, not the lease, so that two agents never share a worktree."""
        if claim.dispatcher == self.name:  # The database may have taken a claim whose answer never arrived.
            return all(job.claim.token != claim.token for _, job in self.running.values())
        lock = self.lock.parent / claim.dispatcher
        if claim.dispatcher.isalnum() and lock.is_file():
            try:
                with FileLock(lock, timeout=0):
                    self.dead.add(claim.dispatcher)
            except Timeout:
                return False
        return claim.dispatcher in self.dead or has_lapsed(claim)

    def _fill(self) -> bool:
        """Start what can be started, and say whether there is a reason to go on."""
        for slot in sorted(set(range(1, self.slots + 1)) - {slot for slot, _ in self.running.values()}):
            if self._has_enough() or not (card := self._claim(slot) or self._claim_abandoned(slot)):
                break
            job = Job(self.board, card, self.preset, self.orders, self.stop, partial(self.audience.progress, card))
            self.running[_in_background(partial(job.run, in_place=self.in_place))] = slot, job
        return bool(self.running) or (self.orders.watch and not self._has_enough())

    def _has_enough(self) -> bool:
        return len(self.finished) + len(self.running) >= (self.orders.max_tasks or float("inf"))

    def _claim_abandoned(self, slot: int) -> Card | None:
        self._reclaim()
        return self._claim(slot)

    def _claim(self, slot: int) -> Card | None:
        # An agent that gave its own task back would otherwise be handed it for ever.
        skip = {job.card.id for _, job in self.running.values()} | self.lost

        def claim() -> Card | None:
            start = start_here(self.board.repo, "claim") if self.in_place else None
            with self.board.transaction():
                card = next_ready(self.board, self.actor, self.orders.labels, skip)
                return card and take(self.board, card, f"{self.actor}#{slot}", self.orders.lease, start, self.name)

        return patiently(claim)

    def _wait(self) -> None:
        pause = min(_LOOK_SECONDS, self.orders.lease / 4)
        if not self.running:
            time.sleep(pause)
        for future in wait(self.running, pause, FIRST_COMPLETED).done:
            del self.running[future]
            self._report(future.result())
        if time.monotonic() - self.renewed >= self.orders.lease / 4:
            self.renewed = time.monotonic()
            for _, job in self.running.values():
                try:
                    with suppress(StoreError):
                        renew(self.board, job.card.id, job.claim.holder, self.orders.lease, job.claim.token)
                except LostClaimError:
                    job.lost.set()

    def _report(self, done: Done) -> None:
        self.finished.append(done)
        if done.status == "lost":
            self.lost.add(done.id)
        self.audience.finished(done)

    def _wind_down(self) -> None:
        """Agents are stopped and their work is kept. A verification is abandoned, and dies with this process: were
        its checks killed under it, it would take them for red."""
        self.stop.set()
        while pending := [future for future, (_, job) in self.running.items() if not (future.done() or job.verifying)]:
            wait(pending, 0.2)
        for future, (_, job) in self.running.items():
            with suppress(DonenessError):
                self._report(future.result() if future.done() else job.release("interrupted"))


def _in_background(act: Callable[[], Done]) -> "Future[Done]":
    """Unlike a pool's, this thread does not keep the process from ending."""
    future: Future[Done] = Future()

    def run() -> None:
        try:
            future.set_result(act())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
