"""The job that transcribes or aligns one recording. Each part is saved as it is recognised."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from jobs.attempt import Attempt, Next
from language.audio import LONGEST, TooLong, Undecodable
from language.recognition import speakers, whisper
from language.recognition.listening import Listener, Part
from language.recognition.sound import Sound, Tracks, find_tracks
from language.recognition.words import Conversation
from loquela.errors import UserError
from studies import consent
from studies.models import Purpose, Sample, Transcription
from studies.transcription import aligning, applying, lines

State = Transcription.State


def run(attempt: Attempt) -> Next | None:
    try:
        return _run(attempt)
    except Transcription.DoesNotExist:  # erased, or deleted with its sample
        return None
    except Undecodable as error:
        raise UserError(f"The recording cannot be read. {error}") from error


def _run(attempt: Attempt) -> Next | None:
    with _current(attempt) as transcription:
        recordings = applying.recordings_of(transcription)
    sound = Sound(*(recording.open for recording in recordings))
    if transcription.tracks is None:
        attempt.progress(0, 0, "Preparing the recogniser")
        seconds = sound.seconds()
        if seconds > LONGEST:
            raise TooLong
        tracks = find_tracks(sound, transcription.speakers)
        with _current(attempt) as transcription:
            transcription.seconds, transcription.tracks = seconds, asdict(tracks)
            if len(recordings) > 1:
                transcription.speaker_files = [recordings[channel].pk for channel in tracks.channels]
            transcription.save()
    tracks = Tracks(**transcription.tracks)
    listener = Listener(
        whisper.load(transcription.model), sound, tracks, transcription.language, transcription.language_is_settled
    )
    latest = transcription.parts.order_by("pk").last()
    total = transcription.seconds * max(len(tracks.channels), 1)
    if not latest:
        attempt.progress(0, round(total), "Recognising speech")
    for part in listener.parts(Part.load(latest.content) if latest else None):
        with _current(attempt) as transcription:
            transcription.parts.create(content=part.stored())
            transcription.language_is_settled = listener.language_is_settled
            transcription.damaged |= sound.damaged
            transcription.save()
            attempt.progress(round(part.track * transcription.seconds + part.end), round(total), "Recognising speech")
        if attempt.turn_is_over:
            return Next()
    attempt.progress(round(total), round(total), "Telling the speakers apart")
    _finish(attempt, transcription, by_track=bool(tracks.channels))
    return None


def _finish(attempt: Attempt, transcription: Transcription, by_track: bool) -> None:
    parts = [Part.load(part.content) for part in transcription.parts.order_by("pk").iterator()]
    heard = speakers.conversation(parts, by_track, transcription.speakers)
    with _current(attempt) as transcription:
        if applying.is_outdated(transcription):
            raise UserError("The sample's text was changed meanwhile. Start again to align the new text.")
        transcription.outline = b"".join(part.outline.tobytes() for part in parts if part.track == 0)
        transcription.seconds, transcription.distinct = parts[-1].end, heard.distinct
        transcription.parts.all().delete()
        if not heard.lines:
            transcription.state = State.EMPTY
            transcription.save()
        elif transcription.aligning:
            _align(transcription, heard)
        else:
            _take(transcription, heard)
        attempt.finish()


def _align(transcription: Transcription, heard: Conversation) -> None:
    sample = transcription.recording.sample
    timed, transcription.participant = aligning.aligned(sample.original, heard.lines)
    transcription.lines, transcription.confirmed = list(map(lines.stored, timed)), True
    transcription.state = State.UNCHECKED if sample.is_machine_made else State.ALIGNED
    applying.apply(transcription)


def _take(transcription: Transcription, heard: Conversation) -> None:
    participant = lines.sure_participant(heard)
    transcription.lines = list(map(lines.stored, heard.lines))
    Sample.objects.filter(recording__in=applying.recordings_of(transcription)).update(language=transcription.language)
    transcription.recording.sample.refresh_from_db()
    if participant is not None:
        transcription.state, transcription.participant = State.UNCHECKED, participant
    else:
        transcription.state = State.WAITING
        if transcription.recording.sample.original:  # from an earlier try
            applying.clear(transcription.recording.sample)
            transcription.text_hash = applying.text_hash("")
    applying.apply(transcription)


@contextmanager
def _current(attempt: Attempt) -> Iterator[Transcription]:
    """Its row, for a short transaction, as long as the participant consents."""
    with attempt.writing():
        transcription = Transcription.objects.select_for_update().get(
            pk=attempt.params["transcription"], job=attempt.job
        )
        person = transcription.recording.sample.participant
        if not consent.permitted(person.study_id, Purpose.VOICE).filter(pk=person.pk).exists():
            raise UserError("The participant no longer consents to the use of their voice.")
        yield transcription
