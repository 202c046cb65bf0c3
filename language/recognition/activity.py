"""Where someone speaks, and where the voice changes, by pyannote's segmentation network.

It hears ten seconds at a time and tells up to three voices apart in them, without knowing them again in the next ten.
Plaquet and Bredin 2023, doi:10.21437/Interspeech.2023-205.
"""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from language.audio import RATE, Span
from language.recognition import weights
from language.recognition.sound import Samples

FRAMES_A_SECOND = 50  # as in Whisper's encoder
HEARD_AT_ONCE = 10  # seconds
VOICES = 3
_STEP, _FIRST_CENTRE = 270, 495  # samples, of the network's own frames
# Its classes are nobody, each voice alone, and each pair.
_IN_CLASS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)


def session(path: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # each core has a worker of its own
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


@cache
def _network() -> Any:
    return session(weights.segmenter())


def voices(sound: Samples) -> Samples:
    """Frames × VOICES: the probability that each is speaking."""
    size, frames = HEARD_AT_ONCE * RATE, len(sound) * FRAMES_A_SECOND // RATE
    centres = (np.arange(HEARD_AT_ONCE * FRAMES_A_SECOND) + 0.5) * RATE / FRAMES_A_SECOND
    nearest = np.round((centres - _FIRST_CENTRE) / _STEP).astype(int)
    heard = [np.empty((0, VOICES), np.float32)]
    for first in range(0, len(sound), size):
        window = sound[first : first + size]
        logits = _network().run(None, {"input_values": np.pad(window, (0, size - len(window)))[None, None]})[0][0]
        heard.append((softmax(logits, axis=1) @ _IN_CLASS)[nearest.clip(0, len(logits) - 1)])
    return np.concatenate(heard)[:frames]


def spans(mask: NDArray[np.bool_], bridged: float = 0, shortest: float = 0) -> list[Span]:
    """The runs of true frames, in seconds. Gaps under `bridged` are closed."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)) / FRAMES_A_SECOND
    joined: list[Span] = []
    for start, end in edges.reshape(-1, 2).tolist():
        if joined and start - joined[-1][1] < bridged:
            start = joined.pop()[0]
        joined.append((start, end))
    return [(start, end) for start, end in joined if end - start >= shortest]


def frames(start: float, end: float) -> slice:
    """At least one."""
    first = max(round(start * FRAMES_A_SECOND), 0)
    return slice(first, max(round(end * FRAMES_A_SECOND), first + 1))
