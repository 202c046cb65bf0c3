"""Compare each level of a facet (group, gender, site or story) with a reference level, in every measure."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from modeling.arrays import Floats, Names
from modeling.representations.columns import Measures
from modeling.representations.scaling import Descriptors
from modeling.representations.table import Table
from modeling.statistics.differences import Differences, differences, false_discovery_rates
from studies.exports import crosstab
from studies.exports.masking import SMALLEST_SHOWN

FACETS = {"group": "Group", "gender": "Gender", "site": "Site", "story": "Story"}
FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True)
class Level:
    name: str
    people: Any  # their numbers, one for each row of `values`
    values: Floats  # people × measures; NaN where there is none, or where it is masked
    rows: Table


def levels(samples: Table, facet: str, *, masked: bool) -> list[Level]:
    """Each person's mean at each level. If `masked`, small cells are emptied, with those that would reveal them."""
    names, level = np.unique(getattr(samples, facet), return_inverse=True)
    rows = [samples.take(level == number).by_person() for number in range(len(names))]
    columns: list[Measures] = [each.columns["values"] for each in rows]  # type: ignore[misc]
    matrices = [column.matrix for column in columns]
    if masked and rows:
        counts = np.array([np.isfinite(matrix).sum(axis=0) for matrix in matrices])
        shown = np.array([_shown(tuple(column)) for column in counts.T.tolist()]).reshape(-1, len(rows)).T
        matrices = [np.where(allowed, matrix, np.nan) for allowed, matrix in zip(shown, matrices, strict=True)]
    return [
        Level(name, each.person, matrix, each.only())
        for name, each, matrix in zip(names, rows, matrices, strict=True)
        if name and np.isfinite(matrix).any()
    ]


@lru_cache(maxsize=256)
def _shown(counts: tuple[int, ...]) -> list[bool]:
    cells = crosstab.with_totals({(number,): count for number, count in enumerate(counts)}, masked=True)
    return [cells[number,] is not None for number in range(len(counts))]


def compare(
    samples: Table, others: Sequence[Level], reference: Level, covariates: Sequence[str], *, masked: bool
) -> list[dict[str, Any]]:
    """One entry for each measure and level that both sides have, the surest difference first."""
    measures = samples.columns["values"].names  # type: ignore[union-attr]
    comparisons = [_against(level, reference, covariates, masked) for level in others]
    rates = false_discovery_rates(np.array([each.p for each in comparisons]))
    baseline, entries = _summaries(reference), []
    for level, each, q in zip(others, comparisons, rates, strict=True):
        for column, (own, base) in enumerate(zip(_summaries(level), baseline, strict=True)):
            if own["people"] and base["people"]:
                entries.append(
                    {"measure": measures[column], "column": column, "level": level.name, "own": own, "reference": base}
                    | {"difference": _number(each.difference[column]), "p": _number(each.p[column])}
                    | {"g": {"value": _number(each.g[column]), "low": each.low[column], "high": each.high[column]}}
                    | {"q": _number(q[column]), "found": bool(q[column] < FALSE_DISCOVERY_RATE)}
                )
    return sorted(entries, key=lambda entry: 2 if entry["p"] is None else entry["p"])


def _against(level: Level, reference: Level, covariates: Sequence[str], masked: bool) -> Differences:
    def joined(own: Any, base: Any) -> Any:
        both = np.concatenate((own, base))
        return _without_rare(both) if masked and both.dtype == object else both

    facts = ("person", "cv_group", "age", "gender", "site", "language", "transcriber", "words", "samples")
    rows = Table.of(**{name: joined(getattr(level.rows, name), getattr(reference.rows, name)) for name in facts})
    further = {name: joined(own, reference.rows.covariates[name]) for name, own in level.rows.covariates.items()}
    # Languages differ in nearly every measure, so that adjustment is no choice.
    design = Descriptors([*covariates, "language"]).fit_transform(replace(rows, covariates=further))
    exposed = np.arange(len(rows)) < len(level.people)
    return differences(np.vstack((level.values, reference.values)), exposed, design, rows.cv_group)


def _without_rare(values: Names) -> Names:
    """Adjusting for an answer that one person gave takes them out, and the change would reveal their value."""
    counts = Counter(values)
    commonest = counts.most_common(1)[0][0]
    return np.where([counts[value] < SMALLEST_SHOWN for value in values], commonest, values)


def _summaries(level: Level) -> list[dict[str, Any]]:
    people = np.isfinite(level.values).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        means = np.nansum(level.values, axis=0) / people
        spreads = np.sqrt(np.nansum((level.values - means) ** 2, axis=0) / (people - 1))
    return [
        {"people": int(count), "mean": _number(mean), "sd": _number(spread)}
        for count, mean, spread in zip(people, means, spreads, strict=True)
    ]


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
