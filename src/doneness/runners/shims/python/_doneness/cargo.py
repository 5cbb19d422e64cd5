"""Stands in for `cargo test` and `cargo nextest run`."""

from __future__ import annotations

import os

from . import libtest, nextest
from .cargo_command import Command
from .session import Session
from .stand_in import relay


def main(cargo: str, words: list[str]) -> int:
    command = Command.parse(cargo, words) or nextest.Command.parse(cargo, words)
    if not command or not Session.may_open():
        os.execv(cargo, [cargo, *words])
    session, exit_code = Session("cargo"), 0
    os.environ.setdefault("CARGO_NET_OFFLINE", "true")
    os.environ.update(CARGO_TERM_QUIET="false", CARGO_TERM_VERBOSE="false", RUST_TEST_NOCAPTURE="0")
    reader = nextest.Reader(session, command) if isinstance(command, nextest.Command) else libtest.Reader(session)
    for argv in command.invocations(session.selection):
        code = relay(argv, reader.read)
        reader.finish()
        exit_code = exit_code or code
        if exit_code and session.selection.stop_at_failure:
            break
    session.close(reader.complete and exit_code >= 0)
    return exit_code
