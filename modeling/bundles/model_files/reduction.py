"""Fit a model from which everything that stems from fewer than five people is kept out. Free of Django."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from features.text.tag_sequences import TAG_SEQUENCES
from features.text.words import NGRAMS, WORDS
from loquela.errors import UserError
from modeling.arrays import Integers, membership
from modeling.bundles.model_files import readers
from modeling.bundles.model_files.linear import Fill, LinearModel, Norm, Part, Root, Scale, Scorer, Step, Threshold
from modeling.classifiers.standardise import Standardise
from modeling.evaluation.method import Plan
from modeling.fitting.calibration import NoCalibration
from modeling.fitting.joint import Weights
from modeling.fitting.model import CandidateSearch, Fitted, Model
from modeling.fitting.norms import Norms
from modeling.representations.columns import Counts
from modeling.representations.counts import users
from modeling.representations.norms import FURTHEST
from modeling.representations.scaling import Descriptors
from modeling.representations.table import STAFF, Table
from studies.exports.masking import SMALLEST_SHOWN

OLDEST = 90  # a greater age is an identifier
LINEAR = ("joint", "logistic", "ridge", "linear-svm", "bayes")  # the keys of classifiers that are one weight a feature
_LOCAL = ("site", *STAFF)  # their levels mean nothing elsewhere, and may be names


def obstacle(plan: Plan) -> str:
    """Why no linear model of this plan can be written; "" if one can."""
    if any(option.parse_file and plan.options[option.name] for option in plan.method.all_options()):
        return "This run reads an uploaded file, which a model file cannot carry. Repeat it without that file."
    for candidate in plan.candidates:
        if not readers.is_portable(candidate.representation, plan.setup()):
            return (
                f'"{candidate.representation.title}" has to keep the training participants\' own texts or values, so '
                "it cannot leave. Use a run of the combined method, which reads the same data and keeps only weights."
            )
    return ""


def keeping_rows(plan: Plan) -> list[str]:
    """The titles of the plan's classifiers that hold people's rows, or cut-offs between single people."""
    return list(dict.fromkeys(each.classifier.title for each in plan.candidates if each.classifier.key not in LINEAR))


def linear_plan(plan: Plan) -> Plan:
    """With only its linear classifiers, or else the method's usual linear one."""
    offered = [key for key in LINEAR if key in {each.key for each in plan.method.classifiers}]
    if not offered:
        raise UserError(f"{plan.method.title} has no linear model. Use a run of the combined method.")
    options = {"classifiers": [key for key in plan.options["classifiers"] if key in LINEAR] or offered[:1]}
    floor = {"min_people": max(plan.options["min_people"], SMALLEST_SHOWN)} if "min_people" in plan.options else {}
    return replace(plan, options={**plan.options, **options, **floor})


def fit(plan: Plan, samples: Table, outcomes: Any, number: int = 0) -> LinearModel:
    """`outcomes` has each person's class or score, and `number` picks the seed."""
    model = Model(plan.spec, _without_rare_words(samples), outcomes[samples.person], plan.setup(number))
    searches = dict(model.own)
    if plan.separate != "language" or not searches:
        searches[""] = model.pooled
    separate: Any = plan.separate
    return LinearModel(separate=separate, scorers={name: _scorer(search) for name, search in searches.items()})


def _without_rare_words(samples: Table) -> Table:
    """Before fitting, so that the other words' weights make up for them. Relatives count once, as they share names."""
    columns = dict(samples.columns)
    for key in columns.keys() & {WORDS.key, NGRAMS.key, TAG_SEQUENCES.key}:
        counts: Any = columns[key]
        common = np.flatnonzero(users(counts, samples.cv_group) >= SMALLEST_SHOWN)
        columns[key] = Counts(counts.matrix[:, common], counts.names[common])
    return replace(samples, columns=columns)


def _scorer(search: CandidateSearch) -> Scorer:
    best, calibration = search.best, search.best.calibration
    parts = []
    for share, fitted in best.members:
        own = fitted.calibration
        centre, spread = (own.centre, own.spread) if best.blend else (np.zeros(search.classes), 1)
        if share and (part := _part(fitted, search.samples, centre.tolist(), share / spread)):
            parts.append(part)
    if not parts:
        raise UserError(f"No feature is shared by {SMALLEST_SHOWN} or more people, so there is nothing to write.")
    first = best.members[0][1].calibration
    return Scorer(
        parts=parts,
        base=first.centre[0] if best.blend and isinstance(first, NoCalibration) else 0,
        norms=_age_norms(best.norms) if best.norms else [],
        calibration=Threshold(
            centre=calibration.centre.tolist(),
            spread=calibration.spread,
            slope=calibration.slope,
            offsets=calibration.offsets.tolist(),
            priors=calibration.priors.tolist(),
        ),
    )


