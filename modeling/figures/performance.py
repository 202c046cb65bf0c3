"""The figures that every result has."""

from collections.abc import Container
from typing import Any

from modeling.figures import base
from modeling.figures.base import ACCENT, GREY, INK, MUTED, Figure, axis, figure, guide, plain, rows_axis, tint, upright
from modeling.records.estimate import Estimate, estimate
from modeling.records.summary import CandidateResult

Classes = list[dict[str, Any]]
_OUTCOMES = (("true negatives", "false positives"), ("false negatives", "true positives"))
_UNIT = {"range": [-0.02, 1.02], "dtick": 0.25}
_SERIES = ("#1f5673", "#a8742a", "#6b4c9a", "#4d7c5b", "#9c3d54", "#59636e")  # apart from the groups' colours


def confusion(labels: list[str], matrix: list[list[int]]) -> Figure:
    rates = [[count / max(sum(row), 1) for count in row] for row in matrix]
    places = list(range(len(labels)))
    heat = {
        "type": "heatmap",
        "z": rates,
        "meta": {"counts": matrix, "counted": "People"},  # what its CSV holds
        "x": places,
        "y": places,
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, "#f2f6f9"], [1, ACCENT]],
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
        "hovertext": [
            [f"{n} of {plain(a)} predicted as {plain(b)}" for b, n in zip(labels, row, strict=True)]
            for a, row in zip(labels, matrix, strict=True)
        ],
        "hoverinfo": "text",
    }
    notes = [
        {
            "x": column,
            "y": row,
            "text": f'<span style="font-size:20px">{matrix[row][column]:,}</span><br>{rates[row][column]:.0%}'
            + (f"<br>{_OUTCOMES[row][column]}" if len(labels) == 2 else ""),
            "showarrow": False,
            "font": {"color": "#ffffff" if rates[row][column] > 0.6 else INK},
        }
        for row in places
        for column in places
    ]
    y = rows_axis(labels) | {"title": axis("True group")["title"]}
    x = axis("Predicted group", tickvals=places, ticktext=[plain(label) for label in labels], showgrid=False)
    return figure([heat], x, y, 150 + 75 * len(labels), annotations=notes)


def _curves(classes: Classes, key: str) -> list[dict[str, Any]]:
    traces = []
    for each in classes:
        if curve := each.get(key):
            band = {"x": curve["x"] + curve["x"][::-1], "y": curve["high"] + curve["low"][::-1], "fill": "toself"}
            traces += [
                {
                    "type": "scatter",
                    "mode": "none",
                    "fillcolor": tint(each["colour"], 0.13),
                    "hoverinfo": "skip",
                    "showlegend": False,
                    "meta": {"decoration": True},  # left out of the CSV
                }
                | band,
                {"type": "scatter", "mode": "lines", "name": plain(each["name"]), "line": {"color": each["colour"]}}
                | {"x": curve["x"], "y": curve["y"], "hovertemplate": "%{y:.2f} at %{x:.2f}<extra></extra>"}
                | {"meta": {"low": curve["low"], "high": curve["high"]}},
            ]
    return traces


def roc(classes: Classes) -> Figure:
    x, y = axis("False positive rate (1 − specificity)", **_UNIT), axis("Sensitivity", **_UNIT)
    return figure(_curves(classes, "roc"), x, y, shapes=[guide(0, 0, 1, 1)])


def precision_recall(classes: Classes) -> Figure:
    chance = [guide(0, each["prevalence"], 1, each["prevalence"]) for each in classes if "prevalence" in each]
    x, y = axis("Recall (sensitivity)", **_UNIT), axis("Precision", **_UNIT)
    return figure(_curves(classes, "precision_recall"), x, y, shapes=chance)


def _line(x: list[float], estimates: list[Estimate], colour: str, name: str = "") -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": plain(name),
        "x": x,
        "y": [each["value"] for each in estimates],
        "error_y": base.error_bars(estimates, tint(colour, 0.5)),
        "line": {"color": colour},
        "hovertemplate": "%{y:.2f} at %{x:.3~r}<extra></extra>",
    }


