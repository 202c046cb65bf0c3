"""Ask for recordings to be transcribed, or for a transcript to be aligned with its recording."""

import os
from collections.abc import Iterable, Sequence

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
from studies.transcription import applying, zoom

State = Transcription.State
PRELOAD = ("studies.transcription.recognising",)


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
def start_all(samples: QuerySet[Sample], by: Actor, speakers: int | None = None) -> list[Transcription]:
    """Those of the samples that are untranscribed, and whose participant consents."""
    waiting = untranscribed(samples)
    recordings = Recording.objects.filter(sample__in=waiting).select_related("sample__participant").order_by("pk")
    started = []
    for interview in zoom.interviews(recordings):
        first, *others = interview.files
        person = first.sample.participant
        if consent.permitted(person.study_id, Purpose.VOICE).filter(pk=person.pk).exists():
            started.append(start(first.sample, by, speakers=None if others else speakers, with_files=others))
            for copy in interview.copies:
                applying.set_fault(copy, "duplicate")
    return started


def for_import(batch: Import, sample_ids: Iterable[int]) -> list[Job]:
    """Call once it is published. `sample_ids` are the samples whose recordings it brought, or brought again."""
    started = []
    for part in batched(sorted({*sample_ids, *Sample.objects.filter(batch=batch).values_list("pk", flat=True)})):
        started += start_all(Sample.objects.filter(pk__in=part), batch.user)
    return [transcription.job for transcription in started if transcription.job]
