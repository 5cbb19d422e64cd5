"""What the terminal and the receipt say alike about a cost report."""

from collections.abc import Mapping

from doneness.model.cost import CostReport, Group, Share, Total
from doneness.model.words import count
from doneness.report.wording import UNDEFINED, dollars

TALLY_SHOWN = 6
OUTCOME_NAMES = {
    "verified": "verified",
    "marked": "marked accepted",
    "reported": "accepted by an operator or scorer",
    "claimed": "only claimed by the agent",
    "failed": "failed",
    "unknown": "unknown",
}


def percent(share: float | None) -> str:
    if share is None:
        return UNDEFINED
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def short(tokens: int) -> str:
    size, unit = next(((size, unit) for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if tokens >= size), (0, ""))
    return f"{tokens / size:.1f}{unit}" if size else str(tokens)


def cost_of(total: Total) -> str:
    return dollars(total.usd) + "+" * bool(total.usd is not None and total.unpriced_calls)


def headline(report: CostReport) -> str:
    total = report.total
    days = " to ".join(dict.fromkeys(filter(None, (report.first_day, report.last_day))))
    spent = "Unknown cost" if total.usd is None else ("At least " if total.unpriced_calls else "") + dollars(total.usd)
    when = f", {days} ({report.timezone})" if days else ""
    return f"{spent} for {count(total.calls, 'call')} in {count(total.sessions, 'session')}{when}"


def group_rows(report: CostReport, groups: list[Group]) -> tuple[list[list[str]], list[int]]:
    """The heading, a row for each group and the total; and which columns hold text."""
    extra = {"session": ["Outcome"], "pr": ["State"], "person": ["Merged", "Per merged"]}.get(report.by, [])
    seats = ["Seats"] if report.seats else []
    counts = [] if report.by in ("pr", "person") else ["Input", "Output", "Cache read", "Cache write"]
    rows = [["PR" if report.by == "pr" else report.by.capitalize(), "Calls", *counts, *seats, "Cost", "Label", *extra]]
    for group in groups:
        more = [str(group.merged), dollars(group.usd_per_merged)] if report.by == "person" else [group.detail]
        rows.append(
            [*_row(group.key, group, bool(counts), [dollars(group.seat_usd)] * len(seats)), *more[: len(extra)]]
        )
    changes = report.changes if report.by == "person" else None
    ending = [str(changes.merged), dollars(changes.usd_per_merged)] if changes else [""] * len(extra)
    rows.append(
        [*_row("Total", report.total, bool(counts), [dollars(report.seats.usd)] if report.seats else []), *ending]
    )
    return rows, [0, *(place for place, name in enumerate(rows[0]) if name in ("Label", "Outcome", "State"))]


def _row(name: str, total: Total, with_tokens: bool, seats: list[str]) -> list[str]:
    tokens = total.tokens
    counts = map(short, (tokens.input, tokens.output, tokens.cache_read, tokens.cache_write) if with_tokens else ())
    return [name, f"{total.calls:,}", *counts, *seats, cost_of(total), total.label]


def sections(report: CostReport) -> dict[str, dict[str, str]]:
    """Each section's facts, by name. A fact with nothing to say is left out."""
    found = {
        "What it bought": _bought(report),
        "Merged changes": _changes(report),
        "Where it went": _went(report),
        "Replayed over history": _replay(report),
    }
    return {
        title: kept for title, facts in found.items() if (kept := {name: text for name, text in facts.items() if text})
    }


def _share(share: Share) -> str:
    return f"{count(share.sessions, 'session')}, {dollars(share.usd)}" if share.sessions else ""


def _amounts(amounts: Mapping[str, float | None]) -> str:
    return ", ".join(f"{dollars(usd)} {name}" for name, usd in amounts.items() if usd)


def _tally(counts: Mapping[str, int]) -> str:
    shown = [f"{name} {count:,}" for name, count in list(counts.items())[:TALLY_SHOWN]]
    return ", ".join(shown + [f"and {len(counts) - TALLY_SHOWN} more"] * (len(counts) > TALLY_SHOWN))


