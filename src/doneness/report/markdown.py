"""A result as GitHub-flavoured Markdown: `report.md`, a job summary, or a pull-request comment."""

import re
from collections.abc import Iterable, Sequence

from doneness.model.result import CheckResult, Finding, Result, RunRecord
from doneness.report.wording import cut, is_open, limitations, one_line, place, provenance, spaced, tally, visible

COMMENT_LIMIT = 65_536
MARKER = "<!-- doneness -->"
"""Lets a job find its own comment, and update it."""
LONGEST_TEXT = 1500
LONGEST_NAME = 300

_SIGNS = {"pass": "✅", "fail": "❌", "needs_review": "👀", "unverifiable": "❔"}


def render(result: Result, limit: int = COMMENT_LIMIT) -> str:
    """Lists are cut to fit `limit` bytes, the least pressing items first, and say how many they leave out."""
    most = limit // 20
    while len((page := _page(result, most)).encode()) > limit and most:
        most //= 2
    return page


def text(value: str) -> str:
    """Inline text that forms no markup, link or mention. Pairs of backticks stay code."""
    pieces = re.split(r"`([^`]+)`(?!`)", cut(one_line(value), LONGEST_TEXT).strip())
    escaped = "".join(code(piece) if index % 2 else _escape(piece) for index, piece in enumerate(pieces))
    return re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", escaped)


def code(value: str) -> str:
    value = cut(one_line(value), LONGEST_NAME)
    fence = _fence(value, 1)
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{value}{padding}{fence}" if value.strip() else ""


def block(value: str) -> str:
    value = cut(visible(value), LONGEST_TEXT).rstrip()
    fence = _fence(value, 3)
    return f"{fence}text\n{value}\n{fence}"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Its cells are Markdown already. With no rows it is empty."""
    lines = [*map(_row, rows)]
    return "\n".join([_row(heading), _row(["---"] * len(heading)), *lines]) if lines else ""


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _escape(value: str) -> str:
    value = re.sub(r"[\\`*\[\]<>&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", value)
    return re.sub(r"@|#(?=\d)", "\\g<0>\u2060", value)  # GitHub links these even when they are escaped.


def _fence(value: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", value))])


def _page(result: Result, most: int) -> str:
    findings = sorted(result.findings, key=lambda finding: not is_open(finding))
    checks = sorted(result.checks, key=lambda check: (check.status != "failed", check.status == "verified"))
    sections = [
        f"{MARKER}\n## {_SIGNS[result.verdict]} doneness: {spaced(result.verdict)}",
        text(result.headline),
        _figures(result),
        _section("Findings", "\n\n".join(map(_finding, findings[:most])), len(findings) - most),
        _section("Checks", _checks(checks[:most]), len(checks) - most),
        _listing("What was shown", result.proved, most),
        _listing("Why the risk is high", result.risk.reasons, most),
        _listing("Limitations", limitations(result), max(most, 5)),
        "<details><summary>Runs and provenance</summary>",
        _section("Runs", _runs(result.runs[:most]), len(result.runs) - most),
        "\n".join(f"- {name}: {code(value)}" for name, value in provenance(result).items()),
        "</details>",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _figures(result: Result) -> str:
    figures = [
        f"Action: **{result.action}**",
        f"Risk: **{result.risk.level}**",
        f"Files changed: {len(result.changed)}",
    ]
    if result.unknown_rate:
        figures.append(f"Checks unknown: {result.unknown_rate:.0%}")
    if result.mutation:
        figures.append(f"Mutations noticed: {result.mutation.noticed} of {result.mutation.tried}")
    return " · ".join(figures)


def _section(title: str, body: str, left_out: int) -> str:
    more = f"\n\n*{left_out} more are left out; `doneness ledger show` has them all.*" if left_out > 0 else ""
    return f"### {title}\n\n{body}{more}" if body or more else ""


def _listing(title: str, items: Sequence[str], most: int) -> str:
    return _section(title, "\n".join(f"- {text(item)}" for item in items[:most]), len(items) - most)


def _finding(finding: Finding) -> str:
    title = [f"**{spaced(finding.effect)}**", code(finding.rule), code(place(finding)), f"id {code(finding.id)}"]
    parts = [" · ".join(filter(None, title)), text(finding.message)]
    if finding.evidence:
        parts.append(block(finding.evidence))
    parts.append(f"Cleared by {text(finding.cleared_by)}" if finding.cleared_by else f"Fix: {text(finding.fix)}")
    return "\n\n".join(parts)


def _checks(checks: Sequence[CheckResult]) -> str:
    rows = [
        [
            code(check.id) + (" (written by the worker)" if check.by_worker else ""),
            spaced(check.status),
            check.evidence,
            code(check.command),
            text(check.detail),
        ]
        for check in checks
    ]
    return table(["check", "status", "evidence", "command", "detail"], rows)


def _runs(runs: Sequence[RunRecord]) -> str:
    rows = [
        [
            code(run.check),
            run.control,
            "none" if run.exit_code is None else str(run.exit_code),
            tally(run),
            "cached" if run.cached else f"{run.seconds:.1f} s",
        ]
        for run in runs
    ]
    return table(["check", "run", "exit", "tests", "time"], rows)
