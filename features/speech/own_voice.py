"""The parts of a recording in which the participant alone is heard."""

from dataclasses import dataclass

from features.extractor import Material
from features.speech import quality
from features.speech.faults import FAULTS, at_import
from features.speech.sentences import sentences
from features.speech.survey import Survey, survey
from language.audio import Audio, Span, Undecodable


@dataclass(frozen=True)
class OwnVoice:
    audio: Audio
    survey: Survey
    spans: list[Span]
    threshold: float  # dB of full scale, above which a frame is speech


def find(sample: Material) -> OwnVoice | str:
    """Or why nothing in the recording may be measured."""
    if faults := at_import(sample.recording_fault, sample.turns):
        return next(iter(faults.values()))
    try:
        audio = Audio(sample.open_recording)
        surveyed = survey(audio)
    except Undecodable as error:
        return str(error)
    checks = [*quality.of_the_file(audio.coding, surveyed), *quality.of_the_turns(sample.turns, surveyed.duration)]
    for fault, message in checks:
        if FAULTS[fault].withholds:
            return message
    spans, threshold = sentences(surveyed.levels, sample.turns)
    return OwnVoice(audio, surveyed, spans, threshold) if spans else "No voice is heard in the recording."
