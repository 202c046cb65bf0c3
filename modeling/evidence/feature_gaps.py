"""Evidence: the named features in which the classes lie furthest apart."""

from typing import Any

import numpy as np

from modeling.evaluation.method import Evidence, Findings
from modeling.figures import base
from modeling.records.estimate import estimate
from modeling.representations.base import Representation
from modeling.statistics.auc import classes_ranked
from modeling.statistics.differences import differences
from studies.exports.masking import SMALLEST_SHOWN

SHOWN = 20


def feature_gaps(representation: Representation) -> Evidence:
    def summarise(findings: Findings) -> dict[str, Any] | None:
        plan, cohort = findings.plan, findings.cohort
        people = representation.rows(cohort.samples, plan.options)
        transformer = representation.build(plan.setup()).fit(people, cohort.y)
        values, names = transformer.transform(people), transformer.get_feature_names_out()
        entries = []
        for label in classes_ranked(len(cohort.classes)):
            own = cohort.y == label
            gaps = differences(values, own, np.empty((len(own), 0)), people.cv_group)
            fewest = np.minimum(np.isfinite(values[own]).sum(axis=0), np.isfinite(values[~own]).sum(axis=0))
            for n in np.flatnonzero(np.isfinite(gaps.g) & (fewest >= SMALLEST_SHOWN)):
                gap = estimate(gaps.g[n], gaps.low[n], gaps.high[n])
                entries.append({"name": str(names[n]), "class": cohort.classes[label], "gap": gap})
        widest: list[Any] = sorted(entries, key=_width, reverse=True)[:SHOWN]
        top = [{"name": entry["name"], "score": entry["gap"]["value"]} for entry in widest]
        return {"features": widest, "top": top} if widest else None

    return Evidence("feature_gaps", summarise, figures=_figures, needs=representation.needs)


def _width(entry: Any) -> float:
    return abs(entry["gap"]["value"])


def _figures(summary: dict[str, Any], classes: list[dict[str, Any]]) -> dict[str, Any]:
    features = summary["features"]
    labels = [each["name"][:48] + (f" ({each['class']})" if len(classes) > 2 else "") for each in features]
    dots = base.dots([each["gap"] for each in features], list(range(len(features))), base.ACCENT)
    x = base.axis("Difference, in standard deviations")
    return {"gaps": base.figure([dots], x, base.rows_axis(labels), 70 + 24 * len(labels), shapes=[base.upright(0)])}
