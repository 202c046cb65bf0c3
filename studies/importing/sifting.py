"""Tell an import's new samples from those that the study already has."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from accounts.cipher import keyed_hash
from studies.formats.records import Record
from studies.formats.values import fold
from studies.importing.corrections import Corrections
from studies.importing.people import Person
from studies.importing.survey import Survey
from studies.models import Purpose, Recording, Sample

MOST_SAMPLES, MOST_CHARACTERS = 5000, 2_000_000  # in one transaction
WITHDRAWN = "this participant has withdrawn or refused consent, so their new samples are not stored. Remove the row."
VOICE_WITHDRAWN = "this participant does not consent to the use of their voice, so the recording is not stored."


@dataclass(slots=True)
class Arrival:
    record: Record
    person: Person
    date: datetime | None
    fingerprint: str
    audio_digest: str = ""
    completes: int = 0  # a sample of the study that has this text, and lacks its recording


def new_samples(survey: Survey, *, stored_at_once: bool) -> Iterator[list[Arrival]]:
    """In batches. Unless each is stored before the next is asked for, all fingerprints are kept in memory."""
    seen: set[int] = set()
    stored: set[int] = set()  # the people who had samples in earlier batches
    corrections = Corrections()
    for part in _parts(survey):
        known = [each.fingerprint for each in part if each.person.existing or each.person.number in stored]
        samples = Sample.objects.filter(fingerprint__in=known)
        held = {fp: (pk, digest) for fp, pk, digest in samples.values_list("fingerprint", "pk", "recording__digest")}
        digests = [each.audio_digest for each in part if each.audio_digest and each.fingerprint in held]
        heard = set(Recording.objects.filter(digest__in=digests).values_list("digest", flat=True))
        new = []
        for arrival in part:
            mark = arrival.audio_digest or arrival.fingerprint
            repeat = mark in (heard if arrival.audio_digest else held) or hash(mark) in seen
            if not repeat and arrival.person.has_withdrawn:
                survey.outcome.note(arrival.record.problem(WITHDRAWN))
                continue
            if not repeat and arrival.audio_digest and Purpose.VOICE in arrival.person.ended:
                survey.outcome.note(arrival.record.problem(VOICE_WITHDRAWN))
                if not arrival.record.text:
                    continue
                arrival.audio_digest, mark = "", arrival.fingerprint
                repeat = mark in held or hash(mark) in seen
            if not repeat:
                seen.add(hash(mark))
                pk, digest = held.get(arrival.fingerprint, (0, None))
                if pk and not digest:
                    arrival.completes, held[arrival.fingerprint] = pk, (pk, mark)
                survey.outcome.people[arrival.person.number] = arrival.person
                new.append(arrival)
            if arrival.person.existing and arrival.record.text:
                again = repeat or bool(arrival.completes)
                corrections.add(arrival.record, arrival.person, arrival.date, arrival.fingerprint if again else "")
            survey.outcome.files[arrival.record.file]["repeats" if repeat else "samples"] += 1
        yield new
        if stored_at_once:
            seen.clear()
            stored.update(each.person.number for each in new)
    for notice in corrections.notices():
        survey.outcome.note(notice)
    survey.outcome.people |= {person.number: person for person in survey.accepted if not person.existing}


def _parts(survey: Survey) -> Iterator[list[Arrival]]:
    part: list[Arrival] = []
    size, zone = 0, timezone.get_current_timezone()
    audio_name = audio_hash = ""
    for record, person in survey.samples():
        if record.audio != audio_name:
            audio_name, audio_hash = record.audio, ""
            if record.audio:
                with survey.reading.contents.recordings.named[record.audio].open() as file:
                    audio_hash = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        date = record.date and (record.date if record.date.tzinfo else record.date.replace(tzinfo=zone))
        who = person.pk or -1 - person.number
        place = (who, fold(record.visit), fold(record.story), date and date.timestamp(), record.order)
        arrival = Arrival(record, person, date, keyed_hash("sample", place, record.text or audio_hash))
        if record.audio:
            arrival.audio_digest = keyed_hash("recording", arrival.fingerprint, audio_hash)
        part.append(arrival)
        size += len(record.text) + 100 * len(record.turns)
        if len(part) == MOST_SAMPLES or size > MOST_CHARACTERS:
            yield part
            part, size = [], 0
    yield part
