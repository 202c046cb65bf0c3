"""A recording as a WAV file that exists only as it is asked for.

Every browser plays it and seeks in it to the sample, whatever was uploaded, and no decoded sound touches the disk.
"""

import struct

import numpy as np

from language.audio import RATE
from language.recognition.sound import Sound
from studies.models import Transcription
from studies.transcription import applying

HEADER, WIDTH = 44, 2  # bytes
MOST_AT_ONCE = 40 * RATE * WIDTH


def size(transcription: Transcription) -> int:
    return HEADER + round(transcription.seconds * RATE) * WIDTH


def read(transcription: Transcription, part: range) -> bytes:
    first, last = max(part.start - HEADER, 0) // WIDTH, max(part.stop - HEADER + 1, 0) // WIDTH
    sound = Sound(*(recording.open for recording in applying.recordings_of(transcription)))
    mono = sound.stretch(first / RATE, (last - first) / RATE).mean(axis=0)
    content = (np.pad(mono, (0, last - first - len(mono))).clip(-1, 1) * 32767).astype("<i2").tobytes()
    if part.start < HEADER:
        return (_header(size(transcription)) + content)[part.start : part.stop]
    return content[(part.start - HEADER) % WIDTH :][: len(part)]


def _header(size: int) -> bytes:
    layout = struct.pack("<IHHIIHH", 16, 1, 1, RATE, RATE * WIDTH, WIDTH, 8 * WIDTH)
    return b"RIFF" + struct.pack("<I", size - 8) + b"WAVEfmt " + layout + b"data" + struct.pack("<I", size - HEADER)
