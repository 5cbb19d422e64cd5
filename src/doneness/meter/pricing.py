"""What one model call cost, and how we know."""

import time
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from doneness.config.prices import ModelPrice, Prices
from doneness.meter.catalogue import (
    TOKEN_KINDS,
    Rates,
    find_model,
    list_rates,
    rates_of,
    varies_by_date,
    varies_by_hour,
)
from doneness.model.spend import SLOT_SECONDS
from doneness.model.trace import ModelCall

DAY = 86400
AVERTH_FALLBACK = rates_of(0, (1, 3, 0.1, None, None))
"""Averth's format defines this estimate for a model that has no price. No other format gets one."""

Charge = tuple[Literal["billed", "priced", "estimated", "unknown"], float, float | None, str]
"""The label, the dollars, those of them that bought the prompt at a known rate, and any doubt about them."""


class Tariff(NamedTuple):
    tiers: list[Rates]
    """From the highest threshold down; empty if the model has no price."""
    doubt: str = ""


class Pricer:
    def __init__(self, prices: Prices) -> None:
        self.prices = prices
        self._tariffs: dict[tuple[str, str, str, str, int], Tariff] = {}
        self._by_hour: set[str] = set()

    def tariff(self, call: ModelCall, slot: int) -> Tariff:
        """The rates for calls like this one in this quarter of an hour; slot 0 has no date."""
        kind = (call.provider, call.model, call.speed, call.region)
        if (found := self._tariffs.get((*kind, slot if call.model in self._by_hour else slot // DAY))) is None:
            found = self._look_up(call, slot)
            self._tariffs[(*kind, slot if call.model in self._by_hour else slot // DAY)] = found
        return found

    def _look_up(self, call: ModelCall, slot: int) -> Tariff:
        name, moment = call.model or self.prices.default_model, slot + SLOT_SECONDS / 2 if slot else time.time()
        day = datetime.fromtimestamp(moment, UTC).date()
        own = [entry for entry in self.prices.models if entry.name.lower() == name.lower() and entry.since <= day]
        doubt = "" if call.model else f"Calls that name no model, estimated as {name}"
        if own and own[-1].same_as:
            name = own[-1].same_as
        elif tiers := _own_rates([entry for entry in own if entry.speed == call.speed and not entry.same_as]):
            return Tariff(tiers, doubt)
        model = find_model(call.provider, name) if name else None
        if model is None:
            tiers = _own_rates([entry for entry in own if not entry.speed and not entry.same_as])
            return Tariff(tiers, _no_speed(name, call.speed))
        if varies_by_hour(model):
            self._by_hour.add(call.model)
        tiers, speed_is_priced = list_rates(model, moment, call.speed)
        if not speed_is_priced:
            doubt = _no_speed(name, call.speed)
        elif call.region:
            doubt = f"Calls in the region {call.region!r}, estimated without its unlisted surcharge"
        elif not slot and varies_by_date(model):
            doubt = f"Undated calls to {name}, estimated at today's price"
        return Tariff(tiers, doubt)


def charge(call: ModelCall, tariff: Tariff, prompt: int) -> Charge:
    """A bill comes first, then our own pricing of exact counts, then the log's estimate, then our own."""
    tiers, doubt = tariff
    if not tiers or call.usage == "missing":
        if call.usd is None:
            return "unknown", 0.0, None, ""
        return "billed" if call.billed else "estimated", call.usd, None, ""
    rates = tiers[-1]
    if len(tiers) > 1 and prompt > tiers[-2].above:
        if call.usage == "exact":
            rates = next(tier for tier in tiers if prompt > tier.above)
        else:
            doubt = doubt or "Totals that hide each call's context tier, estimated at the lowest"
    prompt_usd, usd = cost_at(call, rates)
    if call.usd is not None and (call.billed or call.usage == "estimated"):
        return "billed" if call.billed else "estimated", call.usd, prompt_usd, ""
    return "estimated" if doubt or call.usage == "estimated" else "priced", usd, prompt_usd, doubt


def cost_at(call: ModelCall, rates: Rates) -> tuple[float, float]:
    """The dollars for the prompt, and for the whole call."""
    _, fresh, output, read, write, hour, search, request = rates
    prompt_usd = call.input * fresh + call.cache_read * read + call.cache_write * write + call.cache_write_1h * hour
    return prompt_usd, prompt_usd + call.output * output + call.web_searches * search + call.count * request


def _no_speed(name: str, speed: str) -> str:
    return f"Calls to {name} at the unpriced speed {speed!r}, estimated at the standard price"


def _own_rates(entries: list[ModelPrice]) -> list[Rates]:
    by_threshold = {entry.above: entry for entry in entries}
    return [_rates(by_threshold[above]) for above in sorted(by_threshold, reverse=True)] if 0 in by_threshold else []


def _rates(entry: ModelPrice) -> Rates:
    return rates_of(entry.above, [getattr(entry, kind) for kind in TOKEN_KINDS], entry.web_search)
