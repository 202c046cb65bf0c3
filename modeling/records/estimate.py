from typing import Any

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

Z = 1.959964  # standard errors on each side of a 95% interval


class Estimate(TypedDict):
    """A value with its 95% interval. All three are None where it cannot be estimated."""

    value: float | Any
    low: float | Any
    high: float | Any


UNKNOWN = Estimate(value=None, low=None, high=None)


def estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=float(value), low=float(min(low, value)), high=float(max(high, value)))


def in_words(estimated: Estimate) -> str:
    return f"{estimated['value']:z.2f}, 95% interval {estimated['low']:z.2f} to {estimated['high']:z.2f}"
