"""A fitted model as named numbers, and the arithmetic that scores people with them. Free of Django.

Nothing here is a row about a person. docs/sharing.md gives the same steps in words.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import sparse

from loquela.errors import UserError
from modeling.arrays import Floats, Integers, dense
from modeling.bundles.documents import Name, Record
from modeling.bundles.model_files import readers
from modeling.evaluation.method import Plan
from modeling.fitting.calibration import Calibration, NoCalibration
from modeling.fitting.explaining import DRIVERS
from modeling.records.outputs import Driver, Outputs
from modeling.representations.base import Representation
from modeling.representations.table import Table

Vector = list[float]
Positive = Annotated[float, Field(gt=0)]


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


class Root(Record):
    step: Literal["root"] = "root"

    def fits(self, width: int) -> bool:
        return True

    def apply(self, X: Any, rows: Table) -> Floats:
        return np.sqrt(dense(X))


class Scale(Record):
    """(x − mean) × factor, kept within ± `furthest`. A missing value stays missing."""

    step: Literal["scale"] = "scale"
    mean: Vector
    factor: Vector
    furthest: Positive | None = None
    language: Name | None = None  # applies only to rows in this language

    def fits(self, width: int) -> bool:
        return len(self.mean) == len(self.factor) == width

    def apply(self, X: Any, rows: Table) -> Floats:
        scaled = (dense(X) - self.mean) * self.factor
        if self.furthest:
            scaled = scaled.clip(-self.furthest, self.furthest)
        return scaled if self.language is None else np.where((rows.language == self.language)[:, None], scaled, X)


class Fill(Record):
    """A missing value becomes 0, which after scaling is the training mean."""

    step: Literal["fill"] = "fill"

    def fits(self, width: int) -> bool:
        return True

    def apply(self, X: Any, rows: Table) -> Floats:
        return np.nan_to_num(dense(X))


class Norm(Record):
    """Takes away what one fact about the person predicts: (fact − mean) × slopes. An unknown fact takes nothing."""

    step: Literal["norm"] = "norm"
    fact: Name  # "age", "gender", "language" or a covariate
    level: Name | None = None  # for a category, the fact is 1 at this level and otherwise 0
    mean: float
    slopes: Vector
    within: tuple[float, float] | None = None  # a fact beyond this range counts as at its end
    squared_about: float | None = None  # if given, the term is the square of the fact's distance from this

    def fits(self, width: int) -> bool:
        return len(self.slopes) == width

    def apply(self, X: Any, rows: Table) -> Floats:
        own = {"age": rows.age, "gender": rows.gender, "language": rows.language}
        values = own.get(self.fact, rows.covariates.get(self.fact))
        if values is None or (values.dtype == object) != (self.level is not None):
            return dense(X)
        numbers: Any = values if self.level is None else (values == self.level).astype(float)
        if self.within:
            numbers = numbers.clip(*self.within)
        if self.squared_about is not None:
            numbers = (numbers - self.squared_about) ** 2
        return dense(X) - np.outer(np.nan_to_num(numbers - self.mean), self.slopes)


Step = Annotated[Root | Scale | Fill | Norm, Field(discriminator="step")]


class Prepared(NamedTuple):
    """The features of those people who have a sample of the kind that a part reads. For the others it adds nothing."""

    places: Integers  # among all the people, in order
    X: Any


class Part(Record):
    """One representation's features, the steps that prepare them, and their weights."""

    representation: Name
    counts: bool = False  # whether it reads raw counts, as naive Bayes does
    features: list[Annotated[str, Field(max_length=10_000)]]
    idf: Vector | None = None
    steps: list[Step] = Field(max_length=200)
    weights: list[Vector] = Field(min_length=1, max_length=50)  # one list; with more than two classes, one for each
    intercepts: Vector
    against_the_rest: bool = False  # with more than two classes: whether each score is less the others' log-sum-exp
    # It adds (its score − centre) × share to the model's score.
    centre: Vector
    share: float

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        width = len(self.features)
        _require(0 < width == len(set(self.features)), "the features are none, or repeat")
        _require(self.idf is None or (len(self.idf) == width and min(self.idf) > 0), "idf does not fit the features")
        _require(all(step.fits(width) for step in self.steps), "a step does not fit the features")
        _require(all(len(row) == width for row in self.weights), "the weights do not fit the features")
        _require(len(self.intercepts) == len(self.weights), "the intercepts do not fit the weights")
        return self

    def source(self, plan: Plan) -> Representation:
        for representation in plan.method.representations:
            if representation.key == self.representation and representation.key in plan.options["representations"]:
                return representation
        raise UserError(f'The model has a part "{self.representation}" that this installation lacks. Upgrade Loquela.')

    def reader(self, plan: Plan) -> readers.Reader:
        return readers.Reader(self.source(plan), plan.setup(), self.counts, self.features, self.idf)

    def prepared(self, plan: Plan, samples: Table) -> Prepared:
        rows = self.source(plan).rows(samples, plan.options)
        if not len(rows):
            return Prepared(rows.person, np.zeros((0, len(self.features))))
        X = self.reader(plan).read(rows)
        for step in self.steps:
            X = step.apply(X, rows)
        return Prepared(np.searchsorted(np.unique(samples.person), rows.person), X)

    def scores(self, X: Any) -> Floats:
        raw = X @ np.array(self.weights).T + self.intercepts
        if len(self.centre) == 2:
            raw = np.hstack((-raw, raw))
        elif len(self.centre) > 2 and self.against_the_rest:
            rest = [np.logaddexp.reduce(np.delete(raw, column, axis=1), axis=1) for column in range(raw.shape[1])]
            raw = raw - np.column_stack(rest)
        return (raw - self.centre) * self.share


