"""`doneness hook`. The program sends `hook run` straight to hooks/run.py, so here it has only its help."""

import os
import select
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from doneness.agents.hooking.protocol import Json, text
from doneness.agents.hooking.table import NAMES
from doneness.cli.options import actor_option, together
from doneness.cli.output import answer, json_option, print_json
from doneness.cli.values import choice

if TYPE_CHECKING:
    from doneness.session.install import Scope

_STDIN_PATIENCE_SECONDS = 0.05


_client = click.argument("client", type=choice(NAMES))
_where = together(
    _client,
    click.option("--user", is_flag=True, help="In your own settings, for every repository."),
    click.option("--local", is_flag=True, help="In the project's uncommitted settings (Claude Code only)."),
    json_option,
)


def _scope(user: bool, local: bool) -> "Scope":
    if user and local:
        raise click.UsageError("give --user or --local, not both.")
    return "user" if user else "local" if local else "project"


@click.group("hook")
def command() -> None:
    """Verify whenever an agent stops, or before a push."""


@command.command()
@_where
@click.option("--print", "only_print", is_flag=True, help="Change nothing, and print the settings to add by hand.")
def install(client: str, user: bool, local: bool, only_print: bool, as_json: bool) -> None:
    """Add the hooks to a client's settings, keeping what is there."""
    from doneness.session import install as installing

    if only_print:
        print_json(installing.entries_for(client))
        return
    change = installing.install(Path(), client, _scope(user, local))
    first = f"{'Installed' if change.changed else 'Already installed'} in {change.path}."
    answer(as_json, change, first, *change.notes, "`doneness doctor` then shows whether it has fired.")


@command.command()
@_where
def uninstall(client: str, user: bool, local: bool, as_json: bool) -> None:
    """Undo an install."""
    from doneness.session import install as installing

    change = installing.uninstall(Path(), client, _scope(user, local))
    answer(as_json, change, f"{'Removed from' if change.changed else 'There is no doneness hook in'} {change.path}.")


@command.command()
@click.option("--session", metavar="ID", help="The session. By default the one named on stdin, or the latest.")
@json_option
def status(session: str | None, as_json: bool) -> None:
    """Say in one line where the agent's work stands. It also serves as a status line."""
    from doneness.session.status import status as status_of

    given = _status_line_input()
    found = status_of(Path(text(given, "cwd")), session or text(given, "session_id") or None)
    answer(as_json, found, found.line)


def _status_line_input() -> Json:
    """A client writes its JSON at once; any other caller may leave the pipe open for ever."""
    with suppress(OSError, msgspec.DecodeError):
        if sys.stdin and not os.isatty(0) and select.select([0], [], [], _STDIN_PATIENCE_SECONDS)[0]:
            return msgspec.json.decode(os.read(0, 1 << 20), type=Json)
    return {}


@command.command()
@click.option("--reason", metavar="TEXT", default="", help="Kept in the ledger, and shown at each stop.")
@click.option("--minutes", metavar="N", type=click.IntRange(1, 525_600), help="Resume by itself after this long.")
@actor_option()
@json_option
def pause(reason: str, minutes: int | None, actor: str | None, as_json: bool) -> None:
    """Stop verifying in this repository, on the record."""
    from doneness.board.people import current_actor
    from doneness.session import pause as pausing
    from doneness.verify.subject import require_repository

    made = pausing.pause(require_repository(Path()), current_actor(actor), reason, minutes)
    end = f"for {minutes} min" if minutes else "until `doneness hook resume`"
    answer(as_json, {"paused": True, **made._asdict()}, f"The hooks are paused {end}; the ledger records it.")


@command.command()
@actor_option()
@json_option
def resume(actor: str | None, as_json: bool) -> None:
    """End a pause. Work done during it is judged at the next stop."""
    from doneness.board.people import current_actor
    from doneness.session import pause as pausing
    from doneness.verify.subject import require_repository

    ended = pausing.resume(require_repository(Path()), current_actor(actor))
    answer(as_json, {"paused": False, "changed": ended}, f"The hooks {'are on again' if ended else 'were not paused'}.")


@command.command()
@_client
@json_option
def run(client: str, as_json: bool) -> None:
    """Answer one event. The client calls this, with its JSON on stdin."""
    raise click.UsageError(f"call this as `doneness hook run {client}`, with nothing before it.")
