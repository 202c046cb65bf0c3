"""Word TF-IDF: the baseline that any other method should beat."""

from features.extractor import Extractor
from features.text.words import NGRAMS, WORDS
from modeling.classifiers import standard
from modeling.evaluation.method import Method
from modeling.evidence.by_gender import BY_GENDER
from modeling.evidence.terms import weighted_terms
from modeling.representations.base import Representation, Row
from modeling.representations.counts import RawCounts, TfIdf


def _weighted(key: str, title: str, terms: Extractor) -> Representation:
    return Representation(
        key,
        title,
        Row.PARTICIPANT,
        (terms,),
        build=lambda _: TfIdf(terms),
        build_counts=lambda _: RawCounts(terms),
        standardise=False,
    )


WORD_TFIDF = _weighted("tfidf", "Word TF-IDF", WORDS)
NGRAM_TFIDF = _weighted("ngrams", "TF-IDF of words and pairs", NGRAMS)

TFIDF = Method(
    key="tfidf",
    title="Word frequencies",
    description="Which words and pairs of words each person uses, weighted by their rarity. The baseline to beat.",
    citation="A baseline of Allende-Cid et al., IEEE Access 2019, and of Huang et al. 2019",
    representations=(NGRAM_TFIDF, WORD_TFIDF),
    for_numbers=(NGRAM_TFIDF,),
    classifiers=standard.ALL,
    evidence=(weighted_terms(NGRAMS), BY_GENDER),
    defaults={"representations": ("ngrams",), "classifiers": ("logistic",)},
)
