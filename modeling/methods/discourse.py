"""Surface, statistical and semantic measures of discourse, under stepwise discriminant analysis."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from modeling.classifiers import standard
from modeling.classifiers.base import Setup
from modeling.classifiers.discriminant import FISHER
from modeling.evaluation.method import Evidence, Findings, Method
from modeling.evaluation.options import Option
from modeling.figures import discourse as figures
from modeling.fitting.model import CandidateSearch, Fitted, Model
from modeling.representations.base import Representation, Row
from modeling.representations.discourse import features
from modeling.representations.discourse.features import FEATURE_CLASSES, DiscourseFeatures, class_of, describe
from modeling.representations.discourse.reference_corpus import ReferenceCorpus
from modeling.representations.discourse.stepwise import Stepwise
from modeling.representations.table import Table
from studies.formats.values import fold

OPTIONS = (
    Option(
        "features",
        "Feature classes",
        tuple(FEATURE_CLASSES),
        "The first three are the paper's; the rest are later markers.",
        FEATURE_CLASSES,
    ),
    Option(
        "sentences",
        "Sentence boundaries",
        "transcribed",
        "Re-segment where transcribers punctuate differently, or not at all.",
        {"transcribed": "As transcribed", "uniform": "Re-segmented from the words"},
    ),
    Option(
        "reference",
        "Reference corpus",
        "",
        "For the LSA space and the n-gram model: UTF-8 text in the study's language, one passage a line. Passages that "
        "repeat the study's own texts are dropped. If there is none, both are learned in each training fold.",
        parse_file=ReferenceCorpus,
    ),
    Option("dimensions", "LSA dimensions", 300, "Never more than half the number of passages.", bounds=(2, 1000)),
    Option(
        "neighbours", "k for k-near", 5, "How many similar texts are consulted.", bounds=(1, 50), needs_classes=True
    ),
    Option(
        "near_cases",
        "Cases for k-near",
        "",
        "Groups of the contrast, separated by commas. If empty, the contrast's own cases.",
        needs_classes=True,
    ),
    Option("smoothing", "N-gram smoothing", 20.0, "The weight, in words, of the next lower order.", bounds=(0.01, 1e4)),
    Option("steps", "Most features", 7, "Where stepwise selection stops.", bounds=(1, 30), needs_classes=True),
)


def _representation(key: str, title: str, build: Callable[[Setup], Any]) -> Representation:
    return Representation(key, title, Row.PARTICIPANT, features.needs, build, describe=describe)


STEPWISE = _representation(
    "stepwise", "Stepwise selection", lambda setup: Stepwise(DiscourseFeatures(setup), setup.options["steps"])
)
EVERY_FEATURE = _representation("every", "Every feature", DiscourseFeatures)
WITHOUT_NEAR = _representation(
    "every", "Every feature but k-near", lambda setup: DiscourseFeatures(setup, with_near=False)
)
OWN_MEASURES = Representation(
    "measures",
    "Per-sample measures only",
    Row.PARTICIPANT,
    lambda options: (features.measured_by(options),),
    lambda setup: DiscourseFeatures(setup, learned=False),
    across_languages=True,
    describe=describe,
)


def _explained(search: CandidateSearch) -> tuple[Fitted, DiscourseFeatures]:
    """The first candidate, which is the stepwise one if that was asked for, and its features before selection."""
    fitted = next(iter(search.candidates.values()))
    transformer = fitted.features.transformer
    return fitted, transformer.source if isinstance(transformer, Stepwise) else transformer


def _selections(model: Model, _: Table) -> list[dict[str, list[str]]]:
    return [
        {
            "names": features.get_feature_names_out().tolist(),
            "chosen": fitted.feature_names.tolist() if fitted.candidate.representation is STEPWISE else [],
        }
        for fitted, features in map(_explained, model.parts.values())
    ]


def _held_out_people(model: Model, held_out: Table) -> dict[int, dict[str, Any]]:
    """Each one's features, as z-scores against the training fold, and their neighbours in it."""
    by_person: dict[int, dict[str, Any]] = {}
    for search, samples in model.route(held_out):
        fitted, features = _explained(search)
        rows = fitted.candidate.representation.rows(samples, model.spec.options)
        for person, values in zip(rows.person.tolist(), features.transform(rows), strict=True):
            by_person[person] = {"values": values.astype(np.float32), "neighbours": []}
        if near := features.near_:
            for person, places, cosines in zip(rows.person.tolist(), *near.neighbours(rows), strict=True):
                filled = np.isfinite(cosines)
                pairs = zip(near.person_[places[filled]].tolist(), cosines[filled].tolist(), strict=True)
                by_person[person]["neighbours"] = [list(pair) for pair in pairs]
    return by_person


