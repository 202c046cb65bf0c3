"""The eight statistics, which are taken within each sentence and again over sentences."""

from collections.abc import Sequence
from typing import Any

import numpy as np

STATISTICS = ("mean", "median", "SD", "5th percentile", "95th percentile", "range", "dynamic range", "IQR")
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def statistics(values: Any) -> Any:
    """Replaces the last axis by the eight statistics, skipping NaN.

    The range runs from the 5th to the 95th percentile. The dynamic range is the difference of their logarithms, and is
    missing unless both are positive. One value has no spread of any kind.
    """
    if not values.shape[-1]:
        return np.full((*values.shape[:-1], len(STATISTICS)), np.nan)
    ordered = np.sort(np.asarray(values, dtype=float), axis=-1)  # NaN comes last
    known = ~np.isnan(ordered)
    count = known.sum(axis=-1)
    places = np.maximum(count - 1, 0)[..., None] * _QUANTILES
    below, above = (np.take_along_axis(ordered, to(places).astype(np.intp), axis=-1) for to in (np.floor, np.ceil))
    low, lower, median, upper, high = np.moveaxis(below + (above - below) * (places % 1), -1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = ordered.sum(axis=-1, where=known) / count
        deviation = np.sqrt(((ordered - mean[..., None]) ** 2).sum(axis=-1, where=known) / (count - 1))
        dynamic = np.where(low > 0, np.log10(high / low), np.nan)
    deviation, extent, dynamic, middle = np.where(count > 1, (deviation, high - low, dynamic, upper - lower), np.nan)
    return np.stack((mean, median, deviation, low, high, extent, dynamic, middle), axis=-1)


def padded(parts: Sequence[Any]) -> Any:
    """Stacks arrays whose last axes differ in length, filling with NaN."""
    stacked = np.full((len(parts), *parts[0].shape[:-1], max(part.shape[-1] for part in parts)), np.nan)
    for row, part in zip(stacked, parts, strict=True):
        row[..., : part.shape[-1]] = part
    return stacked
