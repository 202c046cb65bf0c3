"""Every extractor and every set of measures."""

from features.extractor import Extractor, MeasureSet
from features.text import tags, words

EXTRACTORS: dict[str, Extractor] = {
    extractor.key: extractor
    for extractor in (
        tags.TAGS,
        words.WORDS,
        words.PASSAGES,
    )
}

MEASURE_SETS: dict[str, MeasureSet] = {measures.key: measures for measures in (tags.MEASURES,)}
