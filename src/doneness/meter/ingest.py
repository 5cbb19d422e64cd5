"""Read what is new in the logs, on several processors when there is much of it, and bring the index up to date."""

import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import NamedTuple

from doneness.config.prices import Prices
from doneness.errors import InputError
from doneness.meter.discovery import inode_and_size
from doneness.meter.index import Index, Row, pack, unpack
from doneness.meter.logs import LogState, calls_of, read_state
from doneness.meter.ownership import Calls, counted_elsewhere
from doneness.meter.pricing import Pricer
from doneness.meter.summary import summarise
from doneness.model.digest import digest
from doneness.model.spend import Summary

BYTES_FOR_A_PROCESS = 16 * 2**20
BYTES_IN_A_BATCH = 12 * 2**20
MOST_PROCESSES = 4
"""Each holds an interpreter, and beyond this the disk is the limit."""


class Job(NamedTuple):
    path: str
    size: int
    earlier: bytes
    """The packed state, if the file is the same one and longer."""


class Read(NamedTuple):
    path: str
    summary: bytes
    calls: bytes
    state: bytes


def read_changed(index: Index, changed: Mapping[str, str], history: bool, prices: Prices, basis: str) -> None:
    known = {row.path: row for row in index.rows() if row.path in changed}
    jobs = [_job(index, path, stamp, known.get(path)) for path, stamp in sorted(changed.items())]
    for path, summary, calls, state in _read_all(jobs, prices):
        old = known.get(path)
        log_id = old.id if old else None
        if old and old.history and not _keys(index.calls(old.id)) <= _keys(calls):
            index.save(old.id, "", *old[2:])  # what a rewrite removed was still paid for
            log_id = None
        log_id = index.save(log_id, path, changed[path], history or bool(old and old.history), basis, summary)
        index.save_details(log_id, calls, state)


def _job(index: Index, path: str, stamp: str, old: Row | None) -> Job:
    inode, size = inode_and_size(stamp)
    old_inode, old_size = inode_and_size(old.stamp) if old else (0, 0)
    if old and inode == old_inode and size > old_size:
        return Job(path, size - old_size, index.state(old.id))
    return Job(path, size, b"")


def _keys(calls: bytes) -> set[int]:
    return set(unpack(calls, Calls).key_list())


def _read_all(jobs: list[Job], prices: Prices) -> Iterator[Read]:
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(processors, MOST_PROCESSES, len(jobs), sum(job.size for job in jobs) // BYTES_FOR_A_PROCESS)
    if processes < 2 or not (method := _start_method()):
        pricer = Pricer(prices)
        yield from (_read(job, pricer) for job in jobs)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(processes, get_context(method), _start_worker, (prices,)) as pool:
        for batch in pool.map(_read_batch, _batches(jobs)):
            yield from batch


def _start_method() -> str | None:
    """A fork shares the loaded prices, but may copy a lock that a thread holds. A spawn reruns the main script."""
    if sys.platform == "linux" and threading.active_count() == 1:
        return "fork"
    return "spawn" if Path(sys.argv[0]).stem == "doneness" else None


def _batches(jobs: list[Job]) -> Iterator[list[Job]]:
    """The largest first, so that the processes finish together."""
    batch, size = [], 0
    for job in sorted(jobs, key=lambda job: -job.size):
        batch.append(job)
        size += job.size
        if size >= BYTES_IN_A_BATCH:
            yield batch
            batch, size = [], 0
    yield batch


_workers_pricer: Pricer


def _start_worker(prices: Prices) -> None:
    global _workers_pricer
    _workers_pricer = Pricer(prices)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers it
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The pool's workers would wait for ever on a parent that was killed."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _read_batch(jobs: list[Job]) -> list[Read]:
    return [_read(job, _workers_pricer) for job in jobs]


def _read(job: Job, pricer: Pricer) -> Read:
    try:
        state = read_state(Path(job.path), unpack(job.earlier, LogState) if job.earlier else None)
    except InputError as error:
        return _refused(job, str(error))
    except OSError as error:
        return _refused(job, f"{job.path} cannot be read ({error.strerror}); check its permissions.")
    return Read(job.path, pack(summarise(state, pricer)), pack(calls_of(state)), pack(state))


def _refused(job: Job, reason: str) -> Read:
    """A file's name need not be valid text."""
    return Read(job.path, pack(Summary(refusal=reason.encode(errors="replace").decode())), pack(Calls()), b"")


def count_each_call_once(index: Index, rows: list[Row], gone: Set[int], prices: Prices, basis: str) -> list[Row]:
    """Summarises again the logs whose prices, or whose share of the calls that several hold, have changed."""
    calls = {row.id: unpack(index.calls(row.id), Calls) for row in rows}
    lost, pricer, kept = counted_elsewhere(calls, gone), Pricer(prices), []
    for row in rows:
        elsewhere = lost.get(row.id, set())
        if row.id in gone and len(elsewhere) == len(set(calls[row.id].key_list())):
            index.forget(row.id)  # it was only moved
            continue
        wanted = f"{basis}:{digest(sorted(elsewhere))}" if elsewhere else basis
        if row.basis != wanted and (state := index.state(row.id)):
            row = row._replace(basis=wanted, summary=pack(summarise(unpack(state, LogState), pricer, elsewhere)))
            index.save(*row)
        kept.append(row)
    return kept
