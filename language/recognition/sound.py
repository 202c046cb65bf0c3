"""Any stretch of a recording with all its channels, and whether those channels are a speaker each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import IO, Any

import av
import numpy as np
from numpy.typing import NDArray
from scipy.fft import rfft

from language.audio import LONGEST, RATE, Audio, TooLong

Samples = NDArray[np.float32]
LEVEL_STEP = RATE // 10  # samples to a level
LEAD_IN = 0.5  # seconds that a codec gets to settle after a seek
_FRAME = 400  # samples to a spectrum
APART = 12  # dB by which a speaker's own channel is louder than the others


class _File(Audio):
    def channel_blocks(self, start: float = 0) -> Iterator[Samples]:
        """Channels × samples at `RATE`, from `start` to the end, or to the first damage."""
        with self._stream() as stream:
            origin = stream.start_time or 0
            seeks = start > LEAD_IN
            position = None if seeks else 0
            try:
                if seeks:
                    stream.container.seek(origin + int((start - LEAD_IN) / stream.time_base), stream=stream)
                for frame in _resampled(stream):
                    if position is None:
                        position = round((frame.time - float(origin * stream.time_base)) * RATE)
                    if position > LONGEST * RATE:
                        raise TooLong
                    block = frame.to_ndarray().reshape(frame.samples, -1).T[:, max(round(start * RATE) - position, 0) :]
                    position += frame.samples
                    if block.size:
                        yield np.nan_to_num(block, posinf=0, neginf=0)
            except (av.FFmpegError, ValueError):
                self.coding.damaged = True

    def stretch(self, start: float, seconds: float) -> Samples:
        """Shorter than was asked if the recording ends first."""
        wanted = round(seconds * RATE)
        sound, filled = np.empty((self.coding.channels, wanted), np.float32), 0
        for block in self.channel_blocks(start):
            taken = min(block.shape[1], wanted - filled)
            sound[:, filled : filled + taken] = block[:, :taken]
            filled += taken
            if filled == wanted:
                break
        return sound[:, :filled]


class Sound:
    """A recording. Of several files that were recorded side by side, each becomes one channel."""

    def __init__(self, *open_files: Callable[[], IO[bytes]]) -> None:
        self._files = [_File(open_file) for open_file in open_files]
        self.channels = len(self._files) if len(self._files) > 1 else self._files[0].coding.channels

    @property
    def damaged(self) -> bool:
        """As far as it has been read."""
        return any(file.coding.damaged for file in self._files)

    def seconds(self) -> float:
        return max(file.length() for file in self._files)

    def stretch(self, start: float, seconds: float) -> Samples:
        """Channels × samples. Shorter than was asked if the recording ends first."""
        stretches = [file.stretch(start, seconds) for file in self._files]
        if len(stretches) == 1:
            return stretches[0]
        longest = max(stretch.shape[1] for stretch in stretches)
        return np.stack([np.pad(stretch.mean(axis=0), (0, longest - stretch.shape[1])) for stretch in stretches])


def _resampled(stream: Any) -> Iterator[Any]:
    resampler = av.AudioResampler("flt", rate=RATE, frame_size=RATE)
    for frame in stream.container.decode(stream):
        yield from resampler.resample(frame)
    yield from resampler.resample(None)


def levels(sound: Samples) -> Samples:
    """Each channel's level in dB, ten times a second."""
    count = sound.shape[1] // LEVEL_STEP
    steps = sound[:, : count * LEVEL_STEP].reshape(len(sound), count, LEVEL_STEP)
    return 10 * np.log10(steps.var(axis=2) + 1e-10)


@dataclass(frozen=True)
class Tracks:
    channels: list[int]  # that hold a speaker each; empty if the voices are mixed
    leak: float = 0  # where a channel is this many dB below another, it only overhears that one


def find_tracks(sound: Sound, speakers: int | None = None) -> Tracks:
    """If there are more speakers than tracks, some share one, and only their voices can tell them apart."""
    if speakers == 1 or sound.channels < (speakers or 2):
        return Tracks([])
    minutes = range(0, int(sound.seconds()) + 1, 60)
    measured = np.hstack([levels(sound.stretch(start, 60)) for start in minutes])
    if not measured.size:
        return Tracks([])
    second, first = np.sort(measured, axis=0)[-2:]
    loud = first > np.percentile(first, 99) - 25
    lead, loudest = (first - second)[loud], measured.argmax(axis=0)[loud]
    alone = np.bincount(loudest[lead > APART], minlength=len(measured))
    channels = np.flatnonzero(alone >= max(5, 0.005 * len(lead))).tolist()
    if len(channels) < (speakers or 2) or alone.sum() < 0.6 * len(lead):
        return Tracks([])
    return Tracks(channels, min(float(np.median(lead)) / 2, 25))


def overheard(sound: Samples, channel: int, leak: float) -> NDArray[np.bool_]:
    """For each level step, whether the channel only picks up someone else."""
    measured = levels(sound)
    return measured[channel] < measured.max(axis=0) - leak


def mel_power(sound: Samples, bands: int, hop: int) -> Samples:
    """Frames × bands, as Whisper was trained on."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(sound, _FRAME // 2, mode="reflect"), _FRAME)[::hop][:-1]
    power = np.abs(rfft(frames * np.hanning(_FRAME + 1)[:-1].astype(np.float32))) ** 2
    return power @ _mel_filters(bands).T


@cache
def _mel_filters(bands: int) -> Samples:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, bands + 2)
    corners = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hertz = np.linspace(0, RATE / 2, _FRAME // 2 + 1)
    triangles = [np.interp(hertz, corners[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return (np.array(triangles) * (2 / (corners[2:] - corners[:-2]))[:, None]).astype(np.float32)
