"""A comparison as one page, with its plots drawn in SVG."""

from itertools import pairwise
from math import ceil, floor
from typing import NamedTuple

from doneness.model.comparison import Comparison
from doneness.report.evals import wording
from doneness.report.pages import render_page

WIDTH, HEIGHT, EDGE = 900, 150, 30
_TONES = {"better": "good", "equivalent": "good", "worse": "bad", "inconclusive": "unknown"}
_TONES |= {"none": "good", "warn": "warn", "hard": "bad"}


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[float]

    def x(self, value: float) -> float:
        return round(EDGE + (value - self.low) / (self.high - self.low) * (WIDTH - 2 * EDGE), 1)


def render(comparison: Comparison) -> str:
    axis = _axis(comparison)
    return render_page(
        "eval.html",
        comparison=comparison,
        say=wording,
        tones=_TONES,
        axis=axis,
        bars=_bars(comparison, axis),
        width=WIDTH,
        height=HEIGHT,
        tasks=wording.worst_first(comparison),
    )


def _axis(comparison: Comparison) -> Axis:
    values = [-comparison.margin, comparison.margin, *(middle for middle, _ in comparison.histogram)]
    step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if (max(values) - min(values)) / step <= 10)
    ticks = [step * n for n in range(ceil(min(values) / step) - 1, floor(max(values) / step) + 2)]
    return Axis(ticks[0], ticks[-1], ticks)


def _bars(comparison: Comparison, axis: Axis) -> list[tuple[float, float, float, bool]]:
    """The left edge, width and height of each, and whether it lies within the interval."""
    places = [axis.x(middle) for middle, _ in comparison.histogram]
    width = min([40.0, *(0.9 * (right - left) for left, right in pairwise(places))])
    tallest, (low, high) = max(times for _, times in comparison.histogram), comparison.ci
    return [
        (
            round(x - width / 2, 1),
            round(width, 1),
            round((HEIGHT - 20) * times / tallest, 1),
            low - 1e-6 <= middle <= high + 1e-6,
        )
        for x, (middle, times) in zip(places, comparison.histogram, strict=True)
    ]
