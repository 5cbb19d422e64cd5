"""A comparison as Markdown. The same trials always give the same bytes."""

from doneness.model.comparison import Comparison
from doneness.report.evals.wording import (
    alarm_line,
    figures,
    headline,
    method,
    points,
    sharing,
    summary,
    taxonomy,
    worst_first,
)
from doneness.report.markdown import code, table, text
from doneness.report.wording import spaced


def render(comparison: Comparison) -> str:
    tasks = (
        (code(each.task), "{}/{}".format(*each.baseline), "{}/{}".format(*each.candidate), points(each.delta))
        for each in worst_first(comparison)
    )
    failures = (
        (
            each.arm,
            code(each.task),
            code(each.trial),
            spaced(each.category) + " (overridden)" * each.overridden,
            text(each.reason),
        )
        for each in comparison.failures
    )
    kinds = ((name, str(old), str(new)) for name, old, new in taxonomy(comparison))
    parts = [
        f"# {text(headline(comparison))}",
        " ".join(summary(comparison)),
        f"**{text(alarm_line(comparison))}**",
        table(("", "baseline", "candidate", "change"), figures(comparison)),
        "## Disclosures",
        "\n".join(f"- {text(line)}" for line in (*comparison.disclosures, sharing(comparison))),
        "## Tasks",
        table(("task", "baseline", "candidate", "points"), tasks),
    ]
    if comparison.failures:
        parts += ["## Failures", table(("kind", "baseline", "candidate"), kinds)]
        parts.append(table(("side", "task", "trial", "kind", "reason"), failures))
    parts += ["## Method", "\n".join(f"- {name}: {text(value)}" for name, value in method(comparison).items())]
    return "\n\n".join(parts) + "\n"
