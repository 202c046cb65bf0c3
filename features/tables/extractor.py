"""`table:NAME`: a sample's row in an uploaded table. Free of Django."""

from functools import cache

from features.extractor import Extractor, MeasureSet, Reads, Shape, Source

PREFIX = "table:"


@cache
def of(name: str) -> Extractor:
    """Nothing is computed: `features.cache` looks the values up."""
    return Extractor(PREFIX + name, Source.TABLE, Shape.MEASURES, lambda _: {})


@cache
def measure_set(name: str) -> MeasureSet:
    return MeasureSet(PREFIX + name, f"{name} (uploaded)", (of(name),), reads=Reads.ANY)


def name_of(extractor: Extractor) -> str:
    return extractor.key.removeprefix(PREFIX)
