"""Recognise a recording a few minutes at a time. Each part stands alone, so work can stop and resume between two."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from language.audio import RATE
from language.catalogue import NAMES
from language.recognition import activity, guards, packing, timbre
from language.recognition.activity import FRAMES_A_SECOND, frames
from language.recognition.packing import Window
from language.recognition.sound import LEVEL_STEP, Samples, Sound, Tracks, overheard
from language.recognition.whisper import Encoded, Whisper
from language.recognition.words import Word
from loquela.errors import UserError

PART_SECONDS = 180
SPEECH = 0.4  # the probability from which a frame counts as speech
SHORTEST_SPEECH = 0.1  # seconds
SKIPPED = 1.5  # seconds of speech without a word, from which they are read again
ENOUGH_FOR_A_LANGUAGE = 5  # seconds of speech


class WrongLanguage(UserError):
    pass


@dataclass(frozen=True)
class Part:
    track: int  # which of the recording's tracks; 0 if the voices are mixed
    start: float
    end: float  # where the next part begins
    last: bool  # of its track
    words: list[Word]
    timbre: NDArray[np.float16]  # of the words' frames
    owners: NDArray[np.int32]  # the word of each of those frames
    voices: NDArray[np.int64]  # for each word, its voice in `activity`, numbered through the part
    outline: NDArray[np.uint8]  # the waveform of all channels, to be drawn

    def stored(self) -> dict[str, Any]:
        return vars(self) | {"words": [astuple(word) for word in self.words]}

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {**stored, "words": [Word(*word) for word in stored["words"]]}
        return cls(**fields)


@dataclass
class Listener:
    whisper: Whisper
    sound: Sound
    tracks: Tracks
    language: str
    language_is_settled: bool = False

    def parts(self, previous: Part | None = None) -> Iterator[Part]:
        """Those that follow `previous`."""
        while previous := self._after(previous):
            yield previous

    def _after(self, previous: Part | None) -> Part | None:
        if previous is None:
            return self._part(0, 0)
        if not previous.last:
            return self._part(previous.track, previous.end)
        return self._part(previous.track + 1, 0) if previous.track + 1 < len(self.tracks.channels) else None

    def _part(self, track: int, start: float) -> Part:
        channels = self.sound.stretch(start, PART_SECONDS)
        mono = self._mono(channels, track)
        voices = activity.voices(mono)
        speech = voices.sum(axis=1) > SPEECH
        seconds, last = len(mono) / RATE, len(mono) < PART_SECONDS * RATE
        windows = list(packing.windows(activity.spans(speech, 2 * packing.MARGIN, SHORTEST_SPEECH), mono))
        if not last and len(windows) > 1:  # the last window is not full, and may end inside a word
            seconds = windows.pop().spans[0][0]
        elif not last and windows and windows[0].spans[-1][1] > seconds - 1 and windows[0].spans[-1][0] > 0:
            seconds = windows[0].spans.pop()[0]
            windows = [window for window in windows if window.spans]
        speech[round(seconds * FRAMES_A_SECOND) :] = False

        words = self._read(windows, mono, speech)
        words += self._read_skipped(words, mono, speech)
        words.sort(key=lambda word: word.start)
        cepstra, owners = timbre.of_words(words, mono)
        guards.flag_gaps(words, speech)
        local = np.array([_local_voice(word, voices) for word in words], np.int64)
        guards.reach_pauses(words, speech)
        for word in words:
            word.start, word.end = round(start + word.start, 2), round(start + max(word.end, word.start + 0.02), 2)
            word.confidence = round(word.confidence, 2)
        outline = _outline(channels.mean(axis=0), len(speech) if last else round(seconds * FRAMES_A_SECOND))
        return Part(track, start, start + seconds, last, words, cepstra, owners, local, outline)

    def _mono(self, channels: Samples, track: int) -> Samples:
        if not self.tracks.channels:
            return channels.mean(axis=0)
        channel = self.tracks.channels[track]
        own = ~overheard(channels, channel, self.tracks.leak)
        gain = np.repeat(np.convolve(np.pad(own, 1), np.ones(3))[2:-2] > 0, LEVEL_STEP)
        return channels[channel] * np.pad(gain, (0, channels.shape[1] - len(gain)))

    def _read(self, windows: list[Window], mono: Samples, speech: guards.Mask, prompted: bool = True) -> list[Word]:
        if not windows:
            return []
        encoded = [self.whisper.encode(_audible(window.sound(mono))) for window in windows]
        self._check_language(encoded)
        readings = self.whisper.read(encoded, self.language, prompted=prompted)
        words = []
        for window, reading in zip(windows, readings, strict=True):
            if not guards.is_invented(reading.words, reading.no_speech):
                placed = [window.placed(word) for word in guards.without_loops(reading.words)]
                words += guards.voiced(placed, speech, self.language)
        return words

    def _read_skipped(self, words: list[Word], mono: Samples, speech: guards.Mask) -> list[Word]:
        """Whisper now and then jumps over a sentence, or stops early."""
        left = np.zeros_like(speech)
        for span in guards.unwritten(words, speech, shortest=0.3):
            left[frames(*span)] = True
        skipped = [
            span
            for span in activity.spans(left, bridged=0.6)
            if left[frames(*span)].sum() > SKIPPED * FRAMES_A_SECOND
            and not any(span[0] < word.start and word.end < span[1] for word in words)
        ]
        return self._read(list(packing.windows(skipped, mono, fullest=20)), mono, left, prompted=False)

    def _check_language(self, windows: list[Encoded]) -> None:
        """Given the wrong language, Whisper translates or babbles, and either reads like a transcript."""
        if self.language_is_settled or windows[0].seconds < ENOUGH_FOR_A_LANGUAGE:
            return
        for window in windows:
            likely = self.whisper.languages(window)
            other = max(likely, key=likely.__getitem__)
            if likely.get(self.language, 0) > 0.01 or likely[other] < 0.8:
                self.language_is_settled = True
                return
        heard, given = (NAMES.get(code, f'"{code}"') for code in (other, self.language))
        raise WrongLanguage(f"The speech seems to be in {heard}, not in {given}.")


def _outline(sound: Samples, count: int) -> NDArray[np.uint8]:
    """Each frame's peak, on a scale that keeps quiet speech visible."""
    step = RATE // FRAMES_A_SECOND
    peaks = np.abs(sound[: count * step]).reshape(count, step).max(axis=1)
    return (255 * np.sqrt(peaks.clip(0, 1))).astype(np.uint8)


def _audible(sound: Samples) -> Samples:
    return sound * np.float32(np.clip(0.1 / (np.abs(sound).max() + 1e-9), 1, 100))


def _local_voice(word: Word, voices: Samples) -> int:
    """-1 where no one voice is clear."""
    within = frames(word.start, word.end)
    size = activity.HEARD_AT_ONCE * FRAMES_A_SECOND
    window = (within.start + within.stop) // 2 // size
    shares = voices[max(within.start, window * size) : min(within.stop, (window + 1) * size)].sum(axis=0)
    if shares.max() <= 0.75 * shares.sum():
        return -1
    return window * activity.VOICES + int(shares.argmax())
