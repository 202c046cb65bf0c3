"""The heaviest pairs of a topic graph, as words on a ring joined by arrows."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, depth_first_order

from modeling.figures.base import INK, Figure, axis, figure, plain, tint


def of_classes(summary: dict[str, Any], classes: list[dict[str, Any]]) -> dict[str, Any]:
    everyone = [each for each in summary["lists"] if not each["gender"]]
    return {"graphs": [graph(each, classes) for each in everyone]}


def graph(listed: dict[str, Any], classes: list[dict[str, Any]]) -> dict[str, Any]:
    group = classes[listed["label"]]
    return {"group": group, "pairs": listed["pairs"], "figure": ring(listed["pairs"], group["colour"])}


def ring(pairs: list[dict[str, Any]], colour: str) -> Figure:
    words = _neighbours_together([pair["words"] for pair in pairs])
    angles = np.pi / 2 - 2 * np.pi * (np.arange(len(words)) + 0.5) / max(len(words), 1)
    place = dict(zip(words, np.exp(1j * angles), strict=True))
    heaviest, along = max((pair["weight"] for pair in pairs), default=1), np.linspace(0, 0.95, 16)
    traces = []
    for pair in reversed(pairs):
        start, end = (place[word] for word in pair["words"])
        bend = (start + end) / 2 * (0.8 - 0.4 * abs(start - end)) + 0.05j * (end - start)
        curve = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
        strength = (pair["weight"] / heaviest) ** 0.5
        shade = tint(colour, round(0.3 + 0.6 * strength, 2))
        head = {"symbol": "arrow", "angleref": "previous", "size": [0] * (len(along) - 1) + [7 + 8 * strength]}
        traces.append(
            _points(curve, mode="lines+markers", line={"width": 0.6 + 4 * strength, "color": shade})
            | {"marker": head | {"color": shade, "opacity": 1, "line": {"width": 0}}}
            | {"hoverinfo": "text", "hovertext": plain(" ".join(pair["words"]))}
        )
    traces.append(_points(np.exp(1j * angles), mode="markers", marker={"color": INK, "size": 5}, hoverinfo="skip"))
    hidden = {"visible": False, "range": [-1.45, 1.45]}
    labels = [_label(word, angle) for word, angle in zip(words, angles, strict=True)]
    return figure(traces, axis("", **hidden), axis("", **hidden, scaleanchor="x"), 440, annotations=labels)


def _neighbours_together(pairs: list[list[str]]) -> list[str]:
    words = list(dict.fromkeys(word for pair in pairs for word in pair))
    joined = np.zeros((len(words), len(words)))
    for first, second in pairs:
        joined[words.index(first), words.index(second)] = 1
    edges = sparse.csr_array(joined)
    _, starts = np.unique(connected_components(edges, directed=False)[1], return_index=True)
    return [words[n] for start in starts for n in depth_first_order(edges, start, directed=False)[0]]


def _points(points: Any, **look: Any) -> dict[str, Any]:
    return {"type": "scatter", "x": points.real.round(3).tolist(), "y": points.imag.round(3).tolist(), **look}


def _label(word: str, angle: float) -> dict[str, Any]:
    x, y = float(np.cos(angle)), float(np.sin(angle))
    upright = abs(x) < 0.4  # near the top and bottom, level words would run into each other
    return {
        "text": plain(word),
        "x": 1.04 * x,
        "y": 1.04 * y,
        "showarrow": False,
        "textangle": -90 if upright else 0,
        "xanchor": "center" if upright else "left" if x > 0 else "right",
        "yanchor": ("bottom" if y > 0 else "top") if upright else "middle",
    }
