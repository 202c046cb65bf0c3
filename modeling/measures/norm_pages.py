"""What the norms tab and a participant's profile show."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet
from scipy import special

from features.extractor import MeasureSet
from modeling.figures import norms as figures
from modeling.figures.base import Figure, thinned
from modeling.figures.measures import captioned
from modeling.measures import norms, sample_values
from modeling.measures.choices import with_unit
from modeling.measures.norms import Comparison, Reference, Scores
from modeling.measures.sample_values import SampleValues
from modeling.representations.table import Table
from modeling.statistics.norms import FEWEST, People
from studies.exports.fields import OLDEST
from studies.models import Participant, Sample, Study
from studies.palette import colour
from studies.participants import visits
from studies.storage.page_cache import cached_until_write

UNUSUAL = 1.6449  # the z-score of the 95th percentile
MOST_IN_A_PROFILE = 100  # measures


class NormQuery(NamedTuple):
    study: Study
    samples: QuerySet[Sample]
    measures: MeasureSet
    reference: Reference


class Cell(NamedTuple):
    group: str
    people: int
    mean: float | None
    below: int
    share_below: float | None
    share_above: float | None


class MeasureLine(NamedTuple):
    measure: str
    column: int
    label: str
    cells: list[Cell]
    unscored: dict[str, int]  # by reason


@dataclass(frozen=True)
class Summary:
    people: Table  # at their first visits
    controls: Table
    codes: list[str]
    scores: Scores
    groups: list[tuple[str, int]]  # each with its place in the palette
    lines: list[MeasureLine]
    description: str
    cause: str  # why there are no lines


class ProfileLine(NamedTuple):
    label: str
    unit: str
    value: float
    z: float | None
    reason: str

    @property
    def percentile(self) -> str:
        percent = 100 * special.ndtr(self.z)
        return "below 1" if percent < 1 else "above 99" if percent > 99 else f"{percent:.0f}"

    @property
    def place(self) -> float:
        """On a scale from −4 to 4."""
        return float(np.clip(0.5 + (self.z or 0) / 8, 0.03, 0.97))

    @property
    def is_unusual(self) -> bool:
        return abs(self.z or 0) > UNUSUAL


class VisitProfile(NamedTuple):
    label: str
    lines: list[ProfileLine]
    reason: str  # if one takes away every z-score


def _load(asked: NormQuery) -> SampleValues:
    return sample_values.load(asked.study, asked.samples, asked.measures, asked.reference.covariates)


def _description(controls: Table, reference: Reference) -> str:
    if reference.table:
        return f"the norms in {reference.table.name}"
    comparison = Comparison(controls, reference)
    alike = [*(["age"] if comparison.by_age else []), *comparison.predictors]
    return f"the study's {len(comparison.controls):,} controls" + (
        f", allowing for {' and '.join(alike)}" if alike else ""
    )


@cached_until_write(4)
def summary(asked: NormQuery) -> Summary:
    """Raises `Unmeasured`."""
    values = _load(asked)
    people, controls = values.take(values.is_first_visit).by_person(), norms.controls_among(values, asked.reference)
    scores = norms.score(people, controls, asked.reference, asked.measures)
    groups = [each for each in asked.study.groups.values_list("name", "position") if each[0] in people.group]
    if "" in people.group:
        groups.append(("", -1))
    sides = {name or "No group": people.group == name for name, _ in groups}
    unscored = np.isfinite(norms.matrix(people)) & np.isnan(scores.z)
    lines = [
        MeasureLine(
            name,
            column,
            asked.measures.label(name),
            [_cell(group, scores.z[side, column]) for group, side in sides.items()],
            dict(Counter(scores.reasons[unscored[:, column], column])),
        )
        for column, name in enumerate(norms.names(people))
        if np.isfinite(scores.z[:, column]).any()
    ]
    cause = "No sample has a value for these measures. The first tab says why."
    if not lines and unscored.any():
        cause = Counter(scores.reasons[unscored]).most_common(1)[0][0].rstrip(".") + "."
    named = [(name or "No group", position) for name, position in groups]
    return Summary(people, controls, values.codes, scores, named, lines, _description(controls, asked.reference), cause)


def _cell(group: str, z: np.ndarray) -> Cell:
    z = z[np.isfinite(z)]
    if not len(z):
        return Cell(group, 0, None, 0, None, None)
    below = int((z < -UNUSUAL).sum())
    return Cell(group, len(z), float(z.mean()), below, below / len(z), float((z > UNUSUAL).mean()))


def plots(asked: NormQuery, line: MeasureLine) -> list[Figure]:
    """One for each language, and each way of obtaining the measure."""
    whole, title = summary(asked), with_unit(asked.measures, line.measure)
    people, controls = (norms.one_column(each, line.column) for each in (whole.people, whole.controls))
    values, z, kinds = norms.matrix(people)[:, 0], whole.scores.z[:, line.column], norms.kind_of(people)
    by_age = bool(np.isfinite(people.age).any())
    ages, drawn = np.minimum(people.age, OLDEST) if by_age else np.zeros(len(people)), []
    for kind in sorted(set(kinds[np.isfinite(z)])):
        groups = []
        for place, (name, position) in enumerate(whole.groups):
            is_shown = (kinds == kind) & np.isfinite(values + ages) & (people.group == ("" if position < 0 else name))
            if len(rows := thinned(np.flatnonzero(is_shown))):
                codes = [whole.codes[person] for person in people.person[rows]]
                notes = [
                    f"{code}, z = {each:.2f}" if np.isfinite(each) else code
                    for code, each in zip(codes, z[rows], strict=True)
                ]
                x = ages[rows].round(1) if by_age else place + np.linspace(-0.25, 0.25, len(rows))
                label = f"{name} (n = {is_shown.sum():,})"
                groups.append(figures.Dots(label, colour(position), x.tolist(), values[rows].tolist(), notes))
        bands = (
            _table_bands(asked, line)
            if asked.reference.table
            else _band(controls.take(norms.kind_of(controls) == kind), asked.reference, len(whole.groups))
        )
        figure = figures.against_age(title, "Age in years" if by_age else "", bands, groups)
        figure["layout"]["xaxis"]["showticklabels"] = by_age
        among = f" ({kind.strip()})" if len(set(kinds)) > 1 else ""
        drawn.append(captioned(figure, [f"The band spans the 5th to 95th percentile of {whole.description}{among}."]))
    return drawn


def _band(controls: Table, reference: Reference, groups: int) -> list[figures.Band]:
    comparison = Comparison(controls.take(np.isfinite(norms.matrix(controls)[:, 0])), reference)
    if len(comparison.controls) < FEWEST:
        return []
    known = comparison.people(comparison.controls)
    ages = np.linspace(known.age.min(), min(known.age.max(), OLDEST), 40)
    average, fitted = People(ages, np.tile(known.others.mean(axis=0), (len(ages), 1))), comparison.norms()
    x = ages if comparison.by_age else np.linspace(-0.5, groups - 0.5, len(ages))
    return [
        figures.Band(
            "Controls", x.tolist(), *(fitted.quantile(average, share)[:, 0].tolist() for share in (0.05, 0.5, 0.95))
        )
    ]


def _table_bands(asked: NormQuery, line: MeasureLine) -> list[figures.Band]:
    assert asked.reference.table
    return [
        figures.Band(
            band.gender, [band.start, band.end], *([band.mean + z * band.sd] * 2 for z in (-UNUSUAL, 0, UNUSUAL))
        )
        for band in asked.reference.table.of(asked.measures, line.measure)
    ]


def profile(asked: NormQuery, participant: Participant) -> dict[str, Any]:
    """Raises `Unmeasured`."""
    values = _load(asked)
    if participant.code not in values.codes:
        return {"profile": []}
    own = values.take(values.table.person == values.codes.index(participant.code)).by_visit()
    controls = norms.controls_among(values, asked.reference)
    scores, numbers, profiles = norms.score(own, controls, asked.reference, asked.measures), norms.matrix(own), []
    for visit in visits.in_order(participant.visits.filter(pk__in=own.person.tolist())):
        row = own.person.tolist().index(visit.pk)
        lines = [
            ProfileLine(
                asked.measures.label(name), asked.measures.unit(name), value, z if np.isfinite(z) else None, reason
            )
            for name, value, z, reason in zip(
                norms.names(own), numbers[row].tolist(), scores.z[row].tolist(), scores.reasons[row], strict=True
            )
            if np.isfinite(value)
        ][:MOST_IN_A_PROFILE]
        reasons = {line.reason if line.z is None else "" for line in lines}
        if lines:
            profiles.append(VisitProfile(visit.label, lines, reasons.pop() if len(reasons) == 1 else ""))
    return {"profile": profiles, "description": _description(controls, asked.reference)}
