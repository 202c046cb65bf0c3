"""Write the participant's share of a transcription to their sample, from where it is redacted and analysed."""

from collections import defaultdict, deque
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.cipher import keyed_hash
from language.recognition import weights
from language.recognition.words import Line
from studies.formats.records import Turn
from studies.formats.transcripts import exchange
from studies.models import Recording, Sample, Transcription
from studies.models.samples import MACHINE
from studies.review import redacting
from studies.transcription import lines as stored_lines

State = Transcription.State
SHARED = "shared"  # a recording's fault: it holds another voice, and nothing says when
IDLE = timedelta(minutes=5)


def text_hash(text: str) -> str:
    return keyed_hash("transcription", text)


def is_outdated(transcription: Transcription) -> bool:
    """Whether the sample's text has since been changed in another way, which must not be overwritten."""
    return text_hash(transcription.recording.sample.original) != transcription.text_hash


def apply(transcription: Transcription) -> None:
    """Call in a transaction that holds the transcription's row. Saves it."""
    transcription.edited = None
    if transcription.participant is None:
        for recording in recordings_of(transcription):
            set_fault(recording, SHARED)
    else:
        _move_to_own_file(transcription)
        _write(transcription)
    transcription.save()


def apply_idle() -> None:
    """Corrections reach the analysis even if the editor was just closed."""
    idle = Transcription.objects.filter(edited__lt=timezone.now() - IDLE)
    for pk in idle.values_list("pk", flat=True):
        with transaction.atomic():
            transcription = idle.select_for_update().filter(pk=pk).first()
            if transcription and not is_outdated(transcription):
                apply(transcription)


def recordings_of(transcription: Transcription) -> list[Recording]:
    return list(transcription.files.order_by("pk")) or [transcription.recording]


def clear(sample: Sample) -> None:
    sample.original, sample.turns, sample.transcriber = "", [], ""
    redacting.restart(sample)


def _move_to_own_file(transcription: Transcription) -> None:
    """With a file for each speaker, the text joins the participant's, and the others' are never measured."""
    files = recordings_of(transcription)
    own_file = dict(enumerate(transcription.speaker_files)).get(transcription.participant or 0)
    own = next((recording for recording in files if recording.pk == own_file), transcription.recording)
    if own != transcription.recording and not own.sample.original:
        if transcription.recording.sample.original:
            clear(transcription.recording.sample)
        transcription.recording = own
    for recording in files:
        if recording != transcription.recording:
            set_fault(recording, SHARED)


def _write(transcription: Transcription) -> None:
    recording, lines = transcription.recording, stored_lines.load(transcription.lines)
    sample = Sample.objects.select_for_update().get(pk=recording.sample_id)
    text = "\n".join(line.text for line in lines if line.speaker == transcription.participant)
    sample.turns = [vars(turn) for turn in _turns(transcription, lines, sample)]
    if transcription.state == State.UNCHECKED:
        sample.transcriber = MACHINE + weights.short_name(transcription.model)
    elif transcription.state == State.CHECKED and sample.transcriber.startswith(MACHINE):
        sample.transcriber = f"member {transcription.editor_id}"
    if text != sample.original:
        sample.original = text
        redacting.restart(sample)
    else:  # the review of its redaction still holds
        sample.set_redacted(sample.redacted)
        sample.save()
    recording.sample, transcription.text_hash = sample, text_hash(text)
    set_fault(recording, "", [(turn["own"], turn["start"], turn["end"]) for turn in sample.turns])


def _turns(transcription: Transcription, lines: list[Line], sample: Sample) -> list[Turn]:
    """What a transcriber marked and coded stays with each line that is still as they wrote it."""
    earlier: dict[str, deque[dict[str, Any]]] = defaultdict(deque)
    texts = [" ".join(text.split()) for text in sample.original.split("\n")]
    for text, turn in zip(texts, (turn for turn in sample.turns if turn["own"]), strict=False):
        earlier[text].append(turn)
    marks, sides = [], []
    for line in lines:
        own = line.speaker == transcription.participant
        before = earlier[line.text].popleft() if own and earlier[line.text] else {}
        coding = {name: value for name, value in (before.get("coding") or {}).items() if name != "unchecked"}
        if transcription.state == State.UNCHECKED:
            coding["unchecked"] = True
        marks.append(before.get("marks"))
        sides.append((own, line.text, coding or None))
    return [
        Turn(
            speaker="Participant" if own else stored_lines.label(line.speaker),
            own=own,
            start=line.words[0].start,
            end=max(word.end for word in line.words),
            marks=marked,
            word_times=[(word.start, word.end) for word in line.words],
            coding=coded,
        )
        for line, (own, _, _), marked, coded in zip(lines, sides, marks, exchange.codings(sides), strict=True)
    ]


def set_fault(recording: Recording, fault: str, times: object = None) -> None:
    """A new digest makes its acoustic measures stale."""
    if recording.fault in ("", SHARED):
        recording.fault = fault
    recording.digest = keyed_hash("recording", recording.path, recording.fault, times)
    recording.save(update_fields=["fault", "digest"])
