"""The terms with the highest DPP, for each class that they lean to."""

from typing import Any

from modeling.figures import base
from modeling.figures.base import Figure, axis, figure, plain, rows_axis

Classes = list[dict[str, Any]]


def terms(summary: dict[str, Any], classes: Classes) -> dict[str, Any]:
    """Each term keeps its number in the summary, by which its contexts are asked for."""
    numbered = [term | {"number": number} for number, term in enumerate(summary["terms"])]
    sides = [(each, [term for term in numbered if term["class"] == label]) for label, each in enumerate(classes)]
    return {"sides": [{"class": each, "terms": own, "use": _use(own, classes)} for each, own in sides[::-1] if own]}


def _use(shown: list[dict[str, Any]], classes: Classes) -> Figure:
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": f"{plain(each['name'])}, {kind}",
            "x": [None if term[kind][label] is None else 1000 * term[kind][label] for term in shown],
            "y": base.dodged(len(shown), len(classes), label),
            "marker": {"color": each["colour"], "size": 8, "symbol": symbol},
            "hovertemplate": "%{x:.1f} in 1,000",
        }
        for label, each in enumerate(classes)
        for kind, symbol in (("personal", "circle"), ("other", "circle-open"))
    ]
    x = axis("Sentences with the term, per 1,000 of their kind", rangemode="tozero")
    return figure(traces, x, rows_axis([term["name"] for term in shown]), 110 + 11 * len(classes) * len(shown))
