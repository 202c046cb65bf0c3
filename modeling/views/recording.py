"""The recording's panel on a sample's page."""

from typing import Any

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts import audit
from features import cache, tasks
from features.speech.families import SENTENCE_FEATURES, Acoustics
from features.speech.faults import FAULTS, lost_families
from features.speech.measures import ACOUSTICS, CHANNELS
from jobs import liveness
from modeling.figures import recording as figures
from studies import access as rules
from studies.access import Right
from studies.models import Sample
from studies.transcription import finding

# Formants at the full frame rate could be turned back into words, so those who may not listen get every fifth frame.
THINNED = 5
_SHOWN = (
    "Pitch (Hz)",
    "F1 (Hz)",
    "F2 (Hz)",
    "F3 (Hz)",
    "Opening phase (ms)",
    "Closing phase (ms)",
    "Closed phase (ms)",
)
_EXTENSIONS = {
    "wav": ("wav",),
    "flac": ("flac",),
    "mp3": ("mp3",),
    "mov": ("m4a", "mp4"),
    "ogg": ("ogg", "opus", "oga"),
}


def panel(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    sample = access.get(access.samples(Right.ROWS).filter(recording__isnull=False), pk=pk)
    channel = request.GET.get("channel", "mix")
    access.require(channel in CHANNELS)
    audible = access.recordings().filter(pk=pk).exists()
    context: dict[str, Any] = {"access": access, "sample": sample, "audible": audible, "channel": channel}
    if audible:
        context["transcription"] = finding.of_sample(sample)
    bases = list(cache.bases(tasks.usable(access.study.pk, [ACOUSTICS[channel]]).filter(pk=pk)))
    if not bases:
        context["withheld"] = True
    elif (acoustics := next(cache.values(bases, ACOUSTICS[channel]))) is None:
        job = tasks.job_for(access.study.pk, pk, [ACOUSTICS[channel]], waiting="waiting" in request.GET)
        context |= {"job": job, "no_worker": not liveness.any_worker()}
    else:
        audit.record(access.user, "recording.view", access.study.pk, sample)
        context |= _described(sample, acoustics)
        if acoustics["spans"]:
            asked = request.GET.get("sentence", "")
            number = int(asked) if asked.isdecimal() and len(asked) < 9 and int(asked) < len(acoustics["spans"]) else 0
            context |= _drawn(sample, acoustics, channel, number, 1 if audible else THINNED)
    return render(request, "modeling/recording.html", context)


def _described(sample: Sample, found: Acoustics) -> dict[str, Any]:
    properties, extensions = found["properties"], _EXTENSIONS.get(found["container"])
    facts = [
        (name, f"{properties[name]:,.{digits}f}".replace("-", "−"))
        for name, digits in (
            ("Duration (s)", 1),
            ("Sampling rate (Hz)", 0),
            ("Bandwidth (Hz)", 0),
            ("Speech level (dBFS)", 0),
            ("Noise floor (dBFS)", 0),
        )
        if name in properties
    ]
    misnamed = extensions and sample.recording.name.lower().rpartition(".")[2] not in extensions
    return {
        "found": found,
        "facts": facts,
        "channels": CHANNELS if properties.get("Channels", 1) > 1 else {},
        "really": extensions[0].upper() if extensions and misnamed else "",
        "faults": [
            {"title": FAULTS[key].title, "message": message, "families": lost_families(key)}
            for key, message in found["faults"].items()
        ],
    }


def _drawn(sample: Sample, found: Acoustics, channel: str, number: int, every: int) -> dict[str, Any]:
    from features.speech.tracks import tracks  # loads FFmpeg, Praat and numba

    drawn = tracks(sample.recording.open, found, channel, number, every)
    values = dict(zip(SENTENCE_FEATURES, found["sentences"][number].tolist(), strict=True))
    measured = {name: None if np.isnan(value) else value for name, value in values.items()}
    has_cycles = drawn.flow.size and measured["Closing phase (ms), median"] is not None
    return {
        "number": number,
        "span": found["spans"][number],
        "sentence": figures.sentence(drawn, 2 if measured["F3 (Hz), median"] is None else 3),
        "cycles": figures.cycles(drawn) if has_cycles else None,
        "rate": measured["Speaking rate (syllables/s)"],
        "measures": [
            (name, 2 if "(ms)" in name else 0, measured[f"{name}, median"], measured[f"{name}, IQR"]) for name in _SHOWN
        ],
    }
