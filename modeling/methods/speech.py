"""Acoustic features, pruned by ANOVA and selected by genetic programming, under Bayesian classifiers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from features.extractor import Extractor
from features.speech.measures import CHANNELS
from modeling.classifiers import bayesian
from modeling.classifiers.base import Classifier, Setup
from modeling.classifiers.genetic import GeneticClassifier
from modeling.evaluation.method import Evidence, Method
from modeling.evaluation.options import Option
from modeling.evidence import speech as evidence
from modeling.figures import speech as figures
from modeling.representations.acoustic import Observed, RecordingProperties, Selected, extractor_of
from modeling.representations.base import Representation, Row
from modeling.representations.measured import Measured
from modeling.representations.selectors import AnovaPruning, GeneticSelection

BUDGETS = {"quick": (200, 8, 4), "interactive": (500, 12, 10), "paper": (3000, 30, 10)}  # trees, generations, runs
LONG_OBSERVATION, PAPER_BUDGET_IF_LONG = 13, (2000, 20, 10)

_SENTENCES = (
    Option("sentences", "Sentences in an observation", 5, "The paper uses 5 and 13.", bounds=(1, 10_000)),
    Option("channel", "Channel", "mix", "Of stereo recordings. Choose the participant's microphone.", CHANNELS),
)
_SELECTION = (
    Option(
        "budget",
        "Genetic programming",
        "interactive",
        "Trees × generations × runs. The paper's is 2,000 × 20 × 10 from 13 sentences up.",
        {key: f"{key.capitalize()}: {a:,} × {b} × {c}" for key, (a, b, c) in BUDGETS.items()},
    ),
    Option("alpha", "ANOVA level", 0.05, "Features with a larger p are pruned.", bounds=(0, 1)),
    Option("features", "Features kept", 16, "How many the classifiers get.", bounds=(1, 200)),
    Option("tree_features", "Most features in a tree", 30, bounds=(1, 175)),
    Option("parsimony", "Bonus for few features", 0.2, "In a tree's fitness; it fades to none.", bounds=(0, 1)),
    Option("similarity", "Bonus for a similar mate", 0.2, "For sharing features, in crossover.", bounds=(0, 1)),
)


def _needs(options: Mapping[str, Any]) -> tuple[Extractor, ...]:
    return (extractor_of(options),)


def _budget(options: Mapping[str, Any]) -> tuple[int, int, int]:
    long = options["budget"] == "paper" and options["sentences"] >= LONG_OBSERVATION
    return PAPER_BUDGET_IF_LONG if long else BUDGETS[options["budget"]]


def _program(setup: Setup) -> GeneticClassifier:
    options, (population, generations, _) = setup.options, _budget(setup.options)
    biases = (options["parsimony"], options["similarity"])
    return GeneticClassifier(population, generations, options["tree_features"], *biases, setup.seed)


def _genetic(setup: Setup) -> Selected:
    options = setup.options
    selection = GeneticSelection(_program(setup), _budget(options)[2], options["features"], setup.seed)
    # Where few features pass, the search still needs some to choose from.
    return Selected(extractor_of(options), AnovaPruning(options["alpha"], 2 * options["features"]), selection)


def _anova(setup: Setup) -> Selected:
    return Selected(extractor_of(setup.options), AnovaPruning(0, setup.options["features"]))


def _all(setup: Setup) -> Measured:
    return Measured(extractor_of(setup.options))


RECORDING_SETUP = Representation(
    "recording",
    "Background and recording setup alone",
    Row.SAMPLE,
    _needs,
    lambda setup: RecordingProperties(extractor_of(setup.options)),
)
SPEECH = Method(
    key="speech",
    title="Voice and prosody",
    description="Pitch, energy, speaking rate, formants and the glottal pulse, selected by genetic programming.",
    citation="Torres, Saad and Moore, 2006",
    representations=(
        Observed(
            "genetic", "Selected by genetic programming", Row.OBSERVATION, _needs, _genetic, across_languages=True
        ),
        Observed("anova", "Best by ANOVA alone", Row.OBSERVATION, _needs, _anova, across_languages=True),
    ),
    classifiers=(*bayesian.ALL, Classifier("expression", "Evolved expression", _program)),
    evidence=(
        Evidence("selection", evidence.selection, per_fold=evidence.selected, figures=figures.selection),
        Evidence("recordings", evidence.recordings, needs=_needs, for_numbers=True),
    ),
    options=(*_SENTENCES, *(replace(option, needs_classes=True) for option in _SELECTION)),
    defaults={
        "representations": ("genetic",),
        "classifiers": tuple(classifier.key for classifier in bayesian.ALL),
        "separate": "gender",
        "repeats": 3,
    },
    shortcuts=(RECORDING_SETUP,),
    subject="voice",
    for_numbers=(Observed("acoustic", "All acoustic features", Row.OBSERVATION, _needs, _all, across_languages=True),),
)
