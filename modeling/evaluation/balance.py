"""Whether the classes differ in who they are, and matching so that they do not."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import linear_sum_assignment

from modeling.arrays import Floats, Integers, Names
from modeling.records.summary import Balance, Characteristics, Spread
from modeling.representations.table import FACTS, STAFF, Table

# A difference is reported when it is both unlikely by chance and large enough to matter.
LEVEL, SMALLEST_DIFFERENCE = 0.05, 0.1
SPREAD_LEVEL = 0.01  # stricter, since a difference in spread alone seldom moves a score
MATCH_YEARS, MATCH_SHARE = 5.0, 0.15  # of the younger's age, since a year is much for a child


def balance(people: Table, y: Integers, covariates: Sequence[str]) -> list[Balance]:
    """One entry for each characteristic that is known and varies."""
    entries: list[Any] = []
    for name, values in facts_of(people, covariates).items():
        entry = _categories(values, y) if values.dtype == object else _numbers(values, y)
        if entry and name in STAFF:  # a summary outlives its study's team, and reviewers read it
            entry["levels"] = _numbered(name, entry["levels"])
        if entry:
            entries.append({"name": name, "differs": differs(values, y), **entry})
    return entries


def facts_of(people: Table, covariates: Sequence[str]) -> dict[str, Any]:
    """All that a run knows of people beside their language, by name."""
    return {name: getattr(people, name) for name in FACTS} | {name: people.covariates[name] for name in covariates}


def differs(values: Any, outcome: Any) -> bool:
    """Whether a fact, where it is recorded, goes with the class or the score enough to matter."""
    is_category, is_score = values.dtype == object, outcome.dtype.kind == "f"
    recorded = values != "" if is_category else np.isfinite(values)
    values, outcome = values[recorded], outcome[recorded]
    if len(set(values)) < 2 or len(set(outcome)) < 2:
        return False
    if is_score and is_category:
        return _numbers_differ(outcome, np.unique(values, return_inverse=True)[1])
    if is_score:
        rho, p = stats.spearmanr(values, outcome)
        return bool(p < LEVEL and 2 * abs(rho) >= SMALLEST_DIFFERENCE)
    y = np.unique(outcome, return_inverse=True)[1]
    return _matters(_categories(values, y), LEVEL) if is_category else _numbers_differ(values, y)


def _numbers_differ(values: Floats, y: Integers) -> bool:
    several = np.bincount(y)[y] > 1
    if len(set(y[several])) < 2:
        return False
    values, y = values[several], np.unique(y[several], return_inverse=True)[1]
    distances = np.abs(values - np.median(values))
    return _matters(_numbers(values, y), LEVEL) or _matters(_numbers(distances, y), SPREAD_LEVEL)


def _matters(entry: dict[str, Any] | None, level: float) -> bool:
    return entry is not None and entry["p"] < level and entry["difference"] >= SMALLEST_DIFFERENCE


def _numbered(role: str, levels: list[Any]) -> list[Any]:
    named = [level for level in levels if level["name"]]
    unnamed = [level for level in levels if not level["name"]]
    return [level | {"name": f"{role} {number}"} for number, level in enumerate(named, 1)] + unnamed


def characteristics(people: Table, names: Names) -> list[Characteristics]:
    """Age and gender in each class at each site. `names` holds each person's class."""
    cells = []
    for name, site in sorted(set(zip(names, people.site, strict=True))):
        here = (names == name) & (people.site == site)
        ages = people.age[here & np.isfinite(people.age)]
        age = Spread(mean=float(ages.mean()), sd=float(ages.std(ddof=1)), people=len(ages)) if len(ages) > 1 else None
        genders = dict(sorted(Counter(people.gender[here]).items()))
        cells.append(Characteristics(group=name, site=site, age=age, genders=genders))
    return cells


def _numbers(values: Floats, y: Integers) -> dict[str, Any] | None:
    parts = [values[(y == label) & np.isfinite(values)] for label in range(y.max() + 1)]
    if min(map(len, parts)) < 2 or not np.ptp(np.concatenate(parts)):
        return None
    means, spreads = np.array([part.mean() for part in parts]), np.array([part.std(ddof=1) for part in parts])
    return {
        "classes": [
            {"mean": float(m), "sd": float(s), "people": len(p)} for m, s, p in zip(means, spreads, parts, strict=True)
        ],
        "difference": _standardised(means, spreads**2),
        "p": float(stats.kruskal(*parts).pvalue),
    }


def _categories(values: Names, y: Integers) -> dict[str, Any] | None:
    levels, level = np.unique(values, return_inverse=True)
    if len(levels) < 2:
        return None
    counts = np.zeros((len(levels), y.max() + 1), dtype=int)
    np.add.at(counts, (level, y), 1)
    return {
        "levels": [{"name": name, "counts": row.tolist()} for name, row in zip(levels, counts, strict=True)],
        "difference": max(_standardised(shares, shares * (1 - shares)) for shares in counts / counts.sum(axis=0)),
        "p": float(stats.chi2_contingency(counts, correction=False).pvalue),
    }


def _standardised(means: Floats, variances: Floats) -> float:
    """The widest gap between classes, in pooled standard deviations; at most 9."""
    return float(min(np.ptp(means) / max(np.sqrt(variances.mean()), 1e-9), 9))


def matched(people: Table, y: Integers) -> np.ndarray:
    """A mask of those in matched sets: one of each class, of one site and gender, and near in age.

    As many sets as possible are formed, with the least total gap. Those of unknown age match each other.
    """
    kept = np.zeros(len(y), dtype=bool)
    strata: dict[tuple[str, str, bool], list[int]] = {}
    for person, key in enumerate(zip(people.site, people.gender, np.isnan(people.age), strict=True)):
        strata.setdefault(key, []).append(person)
    age = np.nan_to_num(people.age)
    for members in map(np.array, strata.values()):
        anchors, *others = sorted((members[y[members] == label] for label in range(y.max() + 1)), key=len)
        sets = anchors[:, None]
        for pool in others:
            gaps = np.abs(age[sets[:, 0], None] - age[pool])
            near = gaps <= np.minimum(MATCH_YEARS, MATCH_SHARE * np.minimum(age[sets[:, 0], None], age[pool]))
            rows, columns = linear_sum_assignment(np.where(near, gaps**2, 1e9))
            close = near[rows, columns]
            sets = np.column_stack((sets[rows[close]], pool[columns[close]]))
        kept[sets.ravel()] = True
    return kept
