from typing import Any

from modeling.figures.base import Figure, axis, dodged, dots, figure, rows_axis


def profile(summary: dict[str, Any], classes: list[dict[str, Any]]) -> dict[str, Figure]:
    tags = summary["meta"]
    traces = [
        dots(
            [tag["shares"][n] for tag in tags], dodged(len(tags), len(classes), n), each["colour"], each["name"], ".2%"
        )
        for n, each in enumerate(classes)
    ]
    x = axis("Share of the group's tags, P(tag | group)", tickformat=".0%", rangemode="tozero")
    return {"profile": figure(traces, x, rows_axis([tag["name"] for tag in tags]), 80 + 14 * len(classes) * len(tags))}
