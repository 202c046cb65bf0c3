"""Published norms, as a table of means and standard deviations by measure and band of ages."""

import hashlib
import io
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations
from typing import IO

from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from features.extractor import MeasureSet
from loquela.errors import UserError
from modeling.models import Resource
from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable, place, quoted
from studies.formats.tables import grids, workbooks
from studies.formats.values import columns
from studies.models import Study
from studies.storage.page_cache import cached_until_write

LARGEST = 2_000_000  # bytes
MOST_BANDS = 500  # of one measure
_OPTION = "norms"
_HEADERS = {
    "measure": ("measure", "variable", "medida"),
    "age_from": ("agefrom", "from", "agemin", "minage"),
    "age_to": ("ageto", "to", "agemax", "maxage"),
    "mean": ("mean", "m", "media"),
    "sd": ("sd", "standarddeviation", "de", "dp"),
    "gender": ("gender", "sex", "genero", "sexo"),
}
_NEEDED = 'a table of norms needs the columns "measure", "age_from", "age_to", "mean" and "sd", and may have "gender".'
_SLACK = 0.005  # years; ages are stored to two decimals


@dataclass(frozen=True)
class Band:
    start: float
    end: float  # not included
    gender: str  # empty for all
    mean: float
    sd: float

    def holds(self, age: float, gender: str) -> bool:
        return self.start - _SLACK <= age < self.end - _SLACK and self.gender in ("", gender)


@dataclass(frozen=True, eq=False)
class NormTable:
    name: str
    bands: dict[str, list[Band]]  # by the measure's name or title, without case or punctuation

    def of(self, measures: MeasureSet, name: str) -> list[Band]:
        return self.bands.get(_key(name)) or self.bands.get(_key(measures.label(name)), [])


def read(name: str, content: bytes) -> NormTable:
    if len(content) > LARGEST:
        raise UserError(f"{name} is larger than {LARGEST // 10**6} MB, which is too large for a table of norms.")
    listed: dict[str, list[tuple[Band, float]]] = defaultdict(list)
    line = None
    try:
        source = Source(name, len(content), lambda: io.BytesIO(content))
        sheets = grids.of(source, lambda cells: len(_columns(cells)), workbooks.Room())
        grid = next((each for each in sheets if _columns(each.headers).keys() >= _HEADERS.keys() - {"gender"}), None)
        if grid is None:
            raise Unreadable(_NEEDED)
        places = _columns(grid.headers)
        for line, cells in grid.rows():  # noqa: B007
            if isinstance(cells, Unreadable):
                raise cells
            typed = {key: cells[at] if at < len(cells) else "" for key, at in places.items()}
            listed[_key(typed["measure"])].append(_band(typed))
        line = None
        if not listed:
            raise Unreadable("it has no rows.")
        return NormTable(name, {measure: _settled(measure, bands) for measure, bands in listed.items()})
    except Unreadable as error:
        raise UserError(f"{place(name, line)}: {error}") from None


def _key(measure: str) -> str:
    """What stands in brackets tells "Jitter (local)" from "Jitter (RAP)"."""
    return columns.key(measure.replace("(", " ").replace(")", " "))


def _columns(headers: list[str]) -> dict[str, int]:
    keys = [columns.key(header) for header in headers]
    return {name: keys.index(key) for name, spellings in _HEADERS.items() for key in spellings if key in keys}


def _band(typed: dict[str, str]) -> tuple[Band, float]:
    """And the length of its last age: 3;11 lasts a month, 3.9 a tenth of a year, and 69 a year."""
    start, end = values.age(typed["age_from"]), values.age(typed["age_to"])
    mean, sd = values.number(typed["mean"]), values.number(typed["sd"])
    if start is None or end is None or end < start:
        raise Unreadable(f"the ages {quoted(typed['age_from'])} to {quoted(typed['age_to'])} are no range of years.")
    if mean is None or sd is None or sd <= 0:
        raise Unreadable("the mean and the standard deviation must be numbers, and the latter above 0.")
    gender = typed.get("gender", "")
    if values.is_missing(gender) or values.fold(gender) in ("all", "both", "any"):
        gender = ""
    last = 1 / 12 if ";" in typed["age_to"] else 1 if end.is_integer() else 0.1 if round(end, 1) == end else 0.01
    return Band(start, end, gender and values.gender(gender), mean, sd), last


def _settled(measure: str, listed: list[tuple[Band, float]]) -> list[Band]:
    """Bands are written as 60 to 69 and 70 to 79, or as 60 to 70 and 70 to 80."""
    if len(listed) > MOST_BANDS:
        raise Unreadable(f"{quoted(measure)} has more than {MOST_BANDS} rows.")
    starts = {band.start for band, _ in listed}
    they_touch = any(band.end in starts and band.end > band.start for band, _ in listed)
    bands = [band if they_touch else replace(band, end=band.end + last) for band, last in listed]
    for first, second in combinations(bands, 2):
        if first.gender == second.gender and min(first.end, second.end) - max(first.start, second.start) > 0.02:
            raise Unreadable(f"two rows of {quoted(measure)} cover the age {max(first.start, second.start):g}.")
    return sorted(bands, key=lambda band: (not band.gender, band.start))


@cached_until_write(16)
def stored(study: Study) -> NormTable | None:
    resource = study.resources.filter(option=_OPTION).last()
    if resource is None:
        return None
    with resource.open() as file:
        return read(resource.name, file.read())


def store(study: Study, name: str, file: IO[bytes], by: Actor) -> None:
    """It takes the place of the study's earlier table."""
    content = file.read(LARGEST + 1)
    table = read(name, content)
    resource = Resource(study=study, option=_OPTION, name=name, digest=hashlib.sha256(content).hexdigest())
    resource.write(io.BytesIO(content))
    with transaction.atomic():
        study.resources.filter(option=_OPTION).delete()
        resource.save()
        audit.record(by, "norms.upload", study.pk, study, measures=len(table.bands))
