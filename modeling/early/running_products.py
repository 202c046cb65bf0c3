"""A linear model's product with TF-IDF, TF or EXPEI after each writing, without building the feature vectors.

A timeline's vector fills up as it grows. TF-IDF and TF avoid that cost altogether, since a writing changes only its own
terms and one common divisor. Under EXPEI it changes every term's exponent, which costs one `exp` for each term in use.
"""

from typing import Any

import numpy as np
from numba import njit

from modeling.arrays import Floats
from modeling.representations.counts import TfIdf
from modeling.representations.personal import PersonalTerms, Usage, expression_intensity
from modeling.representations.table import Table

SUPPORTED = (TfIdf, PersonalTerms)
_intensity = njit(expression_intensity)


def running_products(transformer: TfIdf | PersonalTerms, weights: Floats, timelines: Table) -> Floats:
    """For each row of whole timelines, the weights times the features of its person's rows up to it."""
    tallies = transformer.tallies(timelines)
    bounds = np.append(np.flatnonzero(np.diff(timelines.person, prepend=-1)), len(timelines))
    if isinstance(transformer, TfIdf):
        return _tf_idf(bounds, tallies.indptr, tallies.indices, tallies.data, transformer.idf_, weights)
    usage = Usage.of(tallies)
    if transformer.weighting == "expei":
        return _expei(bounds, usage.ends, usage.term, usage.p, usage.q, usage.count, usage.totals, weights)
    own = np.bincount(usage.spread(np.arange(len(timelines))), usage.count * weights[usage.term], len(timelines))
    parts = np.split(np.column_stack((own, usage.totals[:, 2])), bounds[1:-1])
    product, length = np.vstack([part.cumsum(axis=0) for part in parts]).T
    return product / np.maximum(length, 1)


@njit(cache=True, nogil=True)
def _tf_idf(bounds: Any, ends: Any, terms: Any, counts: Any, idf: Floats, weights: Floats) -> Floats:
    products, so_far = np.zeros(len(ends) - 1), np.zeros(len(idf))
    for person in range(len(bounds) - 1):
        product = square = 0.0
        for row in range(bounds[person], bounds[person + 1]):
            for entry in range(ends[row], ends[row + 1]):
                term = terms[entry]
                old = (1 + np.log(so_far[term])) * idf[term] if so_far[term] else 0.0
                so_far[term] += counts[entry]
                new = (1 + np.log(so_far[term])) * idf[term]
                product += weights[term] * (new - old)
                square += new * new - old * old
            products[row] = product / np.sqrt(square) if square else 0.0
        so_far[terms[ends[bounds[person]] : ends[bounds[person + 1]]]] = 0
    return products


@njit(cache=True, nogil=True)
def _expei(
    bounds: Any, ends: Any, terms: Any, p: Floats, q: Floats, counts: Floats, totals: Floats, weights: Floats
) -> Floats:
    """A term without personal use has the weight √count / √length, so all such terms share one running sum."""
    products, in_personal_use = np.zeros(len(ends) - 1), np.empty(len(weights), np.intp)
    for person in range(len(bounds) - 1):
        inside, outside, count, log_count = np.zeros((4, len(weights)))
        used, personal, length, roots = 0, 0.0, 0.0, 0.0
        for row in range(bounds[person], bounds[person + 1]):
            personal, length = personal + totals[row, 0], length + totals[row, 2]
            for entry in range(ends[row], ends[row + 1]):
                term = terms[entry]
                if not inside[term]:
                    roots -= weights[term] * np.sqrt(count[term])
                    if p[entry]:
                        in_personal_use[used] = term
                        used += 1
                    else:
                        roots += weights[term] * np.sqrt(count[term] + counts[entry])
                inside[term] += p[entry]
                outside[term] += q[entry]
                count[term] += counts[entry]
                log_count[term] = np.log(count[term])
            product, log_length = roots / np.sqrt(max(length, 1)), np.log(max(length, 1))
            for term in in_personal_use[:used]:
                pei = _intensity(inside[term], outside[term], personal)
                product += weights[term] * np.exp((log_count[term] - log_length) * (1 - pei) / 2)
            products[row] = product
    return products
