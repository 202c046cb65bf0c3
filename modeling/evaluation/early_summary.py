"""Early detection over all folds, as plain aggregates."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.special import expit

from modeling.evaluation import auc
from modeling.evaluation.early import MILESTONES, milestones
from modeling.evaluation.early_metrics import (
    NEVER,
    POSITIVES_NEEDED,
    THRESHOLDS,
    alerts,
    majority,
    with_intervals,
    without_error,
)
from modeling.evaluation.early_timelines import CHUNKS
from modeling.evaluation.held_out import HeldOut
from modeling.evaluation.plan import Plan
from modeling.evaluation.rates import Rates, confusion
from modeling.representations.columns import Floats

Replays = list[dict[str, Any]]  # one person's notes, from each fold that held them out


def moment(note: dict[str, Any], rule: str) -> float:
    return note["alerts"][rule] or NEVER


def deciding(replays: Replays, rule: str) -> dict[str, Any]:
    """The replay whose alert makes the majority, and so stands for the person."""
    decided = majority([moment(note, rule) for note in replays])
    return next(note for note in replays if moment(note, rule) == decided)


def summarise_early(plan: Plan, held: HeldOut, design_effect: float) -> dict[str, Any]:
    """`early` holds the chosen rule's metrics, and `replay` all else. Nothing, unless early detection was asked for."""
    mode, chosen = plan.options["early"], plan.options["early_rule"]
    if mode == "none":
        return {}
    by_person: dict[int, Replays] = defaultdict(list)
    for fold, notes in held.folds:
        for person, note in notes.items() if fold.scored else ():
            by_person[person].append(note["early"])
    people, case = list(by_person.values()), held.y[list(by_person)] == 1
    decisive = {rule: [deciding(replays, rule) for replays in people] for rule in POSITIVES_NEEDED}
    moments = {rule: np.array([moment(note, rule) for note in notes], float) for rule, notes in decisive.items()}
    lengths = {rule: np.array([note["seen"][-1] for note in notes]) for rule, notes in decisive.items()}
    rules = {
        rule: {
            "metrics": with_intervals(case, moments[rule], design_effect),
            "threshold": float(np.median([expit(n["thresholds"][rule]) for replays in people for n in replays])),
            "delay": _delay(moments[rule][case], lengths[rule][case]),
            "trade_off": _trade_off(people, case, lengths[rule], rule),
        }
        for rule in POSITIVES_NEEDED
    }
    baselines = {"everyone": np.ones(len(case)), "no_one": np.full(len(case), NEVER)}
    replay = {
        "mode": mode,
        "rule": chosen,
        "writings": float(np.median(lengths[chosen])),
        "partly_placed": any(note["partly_placed"] for note in decisive[chosen]),
        "confusion": confusion(case * 1, (moments[chosen] < NEVER) * 1, 2).tolist(),
        "rules": rules,
        "baselines": {name: without_error(case, alert) for name, alert in baselines.items()},
        "progress": _progress(held, case, moments[chosen], lengths[chosen], mode, design_effect),
    }
    return {"early": rules[chosen]["metrics"], "replay": replay}


def _delay(moments: Floats, lengths: Any) -> float:
    """A missed case counts with its whole timeline. Otherwise a rule would seem faster for missing the late ones."""
    return float(np.minimum(moments, lengths).mean())


def _trade_off(people: list[Replays], case: Any, lengths: Any, rule: str) -> list[dict[str, float]]:
    """What other thresholds would have given. Like a ROC curve, it is drawn with hindsight and decides nothing."""
    swept = [majority([alerts(n["log_odds"], n["seen"], rule, THRESHOLDS) for n in replays]) for replays in people]
    return [
        {
            "threshold": round(float(expit(threshold)), 2),
            "delay": _delay(moments[case], lengths[case]),
            "sensitivity": float((moments[case] < NEVER).mean()),
            "false_alarms": float((moments[~case] < NEVER).mean()),
        }
        for threshold, moments in zip(THRESHOLDS, np.column_stack(swept), strict=True)
    ]


def _progress(
    held: HeldOut, case: Any, moments: Floats, lengths: Any, mode: str, design_effect: float
) -> list[dict[str, Any]]:
    """After each amount of text: how well the scores rank people, and who has been alerted so far.

    `seen` is a percentage or a number of writings; None stands for the end of every timeline.
    """
    seen, blocks = np.array([milestones(n, mode) for n in lengths]), held.blocks("early", "margins")
    amounts = [100 * (n + 1) // CHUNKS for n in range(CHUNKS)] if mode == "chunks" else [*MILESTONES, None]
    points = []
    for place, amount in enumerate(amounts):
        if mode == "writings" and amount and amount >= lengths.max():
            continue
        rates = Rates(confusion(case * 1, (moments <= seen[:, place]) * 1, 2), design_effect).overall()
        spared = rates["specificity"]
        points.append(
            {
                "seen": amount,
                "auc": auc.interval(held.auc([(who, margins[:, place]) for who, margins in blocks])),
                "sensitivity": rates["sensitivity"],
                "false_alarms": auc.estimate(1 - spared["value"], 1 - spared["high"], 1 - spared["low"]),
            }
        )
    return points
