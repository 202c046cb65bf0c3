"""Every extractor and every set of measures."""

from features.extractor import Extractor, MeasureSet
from features.speech import measures as speech
from features.text import embedding, lexicon, personal, sequence, tags, tenses, word_sequences, words
from features.text.discourse import measures

EXTRACTORS: dict[str, Extractor] = {
    extractor.key: extractor
    for extractor in (
        tags.TAGS,
        personal.PERSONAL_TERMS,
        measures.DISCOURSE_MEASURES,
        measures.UNIFORM_MEASURES,
        measures.SENTENCE_COHERENCE,
        word_sequences.PLAIN_WORDS,
        word_sequences.TRIGRAMS,
        words.WORDS,
        words.PASSAGES,
        words.NGRAMS,
        sequence.SEQUENCE,
        lexicon.LEXICON,
        *speech.ACOUSTICS.values(),
        tenses.TENSES,
    )
}

MEASURE_SETS: dict[str, MeasureSet] = {
    measures.key: measures
    for measures in (measures.MEASURES, measures.UNIFORM, tags.MEASURES, lexicon.MEASURES, speech.MEASURES)
}


def extractor_for(key: str) -> Extractor:
    """An encoder's key names its model, so there are as many as there are models."""
    return embedding.of(key.removeprefix(embedding.PREFIX)) if key.startswith(embedding.PREFIX) else EXTRACTORS[key]
