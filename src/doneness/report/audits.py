"""Audits, scores, misses and challenges on the terminal."""

from collections.abc import Sequence
from pathlib import Path

from click import style

from doneness.audit.bundle import BUNDLE, INSTRUCTIONS
from doneness.audit.history import Judged, Tally, holding_rules
from doneness.audit.misses import MissStats
from doneness.model.audit import Prepared
from doneness.model.challenge import Challenge, Trial
from doneness.model.digest import digest
from doneness.model.golden import Miss, Score
from doneness.model.words import count, short_id
from doneness.report.tables import counts_table, table
from doneness.report.terminal import COLOURS, badge
from doneness.report.wording import one_line, spaced

_FINDINGS_SHOWN = 10
_COLOURS = {"held": "green", "missed": "red", "skipped": "yellow"}


def prepared_text(prepared: Prepared, folder: Path) -> str:
    bundle, found = prepared.bundle, prepared.bundle.probe_findings
    what = f"{count(len(bundle.artifacts), 'artifact')} and {count(len(bundle.claims), 'claim')}"
    lines = [
        f"Froze {what} of {bundle.task_id} for a {bundle.review_context} review (bundle {short_id(digest(bundle))})."
    ]
    lines += [f"  {finding}" for finding in found[:_FINDINGS_SHOWN]] or ["The probes found nothing."]
    lines += [f"  and {len(found) - _FINDINGS_SHOWN:,} more"] * (len(found) > _FINDINGS_SHOWN)
    lines += [
        f"Give the reviewer only {folder / BUNDLE}, which has {INSTRUCTIONS}. Then run:",
        f"  doneness audit finalize --dir {folder} --review FILE --transcript FILE",
    ]
    return "\n".join(map(one_line, lines))


def score_text(score: Score) -> str:
    def share(value: float | None) -> str:
        return "undefined" if value is None else f"{value:.0%}"

    lines = [
        f"{score.case_id}, key {score.key_version}: {score.matched_total} of {score.expected_total} matched",
        f"Recall {share(score.recall)}; precision {share(score.precision)}, before adjudication.",
        *(f"  missed      {name}" for name in score.missed_finding_ids),
        *(
            f"  differs     {m.finding_id}: {m.field} is {m.actual}, not {m.expected}"
            for m in score.mismatched_findings
        ),
        *(f"  adjudicate  {name}, which the key does not have" for name in score.unexpected_finding_ids),
        f"This is {score.label}.",
    ]
    return f"{badge(score.status)}  " + "\n".join(map(one_line, lines))


def misses_text(misses: Sequence[Miss]) -> str:
    if not misses:
        return "No miss is recorded; add one with: doneness audit miss add"
    rows = [[m.id, m.severity, m.category, m.caught_by, short_id(m.verdict), m.detector, m.follow_up] for m in misses]
    heading = ["id", "severity", "category", "caught by", "verdict", "detector", "follow-up"]
    return table(heading, rows)


def miss_stats_text(stats: MissStats) -> str:
    groups = {"category": stats.by_category, "severity": stats.by_severity, "caught by": stats.by_caught_by}
    lines = [f"Misses: {stats.misses:,}; replayable: {stats.replayable:,}; no follow-up: {stats.without_follow_up:,}"]
    for title, counts in groups.items() if stats.misses else ():
        lines += ["", counts_table(title, "misses", counts)]
    return "\n".join(lines)


def challenge_text(challenge: Challenge, *, everything: bool) -> str:
    shown = [each for each in challenge.trials if everything or each.result != "held"]
    lines: list[str] = []
    for number, each in enumerate(shown):
        lines += [style(one_line(each.checker), bold=True)] * (not number or shown[number - 1].checker != each.checker)
        lines.append(_trial(each))
    checkers = count(len({each.checker for each in challenge.trials}), "checker")
    counts = f"{challenge.held:,} held, {challenge.missed:,} missed, {challenge.skipped:,} skipped, on {checkers}."
    return "\n".join([*lines, f"{badge(challenge.verdict)}  {counts}"])


def _trial(each: Trial) -> str:
    result = style(each.result.ljust(7), fg=_COLOURS[each.result])
    return f"  {result}  {each.kind:8}  {one_line(each.given)}" + f"  [{one_line(each.detail)}]" * bool(each.detail)


def commit_line(commit: Judged) -> str:
    verdict = style(spaced(commit.verdict).ljust(12), fg=COLOURS[commit.verdict])
    rules = f"  [{', '.join(holding_rules(commit))}]" if holding_rules(commit) else ""
    return f"{short_id(commit.commit)}  {verdict} {commit.seconds:6.1f} s  {one_line(commit.subject)[:50]}{rules}"


def history_summary(tally: Tally, which: str) -> str:
    if not tally.commits:
        return ""
    verdicts = ", ".join(f"{n} {spaced(verdict)} ({n / tally.commits:.0%})" for verdict, n in tally.verdicts.items())
    ratio = f"; the median commit took {tally.median_ratio} times its tests" if tally.median_ratio else ""
    lines = [f"\n{count(tally.commits, 'commit')} {which}: {verdicts}"]
    lines += [f"  {number:4}  {rule}" for rule, number in tally.rules.items()]
    return "\n".join([*lines, f"  {tally.high_risk} high risk; {tally.seconds} s in all{ratio}\n"])