def calibration(classes: Classes) -> Figure:
    traces = [
        _line([b["predicted"] for b in bins], [b["observed"] for b in bins], each["colour"], each["name"])
        for each in classes
        if (bins := each.get("calibration", {}).get("bins"))
    ]
    x, y = axis("Predicted probability", **_UNIT), axis("Observed share", **_UNIT)
    return figure(traces, x, y, shapes=[guide(0, 0, 1, 1)])


def _auc_axis(estimates: list[Estimate]) -> dict[str, Any]:
    return axis("AUC, with its 95% interval", range=[min(0.4, *(each["low"] for each in estimates)) - 0.02, 1.02])


def aucs(named: list[tuple[str, Estimate]], grey: Container[str] = ()) -> Figure:
    """One row each. Those named in `grey` are there for comparison."""
    known = [(name, each) for name, each in named if each["value"] is not None]
    traces = [base.dots([each], [row], GREY if name in grey else ACCENT) for row, (name, each) in enumerate(known)]
    x, y = _auc_axis([each for _, each in known] or [estimate(0.5, 0.5, 0.5)]), rows_axis([name for name, _ in known])
    return figure(traces, x, y, 64 + 28 * len(known), shapes=[upright(0.5)])


def candidates(entries: list[CandidateResult], headline: Estimate) -> Figure:
    """Every representation with every classifier, below the score of choosing among them."""
    representations = list(dict.fromkeys(entry.representation for entry in entries))
    classifiers = list(dict.fromkeys(entry.classifier for entry in entries))
    traces = [
        base.dots([headline], [0], INK)
        | {"showlegend": False, "marker": {"color": INK, "size": 11, "symbol": "diamond"}}
    ]
    if len(classifiers) == 1 or len(representations) == 1:  # names beside the rows are easier to read than a legend
        names = representations if len(classifiers) == 1 else classifiers
        scores = [entry.metrics["auc"] for entry in entries]
        traces.append(base.dots(scores, list(range(1, len(scores) + 1)), ACCENT))
        x, y = _auc_axis([headline, *scores]), rows_axis(["The result", *names])
        return figure(traces, x, y, 92 + 28 * len(names), shapes=[upright(0.5)])
    for number, representation in enumerate(representations):
        own = [entry for entry in entries if entry.representation == representation]
        places = base.dodged(len(classifiers) + 1, len(representations), number)
        rows = [places[classifiers.index(entry.classifier) + 1] for entry in own]
        traces.append(
            base.dots([entry.metrics["auc"] for entry in own], rows, _SERIES[number % len(_SERIES)], representation)
        )
    x, y = (
        _auc_axis([headline, *(entry.metrics["auc"] for entry in entries)]),
        rows_axis(["The result", *classifiers]),
    )
    return figure(traces, x, y, 110 + (len(classifiers) + 1) * (16 + 10 * len(representations)), shapes=[upright(0.5)])


def permutation(found: dict[str, Any], metric: str) -> Figure:
    bars = {"type": "histogram", "x": found["shuffled"], "marker": {"color": tint(MUTED, 0.55)}, "nbinsx": 25}
    mark = upright(found["observed"]) | {"line": {"color": ACCENT, "width": 2.5}}
    x = axis(f"{metric} with shuffled labels", range=[min(0, *found["shuffled"]) - 0.02, 1.02])
    return figure([bars], x, axis("Shuffles"), 220, shapes=[mark], bargap=0.05)


def learning(found: dict[str, Any], metric: str) -> Figure:
    points, chance = found["points"], 0.5 if metric == "AUC" else 0
    line = _line([point["people"] for point in points], [point["score"] for point in points], ACCENT)
    x, shapes = axis("People trained on", rangemode="tozero"), [guide(0, chance, 1, chance, xref="paper")]
    return figure([line], x, axis(metric), 220, shapes=shapes)


def difference(gap: Estimate, metric: str) -> Figure:
    reach = max(0.1, abs(gap["low"]), abs(gap["high"])) * 1.15
    x = axis(f"Difference in {metric}, with its 95% interval", range=[-reach, reach])
    return figure([base.dots([gap], [0], ACCENT)], x, rows_axis([""]), 110, shapes=[upright(0)])
