"""Every extractor and every set of measures."""

from features.extractor import Extractor, MeasureSet
from features.speech import measures as speech
from features.text import discourse, embedding, lexicon, personal, sequence, tags, tenses, word_sequences, words

EXTRACTORS: dict[str, Extractor] = {
    extractor.key: extractor
    for extractor in (
        tags.TAGS,
        personal.PERSONAL_TERMS,
        discourse.DISCOURSE_MEASURES,
        discourse.UNIFORM_MEASURES,
        discourse.SENTENCE_COHERENCE,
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
    for measures in (discourse.MEASURES, discourse.UNIFORM, tags.MEASURES, lexicon.MEASURES, speech.MEASURES)
}


def extractor_for(key: str) -> Extractor:
    """An encoder's key names its model, so there are as many as there are models."""
    return embedding.of(key.removeprefix(embedding.PREFIX)) if key.startswith(embedding.PREFIX) else EXTRACTORS[key]
