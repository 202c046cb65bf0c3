"""Every representation that a study's data supports, in one ridge regression."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn.linear_model import RidgeClassifier

from features.extractor import MeasureSet
from features.speech import measures as speech
from features.speech import voice
from features.text import lexicon, reading, word_list
from features.text.discourse import measures
from features.text.language_sample import measures as language_sample
from features.text.tag_sequences import TAG_SEQUENCES
from features.text.tags import TAGS
from features.text.words import WORDS
from features.timing import measures as timing
from language import causal_model
from modeling.classifiers.base import Classifier
from modeling.evaluation.method import Method, StudyData
from modeling.evaluation.options import Option
from modeling.evidence.differs import what_differs
from modeling.evidence.mined_patterns import mined_patterns
from modeling.evidence.parts import PARTS
from modeling.fitting.joint import PENALTIES
from modeling.methods import encoder, table, tfidf
from modeling.methods.lexicon import CATEGORIES
from modeling.methods.pos import NARROW_TAGS, TAG_PROFILE
from modeling.methods.speech import RECORDING_SETUP
from modeling.representations.acoustic import MeanVoice
from modeling.representations.base import Representation, Row
from modeling.representations.counts import Proportions, TfIdf
from modeling.representations.fragments import Fragments
from modeling.representations.measured import Measured
from modeling.representations.norms import Normed
from modeling.representations.pooled import Pooled
from modeling.representations.reading import States, Surprisal
from modeling.representations.table import PROSE, WORD_LIST

TEXTS = (PROSE, WORD_LIST)
_PARSED: dict[str, Any] = {"kinds": (PROSE,), "beyond_english": 0.5}  # such measures were made for English prose
LONGEST_READING = 2 * 3600  # seconds on one core, beyond which a run goes without the language model unless asked
PRETRAINED = Option(
    "pretrained",
    "Use the pretrained language model",
    True,
    "It usually improves the result, and reads each text once, on this server. Untick it for a quicker run.",
)


def _measure_set(key: str, title: str, measured: MeasureSet, *kinds: str) -> Representation:
    return Representation(
        key,
        title,
        Row.PARTICIPANT,
        measured.extractors,
        lambda _: Normed(Pooled(measured)),
        across_languages=True,
        describe=measured.label,
        kinds=kinds,
    )


WORD_TFIDF, NGRAM_TFIDF = (replace(each, kinds=TEXTS) for each in (tfidf.WORD_TFIDF, tfidf.NGRAM_TFIDF))
FRAGMENTS = replace(
    WORD_TFIDF,
    key="fragments",
    title="Parts of words",
    build=lambda _: Fragments(WORDS),
    build_counts=None,
    readable=False,
)
STATES = Representation(
    "states",
    "Pretrained language model",
    Row.PARTICIPANT,
    (reading.READING,),
    lambda _: States(),
    readable=False,
    kinds=TEXTS,
    beyond_english=0.3,
    wanted=lambda options: options[PRETRAINED.name],
)
SURPRISAL = replace(
    STATES,
    key="surprisal",
    title="Surprisal",
    needs=reading.MEASURES.extractors,
    build=lambda _: Normed(Surprisal()),
    readable=True,
    describe=reading.MEASURES.label,
)
GRAMMAR = replace(
    NARROW_TAGS, title="Grammar", build=lambda _: Normed(Proportions(TAGS, min_people=5), root=True), **_PARSED
)
WORD_ORDER = Representation(
    "sequences",
    "Sequences of word classes",
    Row.PARTICIPANT,
    (TAG_SEQUENCES,),
    lambda _: TfIdf(TAG_SEQUENCES, min_people=3),
    standardise=False,
    readable=False,
    kinds=(PROSE,),
)
WORD_CATEGORIES = replace(CATEGORIES, build=lambda setup: Normed(CATEGORIES.build(setup), root=True), **_PARSED)
DISCOURSE = Representation(
    "discourse",
    "Discourse measures",
    Row.PARTICIPANT,
    (measures.DISCOURSE_MEASURES,),
    lambda _: Normed(Measured(measures.DISCOURSE_MEASURES)),
    across_languages=True,
    describe=measures.MEASURES.label,
    **_PARSED,
)
LANGUAGE_SAMPLE = replace(_measure_set("language-sample", "Language sample", language_sample.MEASURES), **_PARSED)
TIMING = _measure_set("timing", "Timing and turn-taking", timing.MEASURES, *TEXTS)
WORD_LISTS = replace(
    _measure_set("word-list", "Word lists", word_list.MEASURES, *TEXTS),
    build=lambda _: Normed(Pooled(word_list.MEASURES, least_known=0.75)),  # some people's terse prose passes for a list
)
VOICE_QUALITY = _measure_set("voice-quality", "Voice quality", voice.MEASURES)
VOICE = Representation(
    "voice",
    "Voice",
    Row.PARTICIPANT,
    (speech.ACOUSTICS["mix"],),
    lambda _: Normed(MeanVoice(speech.ACOUSTICS["mix"])),
    across_languages=True,
    describe=speech.MEASURES.label,
)
UPLOADED = replace(
    table.UPLOADED,
    build=lambda setup: Normed(table.UPLOADED.build(setup)),
    wanted=lambda options: options[table.TABLE_NAME.name],
)
# Where a small cohort says little, the parts' weights stay near these. They are the same for every study.
PRIOR = {
    WORD_TFIDF: 1.0,
    NGRAM_TFIDF: 1.0,
    FRAGMENTS: 1.5,
    STATES: 1.4,
    SURPRISAL: 0.1,
    encoder.EMBEDDING: 0.7,
    GRAMMAR: 0.3,
    WORD_ORDER: 0.7,
    WORD_CATEGORIES: 0.3,
    DISCOURSE: 0.3,
    LANGUAGE_SAMPLE: 0.3,
    TIMING: 0.2,
    WORD_LISTS: 0.3,
    VOICE: 0.7,
    VOICE_QUALITY: 0.4,
    UPLOADED: 1.0,
}
MEASURED = (SURPRISAL, WORD_CATEGORIES, DISCOURSE, LANGUAGE_SAMPLE, TIMING, WORD_LISTS, VOICE, VOICE_QUALITY, UPLOADED)
OF_PROSE = (GRAMMAR, WORD_ORDER, WORD_CATEGORIES, DISCOURSE)
JOINT = Classifier("joint", "One ridge for all parts", lambda _: RidgeClassifier(), {"alpha": PENALTIES}, joint=True)
# What release 0.1.0 fitted. Its locked runs are refitted with it whenever they predict.
STACKED = Classifier("ridge", "A ridge for each part, stacked", lambda _: RidgeClassifier(), {"alpha": (0.5, 3.0)})


def reading_seconds(data: StudyData) -> float:
    """For the language model to read all of a study's texts on one core."""
    speeds = causal_model.WORDS_A_SECOND
    return sum(words / speeds[code] for code, words in data.words.items() if code in speeds)


