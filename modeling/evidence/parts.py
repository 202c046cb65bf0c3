"""Evidence: what each part of a blend adds, and which parts could not be used."""

from typing import Any

import numpy as np

from modeling.evaluation.method import Evidence, Findings
from modeling.figures import base
from modeling.fitting.model import Model
from modeling.records.estimate import estimate
from modeling.representations.table import Table
from modeling.statistics import auc


def _shares(model: Model, _: Table) -> list[dict[str, Any]]:
    blends = []
    for search in model.parts.values():
        weights = {fitted.candidate.representation.key: weight for weight, fitted in search.best.members}
        shares = {key: weight / sum(weights.values()) for key, weight in weights.items()}
        blends.append({"shares": shares, "dropped": search.dropped})
    return blends


def _without_each(model: Model, held_out: Table) -> dict[int, dict[str, list[float]]]:
    by_person: dict[int, dict[str, list[float]]] = {}
    for search, samples in model.route(held_out):
        best = search.best
        parts = {f.candidate.representation.key: w * f.calibration.margins(f.scores(samples)) for w, f in best.members}
        whole = sum(parts.values()) - (best.norms.expected(samples.only().by_person()) if best.norms else 0)
        without = {key: best.calibration.margins(whole - part).tolist() for key, part in parts.items()}
        for row, person in enumerate(np.unique(samples.person).tolist()):
            by_person[person] = {key: margins[row] for key, margins in without.items()}
    return by_person


def _summarise(findings: Findings) -> dict[str, Any] | None:
    blends, held = [blend for fold in findings.folds for blend in fold], findings.held
    whole = held.auc()
    parts: list[dict[str, Any]] = []
    dropped = []

    def auc_without(key: str) -> auc.Auc | None:
        return held.auc(held.blocks(lambda outputs: outputs.evidence["blend"].get(key, outputs.margins)))

    for representation in findings.plan.representations:
        key, name = representation.key, representation.title
        if not any(key in blend["shares"] for blend in blends):
            reason = blends[0]["dropped"][key].partition(". ")[0].rstrip(".")
            dropped.append({"name": name, "reason": reason[0].lower() + reason[1:]})
            continue
        without = auc_without(key)
        adds = auc.difference(whole, without) if whole and without else estimate(0, 0, 0)
        parts.append({"name": name, "score": float(np.mean([b["shares"].get(key, 0) for b in blends])), "adds": adds})
    if len(parts) < 2 and not dropped:
        return None
    parts.sort(key=lambda part: -part["score"])
    return {"parts": parts, "dropped": dropped, "top": [{"name": p["name"], "score": p["score"]} for p in parts]}


def _figures(summary: dict[str, Any], _: Any) -> dict[str, Any]:
    parts = summary["parts"]
    dots = base.dots([part["adds"] for part in parts], list(range(len(parts))), base.ACCENT, digits=".3f")
    x, y = base.axis("AUC lost without it, with its 95% interval"), base.rows_axis([part["name"] for part in parts])
    return {"adds": base.figure([dots], x, y, 70 + 30 * len(parts), shapes=[base.upright(0)])}


PARTS = Evidence("blend", _summarise, _shares, _without_each, _figures)
