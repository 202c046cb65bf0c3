"""Evidence: the measures, words and tags in which the classes differ, among people who are alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse, stats

from features.text.tags import TAGS, describe
from features.text.words import NGRAMS
from loquela.errors import UserError
from modeling.arrays import Floats, Integers, Names, dense
from modeling.evaluation import likeness
from modeling.evaluation.method import Evidence, Findings
from modeling.evaluation.targets.sentences import facts_in_words
from modeling.records.estimate import Z, estimate
from modeling.representations.base import Representation
from modeling.representations.counts import RawCounts
from modeling.representations.norms import Normed
from modeling.representations.scaling import Descriptors
from modeling.representations.table import PROSE, SOUND, Table
from modeling.statistics.auc import classes_ranked
from modeling.statistics.differences import false_discovery_rates
from studies.exports.masking import SMALLEST_SHOWN

SHOWN, FEWEST_SHOWN = 12, 5  # of each kind; a shorter list is filled up with leads
STEADY = 0.75  # the share of held-out folds that must show the same direction
FALSE_DISCOVERIES, LEAD_LEVEL = 0.05, 0.05
MOST_EXAMINED = 200  # of each kind, the strongest


@dataclass(frozen=True)
class _Values:
    """Some features of the people who have them."""

    kind: str
    people: Integers
    matrix: Any  # a rate per 1,000 for words and tags; NaN where a measure is missing
    names: Names
    describe: Callable[[str], str] = str
    source: str = ""


def what_differs(measures: Sequence[Representation]) -> Evidence:
    """Of those `measures` that a run reads, and of its words and tags if it reads them."""

    def summarise(findings: Findings) -> dict[str, Any] | None:
        plan, cohort = findings.plan, findings.cohort
        facts = likeness.held_equal(cohort, plan.covariates)
        if len(set(cohort.people.language)) > 1:
            facts["language"] = cohort.people.language
        read = [_measured(each, findings) for each in plan.representations if each in measures]
        read += _counted(cohort.samples)
        features = []
        for kind in ("word", "measure", "tag"):
            tested = [_Tested(each, findings, facts) for each in read if each and each.kind == kind]
            features += _shown(tested)
        for number, feature in enumerate(features):
            feature["number"] = number
        holding = sorted((each for each in features if each["holds"]), key=lambda each: -abs(each["g"]["value"]))
        top = [{"name": each["name"], "score": each["g"]["value"]} for each in holding[:20]]
        return {"features": features, "held_equal": facts_in_words(list(facts)), "top": top}

    return Evidence("differs", summarise)


def _measured(representation: Representation, findings: Findings) -> _Values | None:
    rows = representation.rows(findings.cohort.samples, findings.plan.options)
    transformer = representation.build(findings.plan.setup())
    transformer = transformer.inner if isinstance(transformer, Normed) else transformer
    try:
        matrix = transformer.fit_transform(rows, findings.cohort.y[rows.person])
    except (ValueError, UserError):  # the panel of parts says why
        return None
    names = transformer.get_feature_names_out()
    return _Values("measure", rows.person, matrix, names, representation.describe, representation.title)


def _counted(samples: Table) -> list[_Values | None]:
    counted: list[_Values | None] = []
    for kind, extractor, readable in (("word", NGRAMS, samples.kind != SOUND), ("tag", TAGS, samples.kind == PROSE)):
        if extractor.key not in samples.columns:
            continue
        people = samples.only([extractor]).take(readable).by_person()
        try:
            common = RawCounts(extractor, min_people=SMALLEST_SHOWN).fit(people)
        except ValueError:  # nothing is used by enough people to be shown
            continue
        totals = people.words if kind == "word" else people[extractor].matrix.sum(axis=1)
        rates = sparse.csc_array(sparse.diags_array(1000 / np.maximum(totals, 1)) @ common.transform(people))
        counted.append(_Values(kind, people.person, rates, common.names_, str if kind == "word" else describe))
    return counted


class _Tested:
    """Each feature's least-squares difference between a class and the rest, with the facts held equal."""

    def __init__(self, values: _Values, findings: Findings, facts: Mapping[str, Any]) -> None:
        self.values, self.findings, cohort = values, findings, findings.cohort
        self.y = cohort.y[values.people]
        self.scores, known = _scores(values.matrix, self.y, len(cohort.classes))
        self.basis = _basis(facts, values.people)
        count = self.scores.shape[1]
        self.label, self.g, self.t = np.zeros(count, dtype=int), np.zeros(count), np.zeros(count)
        # A family counts once, and so does nobody who lacks the measure.
        share = len(np.unique(cohort.people.cv_group[values.people])) / max(len(self.y), 1)
        self.freedom = np.maximum(known * share - self.basis.shape[1] - 1, 1)
        squares = np.asarray((self.scores**2).sum(axis=0)) - ((self.scores.T @ self.basis) ** 2).sum(axis=1)
        for label in classes_ranked(len(cohort.classes)):
            own = self._beyond_facts((self.y == label).astype(float))
            if own @ own < 1:  # the facts give the class away
                continue
            product = self.scores.T @ own
            left = np.maximum(squares - product**2 / (own @ own), 1e-6 * squares + 1e-12)
            t = product / np.sqrt((own @ own) * left / self.freedom) * (known > 0)
            g = t * np.sqrt(len(self.y) / (np.maximum(known, 1) * share * (own @ own)))
            stronger = np.abs(t) > np.abs(self.t)
            self.label[stronger], self.g[stronger], self.t[stronger] = label, g[stronger], t[stronger]
        self.g *= 1 - 3 / (4 * self.freedom + 3)
        tests = len(classes_ranked(len(cohort.classes)))
        self.p = np.where(known > 0, np.minimum(2 * tests * stats.t.sf(np.abs(self.t), self.freedom), 1), np.nan)

    def entry(self, column: int) -> dict[str, Any]:
        values, g, label = self.values, float(self.g[column]), int(self.label[column])
        raw, classes = dense(values.matrix[:, [column]]).ravel(), len(self.findings.cohort.classes)
        reach = Z * np.sqrt((g / self.t[column]) ** 2 + g**2 / (2 * self.freedom[column]))
        return {
            "kind": values.kind,
            "feature": str(values.names[column]),
            "name": values.describe(values.names[column]),
            "source": values.source,
            # With two classes, the one that has more. With several, the one that stands out, and in which direction.
            "label": int(g > 0) if classes == 2 else label,
            "more": classes == 2 or g > 0,
            "g": estimate(g, g - reach, g + reach),
            "size": estimate(abs(g), abs(g) - reach, abs(g) + reach),
            "means": [float(np.nanmean(raw[self.y == each])) for each in range(classes)],
            "folds": self._agreeing(column),
        }

    def _agreeing(self, column: int) -> float:
        """The share of the folds whose held-out people, by themselves, differ in the same direction."""
        own, score = np.full((2, len(self.findings.cohort.y)), np.nan)
        own[self.values.people] = self._beyond_facts((self.y == self.label[column]).astype(float))
        score[self.values.people] = self._beyond_facts(dense(self.scores[:, [column]]).ravel())
        directions = []
        for fold, _ in self.findings.held.folds:
            people = fold.held_out[np.isfinite(own[fold.held_out])]
            if fold.checked and len(people) > 1:
                directions.append(np.sign(np.round((own[people] - own[people].mean()) @ score[people], 9)))
        telling = [each == np.sign(self.g[column]) for each in directions if each]
        return float(np.mean(telling)) if telling else 0.0

    def _beyond_facts(self, values: Floats) -> Floats:
        return values - self.basis @ (self.basis.T @ values)


