"""WebVTT and SRT, with speakers as Zoom (`Name: text`) and Teams (`<v Name>text`) write them."""

import html
import re

from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.transcripts import documents
from studies.formats.transcripts.transcript import Line, Transcript, without_remarks

_TIMING = re.compile(r"((?:\d+:){1,2}\d+(?:[.,]\d+)?) *--> *((?:\d+:){1,2}\d+(?:[.,]\d+)?)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)? ([^<>]*)>")
_TAG = re.compile(r"<[^<>]*>")
_WORD_TIME = re.compile(r"<\d\d:[\d:.]+><c>")
_NOT_A_CUE = ("WEBVTT", "NOTE", "STYLE", "REGION")


def read(source: Source) -> Transcript:
    text = source.text()
    transcript = Transcript()
    cues = _cues(text, transcript)
    if not cues and not text.lstrip().startswith("WEBVTT"):
        raise Unreadable("it has no cue with times such as 00:00:01 --> 00:00:04. Export the captions again.", 1)
    rolling = bool(_WORD_TIME.search(text))  # automatic captions repeat the line before as they scroll
    named = not _VOICE.search(text) and documents.is_dialogue([_plain(payload[0]) for _, _, payload in cues if payload])
    speaker = previous = ""
    for start, end, payload in cues:
        said: list[tuple[str, list[str]]] = []
        for raw in payload:
            for index, part in enumerate(_VOICE.split(raw)):
                if index % 2:
                    speaker = " ".join(html.unescape(part).split())
                    continue
                part = _plain(part)
                if named and (labelled := documents.labelled(part)):
                    speaker, part = labelled
                if part and not (rolling and part == previous):
                    if not said or said[-1][0] != speaker:
                        said.append((speaker, []))
                    said[-1][1].append(previous := part)
        transcript.lines += [Line(who, without_remarks(" ".join(parts)), start, end) for who, parts in said]
    return transcript


def _plain(raw: str) -> str:
    return html.unescape(_TAG.sub("", raw)).strip().removeprefix("- ").removeprefix(">> ")


def _cues(text: str, transcript: Transcript) -> list[tuple[float | None, float | None, list[str]]]:
    cues: list[tuple[float | None, float | None, list[str]]] = []
    lines = [line.strip() for line in text.split("\n")]
    payload: list[str] | None = None  # of the block that is being read
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), start=1):
        if timing := _TIMING.match(line[:100]):
            cues.append((values.seconds(timing[1]), values.seconds(timing[2]), payload := []))
        elif not line:
            payload = None
        elif "-->" in following and "-->" not in line and (payload is None or line.isdigit()):
            continue  # the cue's identifier
        elif payload is not None and "-->" not in line:
            payload.append(line)
        else:
            payload = []
            if not line.startswith(_NOT_A_CUE) and (cues or "-->" in line):
                transcript.faults.append(
                    (number, "this cue's times cannot be read, and it was left out. Correct them.")
                )
    return cues
