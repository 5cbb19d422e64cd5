"""Kills doneness at its n-th step: a write, a process started, or a statement of SQL.

The file `plan` in HOME holds the module to kill and n. A process that survives leaves its count of steps in `steps`.
"""

import atexit
import os
import signal
import sys
from pathlib import Path

PLAN = Path.home() / "plan"
EVENTS = {"subprocess.Popen", "os.rename", "os.remove", "os.mkdir", "os.link", "os.utime", "fcntl.flock"}
taken = 0


def step(*_):
    global taken
    taken += 1
    if taken == int(last):
        os.kill(os.getpid(), signal.SIGKILL)


def hear(event, arguments):
    if event in EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        step()


def traced(connect):
    def connecting(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(step)
        return connection

    return connecting


if PLAN.exists():
    module, last = PLAN.read_text().split()
    if sys.orig_argv[1:4] == ["-P", "-m", module]:
        import sqlite3

        sqlite3.connect = traced(sqlite3.connect)
        sys.addaudithook(hear)
        atexit.register(lambda: PLAN.with_name("steps").write_text(str(taken)))
