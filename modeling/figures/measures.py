"""Figures of the measures page."""

from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any

import numpy as np
from scipy.stats.mstats import hdquantiles

from modeling.arrays import Floats
from modeling.figures.base import Figure, axis, dodged, dots, figure, plain, rows_axis, tint, upright

MOST_EFFECTS = 30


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
    return figure(traces, x, y, 90 + len(row) * (12 + 10 * len(levels)), shapes=[upright(0)])


def distribution(title: str, levels: Sequence[tuple[str, str, Floats, list[str] | None]]) -> Figure:
    """Each level is a name, a colour, its people's values and their codes. Without codes, no value is sent."""
    traces = []
    for number, (name, colour, values, codes) in enumerate(levels):
        box = {"type": "box", "name": plain(name), "line": {"color": colour, "width": 1.5}, "width": 0.55}
        box |= {"fillcolor": tint(colour, 0.12), "showlegend": False}
        if codes is None:
            # Harrell and Davis's quartiles blend all the values, so that none of them is one person's.
            low, median, high = np.asarray(hdquantiles(values)).tolist()
            traces.append(box | {"x": [number], "q1": [low], "median": [median], "q3": [high], "hoverinfo": "y"})
        else:
            points = {"boxpoints": "all", "jitter": 0.7, "pointpos": 0, "hovertext": codes, "hoverinfo": "y+text"}
            marker = {"color": tint(colour, 0.6 if len(values) < 200 else 0.3), "size": 6 if len(values) < 200 else 4}
            traces.append(box | points | {"x0": number, "y": values.tolist(), "marker": marker})
    ticks = {"tickvals": list(range(len(levels))), "ticktext": [plain(level[0]) for level in levels]}
    return figure(traces, axis("", **ticks, showgrid=False), axis(plain(title), hoverformat=".3~g"), 400)
