"""Evidence: the terms with the highest DPP, and how each class uses them in personal and in other sentences."""

from collections import Counter
from typing import Any

import numpy as np

from features.text.personal import PERSONAL_TERMS
from modeling.evaluation.method import Evidence, Findings
from modeling.figures import personal as figures
from modeling.fitting.model import Model
from modeling.representations.personal import Usage, dpp
from modeling.representations.table import Table
from modeling.statistics.auc import classes_ranked
from studies.exports.masking import SMALLEST_SHOWN

SHOWN_A_CLASS = 15


def _selected(model: Model, _: Table) -> list[str]:
    return sorted({term for search in model.parts.values() for term in search.best.features.transformer.selected_})


def _share(part: Any, whole: Any) -> list[float | None]:
    return [float(a / b) if b else None for a, b in zip(part, whole, strict=True)]


def _summarise(findings: Findings) -> dict[str, Any]:
    """Describes the whole cohort. No model sees these figures: each training fold computes its own."""
    y, sizes = findings.cohort.y, np.bincount(findings.cohort.y)
    names, usage = Usage.of_every_term(findings.cohort.samples.only([PERSONAL_TERMS]).by_person()[PERSONAL_TERMS])
    merit = dpp(usage, y, findings.plan.options["purity_weight"])
    users, p, q = (usage.by_class(y, values) for values in (None, usage.p, usage.q))
    personal, other = (np.bincount(y, usage.totals[:, kind]) for kind in (0, 1))
    leaning = (users / sizes[:, None]).argmax(axis=0)
    selected = Counter(term for fold in findings.folds for term in fold)
    ranked = np.argsort(-merit, kind="stable")
    ranked = ranked[(users.sum(axis=0)[ranked] >= SMALLEST_SHOWN) & (merit[ranked] > 0)]
    shown = np.concatenate([ranked[leaning[ranked] == label][:SHOWN_A_CLASS] for label in range(len(sizes))])
    terms: list[dict[str, Any]] = [
        {
            "name": names[n],
            "dpp": float(merit[n]),
            "class": int(leaning[n]),
            "folds": selected[names[n]] / len(findings.folds),
            "users": _share(users[:, n], sizes),
            "personal": _share(p[:, n], personal),
            "other": _share(q[:, n], other),
        }
        for n in ranked[np.isin(ranked, shown)]
    ]
    cases = classes_ranked(len(sizes))
    return {
        "terms": terms,
        "personal_share": _share(personal, personal + other),
        "top": [{"name": t["name"], "score": t["dpp"] * (1 if t["class"] in cases else -1)} for t in terms],
        "warnings": _warnings(int((usage.totals[:, 0] == 0).sum()), len(y)),
    }


def _warnings(impersonal: int, people: int) -> list[str]:
    if 2 * impersonal <= people:
        return []
    who = "Nobody has a" if impersonal == people else "Most participants have no"
    return [f"{who} personal sentence. Without one, EXPEI is the square root of TF, and emphasises nothing."]


TERMS_VIEW = Evidence("personal", _summarise, per_fold=_selected, figures=figures.terms, needs=(PERSONAL_TERMS,))
