from modeling.figures.base import ACCENT, INK, Figure, axis, dots, figure, plain, rows_axis, tint, upright
from modeling.records.estimate import Estimate


def forest(named: list[tuple[str, Estimate]], title: str, pooled: Estimate | None = None) -> Figure:
    labels = [name for name, _ in named] + (["All sites"] if pooled else [])
    traces = [dots([each for _, each in named], list(range(len(named))), ACCENT, digits=".3g")]
    if pooled:
        traces.append(dots([pooled], [len(named)], INK) | {"marker": {"color": INK, "size": 12, "symbol": "diamond"}})
    x = axis(f"{title}, with its 95% interval", rangemode="tozero")
    return figure(traces, x, rows_axis(labels), 80 + 32 * len(labels), shapes=[upright(0)])


def scatter(score: str, measure: str, x: list[float], y: list[float]) -> Figure:
    points = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": {"color": tint(ACCENT, 0.6), "size": 7}}
    return figure([points], axis(plain(score)), axis(plain(measure)), 340)
