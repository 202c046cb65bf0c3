"""Evidence: the top phrase patterns, for a method whose models do not use them. They are mined at the end."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from features.extractor import Extractor
from features.text.sequence import SEQUENCE
from modeling.evaluation.method import Evidence, Findings
from modeling.evidence.top_patterns import TOP_PATTERNS
from modeling.representations.patterns.mining import EVERYONE, Miner, Mining
from studies.exports.masking import SMALLEST_SHOWN

MOST_FOLDS, MOST_MINED = 5, 500  # people a fold, which keeps a large run's summary quick


def mined_patterns(reads_prose: Callable[[Mapping[str, Any]], bool]) -> Evidence:
    def needs(options: Mapping[str, Any]) -> tuple[Extractor, ...]:
        return (SEQUENCE,) if reads_prose(options) else ()

    return replace(TOP_PATTERNS, summarise=_summarise, per_fold=None, needs=needs)


def _summarise(findings: Findings) -> dict[str, Any] | None:
    cohort = findings.cohort
    if SEQUENCE.key not in cohort.samples.columns or len(cohort.classes) != 2:
        return None
    people, mined = cohort.samples.only([SEQUENCE]).by_person(), []
    rng = np.random.default_rng(findings.plan.options["seed"])
    for fold in [fold for fold, _ in findings.held.folds if fold.checked][:MOST_FOLDS]:
        rankings = []
        for language in np.unique(people.language):  # words cannot be pooled across languages
            speakers = fold.training[people.language[fold.training] == language]
            training = np.sort(rng.permutation(speakers)[:MOST_MINED])
            if np.bincount(cohort.y[training], minlength=2).min() < SMALLEST_SHOWN:
                continue
            miner = Miner(people.take(training), cohort.y[training], Mining(), by_gender=False)
            rankings += [{"label": n, "gender": EVERYONE, **vars(miner.ranking(n, EVERYONE))} for n in (1, 0)]
        mined.append({"held_out": fold.held_out, "rankings": rankings})
    summary = TOP_PATTERNS.summarise(replace(findings, folds=mined))
    if not summary or not any(listed["patterns"] for listed in summary["lists"]):
        return None
    return summary | {"top": []}
