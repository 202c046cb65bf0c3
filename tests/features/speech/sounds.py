"""Synthetic recordings, in any format."""

import io

import av
import numpy as np
from scipy.signal import resample_poly

from features.speech.analysis import analyse
from features.speech.families import SENTENCE_FEATURES
from loquela.example import voices
from loquela.example.voices import RATE, VOWELS, Speaker


def vowel(hertz=120.0, opening=0.4, closing=0.16, formants=VOWELS[2], tract=1.0, seconds=1.25):
    pitch = np.broadcast_to(hertz, round(seconds * RATE)).astype(float)
    sound = voices.radiated(voices.flow(pitch, opening, closing), formants, tract)
    return 0.05 * sound + np.random.default_rng(0).normal(0, 5e-5, len(sound))


def reading(sentences=3, seed=0, **speaker):
    return voices.reading(Speaker(**speaker), sentences, np.random.default_rng(seed))


def encoded(samples, container, codec, rate=RATE, bit_rate=None):
    """A second axis holds two channels."""
    samples = resample_poly(samples, rate, RATE).reshape(-1, samples.ndim).astype(np.float32)
    file, layout = io.BytesIO(), "mono" if samples.shape[1] == 1 else "stereo"
    with av.open(file, "w", container) as out:
        stream = out.add_stream(codec, rate, layout=layout)
        stream.bit_rate = bit_rate or 0
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = rate, 0
        out.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def analysed(sound, turns=(), channel="mix"):
    content = sound if isinstance(sound, bytes) else voices.wav(sound)
    return analyse(lambda: io.BytesIO(content), turns, channel)


def column(found, name):
    return found["sentences"][:, SENTENCE_FEATURES.index(name)]


def median(found, measure):
    return float(np.median(column(found, f"{measure}, median")))
