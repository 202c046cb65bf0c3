"""Judge a person's score against people of the same age, at the same site.

The slopes are learned within the classes. So they remove what age and site do to language, and cannot reward being of
the age, or at the site, at which cases are common.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from modeling.arrays import Floats, Integers
from modeling.representations.table import Table
from studies.exports.masking import SMALLEST_SHOWN

AGE_TERMS = 2  # age and its square, since children's language grows fastest at first


@dataclass(frozen=True)
class Norms:
    age_mean: float
    age_spread: float  # infinite where age is unknown or the same for all
    age_range: tuple[float, float]  # in standard deviations; someone outside it is judged as at its end
    sites: tuple[str, ...]
    centre: Floats  # of each term: age, its square, and each site
    slopes: Floats  # terms × classes

    @classmethod
    def of(cls, people: Table) -> Self:
        """Without slopes as yet."""
        ages = people.age[np.isfinite(people.age)]
        mean, spread, ends = 0.0, np.inf, (0.0, 0.0)
        if len(ages) >= SMALLEST_SHOWN and np.ptp(ages):
            mean, spread = float(ages.mean()), float(ages.std())
            low, high = (np.quantile(ages, [0.02, 0.98]) - mean) / spread
            ends = (float(low), float(high))
        names, sizes = np.unique(people.site, return_counts=True)
        sites = tuple(names[sizes >= SMALLEST_SHOWN]) if len(names) > 1 else ()
        terms = AGE_TERMS + len(sites)
        uncentred = cls(mean, spread, ends, sites, np.zeros(terms), np.zeros((terms, 1)))
        known = uncentred._raw_terms(people)
        return replace(uncentred, centre=np.nansum(known, axis=0) / np.maximum(np.isfinite(known).sum(axis=0), 1))

    def terms(self, people: Table) -> Floats:
        """Someone of unknown age, or from another site, is taken for average in that."""
        return np.nan_to_num(self._raw_terms(people) - self.centre)

    def fitted(self, people: Table, y: Integers, scores: Floats, unseen: Floats) -> Self:
        """Slopes are shrunk by their uncertainty, which shows in scores from models that had not seen these people."""
        terms, scores = within_classes(self.terms(people), y), within_classes(scores, y)
        slopes, left, rank = _least_squares(terms, scores)
        noise = _least_squares(terms, within_classes(unseen, y))[1] / max(len(y) - rank - y.max() - 1, 1)
        for own in np.split(np.arange(terms.shape[1]), [1, AGE_TERMS]):
            _, without, fewer = _least_squares(np.delete(terms, own, axis=1), scores)
            slopes[own] *= np.clip(1 - (rank - fewer) * noise / np.maximum(without - left, 1e-12), 0, 1)
        return replace(self, slopes=slopes)

    def expected(self, people: Table) -> Floats:
        return self.terms(people) @ self.slopes

    def _raw_terms(self, people: Table) -> Floats:
        age = ((people.age - self.age_mean) / self.age_spread).clip(*self.age_range)
        at_site = (people.site[:, None] == np.array(self.sites, dtype=object)).astype(float)
        at_site[~at_site.any(axis=1)] = np.nan
        return np.column_stack((age, age**2, at_site))


def within_classes(values: Floats, y: Integers) -> Floats:
    means = np.array([values[y == label].mean(axis=0) for label in range(y.max() + 1)])
    return (values - means[y]).round(12)


def _least_squares(terms: Floats, scores: Floats) -> tuple[Floats, Floats, int]:
    slopes, _, rank, _ = np.linalg.lstsq(terms, scores, rcond=1e-8)
    return slopes.astype(float), ((scores - terms @ slopes) ** 2).sum(axis=0), int(rank)
