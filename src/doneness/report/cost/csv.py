"""A cost report's groups as CSV. An undefined figure is an empty cell."""

import csv
import io

from msgspec.structs import astuple

from doneness.model.cost import CostReport
from doneness.report.wording import one_line

FIGURES = ("usd", "label", "calls", "unpriced_calls", "model_usd", "tool_usd", "human_usd", "sessions", "accepted")
MORE = ("usd_per_accepted", "merged", "usd_per_merged", "seat_usd", "detail")
TOKENS = ("input", "output", "cache_read", "cache_write")
LABELS = ("billed_usd", "priced_usd", "estimated_usd")


def csv_text(report: CostReport) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([report.by, *FIGURES, *TOKENS, *LABELS, *MORE])
    for group in report.groups:
        figures, more = ([getattr(group, name) for name in names] for names in (FIGURES, MORE))
        labels = [None] * len(LABELS) if group.usd is None else astuple(group.labels)
        writer.writerow(map(_cell, [group.key, *figures, *astuple(group.tokens), *labels, *more]))
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.9f}".rstrip("0").rstrip(".")
    if not isinstance(value, str):
        return value
    # A spreadsheet runs a cell that opens with one of these, and in some locales a semicolon opens a cell.
    parts = one_line(value).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(("=", "+", "-", "@")) else part for part in parts)
