"""The types of value that options take, so that each is read in one way."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click

from doneness.errors import InputError

PATH = click.Path(path_type=Path)
FILE = click.Path(path_type=Path, dir_okay=False)
NAME_OR_PATH = click.Path()
"""Text that a shell completes as a file's name."""

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_LONGEST_DURATION = 366 * 86400


def choice(words: Iterable[str]) -> "click.Choice[str]":
    return click.Choice(words, case_sensitive=False)


class Amount(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not an amount; give a number, such as 2.50.", param, ctx)
        return number


class Duration(click.ParamType):  # type: ignore[type-arg]  # Generic only in click's newest releases.
    name = "time"

    def __init__(self, *, allow_zero: bool = False) -> None:
        self._allow_zero = allow_zero

    def convert(self, value: str | float, param: click.Parameter | None, ctx: click.Context | None) -> float:
        found = re.fullmatch(r"([0-9]*\.?[0-9]+) ?([smhd]?)", str(value).strip().lower())
        seconds = float(found[1]) * _UNITS[found[2]] if found else math.inf
        if seconds > _LONGEST_DURATION or not (seconds or self._allow_zero):
            self.fail(f"write {value!r} as a time of up to a year, such as 90s, 30m, 2h or 1d.", param, ctx)
        return seconds


def parse_moment(text: str, *, end_of_day: bool = False) -> datetime:
    """With `end_of_day`, a date that has no time stands for the midnight after it."""
    written = text.strip().replace("/", "-")
    try:
        moment = datetime.fromisoformat(written) + timedelta(end_of_day and len(written) <= len("YYYY-MM-DD"))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InputError(f"{text!r} is not a date; write YYYY-MM-DD, or YYYY-MM-DDTHH:MM in UTC.") from None
