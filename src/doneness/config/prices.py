"""The user's own prices: `prices.toml` in their configuration folder, or a file that they name."""

from datetime import date
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from doneness.config.decode import parse_toml
from doneness.errors import InputError
from doneness.files.reading import read_file

MOST_DOLLARS = 1_000_000
Dollars = Annotated[float, Meta(ge=0, le=MOST_DOLLARS)]


class ModelPrice(Struct, frozen=True, forbid_unknown_fields=True):
    """Dollars per million tokens. Of the entries that fit a call, the last one counts."""

    name: Annotated[str, Meta(min_length=1)]
    same_as: str = ""
    """Prices it as this listed model, in place of rates."""
    input: Dollars | None = None
    output: Dollars | None = None
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    cache_write_1h: Dollars | None = None
    web_search: Dollars = 0.0
    """Dollars for each search."""
    since: date = date.min
    above: Annotated[int, Meta(ge=0)] = 0
    """It applies to calls whose whole prompt is longer than this."""
    speed: str = ""

    def __post_init__(self) -> None:
        if [self.input, self.output].count(None) != (2 if self.same_as else 0):
            raise ValueError(f"{self.name} needs either `input` and `output`, or `same_as`")


class Prices(Struct, frozen=True, forbid_unknown_fields=True):
    models: tuple[ModelPrice, ...] = ()
    tools: dict[str, Dollars] = {}
    """Dollars for each use."""
    seats: dict[str, Dollars] = {}
    """Dollars a month for each person; `*` is everyone else."""
    human_usd_per_hour: Dollars | None = None
    default_model: str = ""
    """Assumed where a log names no model."""


def load_prices(path: Path | None = None) -> Prices:
    if path is None:
        from platformdirs import user_config_path

        path = user_config_path("doneness") / "prices.toml"
        if not path.exists():
            return Prices()
    try:
        return msgspec.convert(parse_toml(read_file(path), str(path)), Prices)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{path} is not a valid price file ({error}); write each model as [[models]] with a name, "
            "and input and output in dollars per million tokens."
        ) from None
