"""Comparisons and trials on a terminal."""

import click

from doneness.model.comparison import Comparison
from doneness.model.evaluation import Trial
from doneness.report.evals.wording import alarm_line, dollars, figures, headline, summary, taxonomy
from doneness.report.tables import table
from doneness.report.wording import one_line

COLOURS = {"better": "green", "equivalent": "green", "worse": "red", "inconclusive": "yellow"}
COLOURS |= {"pass": "green", "none": "green", "warn": "yellow", "error": "magenta", "fail": "red", "hard": "red"}
_MOST_NOTES = 8


def render_comparison(comparison: Comparison) -> str:
    lead = click.style(one_line(headline(comparison)), fg=COLOURS[comparison.conclusion], bold=True)
    alarm = click.style(one_line(alarm_line(comparison)), fg=COLOURS[comparison.alarm])
    return "\n".join([lead, *summary(comparison), alarm, "", render_figures(comparison), *notes(comparison)])


def render_figures(comparison: Comparison) -> str:
    kinds = [each for each in taxonomy(comparison) if len(taxonomy(comparison)) > 1 or each[0] != "other"]
    failures = [(f"failures: {name}", str(old), str(new), "") for name, old, new in kinds]
    return table(("", "baseline", "candidate", ""), [*figures(comparison), *failures], figures=(1, 2, 3), fit=False)


def notes(comparison: Comparison) -> list[str]:
    lines, more = comparison.disclosures[:_MOST_NOTES], len(comparison.disclosures) - _MOST_NOTES
    lines += [f"`doneness eval report` has {more} more."] * (more > 0)
    return [""] * bool(lines) + [f"Note: {one_line(line)}" for line in lines]


def trial_line(trial: Trial) -> str:
    word = "pass" if trial.passed else "fail" if trial.passed is False else "error"
    word = "open" if trial.awaits_judging and trial.judgement is None else word
    attempt, judgement = trial.attempt, trial.judgement
    remarks = [
        f"cheating: {trial.reason}" if judgement and judgement.cheated else trial.reason,
        attempt.ending.replace("_", " ") if attempt.ending not in ("ok", "harness_error") else "",
        judgement.disagreement if judgement else "",
        attempt.usage.mismatch,
    ]
    cost = "" if attempt.usage.usd is None else f"  {dollars(attempt.usage.usd)}"
    facts = f"{trial.id}  {trial.task} #{trial.repetition + 1}  {attempt.seconds:.1f} s{cost}"
    details = one_line(f"{facts}  {'; '.join(filter(None, remarks))}").rstrip()
    return f"{click.style(word.ljust(5), fg=COLOURS.get(word))}  {details}"
