"""Make site, gender and age coarser until at least five people share each combination."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from studies.exports.fields import rounded_age
from studies.exports.masking import SMALLEST_SHOWN

AGE_BANDS = (1, 2, 5, 10, 20)  # years
MOST_AGES_LOST = 0.1  # beyond this share of people, wider bands for everyone lose less


class Traits(NamedTuple):
    site: str | None
    gender: str | None
    age: float | None


class Coarsened(NamedTuple):
    traits: dict[int, Traits]
    age_step: float


def coarsened(people: Mapping[int, Traits], age_step: float) -> Coarsened:
    """`age_step` is that of the ages as given. Bands are widened first; whoever still stands out loses a value."""
    attempts = []
    for step in [age_step, *(band for band in AGE_BANDS if band > age_step)]:
        banded = {pk: traits._replace(age=rounded_age(traits.age, step)) for pk, traits in people.items()}
        attempt = Coarsened(_without_rare(banded, Traits._fields), step)
        lost = sum(attempt.traits[pk].age != banded[pk].age for pk in people)
        if lost <= MOST_AGES_LOST * len(people):
            return attempt
        attempts.append((lost, attempt))
    return min(attempts, key=lambda each: each[0])[1]


def _without_rare(people: dict[int, Traits], fields: tuple[str, ...]) -> dict[int, Traits]:
    """Split the people by the first field, blank it for those in small parts, and go on within each part."""
    if not fields:
        return people
    field, *others = fields
    blank: dict[str, Any] = {field: None}
    parts: dict[Any, dict[int, Traits]] = defaultdict(dict)
    for pk, traits in people.items():
        parts[getattr(traits, field)][pk] = traits
    pooled = parts.pop(None, {})
    for value in [value for value, part in parts.items() if len(part) < SMALLEST_SHOWN]:
        pooled |= parts.pop(value)
    if parts and 0 < len(pooled) < SMALLEST_SHOWN:
        pooled |= _company(parts, SMALLEST_SHOWN - len(pooled))
    pooled = {pk: traits._replace(**blank) for pk, traits in pooled.items()}
    kept: dict[int, Traits] = {}
    for part in (pooled, *parts.values()):
        kept |= _without_rare(part, tuple(others))
    return kept


def _company(parts: dict[Any, dict[int, Traits]], wanted: int) -> dict[int, Traits]:
    """Those without a value must not stand out either. Take some from a part that can spare them, or a whole part."""
    by_size = sorted(parts, key=lambda value: (len(parts[value]), value))
    largest = parts[by_size[-1]]
    if len(largest) - wanted < SMALLEST_SHOWN:
        return parts.pop(by_size[0])
    return {pk: largest.pop(pk) for pk in list(largest)[:wanted]}
