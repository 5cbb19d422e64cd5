"""A shell that outlives us to clean up. Its stdin closes when we end, which even SIGKILL brings about."""

import subprocess


def start_watchdog(script: str, *arguments: str) -> subprocess.Popen[bytes]:
    """The arguments are `$1` and on. A line written to it tells an orderly end from our death."""
    argv, quiet = ["/bin/sh", "-c", script, "watchdog", *arguments], subprocess.DEVNULL
    return subprocess.Popen(argv, bufsize=0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)
