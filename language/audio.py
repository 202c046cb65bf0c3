"""Read a recording in blocks, so that memory does not depend on its length."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import av
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Span = tuple[float, float]  # seconds
RATE = 16_000  # Hz, of what is decoded
BLOCK = 1 << 16
LONGEST = 3 * 3600  # seconds
SHORTEST = 1.0
SILENCE = -80  # dB of full scale
LOWEST_RATE = 6000
# FFmpeg also reads playlists, which would have it open other files and addresses.
_ONLY_AUDIO = {
    "format_whitelist": "wav,w64,flac,mp3,mov,ogg,matroska,aiff,aac,asf,avi,caf,amr",
    "protocol_whitelist": "none",
}
_TELEPHONE_CODECS = ("pcm_alaw", "pcm_mulaw")


class Undecodable(Exception):
    """The message gives the cause and the remedy."""


class TooLong(Undecodable):
    def __init__(self) -> None:
        super().__init__(f"It is longer than {LONGEST // 3600} hours. Upload it in parts.")


@dataclass
class Coding:
    container: str
    codec: str
    rate: int
    channels: int
    lossy: bool
    size: int  # bytes of sound, without a video's picture; known once it has been read to its end
    declared: float  # seconds, or 0 if the file does not say
    damaged: bool


class Audio:
    """One channel of a recording, or the mean of its channels. A mono recording answers for either side."""

    def __init__(self, open_file: Callable[[], IO[bytes]], channel: str = "mix") -> None:
        self._open_file, self.channel = open_file, channel
        with open_file() as file:
            cut = _ends_early(file)
        with self._stream() as stream:
            codec, container = stream.codec_context, stream.container.format.name.split(",")[0]
            exact = codec.name in ("flac", "alac") or codec.name.startswith("pcm_")
            lossy = not exact or codec.name in _TELEPHONE_CODECS
            declared = float((stream.duration or 0) * stream.time_base)
            if container in ("aac", "amr", "asf"):  # a guess from the bit rate, or the length with a lead-in
                declared = 0
            name = codec.codec.canonical_name
            self.coding = Coding(container, name, codec.sample_rate, codec.channels, lossy, 0, declared, cut)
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
                    raise TooLong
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

    def length(self) -> float:
        """In seconds, from the times of its packets. Nothing is decoded, and counting stops beyond `LONGEST`."""
        seconds = 0.0
        with self._stream() as stream:
            unit = float(stream.time_base)
            origin = stream.start_time or 0
            try:
                for packet in stream.container.demux(stream):
                    if packet.pts is not None:
                        seconds = (packet.pts + (packet.duration or 0) - origin) * unit
                    if seconds > LONGEST:
                        break
            except av.FFmpegError:
                self.coding.damaged = True
        return seconds

    def first_sound(self) -> tuple[bool, bool]:
        """Whether anything can be decoded, and whether any channel ever rises above silence."""
        decoded = False
        with self._stream() as stream:
            for _, channels in self._stored(stream, 0):
                decoded = True
                if channels.std(axis=1).max() > 10 ** (SILENCE / 20):
                    return True, True
        return decoded, False

    @contextmanager
    def _stream(self) -> Iterator[Any]:
        with self._open_file() as file:
            try:
                container = av.open(file, "r", container_options=_ONLY_AUDIO, metadata_errors="ignore")
            except av.FFmpegError as error:
                raise Undecodable(
                    "It is not a whole recording in a known format, whatever its name says. Export it again."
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

        size = 0
        try:
            for packet in stream.container.demux(stream):
                size += packet.size
                if not skip or packet.pts is None or packet.pts * packet.time_base >= skip:
                    for decoded in packet.decode():
                        yield from chosen(gatherer.resample(decoded))
        except (av.FFmpegError, ValueError):
            self.coding.damaged = True
        self.coding.size = size
        yield from chosen(gatherer.resample(None))


def fault_of(open_file: Callable[[], IO[bytes]]) -> tuple[str, str]:
    """What is wrong with a recording and what to tell the user, or two empty strings. Decodes up to the first sound."""
    try:
        audio = Audio(open_file)
        seconds = audio.length()
        if seconds > LONGEST:
            raise TooLong
        decoded, heard = audio.first_sound()
    except TooLong as error:
        return "long", str(error)
    except Undecodable as error:
        return "unreadable", str(error)
    if not decoded:
        return "unreadable", "It holds no sound that can be decoded. Export it as WAV or FLAC."
    if seconds < SHORTEST:
        return "short", f"It lasts {seconds:.1f} s, and at least {SHORTEST:.0f} s is needed."
    if not heard:
        return "silent", "It is silent. Check the microphone and the export."
    # Many recorders never close an Ogg stream, and an MP3 without a header declares a guessed length.
    if (audio.coding.damaged and audio.coding.container != "ogg") or audio.coding.declared > 1.1 * seconds + 0.25:
        return "truncated", f"It is cut short or damaged after {seconds:.0f} s. Upload a whole copy."
    return "", ""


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
