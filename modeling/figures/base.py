"""What all figures share."""

import html
from typing import Any

from modeling.records.estimate import Estimate

Figure = dict[str, Any]
INK, MUTED, GREY, RULE, ACCENT = "#1c2530", "#59636e", "#8b95a1", "#e4e7eb", "#1f5673"
MOST_POINTS = 1000
FONT = 'Inter, system-ui, -apple-system, "Segoe UI", sans-serif'


def plain(text: str) -> str:
    """Plotly reads tags in any label, and `%{…}` in templates. Users' text must pass through this."""
    return html.escape(text, quote=False).replace("%{", "%\u200b{")


def thinned(points: Any) -> Any:
    """An even sample of a list or an array, if it has more points than can be told apart."""
    return points[:: len(points) // (MOST_POINTS + 1) + 1]


def tint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def axis(title: str, **more: Any) -> dict[str, Any]:
    look = {"gridcolor": RULE, "linecolor": RULE, "zeroline": False, "automargin": True, "fixedrange": True}
    return {"title": {"text": title, "standoff": 8, "font": {"size": 12, "color": MUTED}}, **look, **more}


def rows_axis(labels: list[str]) -> dict[str, Any]:
    """Rows by number, the first on top, so that labels which look like numbers or dates stay labels."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [plain(label) + " " for label in labels]}
    return axis("", **ticks, range=[len(labels) - 0.5, -0.5], showgrid=False)


def figure(
    data: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], height: int = 300, **layout: Any
) -> Figure:
    look = {
        "height": height,
        "font": {"family": FONT, "size": 12, "color": INK},
        "margin": {"l": 10, "r": 14, "t": 10, "b": 10},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "showlegend": sum(bool(trace.get("name")) and trace.get("showlegend", True) for trace in data) > 1,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
    }
    return {"data": data, "layout": look | {"xaxis": x, "yaxis": y} | layout}


def error_bars(estimates: list[Estimate], colour: str) -> dict[str, Any]:
    return {
        "type": "data",
        "array": [each["high"] - each["value"] for each in estimates],
        "arrayminus": [each["value"] - each["low"] for each in estimates],
        "color": colour,
        "thickness": 1.4,
        "width": 0,
    }


def dots(
    estimates: list[Estimate], rows: list[float], colour: str, name: str = "", digits: str = ".2f"
) -> dict[str, Any]:
    """Estimates along the x axis, each with its interval."""
    return {
        "type": "scatter",
        "mode": "markers",
        "name": plain(name),
        "x": [each["value"] for each in estimates],
        "y": rows,
        "error_x": error_bars(estimates, colour),
        "marker": {"color": colour, "size": 8},
        "hovertext": [f"{e['value']:{digits}} ({e['low']:{digits}} to {e['high']:{digits}})" for e in estimates],
        "hoverinfo": "text+name" if name else "text",
    }


def dodged(rows: int, series: int, number: int) -> list[float]:
    """Places for one of several series that share each row."""
    return [row + (number - (series - 1) / 2) * 0.6 / max(series, 2) for row in range(rows)]


def guide(x0: float, y0: float, x1: float, y1: float, **more: Any) -> dict[str, Any]:
    return {
        "type": "line",
        "x0": x0,
        "y0": y0,
        "x1": x1,
        "y1": y1,
        "line": {"color": MUTED, "width": 1, "dash": "dot"},
        **more,
    }


def upright(x: float) -> dict[str, Any]:
    return guide(x, 0, x, 1, yref="paper")
