"""What `doneness work` shows while it runs: a live table on a terminal, and plain lines elsewhere."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from doneness.board.orders import Done
from doneness.model.card import Card
from doneness.report.wording import dollars, one_line

if TYPE_CHECKING:
    from rich.table import Table


class Lines:
    def __init__(self, *, as_json: bool, live: bool) -> None:
        self._as_json, self._live = as_json, live
        self._running: dict[str, tuple[str, str, float]] = {}

    def note(self, text: str) -> None:
        print(one_line(text), file=sys.stderr, flush=True)

    def progress(self, card: Card, message: str) -> None:
        _, previous, started = self._running.get(card.id, ("", "", time.monotonic()))
        self._running[card.id] = card.title, message, started
        if not self._live and message.partition(":")[0] != previous.partition(":")[0]:
            self.note(f"task {card.id}: {message.partition(':')[0]}")

    def finished(self, done: Done) -> None:
        self._running.pop(done.id, None)
        cost = "" if done.usd is None else f" ({dollars(done.usd)})"
        line = one_line(f"task {done.id}  {done.status:7}  {done.title}{cost}: {done.detail}")
        print(line, file=sys.stderr if self._as_json else sys.stdout, flush=True)

    def table(self) -> "Table":
        from rich.spinner import Spinner
        from rich.table import Table
        from rich.text import Text

        table = Table.grid(padding=(0, 2))
        for card_id, (title, message, started) in list(self._running.items()):
            spinner = Spinner("dots")
            spinner.start_time = started
            minutes, seconds = divmod(int(time.monotonic() - started), 60)
            cells = (f"task {card_id}", title[:40], f"{minutes}:{seconds:02}", message)
            table.add_row(spinner, *(Text(one_line(cell), no_wrap=True, overflow="ellipsis") for cell in cells))
        return table


@contextmanager
def audience(*, as_json: bool) -> Iterator[Lines]:
    live = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    lines = Lines(as_json=as_json, live=live)
    if not live:
        yield lines
        return
    from rich.console import Console
    from rich.live import Live

    # While it runs, what is printed goes above the table.
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    with Live(console=console, get_renderable=lines.table, transient=True, redirect_stdout=sys.stdout.isatty()):
        yield lines