class Threshold(Record):
    """From scores to probabilities and a decision, as `modeling.fitting.calibration.Calibration` has them."""

    centre: Vector
    spread: Positive
    slope: Positive
    offsets: Vector
    priors: list[Positive]

    def calibration(self) -> Calibration:
        kind = Calibration if len(self.priors) > 1 else NoCalibration
        return kind(np.array(self.centre), self.spread, self.slope, np.array(self.offsets), np.array(self.priors))


class Scorer(Record):
    parts: list[Part] = Field(min_length=1, max_length=50)
    base: float = 0  # to which the parts add
    norms: list[Norm] = Field(default=[], max_length=200)  # of the joined score
    calibration: Threshold

    @property
    def outputs(self) -> int:
        """The number of classes; 1 for a predicted score."""
        return len(self.calibration.priors)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        vectors = [self.calibration.centre, self.calibration.offsets, *(part.centre for part in self.parts)]
        _require(all(len(vector) == self.outputs for vector in vectors), "the classes differ in number")
        _require(all(norm.fits(self.outputs) for norm in self.norms), "the norms do not fit the classes")
        lists = self.outputs if self.outputs > 2 else 1
        _require(all(len(part.weights) == lists for part in self.parts), "the weights do not fit the classes")
        return self

    def score(self, plan: Plan, samples: Table, *, explain: bool) -> dict[int, Outputs]:
        people, calibration = samples.only().by_person(), self.calibration.calibration()
        prepared = [part.prepared(plan, samples) for part in self.parts]
        scores = np.full((len(people), self.outputs), self.base, dtype=float)
        for part, (places, X) in zip(self.parts, prepared, strict=True):
            scores[places] += part.scores(X)
        for norm in self.norms:
            scores = norm.apply(scores, people)
        if not np.abs(scores).max() < 1e100:
            raise UserError("The model gives scores that are no numbers, so its file is damaged.")
        margins = calibration.margins(scores)
        probabilities, decisions = calibration.probabilities(margins), calibration.decisions(margins)
        drivers = self._drivers(plan, prepared, decisions) if explain else {}
        return {
            person: Outputs(
                margins[row].tolist(),
                probabilities[row].tolist(),
                int(decisions[row]),
                priors=self.calibration.priors,
                drivers=drivers.get(row, []),
            )
            for row, person in enumerate(people.person.tolist())
        }

    def _drivers(self, plan: Plan, prepared: list[Prepared], decisions: Integers) -> dict[int, list[Driver]]:
        """By row. A positive weight is towards the cases or a higher score; with more classes, towards the decision."""
        by_row: dict[int, list[Driver]] = defaultdict(list)
        for part, (places, X) in zip(self.parts, prepared, strict=True):
            representation, weights = part.source(plan), np.array(part.weights) * part.share / self.calibration.spread
            if not representation.readable:
                continue
            by_class = np.repeat(weights, self.outputs, axis=0) if len(weights) == 1 else weights - weights.mean(axis=0)
            used = sparse.csr_array(X)
            for row, (place, decision) in enumerate(zip(places.tolist(), decisions[places], strict=True)):
                span = slice(used.indptr[row], used.indptr[row + 1])
                columns = used.indices[span]
                moved = used.data[span] * by_class[decision, columns]
                for n in np.argsort(-np.abs(moved))[:DRIVERS]:
                    feature, each_use = part.features[columns[n]], np.copysign(moved[n], by_class[decision, columns[n]])
                    name = _described(representation, feature)
                    by_row[place].append(Driver(feature=feature, name=name, weight=moved[n], each_use=each_use))
        return {row: sorted(each, key=lambda driver: -abs(driver["weight"]))[:DRIVERS] for row, each in by_row.items()}


def _described(representation: Representation, feature: str) -> str:
    try:
        return representation.describe(feature)
    except (KeyError, ValueError):  # the file names a feature that this installation does not know
        return feature


class LinearModel(Record):
    separate: Literal["none", "gender", "language"]
    scorers: dict[Name, Scorer] = Field(min_length=1)  # by gender or language; "" scores everyone else

    @property
    def parts(self) -> list[Part]:
        return [part for scorer in self.scorers.values() for part in scorer.parts]

    def route(self, samples: Table) -> Iterator[tuple[str, Table]]:
        """Each scorer's name, with the samples that it is to score. A person belongs where their first sample does."""
        people = samples.only().by_person()
        stratum = np.full(len(people), "") if self.separate == "none" else getattr(people, self.separate)
        stratum = np.where(np.isin(stratum, list(self.scorers)), stratum, "")
        for name in np.unique(stratum):
            if name not in self.scorers:
                raise UserError(f"The model has no weights for the {self.separate} of some of these people.")
            yield str(name), samples.take(np.isin(samples.person, people.person[stratum == name]))

    def score(self, plan: Plan, samples: Table, *, explain: bool = False) -> dict[int, Outputs]:
        scores: dict[int, Outputs] = {}
        with np.errstate(all="ignore"):  # a missing value is NaN until it is filled
            for name, own in self.route(samples):
                scores |= self.scorers[name].score(plan, own, explain=explain)
        return dict(sorted(scores.items()))
