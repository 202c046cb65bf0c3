"""Figures of the measures page."""

from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any

import numpy as np
from scipy.stats.mstats import hdquantiles

from modeling.arrays import Floats
from modeling.figures.base import MUTED, Figure, axis, dodged, dots, figure, plain, rows_axis, tint, upright

MOST_EFFECTS = 30
MOST_CAPTIONS = 5


def effects(entries: Sequence[dict[str, Any]], colours: Mapping[str, str], reference: str) -> Figure | None:
    """The measures of the first entries, each at every level. A dot is filled where the difference is a discovery."""
    tested = [entry for entry in entries if entry["q"] is not None]
    levels = [name for name in colours if any(entry["level"] == name for entry in tested)]
    if not levels:
        return None
    labels = list({entry["measure"]: entry["label"] for entry in tested}.items())
    labels = labels[: min(max(MOST_EFFECTS // len(levels), 3), 16)]
    row = {measure: number for number, (measure, _) in enumerate(labels)}
    traces = []
    for number, level in enumerate(levels):
        own = [entry for entry in tested if entry["level"] == level and entry["measure"] in row]
        places, colour = dodged(len(row), len(levels), number), colours[level]
        trace = dots([entry["g"] for entry in own], [places[row[entry["measure"]]] for entry in own], colour, level)
        symbols = ["circle" if entry["found"] else "circle-open" for entry in own]
        traces.append(trace | {"marker": trace["marker"] | {"symbol": symbols}})
    x = axis(f"Difference from {plain(reference)}, in standard deviations")
    y = rows_axis([shorten(label, 48, placeholder="…") for _, label in labels])
    drawn = figure(traces, x, y, 90 + len(row) * (12 + 10 * len(levels)), shapes=[upright(0)])
    header = [
        "Measure",
        "Level",
        "Reference",
        "People",
        "People in the reference",
        "Hedges' g",
        "Interval from",
        "Interval to",
        "q",
    ]
    rows = [
        [
            each["label"],
            each["level"],
            reference,
            each["own"]["people"],
            each["reference"]["people"],
            *map(float, each["g"].values()),
            each["q"],
        ]
        for each in tested
        if each["measure"] in row
    ]
    return with_table(drawn, header, rows)


def distribution(title: str, facet: str, levels: Sequence[tuple[str, str, Floats, list[str] | None]]) -> Figure:
    """Each level is a name, a colour, its people's values and their codes. Without codes, no value is sent."""
    traces, rows = [], list[list[Any]]()
    for number, (name, colour, values, codes) in enumerate(levels):
        box = {"type": "box", "name": plain(name), "line": {"color": colour, "width": 1.5}, "width": 0.55}
        box |= {"fillcolor": tint(colour, 0.12), "showlegend": False}
        if codes is None:
            # Harrell and Davis's quartiles blend all the values, so that none of them is one person's.
            low, median, high = np.asarray(hdquantiles(values)).tolist()
            traces.append(box | {"x": [number], "q1": [low], "median": [median], "q3": [high], "hoverinfo": "y"})
            rows.append([name, len(values), low, median, high])
        else:
            points = {"boxpoints": "all", "jitter": 0.7, "pointpos": 0, "hovertext": codes, "hoverinfo": "y+text"}
            marker = {"color": tint(colour, 0.6 if len(values) < 200 else 0.3), "size": 6 if len(values) < 200 else 4}
            traces.append(box | points | {"x0": number, "y": values.tolist(), "marker": marker})
            rows += [[name, value] for value in values.tolist()]
    labels = [f"{plain(name)}<br>n = {len(values):,}" for name, _, values, _ in levels]
    x = axis("", tickvals=list(range(len(levels))), ticktext=labels, showgrid=False)
    header = [facet, title]
    if any(codes is None for *_, codes in levels):
        header = [facet, "People", *(f"{part} of {title}" for part in ("Lower quartile", "Median", "Upper quartile"))]
    return with_table(figure(traces, x, axis(plain(title), hoverformat=".3~g"), 400), header, rows)


def captioned(drawn: Figure, lines: Sequence[str]) -> Figure:
    """A copy with text above it, so that the figure still says what it shows once it is downloaded."""
    layout, room = drawn["layout"], 15 * len(lines)
    title = {"text": "<br>".join(map(plain, lines)), "font": {"size": 11, "color": MUTED}, "x": 0.01, "xanchor": "left"}
    margin = layout["margin"] | {"t": layout["margin"]["t"] + room + (24 if layout["showlegend"] else 4)}
    placed = title | {"y": 1, "yanchor": "top", "pad": {"t": 14}}
    return drawn | {"layout": layout | {"title": placed, "margin": margin, "height": layout["height"] + room}}


def with_table(drawn: Figure, header: list[str], rows: list[list[Any]]) -> Figure:
    """A copy whose CSV is this table."""
    return _with_meta(drawn, table=[header, *rows])


def with_filters(drawn: Figure, filters: Mapping[str, str]) -> Figure:
    """A copy whose CSV has a further column for each filter."""
    return _with_meta(drawn, filters=dict(filters))


def _with_meta(drawn: Figure, **more: Any) -> Figure:
    return drawn | {"layout": drawn["layout"] | {"meta": drawn["layout"].get("meta", {}) | more}}
