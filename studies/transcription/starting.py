"""Ask for recordings to be transcribed, or for a transcript to be aligned with its recording."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.audit import Actor
from jobs import queue
from jobs.batches import batched
from jobs.models import Job
from loquela.errors import UserError
from studies import consent
from studies.models import Import, Purpose, Recording, Sample, Transcription
from studies.transcription import applying

State = Transcription.State
PRELOAD = ("studies.transcription.recognising",)
_ZOOM_TRACKS = "audio record"  # the folder in which Zoom saves a file for each speaker
_ZOOM_TRACK = re.compile(r"audio\D.*\d{6,}\.m4a", re.IGNORECASE)


def untranscribed(samples: QuerySet[Sample]) -> QuerySet[Sample]:
    """The readable recordings that have no text, and that are part of no transcription."""
    alone = samples.filter(recording__isnull=False, recording__transcription=None, recording__track_of=None)
    return alone.filter(digest="", redacted__isnull=False, recording__fault__in=["", applying.SHARED, "truncated"])


@transaction.atomic
def start(
    sample: Sample,
    by: Actor,
    *,
    language: str = "",
    speakers: int | None = None,
    language_is_settled: bool = False,
    with_files: Sequence[Recording] = (),
) -> Transcription:
    """Transcribe, or align if the sample has a text that is worth keeping. A stopped job goes on where it was."""
    sample = Sample.objects.select_for_update().get(pk=sample.pk)
    study = sample.participant.study_id
    if not consent.permitted(study, Purpose.VOICE).filter(pk=sample.participant_id).exists():
        raise UserError("Transcribing needs the participant's consent to the use of their voice.")
    if Transcription.objects.filter(files=sample.recording).exclude(recording=sample.recording).exists():
        raise UserError("This file is one speaker's part of another recording, and is transcribed with it.")
    earlier = Transcription.objects.filter(recording=sample.recording).first()
    if earlier and earlier.state == State.WORKING:
        return earlier
    if earlier and earlier.editor_id and not applying.is_outdated(earlier):
        raise UserError("Someone has corrected this transcript, and transcribing it again would lose their work.")
    is_untouched = earlier is not None and not earlier.aligning and not applying.is_outdated(earlier)
    asked = Transcription(
        recording=sample.recording,
        model=settings.RECOGNISER,
        language=language or sample.language,
        speakers=speakers,
        aligning=bool(sample.original) and not is_untouched,
    )
    files = {recording.pk for recording in with_files or (earlier.files.all() if earlier else [])}
    if earlier and earlier.state == State.STOPPED and not with_files and _same_request(earlier, asked):
        asked = earlier
    elif earlier:
        earlier.delete()
    asked.state, asked.error, asked.text_hash = State.WORKING, "", applying.text_hash(sample.original)
    asked.language_is_settled |= language_is_settled
    asked.save()
    if files:
        asked.files.set(files | {sample.recording.pk})
    asked.job = queue.enqueue("transcribe", study, lock=_lane(study, asked.pk), transcription=asked.pk)
    asked.save(update_fields=["job"])
    audit.record(by, "transcript.align" if asked.aligning else "transcript.start", study, sample)
    return asked


def _same_request(one: Transcription, other: Transcription) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in ("model", "language", "speakers", "aligning"))


def _lane(study: int, pk: int) -> str:
    """Jobs take turns, so without lanes a hundred recordings would all be finished last."""
    return f"transcribe:{study}:{pk % (2 * (settings.WORKERS or os.cpu_count() or 1))}"


@transaction.atomic
def start_all(samples: QuerySet[Sample], by: Actor) -> list[Transcription]:
    """Those of the samples that are untranscribed, and whose participant consents."""
    waiting = untranscribed(samples)
    recordings = Recording.objects.filter(sample__in=waiting).select_related("sample__participant").order_by("pk")
    started = []
    for first, *others in _interviews(recordings):
        person = first.sample.participant
        if consent.permitted(person.study_id, Purpose.VOICE).filter(pk=person.pk).exists():
            started.append(start(first.sample, by, with_files=others))
    return started


def for_import(batch: Import) -> list[Job]:
    """Call once it is published. It covers the people whom the upload names, even if it brought nothing new."""
    started = []
    for people in batched(batch.changes["people"]):
        started += start_all(Sample.objects.published().filter(participant__in=people), batch.user)
    return [transcription.job for transcription in started if transcription.job]


def _interviews(recordings: Iterable[Recording]) -> Iterable[list[Recording]]:
    """Each recording alone, except that Zoom's files for the speakers of one meeting go together."""
    together: dict[object, list[Recording]] = defaultdict(list)
    for recording in recordings:
        path, sample = PurePosixPath(recording.name), recording.sample
        if path.parent.name.casefold() == _ZOOM_TRACKS or _ZOOM_TRACK.fullmatch(path.name):
            together[sample.participant_id, sample.visit_id, path.parent, _length(recording)].append(recording)
        else:
            together[recording.pk].append(recording)
    return together.values()


def _length(recording: Recording) -> int:
    """In seconds, as its header has it. Zoom makes a meeting's files equally long."""
    from language.audio import Audio  # loads FFmpeg

    return round(Audio(recording.open).coding.declared)
