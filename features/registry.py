"""Every extractor and every set of measures."""

from features.extractor import Extractor, MeasureSet
from features.text import embedding, lexicon, sequence, tags, words

EXTRACTORS: dict[str, Extractor] = {
    extractor.key: extractor
    for extractor in (
        tags.TAGS,
        words.WORDS,
        words.PASSAGES,
        words.NGRAMS,
        sequence.SEQUENCE,
        lexicon.LEXICON,
    )
}

MEASURE_SETS: dict[str, MeasureSet] = {measures.key: measures for measures in (tags.MEASURES, lexicon.MEASURES)}


def extractor_for(key: str) -> Extractor:
    """An encoder's key names its model, so there are as many as there are models."""
    return embedding.of(key.removeprefix(embedding.PREFIX)) if key.startswith(embedding.PREFIX) else EXTRACTORS[key]
