"""Read a recording in blocks, so that memory does not depend on its length."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import av
import numpy as np

from features.speech.signal.signals import RATE, Floats

Span = tuple[float, float]  # seconds
BLOCK = 1 << 16
LONGEST = 3 * 3600  # seconds
LOWEST_RATE = 6000
# FFmpeg also reads playlists, which would have it open other files and addresses.
_ONLY_AUDIO = {"format_whitelist": "wav,w64,flac,mp3,mov,ogg", "protocol_whitelist": "none"}
_TELEPHONE_CODECS = ("pcm_alaw", "pcm_mulaw")


class Undecodable(Exception):
    """The message gives the cause and the remedy."""


@dataclass
class Coding:
    container: str
    codec: str
    rate: int
    channels: int
    lossy: bool
    size: int  # bytes
    declared: float  # seconds, or 0 if the file does not say
    damaged: bool


class Audio:
    """One channel of a recording, or the mean of its channels. A mono recording answers for either side."""

    def __init__(self, open_file: Callable[[], IO[bytes]], channel: str = "mix") -> None:
        self._open_file, self.channel = open_file, channel
        with open_file() as file:
            size, cut = file.seek(0, io.SEEK_END), _ends_early(file)
        with self._stream() as stream:
            codec, container = stream.codec_context, stream.container.format.name.split(",")[0]
            exact = codec.name in ("flac", "alac") or codec.name.startswith("pcm_")
            lossy = not exact or codec.name in _TELEPHONE_CODECS
            declared = float((stream.duration or 0) * stream.time_base)
            name = codec.codec.canonical_name
            self.coding = Coding(container, name, codec.sample_rate, codec.channels, lossy, size, declared, cut)
        if self.coding.rate < LOWEST_RATE:
            raise Undecodable(f"Its sampling rate is below {LOWEST_RATE:,} Hz, which is too low for speech.")

    def blocks(self, inspect: Callable[[Any], None] | None = None, skip: float = 0) -> Iterator[tuple[int, Floats]]:
        """Each block at `RATE`, with the number of its first sample. `inspect` sees the channels as they are stored."""
        resampler = av.AudioResampler("dbl", "mono", RATE)
        position = 0
        with self._stream() as stream:
            for number, (time, channels) in enumerate(self._stored(stream, skip)):
                if skip and not number:
                    position = round(time * RATE)
                if position > LONGEST * RATE:
                    raise Undecodable(f"It is longer than {LONGEST // 3600} hours. Upload it in parts.")
                if inspect:
                    inspect(channels)
                mono = av.AudioFrame.from_ndarray(channels.mean(axis=0, dtype=float)[None], "dbl", "mono")
                mono.sample_rate = self.coding.rate
                for frame in resampler.resample(mono):
                    yield position, frame.to_ndarray()[0]
                    position += frame.samples
            for frame in resampler.resample(None):
                yield position, frame.to_ndarray()[0]

    def excerpts(self, spans: Sequence[Span], skip: float = 0) -> Iterator[Floats]:
        """The spans are in order and do not overlap."""
        blocks, position, block = self.blocks(skip=skip), 0, np.empty(0)
        for start, end in spans:
            first, last = round(start * RATE), round(end * RATE)
            excerpt = np.zeros(last - first)
            while True:
                low, high = max(first, position), min(last, position + len(block))
                if low < high:
                    excerpt[low - first : high - first] = block[low - position : high - position]
                if position + len(block) >= last or (following := next(blocks, None)) is None:
                    break
                position, block = following
            yield excerpt

    @contextmanager
    def _stream(self) -> Iterator[Any]:
        with self._open_file() as file:
            try:
                container = av.open(file, "r", container_options=_ONLY_AUDIO, metadata_errors="ignore")
            except av.FFmpegError as error:
                raise Undecodable(
                    "It is not a whole WAV, FLAC, MP3, M4A or Ogg recording, whatever its name says. Export it again."
                ) from error
            with container:
                if not container.streams.audio or not container.streams.audio[0].codec_context:
                    raise Undecodable("It holds no sound that can be decoded. Export it as WAV or FLAC.")
                yield container.streams.audio[0]

    def _stored(self, stream: Any, skip: float) -> Iterator[tuple[float, Any]]:
        """The chosen channels at their own rate, up to the first damage: what follows it would be out of time."""
        gatherer = av.AudioResampler("flt", frame_size=BLOCK)
        side = {"left": 0, "right": min(1, self.coding.channels - 1)}.get(self.channel)
        origin = float((stream.start_time or 0) * stream.time_base)

        def chosen(frames: list[Any]) -> Iterator[tuple[float, Any]]:
            for frame in frames:
                channels = frame.to_ndarray().reshape(frame.samples, -1).T
                picked = channels if side is None else channels[side : side + 1]
                yield (frame.time or 0) - origin, np.nan_to_num(np.ascontiguousarray(picked), posinf=0, neginf=0)

        try:
            for packet in stream.container.demux(stream):
                if not skip or packet.pts is None or packet.pts * packet.time_base >= skip:
                    for decoded in packet.decode():
                        yield from chosen(gatherer.resample(decoded))
        except (av.FFmpegError, ValueError):
            self.coding.damaged = True
        yield from chosen(gatherer.resample(None))


def _ends_early(file: IO[bytes]) -> bool:
    """FFmpeg takes the length of WAV and Ogg from what is there, so it does not notice that they were cut."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    head = file.read(8)
    if head.startswith(b"RIFF"):
        promised = int.from_bytes(head[4:], "little")
        return size < promised < 0x7FFF0000  # a recorder that streams its output writes a huge placeholder
    if head.startswith(b"OggS"):
        file.seek(max(size - (1 << 16), 0))
        page = file.read().rpartition(b"OggS\0")[2]
        closes_the_stream = len(page) > 22 and page[0] & 4
        return not closes_the_stream or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])
    return False
