"""Run a command in a process group of its own, so that nothing it starts outlives it."""

import os
import re
import selectors
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from msgspec import Struct

from doneness.errors import InputError
from doneness.limits import OUTPUT_KEPT
from doneness.runners.watchdog import start_watchdog

_KILL_GROUP = 'read -r group && { read -r released || kill -s KILL -- "-$group"; }'

CHUNK = 64 * 1024
GRACE_SECONDS, LOOK_SECONDS = 1.0, 0.5
NOT_EXECUTABLE, NOT_FOUND = 126, 127

# Under pipefail, `producer | grep -q word` would fail whenever grep stops reading first.
_FORGIVE_SIGPIPE = r"""trap '[[ "$? ${PIPESTATUS[*]}" =~ ^141( 0| 141)+\ 0$ ]] && exit 0' EXIT; """
# Only there is it safe: after any other pipe, that failure may have made the shell skip commands.
_ENDS_IN_ITS_ONLY_PIPE = re.compile(r"[^|]*\|(?:(?!&&)[^;\n])*\s*")
_running: set[int] = set()


class Finished(Struct, frozen=True):
    exit_code: int | None
    """None after a timeout; 128 plus the number for a signal, as in a shell."""
    output: str
    seconds: float
    clipped: bool = False

    @property
    def timed_out(self) -> bool:
        return self.exit_code is None


class HeadAndTail:
    """The first quarter and the last three quarters of `limit` bytes of a stream."""

    def __init__(self, limit: int) -> None:
        self._head_size, self._tail_size = limit // 4, limit - limit // 4
        self._head, self._tail = bytearray(), bytearray()
        self.left_out = 0

    def add(self, data: bytes) -> None:
        room = self._head_size - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        excess = max(0, len(self._tail) - self._tail_size)
        del self._tail[:excess]
        self.left_out += excess

    def text(self) -> str:
        gap = b"\n[... output left out ...]\n" if self.left_out else b""
        return (self._head + gap + self._tail).decode(errors="replace")


def clip(text: str, limit: int = OUTPUT_KEPT) -> str:
    kept = HeadAndTail(limit)
    kept.add(text.encode(errors="replace"))
    return kept.text()


def shell_argv(command: str) -> list[str]:
    """The argv that runs a shell command so that a failure anywhere in a pipe is a failure."""
    bash = shutil.which("bash") or shutil.which("bash", path=os.defpath)
    if not bash:
        raise InputError("Commands run under bash, which is not on PATH; install it.")
    prelude = _FORGIVE_SIGPIPE if _ENDS_IN_ITS_ONLY_PIPE.fullmatch(command) else ""
    return [bash, "-o", "pipefail", "-c", prelude + command]


def run_process(
    command: str | Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    stdin: bytes = b"",
    keep_children: bool = False,
    limit: int = OUTPUT_KEPT,
    stop: Callable[[], object] | None = None,
) -> Finished:
    """Run a shell command or an argv, with both streams merged.

    The whole group dies at the timeout and whenever this process ends, however it ends. What the command leaves in
    the background dies with it, unless `keep_children` is set. `stop` is asked now and then whether to end it early.
    """
    if not hasattr(os, "killpg"):
        raise InputError("Running checks needs process groups, which this system lacks; use Linux, macOS or WSL.")
    argv = shell_argv(command) if isinstance(command, str) else list(command)
    output, started = HeadAndTail(limit), time.monotonic()
    with ExitStack() as stack:
        # A service that stays behind would die of a closed pipe, so it writes to a file.
        log = stack.enter_context(tempfile.TemporaryFile("a+b")) if keep_children else None
        watchdog = stack.enter_context(start_watchdog(_KILL_GROUP))  # First, so that no kill can come between.
        try:
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=stack.enter_context(_input(stdin)),
                stdout=log or subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            code = NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
            return Finished(code, f"{error.filename or argv[0]}: {error.strerror}\n", 0.0)
        stack.enter_context(process)
        stack.enter_context(_guarded(process.pid, watchdog))
        in_time = _supervise(process, output, timeout, keep_children, stop)
        if log:
            for offset in range(0, os.fstat(log.fileno()).st_size, CHUNK):
                output.add(os.pread(log.fileno(), CHUNK, offset))
    code = process.returncode if process.returncode >= 0 else 128 - process.returncode
    return Finished(code if in_time else None, output.text(), time.monotonic() - started, bool(output.left_out))


def kill_running() -> None:
    """End every command in progress. Ctrl-C reaches only the main thread, which calls this for the others."""
    for group in list(_running):
        _signal_group(group, signal.SIGKILL)


@contextmanager
def _input(data: bytes) -> Iterator[IO[bytes] | int]:
    if not data:
        yield subprocess.DEVNULL
        return
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file


@contextmanager
def _guarded(group: int, watchdog: subprocess.Popen[bytes]) -> Iterator[None]:
    assert watchdog.stdin
    with watchdog.stdin as pipe:
        pipe.write(b"%d\n" % group)
        _running.add(group)
        try:
            yield
            with suppress(BrokenPipeError):
                pipe.write(b"\n")
        finally:
            _running.discard(group)


def _supervise(
    process: subprocess.Popen[bytes],
    output: HeadAndTail,
    timeout: float | None,
    keep: bool,
    stop: Callable[[], object] | None,
) -> bool:
    """Gather output until the command itself exits, since a background child may hold the pipe for ever."""
    exited, announce = os.pipe()

    def await_exit() -> None:
        process.wait()
        os.close(announce)

    threading.Thread(target=await_exit, daemon=True).start()
    ended = stopped = False
    with selectors.DefaultSelector() as selector, os.fdopen(exited, "rb") as exit_signal:
        selector.register(exit_signal, selectors.EVENT_READ)
        if process.stdout:
            selector.register(process.stdout, selectors.EVENT_READ, output)
        try:
            ended, stopped = _pump_until(selector, timeout, stop) if stop else (_pump(selector, timeout), False)
            if not ended:
                _signal_group(process.pid, signal.SIGTERM)
                _pump(selector, GRACE_SECONDS)
        finally:
            if not (keep and ended):
                _signal_group(process.pid, signal.SIGKILL)
        selector.unregister(exit_signal)
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and (ready := selector.select(0)):
            _read(selector, ready[0][0])
    return ended or stopped


def _pump_until(
    selector: selectors.BaseSelector, seconds: float | None, stop: Callable[[], object]
) -> tuple[bool, bool]:
    """Whether the command exited, and whether it is to be stopped. Asking takes at most a tenth of the time."""
    deadline, pause = time.monotonic() + (float("inf") if seconds is None else seconds), LOOK_SECONDS
    while not _pump(selector, min(pause, deadline - time.monotonic())):
        began = time.thread_time()
        if time.monotonic() >= deadline:
            return False, False
        if stop():
            return False, True
        pause = max(LOOK_SECONDS, 10 * (time.thread_time() - began))
    return True, False


def _pump(selector: selectors.BaseSelector, seconds: float | None) -> bool:
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    while (left := deadline - time.monotonic()) > 0:
        for key, _ in selector.select(min(left, 3600)):
            if key.data is None:
                return True
            _read(selector, key)
    return False


def _read(selector: selectors.BaseSelector, key: selectors.SelectorKey) -> None:
    if data := os.read(key.fd, CHUNK):
        key.data.add(data)
    else:
        selector.unregister(key.fileobj)


def _signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
