"""A cost report as one self-contained receipt. Its charts are plain elements, so it needs no script."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from doneness.model.cost import CostReport
from doneness.report.cost import wording
from doneness.report.pages import render_page

ROWS_SHOWN = 500
MOST_COLUMNS = 92
TONES = {
    "verified": "good",
    "marked": "accent",
    "reported": "second",
    "claimed": "warn",
    "failed": "bad",
    "first attempts": "accent",
    "retries": "warn",
    "later attempts": "unknown",
    "failed work": "bad",
    "merged": "good",
    "abandoned": "bad",
    "open": "accent",
    "billed": "good",
    "priced": "accent",
    "estimated": "warn",
}


class Part(NamedTuple):
    name: str
    usd: float
    share: float
    tone: str = "accent"


def receipt(report: CostReport) -> str:
    groups, labels = report.groups[:ROWS_SHOWN], report.total.labels
    rows, text_columns = wording.group_rows(report, groups)
    dearest = max((group.usd or 0.0 for group in groups), default=0.0)
    splits = {
        "By outcome": _parts({kind: share.usd for kind, share in report.outcomes.kinds.items()}),
        "Model cost by attempt": _parts(wording.tries(report)),
        "By change": _parts(
            {state: share.usd for state, share in report.changes.states.items()} if report.changes else {}
        ),
        "By label": _parts({"billed": labels.billed, "priced": labels.priced, "estimated": labels.estimated}),
    }
    days_each, timeline = _timeline(report.daily_usd)
    return render_page(
        "cost.html",
        report=report,
        words=wording,
        rows=rows,
        text_columns=text_columns,
        bars=[(group.usd or 0.0) / dearest if dearest else 0.0 for group in groups],
        hidden=len(report.groups) - len(groups),
        splits={title: parts for title, parts in splits.items() if parts},
        timeline=timeline,
        days_each=days_each,
    )


def _parts(amounts: Mapping[str, float | None]) -> list[Part]:
    whole = sum(filter(None, amounts.values()))
    return [Part(name, usd, usd / whole, TONES.get(name, "neutral")) for name, usd in amounts.items() if usd]


def _timeline(daily: Mapping[str, float]) -> tuple[int, list[Part]]:
    """How many days a column covers, and the columns, idle ones included."""
    if len(daily) < 2:
        return 1, []
    first = date.fromisoformat(min(daily))
    span = (date.fromisoformat(max(daily)) - first).days
    days_each = span // MOST_COLUMNS + 1
    amounts = [0.0] * (span // days_each + 1)
    for day, usd in daily.items():
        amounts[(date.fromisoformat(day) - first).days // days_each] += usd
    starts = (str(first + timedelta(place * days_each)) for place in range(len(amounts)))
    return days_each, [Part(start, usd, usd / max(amounts)) for start, usd in zip(starts, amounts, strict=True)]