def _age_norms(norms: Norms) -> list[Norm]:
    """A site's offset stays behind, since people elsewhere count as at the average site."""
    if not np.isfinite(norms.age_spread):
        return []
    mean, spread = norms.age_mean, norms.age_spread
    within = outwards(mean + spread * norms.age_range[0], mean + spread * norms.age_range[1])
    return [
        Norm(
            fact="age", within=within, mean=mean + spread * norms.centre[0], slopes=(norms.slopes[0] / spread).tolist()
        ),
        Norm(
            fact="age",
            within=within,
            squared_about=mean,
            mean=spread**2 * norms.centre[1],
            slopes=(norms.slopes[1] / spread**2).tolist(),
        ),
    ]


def outwards(youngest: float, oldest: float, step: int = 1) -> tuple[float, float]:
    """A range of ages whose ends are nobody's own."""
    return min(step * math.floor(youngest / step), OLDEST - step), min(step * math.ceil(oldest / step), OLDEST)


def _part(fitted: Fitted, samples: Table, centre: list[float], share: float) -> Part | None:
    representation, reader = fitted.candidate.representation, readers.innermost(fitted.features.transformer)
    rows = representation.rows(samples, fitted.setup.options)
    kept = _shared_columns(reader.transform(rows), rows.cv_group)
    if not len(kept):
        return None
    weights, intercepts = _weights(fitted.estimator)
    return Part(
        representation=representation.key,
        counts=fitted.candidate.classifier.takes_counts,
        features=[str(name) for name in fitted.feature_names[kept]],
        idf=reader.idf_[kept].tolist() if hasattr(reader, "idf_") else None,
        steps=list(_steps(fitted, rows, kept)),
        weights=weights[:, kept].tolist(),
        intercepts=intercepts.tolist(),
        against_the_rest=len(weights) > 2 and not isinstance(fitted.estimator, Weights),
        centre=centre,
        share=share,
    )


def _shared_columns(X: Any, cv_group: Integers) -> Integers:
    """The terms that enough people use, or the measures that enough have. The mean of one value is that value."""
    present = sparse.csr_array(X != 0 if sparse.issparse(X) else np.isfinite(X), dtype=float)
    groups, owner = np.unique(cv_group, return_inverse=True)
    return np.flatnonzero((membership(owner, len(groups)) @ present > 0).sum(axis=0) >= SMALLEST_SHOWN)


def _weights(estimator: Any) -> tuple[Any, Any]:
    if not hasattr(estimator, "feature_log_prob_"):
        weights = np.atleast_2d(estimator.coef_)
        return weights, np.broadcast_to(estimator.intercept_, len(weights))
    weights, intercepts = estimator.feature_log_prob_, estimator.class_log_prior_
    return (np.diff(weights, axis=0), np.diff(intercepts)) if len(weights) == 2 else (weights, intercepts)


def _steps(fitted: Fitted, rows: Table, kept: Integers) -> Iterator[Step]:
    """What `Features` does, in its order."""
    features, outer = fitted.features, fitted.features.transformer
    if outer is not readers.innermost(outer):
        if outer.root:
            yield Root()
        yield _scale(outer.standardise_, kept, FURTHEST)
        if hasattr(outer, "slopes_"):
            yield from _norms(outer.descriptors_, outer.slopes_[:, kept], rows)
    if within := features.within_language:
        yield _scale(within.all_, kept)
        for code in within.means_:
            mean, spread = within.means_[code][kept], within.spreads_[code][kept]
            yield Scale(mean=mean.tolist(), factor=(1 / spread).tolist(), language=code)
    if features.standardise:
        yield _scale(features.standardise, kept)
        yield Fill()
    if features.regress_out:
        yield from _norms(features.regress_out.descriptors_, features.regress_out.slopes_[:, kept], rows)


def _scale(standardise: Standardise, kept: Integers, furthest: float | None = None) -> Scale:
    return Scale(
        mean=standardise.mean_[kept].tolist(), factor=(1 / standardise.scale_[kept]).tolist(), furthest=furthest
    )


def _norms(descriptors: Descriptors, slopes: Any, rows: Table) -> Iterator[Norm]:
    columns: list[tuple[str, str | None]] = []
    for fact, levels in zip(descriptors.names, descriptors.levels_, strict=True):
        columns += [(fact, None)] if levels is None else [(fact, level) for level in levels]
    scaling = descriptors.standardise_
    for (fact, level), mean, scale, own in zip(columns, scaling.mean_, scaling.scale_, slopes, strict=True):
        values = rows.covariates[fact] if fact in rows.covariates else getattr(rows, fact)
        having = np.isfinite(values) if level is None else values == level
        if fact not in _LOCAL and having.sum() >= SMALLEST_SHOWN and (own / scale).any():
            yield Norm(fact=fact, level=level, mean=mean, slopes=(own / scale).tolist())