def _gaps(findings: Findings) -> list[float]:
    """For each feature, held-out cases' mean z-score less the controls'. With more classes, the widest gap."""
    values = np.array([times[0]["values"] for times in findings.people.values()], dtype=float)
    y = findings.cohort.y[list(findings.people)]
    with np.errstate(invalid="ignore"):
        means = np.array([np.nansum(v := values[y == c], axis=0) / np.isfinite(v).sum(axis=0) for c in np.unique(y)])
    return np.nan_to_num(means[1] - means[0] if len(means) == 2 else np.ptp(means, axis=0)).tolist()


def _warnings(findings: Findings) -> list[str]:
    options, samples, cautions = findings.plan.options, findings.cohort.samples, []
    groups = {fold(group) for group in samples.group}
    if absent := [name for name in features.near_cases(options) if fold(name) not in groups]:
        cautions.append(f'"{absent[0]}" is no group of this contrast, so k-near could not count it as cases.')
    if (reference := findings.plan.resources.get("reference")) and reference.dropped:
        cautions.append(f"{reference.dropped:,} reference passages repeat the study's texts, and were dropped.")
    if options["sentences"] == "transcribed" and len(set(samples.transcriber) - {""}) > 1:
        cautions.append("Several people transcribed these texts. Repeat the analysis with re-segmented sentences.")
    measures = samples[features.measured_by(options)]
    if unmarked := int(np.isnan(measures.matrix[:, measures.names == "sentences"]).sum()):
        cautions.append(
            f"{unmarked:,} of {len(samples):,} samples are too short or too little punctuated for sentence measures."
            + (" Re-segmenting finds sentences without punctuation." if options["sentences"] == "transcribed" else "")
        )
    return cautions


def _summarise(findings: Findings) -> dict[str, Any]:
    models = [model for each in findings.folds for model in each]
    names = models[0]["names"]
    times = Counter(name for model in models for name in model["chosen"])
    first = Counter(name for model in models for name in model["chosen"][:1])
    features: list[dict[str, Any]] = [
        {"column": column, "key": name, "name": describe(name), "class": FEATURE_CLASSES[class_of(name)], "gap": gap}
        | {"selected": times[name] / len(models), "first": first[name] / len(models)}
        for column, (name, gap) in enumerate(zip(names, _gaps(findings), strict=True))
    ]
    features.sort(key=lambda each: (-each["selected"], -each["first"], -abs(each["gap"])))
    used = Counter(key for model in models for key in set(map(class_of, model["chosen"])))
    ranked = [{"name": each["name"], "score": each["selected"] if times else each["gap"]} for each in features]
    return {
        "features": features,
        "classes": [
            {"name": FEATURE_CLASSES[key], "selected": used[key] / len(models)}
            for key in findings.plan.options["features"]
        ],
        "size": times.total() / len(models),
        "top": [entry for entry in ranked[:20] if entry["score"]],
        "warnings": _warnings(findings),
    }


DISCOURSE = Method(
    key="discourse",
    title="Discourse measures",
    description="Sentence length, predictability, meaning, coherence and fluency, of which a few are picked stepwise.",
    citation="Elvevåg et al., Journal of Neurolinguistics 2010",
    representations=(STEPWISE, EVERY_FEATURE, OWN_MEASURES),
    classifiers=(FISHER, standard.LOGISTIC, standard.SVM, standard.FOREST),
    evidence=(Evidence("discourse", _summarise, _selections, _held_out_people, figures.selection),),
    options=OPTIONS,
    defaults={"representations": ("stepwise",), "classifiers": ("lda",)},
    for_numbers=(WITHOUT_NEAR, OWN_MEASURES),
)
