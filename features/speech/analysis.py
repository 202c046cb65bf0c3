"""From a recording to the statistics of each of its sentences. A bad recording gives faults, never an exception."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import IO

import numpy as np

from features.speech import quality
from features.speech.families import SENTENCE_FEATURES, Acoustics
from features.speech.faults import FAULTS, at_import
from features.speech.sentences import sentences
from features.speech.signal.signals import HOP, STEP, decibels
from features.speech.survey import Survey, survey
from features.speech.utterance import Utterance, Voice
from language.audio import Audio, Span, Undecodable
from studies.formats.records import Turn

FITTED_ON = 40  # seconds of speech, from all over the recording
LEAST_SENTENCE_VOICING = 0.1  # seconds; a cough or a door has less


def analyse(
    open_file: Callable[[], IO[bytes]], turns: Sequence[Turn] = (), channel: str = "mix", fault: str = ""
) -> Acoustics:
    acoustics: Acoustics = {
        "sentences": np.empty((0, len(SENTENCE_FEATURES)), np.float32),
        "spans": [],
        "faults": at_import(fault, turns),
        "properties": {},
        "voice": {},
        "container": "",
    }
    if acoustics["faults"]:
        return acoustics
    try:
        audio = Audio(open_file, channel)
        surveyed = survey(audio)
    except Undecodable as error:
        acoustics["faults"]["unreadable"] = str(error)
        return acoustics
    acoustics["container"], acoustics["properties"] = audio.coding.container, quality.properties(audio.coding, surveyed)
    acoustics["faults"].update(
        [*quality.of_the_file(audio.coding, surveyed), *quality.of_the_turns(turns, surveyed.duration)]
    )
    if not _withheld(acoustics).all():
        _measure(audio, surveyed, turns, acoustics)
    if (withheld := _withheld(acoustics)).all():
        acoustics["sentences"], acoustics["spans"] = acoustics["sentences"][:0], []
    acoustics["sentences"][:, withheld] = np.nan
    return acoustics


def _measure(audio: Audio, surveyed: Survey, turns: Sequence[Turn], found: Acoustics) -> None:
    spans, threshold = sentences(surveyed.levels, turns)
    (own, voiced), properties = np.zeros((2, len(surveyed.levels)), dtype=bool), found["properties"]
    for start, end in spans:
        own[round(start / STEP) : round(end / STEP)] = True
    rows = np.empty((len(spans), len(SENTENCE_FEATURES)), np.float32)
    if spans:
        speech = surveyed.levels[own & (surveyed.levels > threshold)]
        level = float(decibels(np.mean(10 ** (speech.astype(float) / 10))))
        properties |= {"Speech level (dBFS)": level, "Clipped share": min(surveyed.clipped / (len(speech) * STEP), 1)}
        if voice := Voice.fit(audio.excerpts(_sampled(spans)), level, threshold, properties["Bandwidth (Hz)"]):
            found["voice"] = asdict(voice)
            for span, excerpt in zip(spans, audio.excerpts(spans), strict=True):
                utterance = Utterance(excerpt, voice)
                pitch = utterance.pitch
                if pitch.stretches and pitch.voiced.sum() * STEP >= LEAST_SENTENCE_VOICING:
                    rows[len(found["spans"])] = utterance.features()
                    found["spans"].append(span)
                    voiced[round(span[0] / STEP) + pitch.centres[pitch.voiced] // HOP] = True
    found["sentences"] = rows[: len(found["spans"])]
    properties |= quality.background(surveyed, threshold, (own | (surveyed.levels <= threshold)) & ~voiced)
    if (seconds := voiced.sum() * STEP) < quality.LEAST_VOICING:
        needed = f"at least {quality.LEAST_VOICING} s is needed"
        found["faults"]["unvoiced"] = f"The participant's voice is heard for {seconds:.2f} s, and {needed}."
    else:
        found["faults"].update(quality.of_the_sound(audio.coding, properties))


def _sampled(spans: list[Span]) -> list[Span]:
    total = sum(end - start for start, end in spans)
    return spans[:: int(np.ceil(total / FITTED_ON))]


def _withheld(found: Acoustics) -> np.ndarray:
    lost = frozenset().union(*(FAULTS[fault].withholds for fault in found["faults"]))
    return np.array([name in lost for name in SENTENCE_FEATURES])
