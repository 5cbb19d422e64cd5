"""The options that several commands have. Call one to use it, with a `help` of the command's own if need be."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from doneness.cli.values import PATH, Amount, Duration, choice
from doneness.errors import DonenessError
from doneness.model.words import Kind

F = TypeVar("F", bound=Callable[..., Any])


class Renamed(click.Option):
    """It also answers to its former name, which help and completion leave out."""

    def __init__(self, *args: Any, formerly: str, **options: Any) -> None:
        super().__init__(*args, **options)
        self.formerly = formerly

    def add_to_parser(self, parser: Any, ctx: click.Context) -> None:
        former = copy(self)
        former.opts = [self.formerly]
        for option in (self, former):
            click.Option.add_to_parser(option, parser, ctx)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def completing(words: Iterable[str]) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """For a value that its command checks itself, with a better message than a choice would give."""
    known = list(words)
    return lambda _context, _parameter, start: [word for word in known if word.startswith(start)]


def _revisions(_context: click.Context, _option: click.Parameter, start: str) -> list[str]:
    from doneness.repo.repository import find_repository

    try:
        repo = find_repository(Path())
        names = repo.git("for-each-ref", "--format=%(refname:short)").splitlines() if repo else []
    except DonenessError:
        return []
    return [name for name in names if name.startswith(start)]


renamed_option = partial(click.option, cls=Renamed)
revision_option = partial(click.option, metavar="REV", shell_complete=_revisions)
base_option = partial(revision_option, "--base", help="Where the work began. By default it is worked out.")
cmd_option = partial(
    click.option, "--cmd", metavar="CMD", help="The test command, which must pass. By default it is detected."
)
kind_option = partial(click.option, "--kind", type=choice(get_args(Kind)), help="What the work must be.")
task_option = partial(click.option, "--task", "task_file", metavar="FILE", type=PATH)
sandbox_option = partial(click.option, "--sandbox", is_flag=True, help="Run the checks under bubblewrap.")
all_option = partial(click.option, "--all", "everything", is_flag=True, help="Show every finding and check in full.")
out_option = partial(click.option, "-o", "--out", metavar="FILE", type=PATH, help="Write here instead of to stdout.")
limit_option = partial(click.option, "-n", "--limit", metavar="N", type=click.IntRange(1))
last_option = partial(click.option, "-n", "--last", metavar="N", type=click.IntRange(1), show_default=True)
newest_option = partial(revision_option, "--rev", "start", cls=Renamed, formerly="--from", default="HEAD")
timeout_option = partial(click.option, "--timeout", type=Duration(), show_default=True)
max_usd_option = partial(click.option, "--max-usd", metavar="USD", type=Amount(0, min_open=True))
model_option = partial(click.option, "--model", metavar="NAME", default="", help="The model that the agent uses.")
labels_option = partial(click.option, "--label", "labels", metavar="WORD", multiple=True)
actor_option = partial(
    click.option, "--actor", metavar="NAME", help="Who is acting. By default DONENESS_ACTOR, or your login."
)
