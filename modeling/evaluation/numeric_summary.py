"""The part of a summary that is particular to a numeric target."""

from typing import Any

import numpy as np

from jobs.refusal import Refusal
from modeling.evaluation.held_out import HeldOut
from modeling.evaluation.plan import Cohort, Plan
from modeling.evaluation.regression import Fit, binned, mean_predictions
from modeling.evaluation.shortcuts import COVARIATES, EARLIER, MEAN, WITH_METHOD, shortcut_titles
from modeling.evaluation.verdict import spoken


def summarise_numbers(plan: Plan, cohort: Cohort, held: HeldOut) -> dict[str, Any]:
    target, name, subject = cohort.outcomes, cohort.classes[0], plan.method.subject
    method = Fit(held, target)
    if not method.known:
        raise Refusal(f"Too few held-out people differ in {name} to measure anything.")
    titles = {MEAN: "The training mean"} | shortcut_titles(plan, cohort.samples)
    fits = {key: Fit(held, target, "shortcuts", key) for key in titles}
    metrics, gain = method.metrics(), fits[WITH_METHOD].gain_over(fits[COVARIATES], floor=0)
    predicted = mean_predictions(held)
    covariates = "age, gender, site" + (" and the earlier score" if EARLIER in titles else " and other covariates")
    if metrics["r2"]["low"] <= 0:
        sentence = f"This analysis did not predict {name} reliably better than its mean (R² {spoken(metrics['r2'])})."
    else:
        sentence = f"This analysis predicted {name} better than its mean (R² {spoken(metrics['r2'])})"
        sentence += f", missing by {metrics['mae']['value']:.3g} on average"
        sentence += "." if gain["low"] > 0 else f", but it is doubtful that {subject} adds anything to {covariates}."
    warnings = [
        f"{titles[key]} predicts {name} (R² {spoken(found)})."
        for key, fit in fits.items()
        if key not in (COVARIATES, WITH_METHOD) and (found := fit.metrics()["r2"])["low"] > 0
    ]
    if len(set(cohort.people.group) - {""}) > 1:
        warnings.append(f"Several groups are pooled. If they differ in {name}, telling them apart is enough to score.")
    return {
        "metrics": metrics,
        "target": {"name": name, "mean": float(target.mean()), "sd": float(target.std(ddof=1))},
        "bins": binned(list(predicted.values()), target[list(predicted)]),
        "shortcuts": {key: {"title": titles[key], **fit.metrics()} for key, fit in fits.items()},
        "gain": gain,
        "candidates": [
            {"representation": each.representation.title, "classifier": each.classifier.title}
            | Fit(held, target, "candidate_margins", each.key).metrics()
            for each in (plan.candidates if len(plan.candidates) > 1 else ())
        ],
        "subgroups": _subgroups(cohort, held),
        "sentence": sentence,
        "warnings": warnings,
    }


def _subgroups(cohort: Cohort, held: HeldOut) -> dict[str, list[dict[str, Any]]]:
    found = {}
    for facet in ("group", "gender", "site", "language"):
        values = getattr(cohort.people, facet)
        if len(names := np.unique(values[held.scored])) > 1:
            fits = {name: Fit(held, cohort.outcomes, only=values == name) for name in names}
            found[facet] = [
                {"name": name, "people": [int((values[held.scored] == name).sum())], **fit.metrics()}
                for name, fit in fits.items()
                if fit.known
            ]
    return found
