"""Where jobs run: in threads of this process, or on a Dask cluster."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import NamedTuple

from doneness import __version__
from doneness.errors import InputError, MissingExtraError
from doneness.evals.jobs import cancel
from doneness.runners.process import kill_running

_CONNECT_SECONDS = 30


class Workers(NamedTuple):
    executor: Executor
    slots: int
    stop: Callable[[], None]
    """Ends whatever of the batch still runs, which removes its sandbox."""
    remote: bool = False


@contextmanager
def open_workers(batch: str, slots: int | None, cluster: str | None = None) -> Iterator[Workers]:
    with _cluster(batch, slots, cluster) if cluster else _threads(batch, slots or 1) as workers:
        try:
            yield workers
        finally:
            workers.stop()


@contextmanager
def interruptible() -> Iterator[threading.Event]:
    """A signal only raises a flag, so that it cannot fall between a trial's end and its record."""
    flag = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, lambda *_: flag.set()) for number in numbers}
    try:
        yield flag
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def _threads(batch: str, slots: int) -> Iterator[Workers]:
    def stop() -> None:
        cancel(batch)
        executor.shutdown(wait=False, cancel_futures=True)
        kill_running()

    with ThreadPoolExecutor(slots) as executor:
        yield Workers(executor, slots, stop)


@contextmanager
def _cluster(batch: str, slots: int | None, address: str) -> Iterator[Workers]:
    """Dask runs a lost worker's jobs again elsewhere. Each worker takes credentials from its own environment."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise MissingExtraError("--cluster", "cluster") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}); start one with `dask scheduler`."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            versions = client.run(_version)
        except Exception as error:
            raise InputError(
                f"{address} has no worker with doneness ({error}); start one with `dask worker`."
            ) from None
        if others := {version for version in versions.values() if version != __version__}:
            raise InputError(f"A worker has doneness {others.pop()}; install {__version__} on every machine.")

        def stop() -> None:
            with suppress(OSError):
                client.run(cancel, batch, on_error="ignore")

        yield Workers(client.get_executor(pure=False), slots or sum(client.nthreads().values()), stop, remote=True)


def _version() -> str:
    return __version__
