"""The meter's entry points: a report on many logs, the price of one, and marking an outcome."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from doneness.config.prices import Prices, load_prices
from doneness.errors import InputError
from doneness.meter.attempts import Attempt, attempts_of
from doneness.meter.breakdown import accepted_count, breakdown_of, outcomes_of, replay
from doneness.meter.calendar import UNDATED, Calendar
from doneness.meter.gather import Gathered, gather, gather_inline
from doneness.meter.outcomes import Mark, add_mark, judge
from doneness.meter.projects import own_name
from doneness.meter.sums import DIGITS, add_human_time, added, ratio, total_of
from doneness.meter.views import NO_MODEL, changes_of, describe_changes, groups_of, key_for, spread_seats
from doneness.model.cost import CostReport, Seats, Total, View
from doneness.model.spend import Thread
from doneness.model.trace import ModelCall, Trace

PlainView = Literal["session", "day", "model", "branch", "task"]
"""Those that ask nothing of git."""

NO_LOGS = "No logs of Claude Code, Codex, Gemini CLI, OpenCode or OpenHands were found; give a file or folder."


def price_trace(path: Path) -> Total:
    """One run's tokens and dollars, its subagents' and continuations' included. The index and ledger are not used."""
    from doneness.traces.read import read_trace

    return price_events(read_trace(path, content=False, related=True))


def price_events(trace: Trace, prices: Prices | None = None) -> Total:
    from doneness.meter.logs import LogState, key_of
    from doneness.meter.pricing import Pricer
    from doneness.meter.summary import summarise
    from doneness.traces.read import Progress

    pricer, seen, threads = Pricer(prices or load_prices()), set[int](), []
    for session in trace.sessions:  # a side chain repeats calls of the session that it left
        threads += summarise(LogState(Progress(Trace(trace.format, [session]))), pricer, seen).threads
        seen.update(key_of(event.id) for event in session.events if isinstance(event, ModelCall))
    attempts = attempts_of(threads)
    return total_of(Total, added(part.sums for attempt in attempts for part in attempt.slices), len(attempts), 0)


def cost_report(
    paths: Sequence[Path],
    prices: Prices,
    view: View = "session",
    calendar: Calendar | None = None,
    *,
    cap: float | None = None,
    yield_floor: float | None = None,
    use_index: bool = True,
) -> CostReport:
    gathered = gather(paths, prices, use_index=use_index)
    return _report(gathered, prices, view, calendar or Calendar(), cap, yield_floor, local=True)


def inline_report(
    trace: bytes, prices: Prices, view: PlainView, *, cap: float | None = None, yield_floor: float | None = None
) -> CostReport:
    """A trace from anywhere, priced in memory. It is joined to nothing on this machine, and nothing is stored."""
    prices = replace(prices, seats={})
    return _report(gather_inline(trace, prices), prices, view, Calendar(), cap, yield_floor, local=False)


def _report(
    gathered: Gathered,
    prices: Prices,
    view: View,
    calendar: Calendar,
    cap: float | None,
    yield_floor: float | None,
    *,
    local: bool,
) -> CostReport:
    notes = gathered.notes + _missing_subagents(gathered.threads) + ([] if gathered.logs else [NO_LOGS])
    attempts = attempts_of(gathered.threads)
    projects = judge(attempts, notes, local=local)
    attribution = None
    if view in ("pr", "person"):
        from doneness.meter.changes import Attribution

        attribution = Attribution(attempts, projects)
    attempts = _within_dates(attempts, calendar, prices, notes)
    if view == "person" or prices.seats:
        me = own_name()
        for attempt in attempts:
            attempt.person = attempt.person or me
    sums, key = added(attempt.sums for attempt in attempts), key_for(view, calendar, attribution)
    daily, unknown_models = _by_day_and_unknown_model(attempts, calendar)
    report = CostReport(
        by=view,
        timezone=calendar.name,
        first_day=min(daily, default=None),
        last_day=max(daily, default=None),
        total=total_of(Total, sums, len(attempts), accepted_count(attempts)),
        groups=groups_of(attempts, view, key),
        skipped_lines=gathered.skipped_lines,
        logs=gathered.logs,
        unknown_models=unknown_models,
        outcomes=outcomes_of(attempts, sums),
        breakdown=breakdown_of(attempts, sums),
        daily_usd={day: round(usd, DIGITS) for day, usd in sorted(daily.items()) if usd},
        replay=None if cap is None and yield_floor is None else replay(attempts, sums, cap, yield_floor),
        changes=changes_of(attempts, attribution) if attribution else None,
        notes=notes,
    )
    if attribution:
        describe_changes(report.groups, view, attempts, attribution)
    if prices.seats:
        usd = spread_seats(report.groups, attempts, prices.seats, calendar, key)
        report.seats = Seats(
            usd, ratio(usd, report.changes.merged if report.changes else 0), ratio(usd, report.total.accepted)
        )
        people = {attempt.person for attempt in attempts}
        notes += [f"{name} has a seat but no sessions here." for name in prices.seats if name not in {*people, "*"}]
    return report


def _missing_subagents(threads: list[Thread]) -> list[str]:
    missing = {agent for thread in threads for agent in thread.subagents} - {thread.agent for thread in threads}
    return [f"Subagents whose logs, and so whose cost, are missing: {len(missing):,}."] if missing else []


def _within_dates(attempts: list[Attempt], calendar: Calendar, prices: Prices, notes: list[str]) -> list[Attempt]:
    """Keeps the slices within the dates, and adds up each attempt."""
    kept, undated = [], 0
    for attempt in attempts:
        if attempt.judged.minutes:
            add_human_time(attempt.threads[0].slices[-1].sums, attempt.judged.minutes, prices)
        if calendar.bounded:
            undated += sum(part.sums.calls for part in attempt.slices if not part.slot)
            for thread in attempt.threads:
                thread.slices = [part for part in thread.slices if calendar.covers(part.slot)]
            attempt.threads = [thread for thread in attempt.threads if thread.slices]
        if attempt.threads:
            parts = [part.sums for part in attempt.slices]
            attempt.sums = added(parts) if len(parts) > 1 else parts[0]
            kept.append(attempt)
    if undated:
        notes.append(f"Undated calls, left out of a report between dates: {undated:,}.")
    return kept


def _by_day_and_unknown_model(attempts: list[Attempt], calendar: Calendar) -> tuple[dict[str, float], dict[str, int]]:
    daily: dict[str, float] = {}
    unknown: Counter[str] = Counter()
    for attempt in attempts:
        for part in attempt.slices:
            day = calendar.day(part.slot)
            daily[day] = daily.get(day, 0.0) + part.sums.usd
            if part.sums.unpriced_calls:
                unknown[part.model or NO_MODEL] += part.sums.unpriced_calls
    daily.pop(UNDATED, None)
    return daily, dict(unknown.most_common())


def mark_session(paths: Sequence[Path], prices: Prices, mark: Mark) -> Mark:
    """The mark's session may be any start of an id that fits only one."""
    sessions = {thread.session for thread in gather(paths, prices).threads}
    fitting = {mark.session} & sessions or {session for session in sessions if session.startswith(mark.session)}
    if not fitting or not mark.session:
        raise InputError(f"no session starts with {mark.session!r}; list them with: doneness cost --by session")
    if len(fitting) > 1:
        raise InputError(f"{len(fitting)} sessions start with {mark.session!r}; give more of the id.")
    whole = Mark(fitting.pop(), mark.outcome, mark.minutes)
    add_mark(whole)
    return whole
