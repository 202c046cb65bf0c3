from typing import Any

from modeling.figures.base import Figure, axis, dodged, dots, figure, rows_axis

MOST_DRAWN = 16


def widest_gaps(summary: dict[str, Any], classes: list[dict[str, Any]]) -> dict[str, Figure]:
    entries = summary["categories"][:MOST_DRAWN]
    traces = []
    for label, each in enumerate(classes):
        placed = zip(
            (entry["shares"][label] for entry in entries), dodged(len(entries), len(classes), label), strict=True
        )
        known = [(share, row) for share, row in placed if share["value"] is not None]
        traces.append(dots([s for s, _ in known], [row for _, row in known], each["colour"], each["name"], ".2%"))
    x = axis("Share of a person's words", tickformat=".0%", rangemode="tozero")
    height = 80 + 15 * len(classes) * len(entries)
    return {"gaps": figure(traces, x, rows_axis([entry["name"] for entry in entries]), height)}
