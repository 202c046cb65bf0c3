"""Which row of an uploaded table belongs to a sample."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef, Q

from features.extractor import Extractor, Source
from features.models import FeatureRow, FeatureTable
from features.tables.extractor import name_of
from loquela.errors import UserError
from studies.models import Sample

# A sample that only stands for a row of features, whose text or recording is not in the study.
STAND_IN = Q(digest="", redacted__isnull=False, recording__isnull=True)


def values(samples: Sequence[int], extractor: Extractor) -> list[dict[str, float] | None]:
    """For each of these samples, in order; None where the table has no row for it."""
    listed = Sample.objects.filter(pk__in=samples)
    places = {pk: place for pk, *place in listed.values_list("pk", "participant", "visit", "story")}
    stored = FeatureRow.objects.filter(table__name=name_of(extractor), participant__in=listed.values("participant"))
    listed_rows = stored.values_list("participant", "visit", "story", "values")
    rows: dict[tuple[int | None, ...], dict[str, float]] = {tuple(key): row for *key, row in listed_rows}

    def row_of(person: int, visit: int, story: int | None) -> dict[str, float] | None:
        keys = ((person, visit, story), (person, visit, None), (person, None, story), (person, None, None))
        return next((rows[key] for key in keys if key in rows), None)

    return [row_of(*places[pk]) if pk in places else None for pk in samples]


def has_row(extractors: Iterable[Extractor]) -> Q:
    """For samples: one of these extractors' tables has a row for it."""
    rows = FeatureRow.objects.filter(
        Q(visit=None) | Q(visit=OuterRef("visit")),
        Q(story=None) | Q(story=OuterRef("story")),
        table__name__in=_names(extractors),
        participant=OuterRef("participant"),
    )
    return Q(Exists(rows))


def marks_a_visit(extractors: Sequence[Extractor]) -> Q:
    """For samples: those that decide which visit is a person's first. An earlier scan must not displace texts."""
    if all(extractor.source is Source.TABLE for extractor in extractors):
        return has_row(extractors)
    return ~STAND_IN


def changed_since(study_id: int, extractors: Iterable[Extractor], time: datetime | None) -> bool:
    """Whether a table that these extractors read has been corrected or removed."""
    names = _names(extractors)
    if not names or time is None:
        return False
    return FeatureTable.objects.filter(study=study_id, name__in=names, changed__lte=time).count() < len(names)


def require(study_id: int, extractors: Iterable[Extractor]) -> None:
    """Refuses extractors that read a table which the study lacks."""
    if not (wanted := _names(extractors)):
        return
    stored = names_in(study_id)
    if not stored:
        raise UserError("The study has no table of features. Add one under Upload, or with ingest --features.")
    if lacking := wanted.difference(stored):
        raise UserError(f'The study has no table of features "{min(lacking)}". It has: {", ".join(stored)}.')


def names_in(study_id: int) -> list[str]:
    return list(FeatureTable.objects.filter(study=study_id).values_list("name", flat=True))


def _names(extractors: Iterable[Extractor]) -> set[str]:
    return {name_of(extractor) for extractor in extractors if extractor.source is Source.TABLE}
