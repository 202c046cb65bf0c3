"""Early detection: performance over time, the price of speed, and one person's course."""

from collections.abc import Sequence
from typing import Any

from scipy.special import expit

from modeling.figures import base
from modeling.figures.base import ACCENT, INK, MUTED, Figure, axis, figure, guide, plain, tint
from modeling.records.outputs import TimelineReplay
from modeling.records.summary import EarlyDetection

Classes = list[dict[str, Any]]
_SHARE = {"range": [-0.02, 1.02], "dtick": 0.25}
_RULE_COLOURS = {"c1": ACCENT, "c2": "#a8742a"}


def amount(seen: int | None, mode: str) -> str:
    return "All" if seen is None else f"{seen}%" if mode == "chunks" else f"{seen:,}"


def progress(replay: EarlyDetection, classes: Classes) -> Figure:
    points, places = replay.progress, list(range(len(replay.progress)))
    series = (
        ([point["auc"] for point in points], "AUC", INK),
        ([point["sensitivity"] for point in points], f"{classes[1]['name']} alerted", classes[1]["colour"]),
        ([point["false_alarms"] for point in points], f"{classes[0]['name']} alerted", classes[0]["colour"]),
    )
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": plain(name),
            "x": base.dodged(len(points), 7, number + 2),
            "y": [estimate["value"] for estimate in estimates],
            "error_y": base.error_bars(estimates, tint(colour, 0.4)),
            "line": {"color": colour},
            "hovertemplate": "%{y:.2f}",
        }
        for number, (estimates, name, colour) in enumerate(series)
    ]
    title = "Share of each timeline read" if replay.mode == "chunks" else "Writings read (unevenly spaced)"
    labels = [amount(point["seen"], replay.mode) for point in points]
    x = axis(title, tickvals=places, ticktext=labels, showgrid=False)
    return figure(traces, x, axis("AUC, or share of the group", **_SHARE), 320)


def trade_off(replay: EarlyDetection) -> Figure:
    def trace(points: list[dict[str, float]]) -> dict[str, Any]:
        return {
            "type": "scatter",
            "x": [point["delay"] for point in points],
            "y": [point["false_alarms"] for point in points],
            "hovertext": [
                f"Threshold {p['threshold']:.2f}: {p['sensitivity']:.0%} of cases, {p['false_alarms']:.0%} of controls"
                for p in points
            ],
            "hoverinfo": "text",
        }

    traces = []
    for rule, result in replay.rules.items():
        colour = _RULE_COLOURS[rule]
        used = {key: result["metrics"][key]["value"] for key in ("sensitivity", "false_alarms")}
        used |= {"threshold": result["threshold"], "delay": result["delay"]}
        diamond = {"color": colour, "size": 13, "symbol": "diamond", "line": {"color": "#ffffff", "width": 1.5}}
        traces += [
            trace(result["trade_off"])
            | {"mode": "lines+markers", "name": f"Rule {rule.upper()}", "marker": {"color": colour, "size": 4}},
            trace([used])
            | {"mode": "markers", "name": f"Rule {rule.upper()} as run", "showlegend": False, "marker": diamond},
        ]
    x = axis("Mean writings read until a case's alert", rangemode="tozero")
    return figure(traces, x, axis("False positives (share of controls)", **_SHARE), 320)


def course(
    replays: list[TimelineReplay], deciding: TimelineReplay, rule: str, colour: str, dates: Sequence[str] = ()
) -> Figure:
    """The deciding replay, over the person's other replays. `dates` has each writing's, or nothing for it."""

    def line(note: TimelineReplay) -> dict[str, Any]:
        scores = expit(note["log_odds"].astype(float)).round(3)
        return {"type": "scatter", "mode": "lines", "x": note["seen"].tolist(), "y": scores.tolist()}

    faint = {"name": "Other models", "line": {"color": tint(MUTED, 0.3), "width": 1}, "hoverinfo": "skip"}
    others = [note for note in replays if note is not deciding]
    main: dict[str, Any] = line(deciding) | {"name": "Score", "line": {"color": ACCENT, "width": 2.5}}
    main |= {"mode": "lines+markers" if len(main["x"]) <= 60 else "lines", "hovertemplate": "%{y:.2f} after %{x}"}
    traces = [*(line(note) | faint | {"showlegend": note is others[0]} for note in others), main]
    threshold = float(expit(deciding["thresholds"][rule]))
    if alert := deciding["alerts"][rule]:
        at: dict[str, Any] = {"x": [alert], "y": [main["y"][main["x"].index(alert)]], "hovertemplate": "After %{x}"}
        marker = {"color": colour, "size": 15, "symbol": "diamond", "line": {"color": "#ffffff", "width": 1.5}}
        traces.append({"type": "scatter", "mode": "markers", "name": "Alert", "marker": marker} | at)
    x = axis("Writings read", rangemode="tozero", **({"dtick": 1} if main["x"][-1] < 10 else {}))
    if any(dates):
        ticks = sorted({1 + round(part * (len(dates) - 1) / 3) for part in range(4)})
        x = axis("Writings read", tickvals=ticks, ticktext=[f"{n}<br>{dates[n - 1]}" for n in ticks], tickangle=0)
        main |= {"text": [dates[n - 1] for n in main["x"]], "hovertemplate": "%{y:.2f}, %{text}<extra></extra>"}
    shapes = [guide(0, threshold, 1, threshold, xref="paper")]
    return figure(traces, x, axis("Score", **_SHARE), 320, shapes=shapes, meta={"personal": True})
