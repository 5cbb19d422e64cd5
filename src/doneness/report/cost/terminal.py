"""A cost report in the terminal."""

import shutil
from collections.abc import Mapping

import click

from doneness.meter.views import DATED_VIEWS
from doneness.model.cost import CostReport
from doneness.report.cost.wording import caveats, group_rows, headline, sections
from doneness.report.tables import table
from doneness.report.wording import dollars, wrap

ROWS_SHOWN = 20
DEAREST_SHOWN = 3


def render(report: CostReport, *, all_rows: bool = False) -> str:
    if not report.groups:
        return "\n".join(wrapped(line) for line in ["No model calls were found.", *caveats(report)[:-1]])
    groups = report.groups
    if not all_rows:
        groups = groups[-ROWS_SHOWN:] if report.by in DATED_VIEWS else groups[:ROWS_SHOWN]
    (heading, *rows), text = group_rows(report, groups)
    figures = [place for place in range(len(heading)) if place not in text]
    lines = [click.style(wrapped(headline(report)), bold=True), "", table(heading, rows, figures=figures, total=True)]
    if hidden := len(report.groups) - len(groups):
        lines.append(f"The total includes {hidden:,} more rows; --all shows them.")
    for title, found in sections(report).items():
        lines += ["", click.style(title, bold=True), *facts(found)]
    if report.by != "session" and len(dearest := report.breakdown.dearest) > 1:
        rows = [[dear.session, dear.project, dollars(dear.usd), dear.label, dear.outcome] for dear in dearest]
        heading = ["Dearest sessions", "Project", "Cost", "Label", "Outcome"]
        lines += ["", table(heading, rows[:DEAREST_SHOWN], figures=[2])]
    return "\n".join([*lines, "", *map(wrapped, caveats(report))])


def facts(found: Mapping[str, str]) -> list[str]:
    margin = max(map(len, found), default=0) + 4
    return [wrapped(text, f"  {name}".ljust(margin)) for name, text in found.items()]


def wrapped(text: str, lead: str = "") -> str:
    width = max(shutil.get_terminal_size((120, 24)).columns, len(lead) + 20)
    return "\n".join(wrap(text, width, lead, " " * len(lead)))
