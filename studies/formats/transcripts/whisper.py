"""The JSON of Whisper, WhisperX and whisper.cpp."""

import json
from typing import Any

from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.transcripts.transcript import Line, Transcript, without_remarks

_LISTS = ("segments", "transcription", "chunks")


def is_whisper(source: Source) -> bool:
    """Else it is a table, of objects in a list or one a line."""
    with source.lines() as file:
        first, second = file.readline(100_000).strip(), file.readline(100).strip()
    return not first.startswith("[") and not (first.endswith("}") and (second or '"participant"' in first))


def read(source: Source) -> Transcript:
    try:
        document = json.loads(source.text())
    except (ValueError, RecursionError) as error:
        raise Unreadable("the JSON is damaged or cut short. Export it again.", getattr(error, "lineno", 1)) from None
    document = document if isinstance(document, dict) else {}
    segments = next((document[name] for name in _LISTS if isinstance(document.get(name), list)), [document])
    texts = [segment.get("text") or "" if isinstance(segment, dict) else None for segment in segments]
    if not all(isinstance(text, str) for text in texts) or not any("text" in each for each in [document, *segments]):
        raise Unreadable('this is not Whisper\'s JSON, whose "segments" each have a "text". Export it again.', 1)
    language = document.get("language")
    lines = [
        Line(values.name(str(segment.get("speaker", "") or "")), without_remarks(text or ""), *_times(segment))
        for segment, text in zip(segments, texts, strict=True)
    ]
    transcript = Transcript(lines, languages=(language,) if isinstance(language, str) else ())
    if 0 < (unknown := sum(not line.speaker for line in lines)) < len(lines):
        transcript.notices.append(
            f"{unknown:,} of its segments have no speaker, and were not taken as the participant's."
        )
    return transcript


def _times(segment: dict[str, Any]) -> tuple[float | None, float | None]:
    span = segment.get("timestamps") or segment.get("timestamp") or [segment.get("start"), segment.get("end")]
    span = list(span.values()) if isinstance(span, dict) else span
    start, end = span if isinstance(span, list) and len(span) == 2 else (None, None)
    return values.seconds(str(start)), values.seconds(str(end))