def _bought(report: CostReport) -> dict[str, str]:
    total, outcomes, seats = report.total, report.outcomes, report.seats
    per_accepted = f"{dollars(total.usd_per_accepted)} ({total.label}), over {count(total.accepted, 'outcome')}"
    hint = "n/a: none is accepted yet; run `doneness verify`, or `doneness cost accept SESSION`"
    return {
        "Per accepted outcome": per_accepted if total.accepted else hint,
        "Per verified outcome": dollars(outcomes.usd_per_verified) if outcomes.usd_per_verified else "",
        "If claims counted": f"{dollars(outcomes.usd_per_claimed)} each" if outcomes.usd_per_claimed else "",
        "At seat prices": f"{dollars(seats.usd_per_accepted)} each" if seats and seats.usd_per_accepted else "",
        **{kind.capitalize(): _explained(kind, share) for kind, share in outcomes.kinds.items()},
        "Reopened": count(outcomes.reopened, "accepted outcome") if outcomes.reopened else "",
        "Business value": "" if outcomes.business_value is None else dollars(outcomes.business_value),
    }


def _explained(kind: str, share: Share) -> str:
    return _share(share) + f" ({OUTCOME_NAMES[kind]})" * (bool(share.sessions) and kind in ("reported", "claimed"))


def _changes(report: CostReport) -> dict[str, str]:
    changes, seats = report.changes, report.seats
    if not changes:
        return {}
    each = f"{dollars(changes.usd_per_merged)}, over {count(changes.merged, 'change')}, abandoned work included"
    return {
        "Per merged change": each if changes.merged else "n/a: no session could be joined to a merge",
        "At seat prices": dollars(seats.usd_per_merged) if seats and seats.usd_per_merged else "",
        **{state.capitalize(): _share(share) for state, share in changes.states.items()},
    }


def tries(report: CostReport) -> dict[str, float | None]:
    went = report.breakdown
    return {
        "first attempts": went.first_attempt_usd,
        "retries": went.retry_usd,
        "later attempts": went.later_attempt_usd,
        "failed work": went.failed_usd,
    }


def _went(report: CostReport) -> dict[str, str]:
    total, went = report.total, report.breakdown
    unknown = [f"{count(total.unpriced_calls, 'call')} with no price"] if total.unpriced_calls else []
    labels = _amounts(
        {"billed": total.labels.billed, "priced": total.labels.priced, "estimated": total.labels.estimated}
    )
    loaded = {"models": total.model_usd, "tools": total.tool_usd, "human time": total.human_usd}
    spread = f"median {dollars(went.median_session_usd)}, 95th percentile {dollars(went.p95_session_usd)}"
    growth = f"grew {went.context_growth or 0:.1f} times in a session, for a tax of {dollars(went.context_tax_usd)}"
    return {
        "Labels": ", ".join(filter(None, [labels, *unknown])),
        "Parts": _amounts(loaded) if total.tool_usd or total.human_usd else "",
        "Attempts": _amounts(tries(report)),
        "Yield": "" if went.token_yield is None else f"{percent(went.token_yield)} of the tokens with a known outcome",
        "Context": growth if went.context_growth else "",
        "Cache hits": "" if went.cache_hit_rate is None else f"{percent(went.cache_hit_rate)} of input tokens",
        "Turns": f"{went.turns:,}" if went.turns else "",
        "Tools": _tally(went.tools),
        "Failures": _tally(went.failures),
        "Sessions": f"{spread}, dearest {dollars(went.max_session_usd)}" if len(went.dearest) > 1 else "",
    }


def _replay(report: CostReport) -> dict[str, str]:
    replay = report.replay
    if not replay:
        return {}
    rules = [f"cost above {dollars(replay.cap)}"] * (replay.cap is not None)
    rules += [f"yield below {percent(replay.yield_floor)}"] * (replay.yield_floor is not None)
    stopped = f"{_share(replay.flagged)}, {percent(replay.flagged_share)} of the total"
    return {
        "Rule": " or ".join(rules),
        "Would have stopped": stopped if replay.flagged.sessions else "no session",
        "Failed work": _share(replay.failed),
        "Successful work": _share(replay.successful),
        "Outcome unknown": _share(replay.unknown),
        "Note": replay.note,
    }


def caveats(report: CostReport) -> list[str]:
    names = ", ".join(f"{name} ({count(calls, 'call')})" for name, calls in report.unknown_models.items())
    unknown = [f"No price for {names}. Give your own in prices.toml, or --model where a log names none."]
    skipped = [f"{count(report.skipped_lines, 'line')} skipped."] if report.skipped_lines else []
    return [*unknown * bool(report.unknown_models), *skipped, *report.notes, report.disclaimer]
