"""Figures of the measures page's further tabs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from modeling.figures.base import ACCENT, INK, Figure, axis, dots, error_bars, figure, plain, rows_axis, tint, upright
from modeling.figures.measures import captioned, with_table
from modeling.records.estimate import Estimate, in_words

MOST_PATHS = 150  # in each group


class GroupCourse(NamedTuple):
    name: str
    colour: str
    means: list[tuple[str, Estimate, int]]  # by visit, with the number of people
    paths: list[list[tuple[str, float]]]  # each person's


def course(
    title: str, visits: Sequence[str], groups: Sequence[GroupCourse], change: str, effects: list[tuple[str, Estimate]]
) -> Figure:
    """A thin line for each person, and a thick one through each group's means."""
    thin, thick, rows = [], [], []
    for number, group in enumerate(groups):
        place = {visit: at + 0.06 * (number - (len(groups) - 1) / 2) for at, visit in enumerate(visits)}
        points: list[Any] = []
        for path in group.paths[:: len(group.paths) // (MOST_PATHS + 1) + 1]:
            points += [*((place[visit], value) for visit, value in path), (None, None)]
        x, y = zip(*points, strict=True)
        look = {"line": {"color": tint(group.colour, 0.22), "width": 1}, "hoverinfo": "skip", "showlegend": False}
        thin.append({"type": "scatter", "mode": "lines", "x": x, "y": y} | look)
        means = [mean for _, mean, _ in group.means]
        thick.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": plain(f"{group.name} (n = {len(group.paths):,})"),
                "x": [place[visit] for visit, _, _ in group.means],
                "y": [mean["value"] for mean in means],
                "error_y": error_bars(means, group.colour),
                "line": {"color": group.colour, "width": 2.5},
                "hovertext": [f"{mean['value']:.3g}, n = {people:,}" for _, mean, people in group.means],
                "hoverinfo": "text",
            }
        )
        rows += [[group.name, visit, people, *mean.values()] for visit, mean, people in group.means]
    ticks = {"tickvals": list(range(len(visits))), "ticktext": [plain(visit) for visit in visits]}
    drawn = figure(thin + thick, axis("Visit", **ticks, showgrid=False), axis(plain(title)), 400, showlegend=True)
    drawn = with_table(drawn, ["Group", "Visit", "People", f"Mean of {title}", "Interval from", "Interval to"], rows)
    return captioned(drawn, [f"{change} in {name}: g = {in_words(effect)}" for name, effect in effects])


def forest(named: list[tuple[str, Estimate]], title: str, pooled: Estimate | None = None) -> Figure:
    labels = [name for name, _ in named] + (["All sites"] if pooled else [])
    traces = [dots([each for _, each in named], list(range(len(named))), ACCENT, digits=".3g")]
    if pooled:
        traces.append(dots([pooled], [len(named)], INK) | {"marker": {"color": INK, "size": 12, "symbol": "diamond"}})
    x = axis(f"{plain(title)}, with its 95% interval", rangemode="tozero")
    return figure(traces, x, rows_axis(labels), 80 + 32 * len(labels), shapes=[upright(0)])


def scatter(score: str, measure: str, x: list[float], y: list[float]) -> Figure:
    points = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": {"color": tint(ACCENT, 0.6), "size": 7}}
    return figure([points], axis(plain(score)), axis(plain(measure)), 340)
