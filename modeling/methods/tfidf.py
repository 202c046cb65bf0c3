"""Word TF-IDF: the baseline that any other method should beat."""

from features.text.words import WORDS
from modeling.classifiers import standard
from modeling.evaluation.method import Method, Representation, Row
from modeling.methods.terms import weighted_terms
from modeling.representations.counts import RawCounts, TfIdf

WORD_TFIDF = Representation(
    "tfidf",
    "Word TF-IDF",
    Row.PARTICIPANT,
    (WORDS,),
    build=lambda _: TfIdf(WORDS),
    build_counts=lambda _: RawCounts(WORDS),
    standardise=False,
)

TFIDF = Method(
    key="tfidf",
    title="Word frequencies",
    description="Which words each person uses, weighted by their rarity. The baseline that other methods should beat.",
    citation="The baseline of Allende-Cid et al., IEEE Access 2019",
    representations=(WORD_TFIDF,),
    classifiers=standard.ALL,
    evidence=(weighted_terms(WORDS),),
    defaults={"classifiers": ("logistic",)},
)
