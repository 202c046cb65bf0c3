"""Every representation that a study's data supports, joined by weights that are learned inside the folds."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeClassifier

from features.speech import measures as speech
from features.text import lexicon
from features.text.discourse import measures
from features.text.tags import TAGS
from features.text.words import WORDS
from language import encoder
from modeling.classifiers.base import Classifier
from modeling.evaluation.method import Evidence, Findings, Method, StudyData
from modeling.figures import base
from modeling.fitting.model import Model
from modeling.methods.encoder import EMBEDDING, MODEL
from modeling.methods.lexicon import CATEGORIES
from modeling.methods.pos import NARROW_TAGS
from modeling.methods.speech import RECORDING_SETUP
from modeling.methods.tfidf import NGRAM_TFIDF, WORD_TFIDF
from modeling.records.estimate import estimate
from modeling.representations.acoustic import MeanVoice
from modeling.representations.base import Representation, Row
from modeling.representations.counts import Proportions
from modeling.representations.fragments import Fragments
from modeling.representations.measured import Measured
from modeling.representations.norms import Normed
from modeling.representations.table import Table
from modeling.statistics import auc

FRAGMENTS = Representation(
    "fragments",
    "Parts of words",
    Row.PARTICIPANT,
    (WORDS,),
    lambda _: Fragments(WORDS),
    standardise=False,
    readable=False,
)
GRAMMAR = replace(NARROW_TAGS, title="Grammar", build=lambda _: Normed(Proportions(TAGS, min_people=5), root=True))
WORD_CATEGORIES = replace(CATEGORIES, build=lambda setup: Normed(CATEGORIES.build(setup), root=True))
DISCOURSE = Representation(
    "discourse",
    "Discourse measures",
    Row.PARTICIPANT,
    (measures.DISCOURSE_MEASURES,),
    lambda _: Normed(Measured(measures.DISCOURSE_MEASURES)),
    across_languages=True,
    describe=measures.MEASURES.label,
)
VOICE = Representation(
    "voice",
    "Voice",
    Row.PARTICIPANT,
    (speech.ACOUSTICS["mix"],),
    lambda _: Normed(MeanVoice(speech.ACOUSTICS["mix"])),
    across_languages=True,
    describe=speech.MEASURES.label,
)
# Where a small cohort says little, the blend stays near these weights. They are the same for every study.
PRIOR = {
    WORD_TFIDF: 1.0,
    NGRAM_TFIDF: 1.0,
    FRAGMENTS: 1.0,
    EMBEDDING: 0.7,
    GRAMMAR: 0.3,
    WORD_CATEGORIES: 0.3,
    DISCOURSE: 0.3,
    VOICE: 0.7,
}
RIDGE = Classifier("ridge", "Ridge classifier", lambda _: RidgeClassifier(), {"alpha": (0.5, 3.0)})


def _supported(data: StudyData) -> tuple[str, ...]:
    if data.recordings and not data.languages:
        return (VOICE.key,)
    lacking = {
        VOICE: not data.recordings,
        EMBEDDING: not encoder.installed() or data.languages != {"en"},  # the default encoder reads English
        WORD_CATEGORIES: not data.languages <= lexicon.built_in().keys(),
    }
    return tuple(each.key for each in PRIOR if not lacking.get(each))


def _shares(model: Model, _: Table) -> list[dict[str, float]]:
    blends = [search.best.members for search in model.parts.values()]
    return [{f.candidate.representation.key: w / sum(w for w, _ in members) for w, f in members} for members in blends]


def _without_each(model: Model, held_out: Table) -> dict[int, dict[str, list[float]]]:
    by_person: dict[int, dict[str, list[float]]] = {}
    for search, samples in model.route(held_out):
        parts = {
            f.candidate.representation.key: w * f.calibration.margins(f.scores(samples)) for w, f in search.best.members
        }
        whole = sum(parts.values())
        for row, person in enumerate(np.unique(samples.person).tolist()):
            by_person[person] = {
                key: search.best.calibration.margins(whole - part)[row].tolist() for key, part in parts.items()
            }
    return by_person


def _what_each_adds(findings: Findings) -> dict[str, Any] | None:
    blends, held = [blend for fold in findings.folds for blend in fold], findings.held
    parts: list[dict[str, Any]] = []

    def auc_without(key: str) -> auc.Auc | None:
        return held.auc(held.blocks(lambda outputs: outputs.evidence["blend"][key]))

    for representation in (candidate.representation for candidate in findings.plan.candidates):
        whole, without = held.auc(), auc_without(representation.key)
        adds = auc.difference(whole, without) if whole and without else estimate(0, 0, 0)
        weight = float(np.mean([blend[representation.key] for blend in blends]))
        parts.append({"name": representation.title, "score": weight, "adds": adds})
    parts.sort(key=lambda part: -part["score"])
    return (
        {"parts": parts, "top": [{"name": p["name"], "score": p["score"]} for p in parts]} if len(parts) > 1 else None
    )


def _figures(summary: dict[str, Any], _: Any) -> dict[str, Any]:
    parts = summary["parts"]
    dots = base.dots([part["adds"] for part in parts], list(range(len(parts))), base.ACCENT, digits=".3f")
    x, y = base.axis("AUC lost without it, with its 95% interval"), base.rows_axis([part["name"] for part in parts])
    return {"adds": base.figure([dots], x, y, 70 + 30 * len(parts), shapes=[base.upright(0)])}


COMBINED = Method(
    key="combined",
    title="Combined",
    description="Words, meaning, grammar, discourse and voice together, weighted inside the training fold.",
    citation="Stacked generalisation (Wolpert 1992), with non-negative weights",
    representations=tuple(PRIOR),
    for_numbers=tuple(PRIOR),
    classifiers=(RIDGE,),
    evidence=(Evidence("blend", _what_each_adds, _shares, _without_each, _figures),),
    shortcuts=(RECORDING_SETUP,),
    options=(MODEL,),
    defaults={"repeats": 3, "representations": tuple(each.key for each in PRIOR if each not in (EMBEDDING, VOICE))},
    blend={representation.key: weight for representation, weight in PRIOR.items()},
    supported=_supported,
)
