"""Early detection over all folds, as plain aggregates."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import expit

from modeling.arrays import Floats
from modeling.early.decisions import MILESTONES, milestones
from modeling.early.metrics import NEVER, POSITIVES_NEEDED, THRESHOLDS, alerts, majority, with_intervals, without_error
from modeling.early.timelines import CHUNKS
from modeling.fitting.held_out import HeldOut
from modeling.records.estimate import estimate
from modeling.records.outputs import TimelineReplay
from modeling.records.summary import EarlyDetection, Milestone, RuleResult
from modeling.statistics import auc
from modeling.statistics.rates import Rates, confusion

Replays = list[TimelineReplay]  # one person's, from each fold that held them out


def moment(note: TimelineReplay, rule: str) -> float:
    return note["alerts"][rule] or NEVER


def deciding(replays: Replays, rule: str) -> TimelineReplay:
    """The replay whose alert makes the majority, and so stands for the person."""
    decided = majority([moment(note, rule) for note in replays])
    return next(note for note in replays if moment(note, rule) == decided)


def summarise_early(options: Mapping[str, Any], held: HeldOut, design_effect: float) -> EarlyDetection | None:
    mode, chosen = options["early"], options["early_rule"]
    if mode == "none":
        return None
    by_person: dict[int, Replays] = defaultdict(list)
    for _, people_of_fold in held.folds:
        for person, outputs in people_of_fold.items():
            if outputs.early:
                by_person[person].append(outputs.early)
    people, case = list(by_person.values()), held.y[list(by_person)] == 1
    decisive = {rule: [deciding(replays, rule) for replays in people] for rule in POSITIVES_NEEDED}
    moments = {rule: np.array([moment(note, rule) for note in notes], float) for rule, notes in decisive.items()}
    lengths = {rule: np.array([note["seen"][-1] for note in notes]) for rule, notes in decisive.items()}
    rules: dict[str, RuleResult] = {
        rule: {
            "metrics": with_intervals(case, moments[rule], design_effect),
            "threshold": float(np.median([expit(n["thresholds"][rule]) for replays in people for n in replays])),
            "delay": _delay(moments[rule][case], lengths[rule][case]),
            "trade_off": _trade_off(people, case, lengths[rule], rule),
        }
        for rule in POSITIVES_NEEDED
    }
    baselines = {"everyone": np.ones(len(case)), "no_one": np.full(len(case), NEVER)}
    return EarlyDetection(
        mode=mode,
        rule=chosen,
        writings=float(np.median(lengths[chosen])),
        partly_placed=any(note["partly_placed"] for note in decisive[chosen]),
        confusion=confusion(case.astype(int), (moments[chosen] < NEVER).astype(int), 2).tolist(),
        rules=rules,
        baselines={name: without_error(case, alert) for name, alert in baselines.items()},
        progress=_progress(held, case, moments[chosen], lengths[chosen], mode, design_effect),
    )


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
) -> list[Milestone]:
    """After each amount of text: how well the scores rank people, and who has been alerted so far.

    `seen` is a percentage or a number of writings; None stands for the end of every timeline.
    """
    seen, blocks = (
        np.array([milestones(n, mode) for n in lengths]),
        held.blocks(lambda o: o.early and o.early["margins"]),
    )
    amounts = [100 * (n + 1) // CHUNKS for n in range(CHUNKS)] if mode == "chunks" else [*MILESTONES, None]
    points: list[Milestone] = []
    for place, amount in enumerate(amounts):
        if mode == "writings" and amount and amount >= lengths.max():
            continue
        rates = Rates(confusion(case.astype(int), (moments <= seen[:, place]).astype(int), 2), design_effect).overall()
        spared = rates["specificity"]
        points.append(
            {
                "seen": amount,
                "auc": auc.interval(held.auc([(who, margins[:, place]) for who, margins in blocks])),
                "sensitivity": rates["sensitivity"],
                "false_alarms": estimate(1 - spared["value"], 1 - spared["high"], 1 - spared["low"]),
            }
        )
    return points
