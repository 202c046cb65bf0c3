"""What a person changes: the lines, who the participant is, and whether the transcript has been checked."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Self

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, Field, model_validator

from accounts import audit
from accounts.models import User
from language.recognition.words import DOUBTS, MOST_SPEAKERS, Line, Word
from loquela.errors import UserError
from studies.formats.limits import LONGEST_TEXT
from studies.models import Transcription
from studies.transcription import applying, lines

State = Transcription.State
HAS_LINES = (State.WAITING, State.UNCHECKED, State.CHECKED, State.ALIGNED)
Seconds = Annotated[float, Field(ge=0, le=86_400)]
Token = Annotated[str, Field(pattern=r"^[^\s\x00-\x1f\x7f-\x9f\ufffe\uffff]+$", max_length=500)]


class Conflict(UserError):
    """Someone else has changed what this change was based on."""


class NewLine(BaseModel):
    id: str = Field(pattern=r"^[0-9a-z]{1,40}$")
    speaker: int = Field(ge=0, lt=MOST_SPEAKERS + 2)
    words: list[tuple[Token, Seconds, Seconds, Annotated[float, Field(ge=0, le=1)], str]] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if any(end < start or (doubt and doubt not in DOUBTS) for _, start, end, _, doubt in self.words):
            raise ValueError("a word ends before it starts, or has an unknown doubt")
        return self

    def stored(self) -> lines.Stored:
        words = [Word(unicodedata.normalize("NFC", text), *rest) for text, *rest in self.words]  # type: ignore[arg-type]
        return lines.stored(Line(self.speaker, words), self.id)


class Change(BaseModel):
    """Lines are replaced, never altered. Two people may work at once, until both replace the same line."""

    removed: list[str]
    added: list[NewLine]


def save(transcription: Transcription, change: Change, by: User) -> Transcription:
    with _held(transcription) as held:
        present = {line["id"] for line in held.lines}
        added, removed = {line.id for line in change.added}, set(change.removed)
        if added <= present and not removed & present and (added or held.editor == by):  # it was sent twice
            return held
        if not removed <= present or added & present or len(added) < len(change.added):
            raise Conflict("Someone else has just changed the same line.")
        place = next((number for number, line in enumerate(held.lines) if line["id"] in removed), len(held.lines))
        kept = [line for line in held.lines if line["id"] not in removed]
        kept[place:place] = [line.stored() for line in change.added]
        if sum(len(word[0]) + 1 for line in kept for word in line["words"]) > LONGEST_TEXT:
            raise UserError(f"A transcript can hold at most {LONGEST_TEXT:,} characters.")
        if held.edited is None or held.editor != by:
            _record(held, by, "transcript.correct")
        held.lines = sorted(kept, key=lambda line: line["words"][0][1])
        held.revision, held.edited, held.editor = held.revision + 1, timezone.now(), by
        held.save(update_fields=["lines", "revision", "edited", "editor"])
        return held


def choose_participant(transcription: Transcription, speaker: int, by: User) -> Transcription:
    with _held(transcription) as held:
        if not any(line["speaker"] == speaker for line in held.lines):
            raise UserError("That speaker says nothing in this recording.")
        if held.aligning and speaker != held.participant:
            raise UserError("The participant is the speaker of the uploaded transcript.")
        if held.state == State.WAITING or (held.state == State.CHECKED and speaker != held.participant):
            held.state = State.UNCHECKED
        if speaker != held.participant:
            held.revision += 1
        held.participant, held.confirmed = speaker, True
        applying.apply(held)
        _record(held, by, "transcript.participant")
        return held


def finish(transcription: Transcription, by: User, *, checked: bool, revision: int) -> Transcription:
    """Pass the corrections on to the sample. To call it checked, a person must have seen its latest revision."""
    with _held(transcription) as held:
        if checked and held.participant is None:
            raise UserError("Say first who the participant is.")
        if checked and revision != held.revision:
            raise Conflict("Someone else has changed the transcript meanwhile. Look it over again.")
        if checked and held.state == State.UNCHECKED:
            held.state, held.confirmed, held.editor = State.CHECKED, True, by
            _record(held, by, "transcript.check")
        applying.apply(held)
        return held


def uncheck(transcription: Transcription, by: User) -> Transcription:
    with _held(transcription) as held:
        if held.state == State.CHECKED:
            held.state = State.UNCHECKED
            applying.apply(held)
            _record(held, by, "transcript.uncheck")
        return held


@contextmanager
def _held(transcription: Transcription) -> Iterator[Transcription]:
    with transaction.atomic():
        held = Transcription.objects.select_for_update().filter(pk=transcription.pk, state__in=HAS_LINES).first()
        if held is None:
            raise Conflict("This recording has no finished transcript.")
        if applying.is_outdated(held):
            raise Conflict("The sample's text has been changed elsewhere. Align it with the recording again.")
        yield held


def _record(transcription: Transcription, by: User, action: str) -> None:
    sample = transcription.recording.sample
    audit.record(by, action, sample.participant.study_id, sample)
