from typing import Any

from modeling.figures.base import ACCENT, Figure, axis, figure, plain, rows_axis

# Not the groups' colours: these series are genders or languages.
COLOURS = (ACCENT, "#b9975b", "#8d99a6", "#6b4c7a")


def selection(summary: dict[str, Any], classes: list[dict[str, Any]]) -> dict[str, Figure]:
    parts, families = summary["parts"], summary["families"]
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": plain(part["name"]),
            "x": [family["shares"][n] for family in families],
            "y": list(range(len(families))),
            "marker": {"color": COLOURS[n % len(COLOURS)]},
            "hovertemplate": "%{x:.0%}",
        }
        for n, part in enumerate(parts)
    ]
    shares = axis("Share of the selected features", tickformat=".0%")
    figures = {"families": figure(bars, shares, rows_axis([family["name"] for family in families]), 340)}
    if summary["evolved"]:
        lines = [
            {
                "type": "scatter",
                "mode": "lines",
                "name": f"{plain(part['name'])}, {label}",
                "x": list(range(1, len(part["history"]) + 1)),
                "y": [generation[column] for generation in part["history"]],
                "line": {"color": COLOURS[n % len(COLOURS)], "dash": dash, "width": 2},
                "hovertemplate": "%{y:.3f}",
            }
            for n, part in enumerate(parts)
            for column, (label, dash) in enumerate((("best", "solid"), ("mean", "dot")))
        ]
        figures["fitness"] = figure(lines, axis("Generation"), axis("Fitness on the training people"), 340)
    return figures
