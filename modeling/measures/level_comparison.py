"""Compare each level of a facet (group, gender, site or story) with a reference level, in every measure."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from modeling.arrays import Floats, Names
from modeling.evaluation.balance import differs
from modeling.measures.sample_values import METHOD, SampleValues
from modeling.measures.stories_told import STORIES
from modeling.representations.columns import Measures
from modeling.representations.scaling import Descriptors
from modeling.representations.table import Table
from modeling.statistics.differences import Differences, differences, false_discovery_rates
from studies.exports import crosstab
from studies.exports.masking import SMALLEST_SHOWN

FACETS = {"group": "Group", "gender": "Gender", "site": "Site", "story": "Story"}
FALSE_DISCOVERY_RATE = 0.05
FACTS = ("age", "gender", "site", "transcriber", "interviewer", "group")  # held equal by default, where they differ
FEWEST_ALIKE = 3  # people on each side
_TITLES = {"length": "amount of text", METHOD: "how the measures were obtained", STORIES: "the stories told"}


@dataclass(frozen=True)
class Level:
    name: str
    people: Any  # their numbers, one for each row of `values`
    values: Floats  # people × measures; NaN where there is none, or where it is masked
    rows: Table


@dataclass(frozen=True)
class Adjustment:
    """What was in fact done for one level's comparison."""

    held_equal: list[str]
    inseparable: list[str]  # facts in which the two sides do not overlap, so that nothing was estimated


@dataclass(frozen=True)
class Comparison:
    entries: list[dict[str, Any]]  # for each measure and level that both sides have, the surest difference first
    adjustments: dict[str, Adjustment]  # by level


def levels(samples: SampleValues, facet: str, *, masked: bool) -> list[Level]:
    """Each person's value at each level. If `masked`, small cells are emptied, with those that would reveal them."""
    names, level = np.unique(getattr(samples.table, facet), return_inverse=True)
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
    measures: Names,
    others: Sequence[Level],
    reference: Level,
    chosen: Sequence[str],
    candidates: Sequence[str],
    *,
    masked: bool,
) -> Comparison:
    """Adjusted for the `chosen` facts, and for those `candidates` in which the two sides differ."""
    comparisons, adjustments = [], {}
    for level in others:
        compared, adjustments[level.name] = _against(level, reference, chosen, candidates, masked)
        comparisons.append(compared)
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
    return Comparison(sorted(entries, key=lambda entry: 2 if entry["p"] is None else entry["p"]), adjustments)


def _against(
    level: Level, reference: Level, chosen: Sequence[str], candidates: Sequence[str], masked: bool
) -> tuple[Differences, Adjustment]:
    def joined(own: Any, base: Any) -> Any:
        both = np.concatenate((own, base))
        return _without_rare(both) if masked and both.dtype == object else both

    names = ("person", "cv_group", "language", "words", "samples", *FACTS)
    rows = Table.of(**{name: joined(getattr(level.rows, name), getattr(reference.rows, name)) for name in names})
    further = {name: joined(own, reference.rows.covariates[name]) for name, own in level.rows.covariates.items()}
    facts = further | {name: getattr(rows, name) for name in (*FACTS, "language")} | {"length": rows.words}
    exposed = np.arange(len(rows)) < len(level.people)
    differing = [name for name in candidates if differs(facts[name], exposed.astype(np.intp))]
    # Languages differ in nearly every measure, and so do ways of counting, so those adjustments are no choice.
    held = [name for name in dict.fromkeys([*differing, *chosen, "language", METHOD]) if _varies(facts[name])]
    # Asked for no adjustment, the user gets a difference even between sides that were measured in different ways.
    if not candidates and METHOD in held and not _overlap(facts[METHOD], exposed):
        held.remove(METHOD)
    inseparable = [name for name in held if not _overlap(facts[name], exposed)]
    adjustment = Adjustment(*([_TITLES.get(name, name) for name in each] for each in (held, inseparable)))
    if inseparable:
        return Differences.unknown(level.values.shape[1]), adjustment
    design = np.empty((len(rows), 0))
    if held:
        design = Descriptors(held).fit_transform(replace(rows, covariates=facts))
    return differences(np.vstack((level.values, reference.values)), exposed, design, rows.cv_group), adjustment


def _varies(fact: np.ndarray) -> bool:
    """Among those for whom it is recorded."""
    recorded = fact[fact != ""] if fact.dtype == object else fact[np.isfinite(fact)]
    return bool((recorded != recorded[:1]).any())


def _overlap(fact: np.ndarray, exposed: np.ndarray) -> bool:
    """Whether there are like people to compare. Without them, a regression would only extrapolate."""
    own, base = fact[exposed], fact[~exposed]
    if fact.dtype == object:
        return not set(own).isdisjoint(base)
    if not differs(fact, exposed.astype(np.intp)):
        return True
    low, high = max(np.nanmin(own), np.nanmin(base)), min(np.nanmax(own), np.nanmax(base))
    return bool(((low <= fact) & (fact <= high)).sum() >= 2 * FEWEST_ALIKE)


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
    spreads[spreads < 1e-12 * np.abs(means)] = 0  # what rounding leaves of equal values
    return [
        {"people": int(count), "mean": _number(mean), "sd": _number(spread)}
        for count, mean, spread in zip(people, means, spreads, strict=True)
    ]


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