def _scores(matrix: Any, y: Integers, classes: int) -> tuple[Any, Floats]:
    """What is compared, and how many people have each feature: 0 if some class has too few for an average."""
    if sparse.issparse(matrix):  # the square roots of rates have an even spread
        enough = np.bincount(y, minlength=classes).min() >= SMALLEST_SHOWN
        return matrix.sqrt(), np.full(matrix.shape[1], len(y) if enough else 0)
    known = np.isfinite(matrix)
    enough = np.min([known[y == label].sum(axis=0) for label in range(classes)], axis=0) >= SMALLEST_SHOWN
    usable = np.where(enough, matrix, 0)
    centred = np.nan_to_num(usable - np.nanmean(usable, axis=0))
    spread = np.sqrt((centred**2).sum(axis=0) / np.maximum(known.sum(axis=0), 1))
    varies = spread > 1e-9 * np.abs(np.nan_to_num(usable)).max(axis=0)
    return (centred / np.where(varies, spread, np.inf)).clip(-4, 4), known.sum(axis=0) * (enough & varies)


def _basis(facts: Mapping[str, Any], people: Integers) -> Floats:
    columns = np.ones((len(people), 1))
    if facts:
        described = likeness.as_table(facts).take(people)
        columns = np.hstack((columns, Descriptors(list(described.covariates)).fit_transform(described)))
    return linalg.orth(columns, 1e-8)


def _shown(tested: list[_Tested]) -> list[dict[str, Any]]:
    """Those that hold up after correcting for the number of tests, the strongest first; then a few leads."""
    if not tested:
        return []
    places = [(each, column) for each in tested for column in range(len(each.p))]
    p = np.concatenate([each.p for each in tested])
    q, entries = false_discovery_rates(p), list[dict[str, Any]]()
    for place in np.argsort(p)[:MOST_EXAMINED]:
        holds = bool(q[place] <= FALSE_DISCOVERIES)
        if len(entries) >= (SHOWN if holds else FEWEST_SHOWN) or not (holds or p[place] < LEAD_LEVEL):
            break
        source, column = places[place]
        entry = source.entry(column)
        if entry["folds"] >= STEADY and all(entry["name"] != other["name"] for other in entries):
            entries.append(entry | {"holds": holds})
    return entries
