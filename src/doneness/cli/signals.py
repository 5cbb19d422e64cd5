"""The signals that ask the program to end."""

import signal
from collections.abc import Callable
from types import FrameType

INTERRUPTED = 130


def on_ending_signals(handler: Callable[[int, FrameType | None], object] | signal.Handlers) -> None:
    """One that is ignored, as under nohup, stays so."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)
