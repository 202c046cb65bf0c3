"""A transcript leaves unredacted, so it is logged as an export."""

from pathlib import PurePosixPath
from typing import Any

from django.http import HttpResponse
from django.utils import timezone

from accounts import audit
from accounts.models import User
from language.recognition import weights
from loquela.errors import UserError
from studies.exports import log
from studies.models import Participant, Purpose, Transcription
from studies.transcription import applying, lines, writers

State = Transcription.State


def response(transcription: Transcription, kind: str, by: User) -> HttpResponse:
    if kind not in writers.FORMATS:
        raise UserError(f"The formats are: {', '.join(writers.FORMATS)}.")
    if not transcription.lines:
        raise UserError("This recording has no finished transcript.")
    if applying.is_outdated(transcription):
        raise UserError("The sample's text has been changed elsewhere. Align it with the recording again.")
    chosen, sample = writers.FORMATS[kind], transcription.recording.sample
    person = sample.participant
    suffix = PurePosixPath(transcription.recording.name).suffix.lower()
    document = writers.Document(
        lines=lines.load(transcription.lines),
        participant=transcription.participant,
        language=transcription.language,
        seconds=transcription.seconds,
        name=f"{person.code}-{sample.pk}",
        media=suffix if suffix[1:].isalnum() else "",
        origin=_origin(transcription),
        date=timezone.now().isoformat(timespec="seconds"),
    )
    _log(transcription, chosen.title, by)
    headers = {"Content-Disposition": f'attachment; filename="{document.name}{chosen.suffix}"'}
    return HttpResponse(chosen.write(document), content_type="text/plain; charset=utf-8", headers=headers)


def words(transcription: Transcription, by: User) -> list[dict[str, Any]]:
    if transcription.lines:
        _log(transcription, "JSON", by)
    return lines.as_words(lines.load(transcription.lines))


def _log(transcription: Transcription, title: str, by: User) -> None:
    sample = transcription.recording.sample
    person = Participant.objects.filter(pk=sample.participant_id)
    log.record(sample.participant.study, person, by, f"Transcript ({title})", [Purpose.VOICE])
    audit.record(by, "original.read", sample.participant.study_id, sample)


def _origin(transcription: Transcription) -> str:
    model = weights.short_name(transcription.model)
    if transcription.state == State.ALIGNED:
        return f"The participant's words were written by a person. The times and the other words are by {model}."
    if transcription.state == State.CHECKED:
        return f"Transcribed by {model}, and checked by a person."
    return f"Machine-made by {model}, and not checked."
