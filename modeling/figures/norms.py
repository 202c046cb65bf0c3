"""A measure against age, with its normal band."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from modeling.figures.base import GREY, Figure, axis, figure, plain, tint


class Band(NamedTuple):
    name: str
    ages: list[float]
    low: list[float]  # the 5th percentile
    median: list[float]
    high: list[float]


class Dots(NamedTuple):
    name: str
    colour: str
    ages: list[float]
    values: list[float]
    notes: list[str]


def against_age(title: str, age_title: str, bands: Sequence[Band], groups: Sequence[Dots]) -> Figure:
    traces: list[dict[str, Any]] = []
    for band in bands:
        line = {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "showlegend": False}
        outline = {"x": band.ages + band.ages[::-1], "y": band.low + band.high[::-1], "line": {"width": 0}}
        traces.append(line | outline | {"fill": "toself", "fillcolor": tint(GREY, 0.18), "name": plain(band.name)})
        traces.append(line | {"x": band.ages, "y": band.median, "line": {"color": GREY, "width": 1.5}})
    for group in groups:
        marker = {"color": tint(group.colour, 0.75), "size": 7 if len(group.ages) < 200 else 4}
        points = {"x": group.ages, "y": group.values, "hovertext": group.notes, "hoverinfo": "text", "marker": marker}
        traces.append({"type": "scatter", "mode": "markers", "name": plain(group.name)} | points)
    return figure(traces, axis(age_title), axis(plain(title)), 400, showlegend=True, meta={"personal": True})
