"""Figures of the discourse method, and of one sample's discourse."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from textwrap import shorten
from typing import Any

import numpy as np

from modeling.figures.base import ACCENT, INK, MUTED, Figure, axis, figure, guide, plain, rows_axis, tint

MOST_FEATURES = 12
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross")


def _shares(entries: list[dict[str, Any]]) -> Figure:
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [entry["selected"] for entry in entries],
        "y": list(range(len(entries))),
        "marker": {"color": ACCENT},
        "hovertemplate": "%{x:.0%}<extra></extra>",
    }
    x = axis("Share of the folds' models", tickformat=".0%", range=[0, 1.02])
    return figure([bars], x, rows_axis([entry["name"] for entry in entries]), 70 + 24 * len(entries), bargap=0.35)


def selection(summary: dict[str, Any], _: list[dict[str, Any]]) -> dict[str, Figure]:
    chosen = [feature for feature in summary["features"] if feature["selected"]][:MOST_FEATURES]
    return {"features": _shares(chosen), "classes": _shares(summary["classes"])} if chosen else {}


def two_features(groups: list[dict[str, Any]], across: str, up: str) -> Figure:
    """Each group has a name, a colour, and its people's codes, x and y."""
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": plain(group["name"]),
            "x": group["x"],
            "y": group["y"],
            "hovertext": group["codes"],
            "hoverinfo": "text+name",
            "marker": {"color": tint(group["colour"], 0.75), "size": 8, "symbol": _SYMBOLS[number % len(_SYMBOLS)]},
        }
        for number, group in enumerate(groups)
    ]
    return figure(traces, axis(f"{across} (z-score)"), axis(f"{up} (z-score)"), 400)


def coherence(cosines: list[float | None], sentences: list[str]) -> Figure:
    known = [cosine for cosine in cosines if cosine is not None]
    line = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": list(range(1, len(cosines) + 1)),
        "y": cosines,
        "connectgaps": True,
        "line": {"color": ACCENT, "width": 1.5},
        "hovertext": [plain(shorten(sentence, 70, placeholder="…")) for sentence in sentences],
        "hoverinfo": "y+text",
    }
    x = axis("Sentence", showgrid=False, dtick=max(len(cosines) // 12, 1))
    y = axis("Cosine with the sentence before", range=[min(0, *known) - 0.03, 1.03], hoverformat=".2f")
    mean = float(np.mean(known))
    return figure([line], x, y, 380, shapes=[guide(0, mean, 1, mean, xref="paper")])


def speech_graph(words: Sequence[str]) -> Figure:
    """Words stand clockwise from the top in order of first use, so every chord is a return to an earlier word."""
    uses = Counter(words)
    angles = np.linspace(0, 2 * np.pi, len(uses), endpoint=False).tolist()
    at = {word: (float(np.sin(angle)), float(np.cos(angle))) for word, angle in zip(uses, angles, strict=True)}
    arrows = [
        {"ax": at[start][0], "ay": at[start][1], "x": at[end][0], "y": at[end][1], "axref": "x", "ayref": "y"}
        | {"text": "", "arrowhead": 2, "standoff": 6, "startstandoff": 6, "arrowwidth": min(0.4 + 0.8 * times, 3)}
        | {"arrowcolor": INK if times > 1 else tint(MUTED, 0.7)}
        for (start, end), times in Counter(pairwise(words)).items()
        if start != end
    ]
    doubled = {start for start, end in pairwise(words) if start == end}
    nodes = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [x for x, _ in at.values()],
        "y": [y for _, y in at.values()],
        "text": [plain(word[:20]) + (" ↻" if word in doubled else "") for word in uses],
        "textposition": [_outwards(*place) for place in at.values()],
        "marker": {"color": ACCENT, "opacity": 1, "size": [min(4 + 3 * times, 18) for times in uses.values()]},
        "hoverinfo": "skip",
        "cliponaxis": False,
    }
    x, y = axis("", visible=False, range=[-1.4, 1.4]), axis("", visible=False, range=[-1.2, 1.2], scaleanchor="x")
    return figure([nodes], x, y, 380, annotations=arrows)


def _outwards(x: float, y: float) -> str:
    upright = "top" if y > 0.8 else "bottom" if y < -0.8 else "middle"
    return f"{upright} {'right' if x > 0.01 else 'left' if x < -0.01 else 'center'}"
