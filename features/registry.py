"""Every extractor and every set of measures."""

from features.extractor import Extractor, MeasureSet
from features.speech import measures as speech
from features.speech import voice
from features.tables import extractor as uploaded
from features.text import (
    embedding,
    lexicon,
    personal,
    reading,
    sequence,
    tag_sequences,
    tags,
    tenses,
    word_list,
    word_sequences,
    words,
)
from features.text.discourse import measures
from features.text.language_sample import measures as language_sample
from features.timing import measures as timing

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
        language_sample.LANGUAGE_SAMPLE,
        timing.TURN_TIMING,
        timing.SOUND_TIMING,
        voice.VOICE,
        word_list.WORD_LIST,
        tag_sequences.TAG_SEQUENCES,
        reading.READING,
        reading.IS_UNCHECKED,
    )
}

MEASURE_SETS: dict[str, MeasureSet] = {
    measures.key: measures
    for measures in (
        language_sample.MEASURES,
        timing.MEASURES,
        voice.MEASURES,
        word_list.MEASURES,
        measures.MEASURES,
        measures.UNIFORM,
        tags.MEASURES,
        lexicon.MEASURES,
        speech.MEASURES,
        reading.MEASURES,
    )
}


def extractor_for(key: str) -> Extractor:
    """An encoder's key names its model, so there are as many as there are models."""
    if key.startswith(uploaded.PREFIX):
        return uploaded.of(key.removeprefix(uploaded.PREFIX))
    return embedding.of(key.removeprefix(embedding.PREFIX)) if key.startswith(embedding.PREFIX) else EXTRACTORS[key]
