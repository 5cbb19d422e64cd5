"""What every command shares: `--json`, printing and progress."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from doneness.model.documents import indented_json

if TYPE_CHECKING:
    from rich.status import Status

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document on stdout.")


def print_json(document: object) -> None:
    sys.stdout.buffer.write(indented_json(document))
    sys.stdout.buffer.flush()


def say(*lines: str, err: bool = False) -> None:
    """Each stays one line of plain text, whatever a user's words in it hold."""
    from doneness.report.wording import one_line

    click.echo("\n".join(map(one_line, lines)), err=err)


def answer(as_json: bool, document: object, *lines: str) -> None:
    print_json(document) if as_json else say(*lines)


def print_styled(text: str, *, err: bool = False) -> None:
    """Colours stay only on a terminal, and not under NO_COLOR."""
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


@contextmanager
def live_progress() -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal's stderr, started by the first message so that a quick answer never loads it."""
    if not sys.stderr.isatty() or os.environ.get("NO_COLOR"):
        yield lambda _: None
        return
    with ExitStack() as stack:
        spinners: list[Status] = []

        def show(message: str) -> None:
            from rich.console import Console
            from rich.text import Text

            if not spinners:
                spinners.append(stack.enter_context(Console(stderr=True).status(Text(message))))
            spinners[0].update(Text(message))

        yield show
