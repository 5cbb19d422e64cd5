"""What a run of trials came to, on a terminal."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from doneness.evals.replay import Replay
from doneness.evals.running import Outcome
from doneness.judge.outcomes import listing
from doneness.model.evaluation import Trial
from doneness.model.words import count
from doneness.report.evals.terminal import COLOURS, notes, render_figures, trial_line
from doneness.report.evals.wording import alarm_line, dollars
from doneness.report.wording import one_line

if TYPE_CHECKING:
    from doneness.evals.daily import Quick

_MOST_FAILURES = 5


def plan_lines(outcome: Outcome) -> list[str]:
    cost = "with no limit on its cost" if outcome.most_usd is None else f"for at most {dollars(outcome.most_usd)}"
    lead = f"{outcome.name} ({outcome.config}) would run {count(len(outcome.to_run), 'trial')}, {cost}"
    tasks = (f"  {task} x{n}" for task, n in Counter(outcome.to_run).items())
    return [
        f"{lead}, and reuse {outcome.reused}.",
        *tasks,
        *[f"As things are: {outcome.stopped}"] * bool(outcome.stopped),
    ]


def outcome_lines(outcome: Outcome) -> list[str]:
    spent = "the cost is unknown" if outcome.usd is None else f"this run spent {dollars(outcome.usd)}"
    lines = [f"{outcome.name} ({outcome.config}): {trials_tally(outcome.trials)}; {outcome.reused} reused; {spent}."]
    if outcome.stopped:
        lines.append(f"Stopped with {count(len(outcome.to_run), 'trial')} to go, since {outcome.stopped}.")
    if outcome.stopped or any(trial.reason.startswith("harness error") for trial in outcome.trials):
        lines.append("The same command goes on from here.")
    elif any(trial.passed is None for trial in outcome.trials):
        lines.append("Get the verdicts with `doneness eval judge`.")
    return lines


def trials_tally(trials: Sequence[Trial]) -> str:
    verdicts = Counter(trial.passed for trial in trials)
    return f"{verdicts[True]} passed, {verdicts[False]} failed" + f", {verdicts[None]} without a verdict" * (
        None in verdicts
    )


def replay_text(done: Replay) -> str:
    verdicts = [each.reason or each.detail or "pass" for each in (done.recorded, done.replayed)]
    remarks = {
        f"the patch differs in {listing(done.differing_files)}": done.differing_files,
        f"the verdict was {verdicts[0]}, and is now {verdicts[1]}": not done.verdict_matches,
        "there is no trajectory, so only the recorded patch was judged again": done.patch_matches is None,
        f"{count(done.restored_edits, 'edit')} by an editing tool came from the recorded patch": done.restored_edits,
        f"another exit code came from {listing(done.differing_exits)}": done.differing_exits,
        "the environment's fingerprint has changed": done.drifted,
    }
    word = click.style("matches", fg="green") if done.matches else click.style("differs", fg="red")
    lead = f"{word}  {done.trial}  {one_line(done.task)}  {count(done.commands, 'command')}"
    return "\n".join([lead, *(f"  {one_line(remark)[:300]}" for remark, holds in remarks.items() if holds)])


def quick_text(result: "Quick") -> str:
    comparison = result.comparison
    word = click.style(result.result.upper(), fg=COLOURS[result.result], bold=True)
    lead = f"{result.candidate} against {comparison.baseline.name}, on {count(len(comparison.tasks), 'task')}"
    why = f"Worse on {listing(result.regressions)}." if result.regressions else alarm_line(comparison)
    accept = " --accept-regression" * bool(result.regressions)
    more = len(result.failed) - _MOST_FAILURES
    return "\n".join(
        [
            f"{word}  {one_line(lead)}. {one_line(why)}",
            render_figures(comparison),
            *map(trial_line, result.failed[:_MOST_FAILURES]),
            *[f"and {more} more"] * (more > 0),
            *notes(comparison)[1:3],
            f"Ran {count(result.ran, 'trial')} (cost {dollars(result.usd)}), and reused {result.reused}.",
            one_line(f"To keep it: doneness eval baseline update {result.candidate}{accept}"),
        ]
    )
