"""A synthetic interview, with a file for each speaker.

The Piper voices en_US-john-medium and en_US-ljspeech-medium, both trained on public-domain speech, read `SCRIPT`.
"""

import io
from functools import cache, partial
from pathlib import Path

import av
import numpy as np

from language.audio import RATE
from language.recognition.sound import Sound

FOLDER = Path(__file__).parent
SCRIPT = [
    ("interviewer", "Good morning. How have you been sleeping?"),
    ("participant", "Not very well. I wake up early, and then I walk in the garden."),
    ("interviewer", "Who lives with you at home?"),
    ("participant", "My daughter Margaret lives with me, and she does the cooking."),
    ("interviewer", "What did you do yesterday afternoon?"),
    ("participant", "We went to the market and bought some apples."),
    ("interviewer", "Do you ever forget where you put your keys?"),
    ("participant", "Sometimes I do, but I always find them again."),
    ("interviewer", "And what do you like to read?"),
    ("participant", "I like long books about the history of the sea."),
]


def said_by(speaker):
    return "\n".join(text for name, text in SCRIPT if name == speaker)


@cache
def track(speaker):
    return Sound(partial((FOLDER / f"{speaker}.opus").open, "rb")).stretch(0, 60)[0]


def mixed():
    return track("interviewer") + track("participant")


def encoded(*channels, container="wav", codec="pcm_s16le", picture=False):
    file, layout = io.BytesIO(), "mono" if len(channels) == 1 else "stereo"
    with av.open(file, "w", container) as out:
        video = out.add_stream("mpeg4", 1, width=32, height=32) if picture else None
        stream = out.add_stream(codec, RATE, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.array(channels, np.float32), "fltp", layout)
        frame.sample_rate, frame.pts = RATE, 0
        out.mux([*stream.encode(frame), *stream.encode(None)])
        if video:
            for _ in range(len(channels[0]) // RATE):
                out.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            out.mux(video.encode(None))
    return file.getvalue()
