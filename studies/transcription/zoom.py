"""Zoom saves one meeting several times: as a video, as mixed sound, and perhaps as a file for each speaker."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from studies.models import Recording

_TRACKS_FOLDER = "audio record"
_WHOLE = re.compile(r"(audio\d{9,}|video\d{9,}|audio_only|zoom_\d)\.(m4a|mp4)", re.IGNORECASE)
_TRACK = re.compile(r"audio[^\W\d_].*\d{10,}\.m4a", re.IGNORECASE)
SAME_LENGTH = 1.0  # seconds


@dataclass(frozen=True)
class Interview:
    files: list[Recording]  # to be transcribed together
    copies: list[Recording] = field(default_factory=list)  # the same sound again


def interviews(recordings: Iterable[Recording]) -> Iterator[Interview]:
    """Any recording that is not Zoom's is an interview by itself."""
    by_folder: dict[object, list[Recording]] = defaultdict(list)
    for recording in recordings:
        path, sample = PurePosixPath(recording.name), recording.sample
        if _is_track(recording) or _WHOLE.fullmatch(path.name):
            folder = path.parent.parent if path.parent.name.casefold() == _TRACKS_FOLDER else path.parent
            by_folder[sample.visit_id, sample.story_id, folder].append(recording)
        else:
            yield Interview([recording])
    for together in by_folder.values():
        for meeting in _equally_long(together):
            tracks = list(filter(_is_track, meeting))
            wholes = [recording for recording in meeting if recording not in tracks]
            files = tracks if len(tracks) > 1 or not wholes else wholes[:1]
            yield Interview(files, [recording for recording in meeting if recording not in files])


def _is_track(recording: Recording) -> bool:
    path = PurePosixPath(recording.name)
    return path.parent.name.casefold() == _TRACKS_FOLDER or bool(_TRACK.fullmatch(path.name))


def _equally_long(recordings: list[Recording]) -> Iterable[list[Recording]]:
    from language.audio import Audio  # loads FFmpeg

    meetings: dict[float, list[Recording]] = defaultdict(list)
    for recording in recordings:
        seconds = Audio(recording.open).coding.declared
        meetings[next((known for known in meetings if abs(known - seconds) < SAME_LENGTH), seconds)].append(recording)
    return meetings.values()
