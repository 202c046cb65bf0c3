"""Whether the classes differ in who they are, and matching so that they do not."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import linear_sum_assignment

from modeling.arrays import Floats, Integers, Names
from modeling.records.summary import Balance, Characteristics, Spread
from modeling.representations.table import Table

# A difference is reported when it is both unlikely by chance and large enough to matter.
LEVEL, SMALLEST_DIFFERENCE = 0.05, 0.2
MATCH_YEARS, MATCH_SHARE = 5.0, 0.15  # of the younger's age, since a year is much for a child


def balance(people: Table, y: Integers, covariates: Sequence[str]) -> list[Balance]:
    """One entry for each characteristic that is known and varies."""
    facts = {name: getattr(people, name) for name in ("age", "gender", "site", "language")}
    facts |= {name: people.covariates[name] for name in covariates}
    entries: list[Any] = []
    for name, values in facts.items():
        entry = _categories(values, y) if values.dtype == object else _numbers(values, y)
        if entry:
            differs = entry["p"] < LEVEL and entry["difference"] >= SMALLEST_DIFFERENCE
            entries.append({"name": name, "differs": bool(differs), **entry})
    return entries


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
