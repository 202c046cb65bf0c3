"""WebVTT and SRT, whose speakers are voice tags (`<v Name>`) or labels in the text."""

import html
import re

from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.transcripts.transcript import Line, Transcript
from studies.formats.transcripts.typed import dialogue

_TIMING = re.compile(r"((?:\d+:){1,2}\d+(?:[.,]\d+)?) *--> *((?:\d+:){1,2}\d+(?:[.,]\d+)?)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)? ([^<>]*)>")
_TAG = re.compile(r"</?(?:[cibuv]|ruby|rt|lang|font|span|br|\d[\d:.]+)(?:[./ ][^<>]*)?>|\{\\[^{}]*\}")
_WORD_TIME = re.compile(r"<\d\d:[\d:.]+><c>")
_NOT_A_CUE = ("WEBVTT", "NOTE", "STYLE", "REGION")
_Cue = tuple[float | None, float | None, list[str]]


def read(source: Source) -> Transcript:
    text = source.text()
    cues, faults = _cues(text)
    if not cues and not text.lstrip().startswith("WEBVTT"):
        raise Unreadable("it has no cue with times such as 00:00:01 --> 00:00:04. Export the captions again.", 1)
    rolling = bool(_WORD_TIME.search(text))  # automatic captions repeat the line before as they scroll
    lines: list[Line] = []
    speaker = ""
    for start, end, payload in cues:
        for raw in payload:
            for index, part in enumerate(_VOICE.split(raw)):
                part = html.unescape(_TAG.sub("", part)).strip()
                if index % 2:
                    speaker = " ".join(part.split())
                elif part and not (rolling and lines and part == lines[-1].text):
                    lines.append(Line(speaker, part, start, end))
    transcript = dialogue.read(lines)
    transcript.faults = faults
    return transcript


def _cues(text: str) -> tuple[list[_Cue], list[tuple[int, str]]]:
    cues: list[_Cue] = []
    faults = []
    lines = [line.strip() for line in text.split("\n")]
    payload: list[str] | None = None  # of the cue that is being read
    for number, (before, line, after) in enumerate(zip(["", *lines], lines, [*lines[1:], ""], strict=False), start=1):
        if timing := _TIMING.match(line[:100]):
            cues.append((values.seconds(timing[1]), values.seconds(timing[2]), payload := []))
        elif "-->" in line and re.search(r"\d:\d", line[:100]):
            payload = None
            faults.append((number, "this cue's times cannot be read, and it was left out. Correct them."))
        elif not before and line.startswith(_NOT_A_CUE):
            payload = None
        elif "-->" in after and (line.isdigit() or (not before and payload != [])):
            continue  # the cue's identifier
        elif line and payload is not None:  # also after a blank line, which some programs leave within a cue
            payload.append(line)
    return cues, faults
