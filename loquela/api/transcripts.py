from typing import Any, Literal

from django.http import HttpResponse
from ninja import Field, Router, Schema

from language.catalogue import code_of
from language.recognition import weights
from language.recognition.words import MOST_SPEAKERS
from loquela.api.schemas import Number, Slug
from loquela.errors import UserError
from studies import access as rules
from studies.access import Right
from studies.models import Transcription
from studies.transcription import correcting, downloads, finding, lines, starting

router = Router(tags=["transcripts"])
_ONE = "/studies/{study}/samples/{pk}/transcript"


class StartIn(Schema):
    language: str = Field("", description="The sample's, if none is given")
    speakers: int | None = Field(None, ge=1, le=MOST_SPEAKERS, description="Estimated, if none is given")
    trust_language: bool = Field(False, description="Go on even if it sounds like another language")


class ParticipantIn(Schema):
    speaker: str = Field(examples=["Speaker 2"])


class StateOut(Schema):
    sample: int
    state: Transcription.State
    done: int = Field(description="Seconds of sound, of `total`")
    total: int
    error: str
    model: str
    participant: str | None


class WordOut(Schema):
    start: float
    end: float
    text: str
    speaker: str
    confidence: float
    doubt: str


class TranscriptOut(StateOut):
    words: list[WordOut]


def _state(transcription: Transcription) -> dict[str, Any]:
    job, participant = transcription.job, transcription.participant
    return {
        "sample": transcription.recording.sample_id,
        "state": transcription.state,
        "done": job.done if job else 0,
        "total": job.total if job else 0,
        "error": transcription.error,
        "model": weights.short_name(transcription.model),
        "participant": None if participant is None else lines.label(participant),
    }


@router.post("/studies/{study}/transcripts", response={202: list[StateOut]})
def transcribe_all(request: Any, study: Slug) -> Any:
    """Transcribes each of your sites' recordings that has no text."""
    access = rules.to(request.auth, study, Right.CONTRIBUTE)
    return list(map(_state, starting.start_all(access.recordings(), access.user)))


@router.post(_ONE, response={202: StateOut})
def transcribe(request: Any, study: Slug, pk: Number, asked: StartIn) -> Any:
    """Transcribes the recording. If the sample has a text, aligns that with the recording instead."""
    access = rules.to(request.auth, study, Right.CONTRIBUTE)
    started = starting.start(
        finding.sample_of(access, pk),
        access.user,
        language=asked.language and code_of(asked.language),
        speakers=asked.speakers,
        language_is_settled=asked.trust_language,
    )
    return _state(started)


@router.get(_ONE, response=TranscriptOut)
def transcript(request: Any, study: Slug, pk: Number) -> Any:
    """Its progress, and then its words, which are not redacted."""
    access = rules.to(request.auth, study, Right.CONTRIBUTE)
    transcription = finding.transcription_of(access, pk)
    return _state(transcription) | {"words": downloads.words(transcription, access.user)}


@router.post(_ONE + "/participant", response=StateOut)
def choose_participant(request: Any, study: Slug, pk: Number, chosen: ParticipantIn) -> Any:
    access = rules.to(request.auth, study, Right.CONTRIBUTE)
    transcription = finding.transcription_of(access, pk)
    numbers = {lines.label(line["speaker"]): line["speaker"] for line in transcription.lines}
    if chosen.speaker not in numbers:
        raise UserError(f"The speakers are: {', '.join(numbers) or 'not known yet'}.")
    return _state(correcting.choose_participant(transcription, numbers[chosen.speaker], access.user))


@router.get(_ONE + "/file")
def download_transcript(
    request: Any, study: Slug, pk: Number, format: Literal["chat", "textgrid", "elan", "webvtt"] = "chat"
) -> HttpResponse:
    access = rules.to(request.auth, study, Right.CONTRIBUTE)
    return downloads.response(finding.transcription_of(access, pk), format, access.user)
