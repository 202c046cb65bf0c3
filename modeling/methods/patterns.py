"""Gender-enriched word-graph patterns, with the paper's three baselines as further representations."""

from features.text.sequence import SEQUENCE
from modeling.classifiers import standard
from modeling.classifiers.base import Classifier, Setup
from modeling.classifiers.trees import RandomForest
from modeling.evaluation.method import Method
from modeling.evaluation.options import Option
from modeling.evidence import word_use
from modeling.evidence.by_gender import BY_GENDER
from modeling.evidence.top_patterns import TOP_PATTERNS
from modeling.methods import encoder, lexicon, tfidf
from modeling.representations.base import Representation, Row
from modeling.representations.patterns.mining import Mining, PatternRates

_USUAL = Mining()
MINING = (
    Option("connectors", "Connector words", _USUAL.connectors, "How many of the most central words.", bounds=(2, 500)),
    Option(
        "centrality",
        "Centrality",
        _USUAL.centrality,
        "Whether the graph's weights count when connector words are chosen.",
        {"either": "A word's better rank of the two", "unweighted": "Without weights", "weighted": "With weights"},
    ),
    Option(
        "clustering",
        "Topical from",
        _USUAL.clustering,
        "The clustering coefficient from which a word counts as topical.",
        bounds=(0, 1),
    ),
    Option(
        "topical_share",
        "Least share topical",
        _USUAL.topical_share,
        "That threshold is lowered until this share of the words reach it.",
        bounds=(0, 1),
    ),
    Option("patterns", "Patterns", _USUAL.patterns, "How many are kept for each gender.", bounds=(1, 5000)),
    Option(
        "gender_minimum",
        "Fewest for a gender",
        _USUAL.gender_minimum,
        "Training participants in each class. A gender with fewer uses the patterns of everyone.",
        bounds=(5, 100_000),
    ),
)


def _patterns(key: str, title: str, by_gender: bool) -> Representation:
    def build(setup: Setup) -> PatternRates:
        return PatternRates(Mining(**{name: setup.options[name] for name in Mining._fields}), by_gender)

    return Representation(key, title, Row.PARTICIPANT, (SEQUENCE,), build, quotes=True)


FOREST = Classifier("forest", "Random forest", lambda setup: RandomForest(128, 3, setup.seed))

PATTERNS = Method(
    key="patterns",
    title="Phrase patterns",
    description='Turns of phrase with a gap, such as "i am *", that set the groups apart, found for each gender.',
    citation="Huang et al. 2019",
    representations=(
        _patterns("gendered", "Patterns by gender", True),
        _patterns("pooled", "Patterns without gender", False),
        tfidf.NGRAM_TFIDF,
        lexicon.CATEGORIES,
        encoder.EMBEDDING,
    ),
    classifiers=(FOREST, standard.LOGISTIC),
    evidence=(TOP_PATTERNS, BY_GENDER, word_use.WORD_USE),
    options=(*MINING, word_use.TENSE, lexicon.DICTIONARY, encoder.MODEL),
    defaults={"representations": ("gendered",), "classifiers": ("forest",)},
    two_classes_only=True,
)
