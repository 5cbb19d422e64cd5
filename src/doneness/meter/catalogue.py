"""List prices from genai-prices, offline, for a model that it really lists.

The library matches names by prefix and falls back to standard prices in silence. Here a name must be a listed one,
apart from a release date or a host's decoration, and a speed without a price of its own is reported.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple


def _defer_opening(package: str) -> None:
    """Lets its modules be imported without its `__init__`, which runs when a name of its own is first wanted."""
    if package in sys.modules or not (spec := find_spec(package)) or not (loader := spec.loader):
        return
    module = sys.modules[package] = module_from_spec(spec)

    def open_and_get(name: str) -> Any:
        del module.__getattr__
        loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = open_and_get


_defer_opening("genai_prices")  # it loads an updater and its HTTP client, which take as long as the prices

from genai_prices.data import providers  # noqa: E402
from genai_prices.data_snapshot import find_provider_by_id  # noqa: E402
from genai_prices.types import ModelInfo, Provider, TieredPrices, TimeOfDateConstraint  # noqa: E402

DECORATION = re.compile(
    r"(\[1m\]|-v\d+(:\d+)?|[-@]20\d{6}|-20\d\d-\d\d-\d\d|-\d\d-(\d\d|20\d\d)|-00\d|-latest|-preview)$"
)
BEDROCK = re.compile(r"([a-z]+\.)?(anthropic|amazon|meta|mistral)\.")
CONTEXT_KEYS = ("speed", "service_tier", "processing")
TOKEN_KINDS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
MILLION = 1e6


class Rates(NamedTuple):
    """Dollars for each token, search and request of a call whose prompt is longer than `above`."""

    above: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    web_search: float = 0.0
    request: float = 0.0


def rates_of(above: int, per_million: Sequence[float | None], web_search: float = 0.0, request: float = 0.0) -> Rates:
    """From prices in the order of `Rates`. Cached tokens that have no price of their own cost what others do."""
    fresh, output, read, write, hour = per_million
    write = fresh if write is None else write
    filled = (fresh, output, fresh if read is None else read, write, write if hour is None else hour)
    return Rates(above, *((price or 0.0) / MILLION for price in filled))._replace(
        web_search=web_search, request=request
    )


@cache
def find_model(provider_name: str, name: str) -> ModelInfo | None:
    for provider, reference in _candidates(provider_name, name.lower()):
        for spelling in _undecorated(reference):
            model = provider.find_model(spelling, all_providers=providers)
            if model and any(plain == model.id or _names(model.match, plain) for plain in _undecorated(spelling)):
                return model
    return None


def _candidates(provider_name: str, name: str) -> Iterator[tuple[Provider, str]]:
    """The log's provider, each one in a routed name such as `openrouter/google/gemini`, then the model's maker."""
    parts = name.split("/")
    hosts = [(provider_name, name), *((parts[at - 1], "/".join(parts[at:])) for at in range(1, len(parts)))]
    if BEDROCK.match(parts[-1]):
        hosts.insert(0, ("aws", parts[-1]))
    for host, reference in hosts:
        if host and (provider := find_provider_by_id(providers, host)):
            yield provider, reference
    for provider in providers:
        if provider.model_match and provider.model_match.is_match(parts[-1]):
            yield provider, parts[-1]


def _undecorated(name: str) -> Iterator[str]:
    yield name
    if decoration := DECORATION.search(name[-20:]):
        yield from _undecorated(name.removesuffix(decoration[0]))


def _names(clause: Any, name: str) -> bool:
    """The clause spells out this whole name, and does not merely match a part of it."""
    [value] = vars(clause).values()
    if isinstance(value, list):
        return any(_names(inner, name) for inner in value)
    return bool(re.fullmatch(value, name)) if hasattr(clause, "regex") else name == value.lower()


def varies_by_date(model: ModelInfo) -> bool:
    return isinstance(model.prices, list) and len(model.prices) > 1


def varies_by_hour(model: ModelInfo) -> bool:
    dated: list[Any] = [*(model.prices if isinstance(model.prices, list) else ()), *(model.price_variants or ())]
    return any(isinstance(price.constraint, TimeOfDateConstraint) for price in dated)


def list_rates(model: ModelInfo, time: float, speed: str) -> tuple[list[Rates], bool]:
    """The tiers from the highest down, and whether they are those of this speed."""
    moment = datetime.fromtimestamp(time, UTC)
    standard = model.get_prices(moment)
    prices = model.get_prices(moment, dict.fromkeys(CONTEXT_KEYS, speed)) if speed else standard
    if prices.input_mtok is None:
        return [], True
    per_token = [getattr(prices, f"{kind}_mtok") for kind in TOKEN_KINDS]
    starts = {tier.start for price in per_token if isinstance(price, TieredPrices) for tier in price.tiers}
    per_use = [(_at(price, 0) or 0.0) / 1000 for price in (prices.web_searches_kcount, prices.requests_kcount)]
    tiers = [
        rates_of(start, [_at(price, start) for price in per_token], *per_use)
        for start in sorted(starts | {0}, reverse=True)
    ]
    return tiers, not speed or prices != standard


def _at(price: Any, start: int) -> float | None:
    if isinstance(price, TieredPrices):
        return float(next((tier.price for tier in reversed(price.tiers) if tier.start <= start), price.base))
    return None if price is None else float(price)