def _defaults_for(data: StudyData) -> dict[str, Any]:
    parts = [UPLOADED]
    if data.languages:
        parts += [WORD_TFIDF, NGRAM_TFIDF, FRAGMENTS]
    if data.languages & set(causal_model.LANGUAGES):
        parts += [STATES, SURPRISAL]
    if data.prose:
        parts += OF_PROSE
    if data.prose and not data.timelines:
        parts.append(LANGUAGE_SAMPLE)
    if data.turns:
        parts.append(TIMING)
    if data.word_lists or (data.languages and not data.timelines):  # a list need not have been declared as one
        parts.append(WORD_LISTS)
    if data.recordings:
        parts += [VOICE, VOICE_QUALITY]
    if not data.languages & lexicon.built_in().keys() and WORD_CATEGORIES in parts:
        parts.remove(WORD_CATEGORIES)
    pretrained = causal_model.enabled() and reading_seconds(data) <= LONGEST_READING
    return {"representations": tuple(each.key for each in PRIOR if each in parts), PRETRAINED.name: pretrained}


def _reads_prose(options: Mapping[str, Any]) -> bool:
    return GRAMMAR.key in options["representations"]


COMBINED = Method(
    key="combined",
    title="Combined",
    description="Words, meaning, grammar, discourse, timing and voice together, judged against people of the same age.",
    citation="Ridge regression on a weighted sum of linear kernels (Hoerl and Kennard 1970; Cortes et al. 2012)",
    representations=tuple(PRIOR),
    for_numbers=tuple(PRIOR),
    classifiers=(JOINT, STACKED),
    evidence=(
        what_differs(MEASURED),
        replace(TAG_PROFILE, needs=lambda options: (TAGS,) if _reads_prose(options) else ()),
        mined_patterns(_reads_prose),
        PARTS,
    ),
    shortcuts=(RECORDING_SETUP,),
    options=(PRETRAINED, table.TABLE_NAME, encoder.MODEL),
    defaults={
        "repeats": 3,
        "representations": tuple(each.key for each in (WORD_TFIDF, NGRAM_TFIDF, FRAGMENTS, *OF_PROSE)),
        "classifiers": (JOINT.key,),
    },
    blend={representation.key: weight for representation, weight in PRIOR.items()},
    defaults_for=_defaults_for,
)
