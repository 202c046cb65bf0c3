"""The figures of a numeric target."""

from collections.abc import Container
from typing import Any

from modeling.figures import base
from modeling.figures.base import ACCENT, GREY, MUTED, Figure, axis, figure, guide, plain, rows_axis, tint, upright
from modeling.records.estimate import Estimate
from modeling.records.summary import Bin


def predicted_against_observed(name: str, bins: list[Bin], points: list[tuple[float, float]]) -> Figure:
    """`points` is empty for readers who see only aggregates."""
    means = [each["observed"] for each in bins]
    traces: list[Any] = [
        {"type": "scatter", "mode": "markers", "name": ("People" if points else ""), "hoverinfo": "x+y"}
        | {"x": [x for x, _ in points], "y": [y for _, y in points], "marker": {"color": tint(MUTED, 0.45), "size": 6}},
        {"type": "scatter", "mode": "lines+markers", "name": "Mean of each band", "line": {"color": ACCENT}}
        | {"x": [each["predicted"] for each in bins], "y": [each["value"] for each in means]}
        | {"error_y": base.error_bars(means, ACCENT), "hoverinfo": "x+y"},
    ]
    ends = [each[side] for each in means for side in ("low", "high")] + [x for x, _ in points]
    line = guide(min(ends), min(ends), max(ends), max(ends))
    return figure(traces, axis(f"Predicted {plain(name)}"), axis(f"Observed {plain(name)}"), 340, shapes=[line])


def explained(named: list[tuple[str, Estimate]], grey: Container[str] = ()) -> Figure:
    """One row each. Those named in `grey` are there for comparison."""
    traces = [base.dots([each], [row], GREY if name in grey else ACCENT) for row, (name, each) in enumerate(named)]
    lowest = max(min(-0.1, *(each["low"] for _, each in named)), -1)
    x = axis("R², with its 95% interval", range=[lowest - 0.02, 1.02])
    return figure(traces, x, rows_axis([name for name, _ in named]), 64 + 28 * len(named), shapes=[upright(0)])
