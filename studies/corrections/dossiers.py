"""Read what the study holds about some participants, in a fixed number of queries."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import IO, Any, NamedTuple

from django.db.models import BinaryField, ExpressionWrapper, F, QuerySet

from accounts.cipher import keyed_hash
from studies.corrections.facts import COVARIATE, NAME, Facts, Values, known, prefixed, text_mark
from studies.corrections.names import Names
from studies.models import Participant, Recording, Sample, Visit
from studies.models.people import Statement

_MOSTLY_EMPTY = ("turns", "transcriber", "interviewer", "covariates")


class StoredSample(NamedTuple):
    pk: int
    batch: int | None
    values: Values
    text: str


@dataclass
class Dossier:
    participant: Participant
    facts: Facts
    visits: dict[str, Visit] = field(default_factory=dict)  # by label, as the study spells it
    samples: list[StoredSample] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)  # in the order in which they were made


def load(people: Iterable[int], names: Names) -> list[Dossier]:
    """Of published rows only."""
    rows = Participant.objects.published().filter(pk__in=list(people)).order_by("pk")
    dossiers = {row.pk: Dossier(row, Facts(_of_person(row, names))) for row in rows}
    if not dossiers:
        return []
    labels = {}
    for visit in Visit.objects.published().filter(participant__in=dossiers).order_by("pk"):
        dossier, label = dossiers[visit.participant_id], names.spelled("visit", visit.label)
        labels[visit.pk], dossier.visits[label] = label, visit
        dossier.facts.visits[label] = _of_visit(visit, dossier.participant, names)
    _add_samples(Sample.objects.published().filter(participant__in=dossiers), dossiers, labels, names)
    for statement in Statement.objects.published().filter(participant__in=dossiers).order_by("pk"):
        dossiers[statement.participant_id].statements.append(statement)
    return list(dossiers.values())


def sound_hash(file: IO[bytes]) -> str:
    return keyed_hash("sound", hashlib.file_digest(file, "sha256").hexdigest())  # type: ignore[call-overload]


def _of_person(person: Participant, names: Names) -> Values:
    values = {
        "site": names.by_number["site"][person.site_id],
        "id": person.local_id,
        "group": names.by_number["group"][person.group_id],
        **{name: getattr(person, name) for name in ("gender", "age", "family", "split")},
    }
    to_redact = prefixed(NAME, dict.fromkeys(person.known_names, True))
    return known(values | prefixed(COVARIATE, person.covariates) | to_redact)


def _of_visit(visit: Visit, person: Participant, names: Names) -> Values:
    values = prefixed(COVARIATE, visit.covariates)
    if visit.label:
        values["date"] = visit.date and visit.date.isoformat()
        if visit.assessed or visit.group_id:
            values["group"] = names.by_number["group"][visit.group_id or person.group_id]
    return known(values)


def _add_samples(samples: QuerySet[Sample], dossiers: dict[int, Dossier], labels: dict[int, str], names: Names) -> None:
    sounds = {row.sample_id: _sound_of(row) for row in Recording.objects.filter(sample__in=samples)}
    # An import stores one ciphertext for all its empty values of a field, so few of these need decrypting.
    column: Any = Sample._meta.get_field("turns")
    decrypted = cache(column.from_db_value)
    encrypted = [ExpressionWrapper(F(name), BinaryField()) for name in _MOSTLY_EMPTY]
    plain = ("pk", "batch", "participant", "visit", "story", "date", "order", "language", "original")
    stories = names.by_number["story"]
    for row in samples.order_by("pk").values_list(*plain, *encrypted):
        pk, batch, person, visit, story, date, order, language, text = row[:9]
        turns, transcriber, interviewer, covariates = map(decrypted, map(bytes, row[9:]))
        values = sample_values(
            labels[visit], stories[story], date and date.timestamp(), order, transcriber, interviewer
        )
        values["language"] = language
        if text:
            values["text"] = text_mark(text, turns)
        if pk in sounds:
            values["recording"] = sounds[pk]
        if covariates:
            values |= prefixed(COVARIATE, covariates)
        dossiers[person].samples.append(StoredSample(pk, batch, values, text))
        dossiers[person].facts.samples[pk] = values


def sample_values(
    visit: str, story: str, date: float | None, order: int | None, transcriber: str, interviewer: str
) -> Values:
    """Spelled out, since it runs for every post."""
    values: Values = {}
    if visit:
        values["visit"] = visit
    if story:
        values["story"] = story
    if date is not None:
        values["date"] = date
    if order is not None:
        values["order"] = order
    if transcriber:
        values["transcriber"] = transcriber
    if interviewer:
        values["interviewer"] = interviewer
    return values


def _sound_of(recording: Recording) -> str:
    if not recording.sound_hash:
        with recording.open() as file:
            recording.sound_hash = sound_hash(file)
        Recording.objects.filter(pk=recording.pk).update(sound_hash=recording.sound_hash)
    return recording.sound_hash
