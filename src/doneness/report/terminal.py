"""A result on one screen: the verdict, each finding with its next step, then what was and was not proved."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence

from click import style

from doneness.model.result import CheckResult, Finding, Result
from doneness.model.words import count, short_id
from doneness.report.wording import one_line, place, spaced, visible, wrap

COLOURS = {"pass": "green", "fail": "red", "needs_review": "yellow", "unverifiable": "magenta", "advisory": "cyan"}

_STATUS_COLOURS = {"verified": "green", "failed": "red"}
_FINDINGS_SHOWN = 5
_ADVISORIES_SHOWN = 3
_CHECKS_SHOWN = 6
_EVIDENCE_SHOWN = 8
_MARGIN = 12


def badge(word: str) -> str:
    return style(spaced(word).upper(), fg=COLOURS.get(word), bold=True)


def render(result: Result, *, everything: bool = False) -> str:
    """With colour codes, which the printer strips where they are not wanted."""
    width = min(shutil.get_terminal_size().columns, 120)
    serious = [finding for finding in result.findings if finding.effect != "advisory"]
    advisory = [finding for finding in result.findings if finding.effect == "advisory"]
    limits = (None, None, None) if everything else (_FINDINGS_SHOWN, _ADVISORIES_SHOWN, _CHECKS_SHOWN)
    lines = [f"{badge(result.verdict)}  {one_line(result.headline)}", ""]
    for finding in serious[: limits[0]]:
        lines += [*_finding(finding, width, everything), ""]
    lines += _more(len(serious) - len(serious[: limits[0]]), "finding")
    notes = [f"{place(finding)}  {finding.message} [{finding.rule}]".lstrip() for finding in advisory[: limits[1]]]
    lines += _section("Notes", notes + _more(len(advisory) - len(notes), "note"), width)
    lines += _section("Base", [_base(result)], width)
    lines += _checks(result.checks, limits[2])
    lines += _section("Risk", [f"high: {'; '.join(result.risk.reasons[:3])}"] * (result.risk.level == "high"), width)
    lines += _section("Proved", result.proved, width)
    lines += _section("Not proved", result.limits, width)
    lines.append(style(_footer(result), dim=True))
    return "\n".join(lines)


def _finding(finding: Finding, width: int, everything: bool) -> Iterator[str]:
    lifted = f"(cleared by {one_line(finding.cleared_by)})" if finding.cleared_by else ""
    rule = style(finding.rule, fg=COLOURS[finding.effect], bold=True)
    yield "  ".join(filter(None, [rule, one_line(place(finding)), lifted, style(finding.id, dim=True)]))
    yield from wrap(finding.message, width, "  ", "  ")
    evidence = visible(finding.evidence).expandtabs(4).splitlines()
    for line in evidence[: None if everything else _EVIDENCE_SHOWN]:
        colour = {"- ": "red", "+ ": "green"}.get(line[:2])
        yield "    " + style(line if everything else line[: width - 4], fg=colour, dim=colour is None)
    if not finding.cleared_by:
        yield from wrap(finding.fix, width, "  Next: ", "        ")


def _more(hidden: int, noun: str) -> list[str]:
    return [f"... and {count(hidden, f'more {noun}')}; --all shows everything."] if hidden else []


def _section(title: str, items: Sequence[str], width: int) -> list[str]:
    lines = [line for item in items for line in wrap(item, width - _MARGIN, "", "  ")]
    return _titled(title, lines)


def _titled(title: str, lines: Sequence[str]) -> list[str]:
    margins = [style(title.ljust(_MARGIN), bold=True), *[" " * _MARGIN] * len(lines)]
    return [margin + line for margin, line in zip(margins, lines, strict=False)]


def _base(result: Result) -> str:
    if result.base is None:
        return "none: this is a plain folder"
    return f"{short_id(result.base)}: {result.base_reason}; {count(len(result.changed), 'file')} changed"


def _checks(checks: Sequence[CheckResult], limit: int | None) -> list[str]:
    unsettled_first = sorted(checks, key=lambda check: check.status in ("verified", "not_applicable"))
    lines = [_check(check) for check in unsettled_first[:limit]]
    if rest := Counter(spaced(check.status) for check in unsettled_first[len(lines) :]):
        lines.append("... and " + ", ".join(f"{number:,} {status}" for status, number in rest.items()))
    return _titled("Checks", lines or ["none"])


def _check(check: CheckResult) -> str:
    status = style(spaced(check.status), fg=_STATUS_COLOURS.get(check.status, "yellow"))
    detail = "; ".join(filter(None, [check.detail, "written by the worker" * check.by_worker]))
    name = f"{check.id}: {check.command}" if check.command and check.task else check.command or check.id
    return f"{status}  {one_line(name)}" + (f"  ({one_line(detail)})" if detail else "")


def _footer(result: Result) -> str:
    fresh = sum(not run.cached for run in result.runs)
    runs = count(fresh, "run") + (f", {len(result.runs) - fresh} cached" if result.cached else "")
    entry = f", ledger entry {result.id}" if result.id else ""
    return f"Snapshot {short_id(result.snapshot)}{entry}; {result.seconds:.1f} s, {runs}."
