"""What the board's commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from doneness.board.board import Board, open_board
from doneness.board.listing import described
from doneness.board.people import current_actor
from doneness.cli.options import actor_option, together
from doneness.cli.output import json_option, print_json, say
from doneness.cli.values import Duration
from doneness.errors import InputError
from doneness.model.card import Card
from doneness.model.task import Check


def on_board(function: Callable[..., int | None]) -> Callable[..., int | None]:
    """Adds `--json`, and passes the open board first."""

    @wraps(function)
    def command(**options: Any) -> int | None:
        with open_board(Path.cwd()) as board:
            return function(board, **options)

    return json_option(command)


def as_actor(function: Callable[..., int | None]) -> Callable[..., int | None]:
    """Adds `--actor`, and passes the name that applies."""

    @wraps(function)
    def command(*board: object, actor: str | None, **options: Any) -> int | None:
        return function(*board, actor=current_actor(actor), **options)

    return actor_option()(command)


def moves_task(function: Callable[..., tuple[Card, *tuple[str, ...]]]) -> Callable[..., int | None]:
    """For a command that changes one task, and gives it with the lines that say so."""

    @wraps(function)
    def command(board: Board, *, as_json: bool, **options: Any) -> None:
        card, *lines = function(board, **options)
        print_json(described(board, card)) if as_json else say(*lines)

    return on_board(as_actor(command))


check_options = together(
    click.option("--check", "commands", metavar="CMD", multiple=True, help="A command that must pass."),
    click.option("--control", "controls", metavar="CMD", multiple=True, help="For each --check, one that must fail."),
    click.option("--tests", metavar="PATH", multiple=True, help="Tests of the project's suite that must pass."),
    click.option("--file", "files", metavar="PATH", multiple=True, help="A file that must be there, and changed."),
    click.option("--human", "procedures", metavar="TEXT", multiple=True, help="Something for a person to check."),
    click.option("--check-timeout", type=Duration(), help="How long each --check may run."),
    click.option("--blocking", is_flag=True, help="Once these checks fail, hold back everything downstream."),
)


def take_checks(options: dict[str, Any]) -> list[Check]:
    """Removes the values of `check_options`, but for `blocking`. The checks have no ids yet."""
    commands, controls, timeout = options.pop("commands"), options.pop("controls"), options.pop("check_timeout")
    if controls and len(controls) != len(commands):
        raise InputError("each --control belongs to one --check, in order; give as many of one as of the other.")
    pairs = zip(commands, controls or [""] * len(commands), strict=True)
    return [
        *(Check("", command=command, control=control, timeout=timeout) for command, control in pairs),
        *(Check("", tests=tests) for tests in options.pop("tests")),
        *(Check("", "file", path=path, changed=True) for path in options.pop("files")),
        *(Check("", "human", procedure=procedure) for procedure in options.pop("procedures")),
    ]
