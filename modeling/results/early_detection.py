"""A run's early detection, arranged for a page or a terminal."""

from typing import Any

from modeling.evaluation.options import EARLY_RULES
from modeling.figures import early as figures
from modeling.records.summary import EarlyDetection, Summary

# Each has a title, its decimals and its meaning.
METRICS = {
    "erde5": (
        "ERDE5",
        3,
        "Early risk detection error. It charges for misses, false positives and alerts that take more than about 5 "
        "writings. Lower is better.",
    ),
    "erde50": ("ERDE50", 3, "The same, allowing about 50 writings."),
    "f1": ("F1", 2, "High only if most cases are alerted and most alerts are for cases."),
    "latency": ("Latency", 1, "The median number of writings read before a true alert."),
    "speed": ("Speed", 2, "1 for an alert at the first writing, and 0.5 after about 140."),
    "f_latency": ("F-latency", 2, "F1 × speed."),
    "sensitivity": ("Cases alerted", 2, "The share of cases."),
    "false_alarms": ("False positives", 2, "The share of controls who were alerted."),
}
BASELINES = {"everyone": "Alert everyone at once", "no_one": "Alert no one"}


def sentence(replay: EarlyDetection, control: str, case: str) -> str:
    early = replay.rules[replay.rule]["metrics"]
    (spared, alarms), (missed, detected) = replay.confusion
    delay = early["latency"]["value"]
    when = "" if delay is None else f", after a median of {delay:,g} writing{'' if delay == 1 else 's'},"
    said = (
        f"Reading the timelines {'in ten chunks' if replay.mode == 'chunks' else 'writing by writing'}, "
        f"rule {replay.rule.upper()} alerted {detected:,} of {detected + missed:,} people in {case}{when} "
        f"and {alarms:,} of {alarms + spared:,} in {control}."
    )
    best = min(BASELINES, key=lambda name: replay.baselines[name]["erde50"]["value"])
    if early["erde50"]["high"] >= replay.baselines[best]["erde50"]["value"]:
        said += f" By ERDE50, that is not reliably better than to {BASELINES[best].lower()}."
    if replay.partly_placed:
        said += " Some timelines have undated writings among dated ones, and these were read last."
    return said


def panel(replay: EarlyDetection, classes: list[dict[str, Any]]) -> dict[str, Any]:
    rules = [result["metrics"] for result in replay.rules.values()]
    baselines = [replay.baselines[name] for name in BASELINES]
    return {
        "sentence": sentence(replay, *(each["name"] for each in classes)),
        "rules": [result | {"key": key, "title": EARLY_RULES[key]} for key, result in replay.rules.items()],
        "baselines": list(BASELINES.values()),
        "rows": [
            {"title": title, "digits": digits, "meaning": meaning}
            | {"rules": [each[key] for each in rules], "baselines": [each[key]["value"] for each in baselines]}
            for key, (title, digits, meaning) in METRICS.items()
        ],
        "points": [point | {"amount": figures.amount(point["seen"], replay.mode)} for point in replay.progress],
        "progress": figures.progress(replay, classes),
        "trade_off": figures.trade_off(replay),
    }


def lines(summary: Summary) -> list[str]:
    if not (replay := summary.replay):
        return []
    rows = [["", *(f"Rule {key.upper()}" for key in replay.rules), *BASELINES.values()]]
    for key, (title, digits, _) in METRICS.items():
        rules = (_spelled(result["metrics"][key], digits) for result in replay.rules.values())
        rows.append([title, *rules, *(_spelled(replay.baselines[name][key], digits) for name in BASELINES)])
    return [
        "",
        sentence(replay, *(each["name"] for each in summary.classes)),
        *(f"{title:<17}" + "".join(f"{c:<26}" for c in row).rstrip() for title, *row in rows),
    ]


def _spelled(estimate: Any, digits: int) -> str:
    if estimate["value"] is None:
        return "none"
    value, low, high = (f"{estimate[key]:.{digits}f}" for key in ("value", "low", "high"))
    return value if low == high else f"{value} ({low} to {high})"
