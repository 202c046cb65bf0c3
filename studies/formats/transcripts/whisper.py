"""The JSON of speech recognisers. Each nests its own way, so the list that says most about the words is looked for."""

import json
import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from typing import Any

from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.transcripts.transcript import Line, Transcript, in_turns, with_word_times
from studies.formats.transcripts.typed import dialogue, stamps

# Keys, without case and underscores, by preference.
_TEXT = ("text", "transcript", "display", "punctuatedword", "word", "content", "value", "sentence", "utterance")
_SPEAKER = ("speakername", "speaker", "speakerlabel", "speakerid", "speakertag", "spk", "role", "who")
_START = ("start", "starttime", "startms", "startoffset", "ts", "from", "begin", "offsetinticks", "offsetmilliseconds")
_END = ("end", "endtime", "endms", "endoffset", "endts", "to", "stop")
_LENGTH = ("durationinticks", "durationmilliseconds", "duration")
_SPANS = ("timestamps", "timestamp")
_ALTERNATIVES = ("alternatives", "nbest")
_NOT_THE_WORDS = re.compile("summar|chapter|highlight|entit|sentiment|topic|intent|translat|categor|safety|token|chars")
_FEWEST_STRAY_WORDS = 3  # of another speaker within a segment; fewer are the noise at its borders
_Lists = dict[tuple[str, ...], list[Line]]  # by the keys that lead to them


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
    lists: _Lists = defaultdict(list)
    _collect(document, (), "", lists)
    spoken = [_once(lines) for lines in lists.values() if any(line.text for line in lines)]
    if not spoken:
        raise Unreadable('this is not a recogniser\'s JSON, whose segments each have a "text". Export it again.', 1)
    most = max(map(_letters, spoken))
    whole = [lines for lines in spoken if _letters(lines) >= 0.6 * most]
    words = max(filter(_are_words, whole), key=_merit, default=[])
    lines = _attributed(max(whole, key=_merit), words, list(lists.values()))
    if _are_words(lines):
        lines = in_turns(stamps.in_seconds(lines))
    else:
        lines = stamps.in_seconds(with_word_times(lines, words))
    transcript = dialogue.read(lines)
    voices = {line.speaker for each in lists.values() for line in each} - {""}
    if len(voices) > 1 and not any(line.speaker for line in transcript.lines):
        transcript.doubt = "the words of several speakers, without saying who said which"
    language = document.get("language") if isinstance(document, dict) else None
    transcript.languages = (language,) if isinstance(language, str) else ()
    return transcript


def _collect(node: Any, path: tuple[str, ...], speaker: str, lists: _Lists) -> None:
    if isinstance(node, list):
        for number, item in enumerate(node):
            _collect(
                item, path, f"channel {number}" if path[-1:] == ("channels",) and len(node) > 1 else speaker, lists
            )
    elif isinstance(node, dict):
        fields = _fields(node)
        line = _line(fields, speaker)
        if line.text or (line.speaker and line.start is not None):
            lists[path].append(line)
        for key, value in fields.items():
            if isinstance(value, list | dict) and not _NOT_THE_WORDS.search(key):
                _collect(value, (*path, key), line.speaker, lists)


def _fields(node: dict[str, Any]) -> dict[str, Any]:
    """With the best alternative and a nested span of time taken in."""
    fields = {key.replace("_", "").lower(): value for key, value in node.items()}
    for key in _ALTERNATIVES:
        if isinstance(options := fields.pop(key, None), list) and options and isinstance(options[0], dict):
            fields |= _fields(options[0])
    for key in _SPANS:
        span = fields.pop(key, None)
        span = list(span.values()) if isinstance(span, dict) else span if isinstance(span, list) else [span]
        fields = dict(zip(("start", "end"), span, strict=False)) | fields if span[:1] != [None] else fields
    return fields


def _line(fields: dict[str, Any], inherited: str) -> Line:
    text = next((fields[key] for key in _TEXT if isinstance(fields.get(key), str)), "")
    speaker = next((fields[key] for key in _SPEAKER if fields.get(key) not in (None, "")), "")
    if isinstance(speaker, dict):
        speaker = speaker.get("name") or speaker.get("id", "")
    start, end, length = (_time(fields, keys) for keys in (_START, _END, _LENGTH))
    if end is None and start is not None and length is not None:
        end = round(start + length, 3)
    return Line(values.name(str(speaker)[:200]) or inherited, text.strip(), start, end)


def _time(fields: dict[str, Any], keys: tuple[str, ...]) -> float | None:
    key = next((key for key in keys if fields.get(key) is not None), "")
    amount = values.seconds(str(fields[key])[:40].removesuffix("s")) if key else None
    per_second = 10**7 if key.endswith("ticks") else 1000 if key.endswith(("ms", "milliseconds")) else 1
    return amount and round(amount / per_second, 3)


def _once(lines: list[Line]) -> list[Line]:
    """Google lists all words again, with their speakers. Tracks that were recognised apart are merged by time."""
    attributed = {(line.start, line.text) for line in lines if line.speaker}
    kept = [line for line in lines if line.text and (line.speaker or (line.start, line.text) not in attributed)]
    return sorted(kept, key=lambda line: line.start or 0) if all(line.start is not None for line in kept) else kept


def _letters(lines: list[Line]) -> int:
    return sum(len(line.text.replace(" ", "")) for line in lines)


def _are_words(lines: list[Line]) -> bool:
    return len(lines) > 1 and sum(" " in line.text for line in lines) <= len(lines) // 20


def _merit(lines: list[Line]) -> tuple[int, bool, bool, int]:
    timed = any(line.start is not None for line in lines)
    return min(len({line.speaker for line in lines} - {""}), 2), timed, not _are_words(lines), len(lines)


def _attributed(lines: list[Line], words: list[Line], lists: list[list[Line]]) -> list[Line]:
    """The words take the place of segments that hold two speakers. Speakers may also be listed apart, by time."""
    runs = [(speaker, list(run)) for speaker, run in groupby(words, key=lambda word: word.speaker)]
    timed = sorted((line for line in lines if line.start is not None), key=lambda line: line.start or 0)
    starts = [line.start or 0 for line in timed]
    for speaker, run in runs:
        around = [timed[bisect_right(starts, word.start + 0.001) - 1] for word in run if word.start and timed]
        if speaker and sum(line.speaker not in ("", speaker) for line in around) >= _FEWEST_STRAY_WORDS:
            return words
    spans = max(lists, key=lambda each: sum(bool(line.speaker and not line.text) for line in each))
    spans = sorted((span for span in spans if span.speaker and not span.text), key=lambda span: span.start or 0)
    if not spans or any(line.speaker for line in lines):
        return lines
    starts = [span.start or 0 for span in spans]
    return [
        line
        if line.start is None
        else replace(
            line, speaker=spans[max(bisect_right(starts, (line.start + (line.end or line.start)) / 2) - 1, 0)].speaker
        )
        for line in words or lines
    ]
