"""What every format says alike about a comparison."""

from collections.abc import Callable, Iterator

from doneness.model.comparison import ArmSummary, Comparison, TaskRow
from doneness.model.words import count
from doneness.report import wording

UNKNOWN = "unknown"
_WOULD_SHOW = {"better": "it is better", "worse": "it is worse", "equivalent": "they are equivalent"}


def points(share: float) -> str:
    return f"{100 * share:+.1f}" if share else "0.0"


def dollars(amount: float | None) -> str:
    return UNKNOWN if amount is None else wording.dollars(amount)


def worst_first(comparison: Comparison) -> list[TaskRow]:
    """The tasks that did not change come last."""
    return sorted(comparison.tasks, key=lambda each: (not each.delta, each.delta))


def headline(comparison: Comparison) -> str:
    old, new = comparison.baseline.name, comparison.candidate.name
    return {
        "better": f"Better: {new} passes more than {old}",
        "worse": f"Worse: {new} passes less than {old}",
        "equivalent": f"Equivalent: {new} is within {100 * comparison.margin:g} points of {old}",
        "inconclusive": f"Inconclusive: these trials cannot tell {new} from {old}",
    }[comparison.conclusion]


def summary(comparison: Comparison) -> Iterator[str]:
    low, high = map(points, comparison.ci)
    yield (
        f"The pass rate changes by {points(comparison.delta)} points over {count(len(comparison.tasks), 'task')} "
        f"(95% interval {low} to {high})."
    )
    tied = f", {comparison.tied} left out as tied" * bool(comparison.tied)
    votes = f"{comparison.gained} gained and {comparison.lost} lost{tied}"
    yield f"By each task's majority, {votes} (exact McNemar p = {comparison.mcnemar_p:.3g})."
    if need := comparison.to_decide:
        cost = "their cost is unknown" if need.usd is None else f"about {dollars(need.usd)}"
        yield (
            f"If this difference is the true one, about {count(need.trials, 'more trial')} on "
            f"{count(need.tasks, 'more task')} ({cost}) would show that {_WOULD_SHOW[need.would_show]}."
        )


def alarm_line(comparison: Comparison) -> str:
    name = {"none": "No alarm", "warn": "Warning", "hard": "Hard alarm"}[comparison.alarm]
    return f"{name}{': ' * bool(comparison.alarm_reasons)}{'; '.join(comparison.alarm_reasons)}."


def figures(comparison: Comparison) -> list[tuple[str, str, str, str]]:
    """Each figure's name, its two values and their relation. One that neither side has is left out."""
    old, new = comparison.baseline, comparison.candidate

    def row(
        name: str, figure: Callable[[ArmSummary], float | None], spell: Callable[[float], str]
    ) -> tuple[str, str, str, str]:
        before, after = figure(old), figure(new)
        ratio = f"{after / before:.2f}x" if before and after is not None else ""
        return name, UNKNOWN if before is None else spell(before), UNKNOWN if after is None else spell(after), ratio

    rows = [
        ("pass rate", f"{old.pass_rate:.1%}", f"{new.pass_rate:.1%}", points(comparison.delta)),
        ("trials", f"{old.trials:,}", f"{new.trials:,}", ""),
        row("median tokens", lambda arm: arm.median_tokens, "{:,.0f}".format),
        row("95th percentile time", lambda arm: arm.p95_seconds, "{:,.1f} s".format),
        row("cost per trial", lambda arm: arm.usd_per_trial, dollars),
        row("cost per solved task", lambda arm: arm.usd_per_solved, dollars),
    ]
    return [each for each in rows if each[1:3] != (UNKNOWN, UNKNOWN)]


def taxonomy(comparison: Comparison) -> list[tuple[str, int, int]]:
    old, new = comparison.baseline.failures, comparison.candidate.failures
    return [(name.replace("_", " "), old.get(name, 0), new.get(name, 0)) for name in sorted({*old, *new})]


def sharing(comparison: Comparison) -> str:
    shared = comparison.shared_samples
    return f"On both sides: {', '.join(shared)}." if shared else "No trial is on both sides."


def method(comparison: Comparison) -> dict[str, str]:
    return {
        "Baseline": f"{comparison.baseline.name} ({comparison.baseline.source})",
        "Candidate": f"{comparison.candidate.name} ({comparison.candidate.source})",
        "Task set": comparison.task_set,
        "Interval": f"percentile bootstrap of the tasks' differences, {comparison.resamples:,} resamples",
        "Margin of equivalence": f"{100 * comparison.margin:g} points",
    }
