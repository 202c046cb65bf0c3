"""Each person's measures as z-scores, against the study's controls of their age or against a table of norms."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django.db.models import QuerySet

from features.extractor import MeasureSet, Row
from loquela.errors import UserError
from modeling.arrays import Floats, objects
from modeling.measures import sample_values
from modeling.measures.norm_table import NormTable
from modeling.measures.sample_values import METHOD, SampleValues
from modeling.representations.columns import Measures
from modeling.representations.scaling import Descriptors
from modeling.representations.table import Table
from modeling.statistics.norms import FEWEST, Norms, People, held_out_z
from studies.models import Covariate, Sample, Study

NO_CONTROLS = "No group is marked as the controls. Mark one under Settings."
_TOO_FEW = f"Fewer than {FEWEST} controls have a value to compare with, or theirs are all equal"


@dataclass(frozen=True)
class Reference:
    """What people are compared with."""

    controls: tuple[str, ...]  # the groups' names
    gender: bool = False
    covariates: tuple[Covariate, ...] = ()  # such as years of schooling
    table: NormTable | None = None  # in place of the controls

    @property
    def predictors(self) -> list[str]:
        return [*(["gender"] if self.gender else []), *(covariate.name for covariate in self.covariates)]


@dataclass(frozen=True)
class Scores:
    """Rows × measures."""

    z: Floats
    reasons: np.ndarray  # why a value has no z-score


def control_groups(study: Study) -> tuple[str, ...]:
    return tuple(study.groups.filter(is_control=True).values_list("name", flat=True))


def controls_among(values: SampleValues, reference: Reference, *, by_story: bool = False) -> Table:
    """The controls at their first visits. Each counts once: pooled, or with their first sample of each story."""
    first = values.take(values.is_first_visit & np.isin(values.table.group, reference.controls))
    if not by_story:
        return first.by_person()
    told = zip(first.table.person.tolist(), first.table.story, strict=True)
    firsts = {key: place for place, key in reversed(list(enumerate(told)))}
    return first.table.take(np.array(sorted(firsts.values()), dtype=np.intp))


def score(
    rows: Table, controls: Table, reference: Reference, measures: MeasureSet, *, by_story: bool = False
) -> Scores:
    """Against controls in the same language, whose numbers were obtained in the same way."""
    own = matrix(rows)
    scores = Scores(np.full(own.shape, np.nan), np.full(own.shape, _TOO_FEW, object))
    if reference.table:
        _against_table(rows, reference.table, measures, scores)
        return scores
    if not reference.controls:
        scores.reasons[:] = NO_CONTROLS
    kinds, controls_kinds = (kind_of(each, by_story=by_story) for each in (rows, controls))
    for kind in set(kinds) & set(controls_kinds):
        places = np.flatnonzero(kinds == kind)
        _against_controls(rows.take(places), controls.take(controls_kinds == kind), reference, scores, places)
    return scores


def kind_of(rows: Table, *, by_story: bool = False) -> np.ndarray:
    return rows.language + " " + rows.covariates[METHOD] + (" " + rows.story if by_story else "")


def matrix(rows: Table) -> Floats:
    column: Any = rows.columns["values"]
    return column.matrix


def names(rows: Table) -> list[str]:
    column: Any = rows.columns["values"]
    return column.names.tolist()


def one_column(rows: Table, column: int) -> Table:
    whole: Any = rows.columns["values"]
    return replace(rows, columns={"values": Measures(whole.matrix[:, [column]], whole.names[[column]])})


class Comparison:
    """The controls about whom enough is known, and how anyone is described for a comparison with them."""

    def __init__(self, controls: Table, reference: Reference) -> None:
        self.by_age = bool(np.isfinite(controls.age).any())
        self.predictors = [name for name in reference.predictors if _is_recorded(_fact(controls, name)).any()]
        self.controls = controls.take(self.unknown(controls) == "")
        self._descriptors = (
            Descriptors(self.predictors).fit(self.controls) if self.predictors and self.controls else None
        )

    def unknown(self, rows: Table) -> np.ndarray:
        """For each row, what is needed and not known of it, if anything."""
        lacking = np.full(len(rows), "", dtype=object)
        for name in [*self.predictors, *(["age"] if self.by_age else [])]:
            lacking[~_is_recorded(_fact(rows, name))] = f"Their {name} is not recorded"
        return lacking

    def people(self, rows: Table) -> People:
        others = self._descriptors.transform(rows) if self._descriptors else np.empty((len(rows), 0))
        return People(np.nan_to_num(rows.age) if self.by_age else np.zeros(len(rows)), others)

    def norms(self) -> Norms:
        return Norms(self.people(self.controls), matrix(self.controls))


def _fact(rows: Table, name: str) -> np.ndarray:
    return getattr(rows, name) if name in ("age", "gender") else rows.covariates[name]


def _is_recorded(fact: np.ndarray) -> np.ndarray:
    return fact != "" if fact.dtype == object else np.isfinite(fact)


def _against_controls(rows: Table, every: Table, reference: Reference, scores: Scores, places: np.ndarray) -> None:
    comparison = Comparison(every, reference)
    controls = comparison.controls
    if len(controls) < FEWEST:
        return
    z = held_out_z(
        comparison.people(controls),
        matrix(controls),
        controls.cv_group,
        comparison.people(rows),
        matrix(rows),
        rows.cv_group,
    )
    reasons = scores.reasons[places]

    def withhold(where: np.ndarray, reason: Any) -> None:
        where = np.broadcast_to(where, z.shape)
        z[where], reasons[where] = np.nan, np.broadcast_to(reason, z.shape)[where]

    for name in comparison.predictors:
        if (fact := _fact(rows, name)).dtype == object:
            withhold(~np.isin(fact, _fact(controls, name))[:, None], f"No control has their {name}")
    if comparison.by_age:
        ages = np.where(np.isfinite(matrix(controls)), controls.age[:, None], np.nan)
        youngest, oldest = np.fmin.reduce(ages, axis=0), np.fmax.reduce(ages, axis=0)
        withhold((rows.age[:, None] < youngest) | (rows.age[:, None] > oldest), "Outside the controls' ages")
    unknown = comparison.unknown(rows)[:, None]
    withhold(unknown != "", unknown)
    scores.z[places], scores.reasons[places] = z, reasons


def _against_table(rows: Table, table: NormTable, measures: MeasureSet, scores: Scores) -> None:
    column: Any = rows.columns["values"]
    scores.reasons[:] = "The table of norms does not have this measure"
    for number, name in enumerate(column.names):
        if not (bands := table.of(measures, name)):
            continue
        scores.reasons[:, number] = "The table of norms has no row for their age and gender"
        for place, (age, gender) in enumerate(zip(rows.age.tolist(), rows.gender, strict=True)):
            if band := next((band for band in bands if band.holds(age, gender)), None):
                scores.z[place, number] = (column.matrix[place, number] - band.mean) / band.sd


def z_rows(
    study: Study,
    samples: QuerySet[Sample],
    measures: MeasureSet,
    rows: dict[int, Row],
    by: str = "sample",
    reference: Reference | None = None,
) -> dict[int, Row]:
    """`rows`, which are by "sample" or by "visit", with a z-score or a reason in place of each number.

    `measures` must leave out the postcodes that `rows` leave out.
    """
    reference = reference or Reference(control_groups(study))
    if not reference.controls and not reference.table:
        raise UserError(NO_CONTROLS)
    values, by_story = sample_values.load(study, samples, measures, reference.covariates), by == "sample"
    table = values.table if by_story else values.by_visit()
    keys = (table.sample if by_story else table.person).tolist()
    controls = controls_among(values, reference, by_story=by_story)
    scores = score(table, controls, reference, measures, by_story=by_story)
    scored = {}
    for key, z, reasons in zip(keys, scores.z.tolist(), scores.reasons, strict=True):
        if key in rows:
            cells = dict(zip(names(table), np.where(np.isnan(z), reasons, objects(z)), strict=True))
            scored[key] = cells | {name: value for name, value in rows[key].items() if isinstance(value, str)}
    return scored
