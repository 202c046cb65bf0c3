"""A transcript as CHAT, TextGrid, ELAN or WebVTT."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from xml.etree import ElementTree

import langcodes

from language.recognition.words import Line, bare, is_filler
from studies.transcription.lines import label

Interval = tuple[float, float, str]


@dataclass(frozen=True)
class Document:
    lines: Sequence[Line]
    participant: int | None
    language: str
    seconds: float
    name: str  # of the file, without a suffix
    media: str  # the recording's suffix
    origin: str  # who or what wrote it
    date: str  # in ISO 8601

    @property
    def speakers(self) -> list[int]:
        return sorted({line.speaker for line in self.lines})

    def label(self, speaker: int) -> str:
        if speaker == self.participant:
            return "Participant"
        return "Interviewer" if self.participant is not None and len(self.speakers) == 2 else label(speaker)

    def sentences(self, speaker: int) -> list[Interval]:
        return _apart([(*_span(line), line.text) for line in self.lines if line.speaker == speaker])

    def words(self, speaker: int) -> list[Interval]:
        return _apart([(w.start, w.end, w.text) for line in self.lines if line.speaker == speaker for w in line.words])

    def tiers(self) -> list[tuple[str, list[Interval]]]:
        sentences = [(self.label(speaker), self.sentences(speaker)) for speaker in self.speakers]
        return sentences + [(f"{self.label(speaker)} - words", self.words(speaker)) for speaker in self.speakers]


def _span(line: Line) -> tuple[float, float]:
    return line.words[0].start, max(line.words[0].start + 0.01, *(word.end for word in line.words))


def _apart(intervals: list[Interval]) -> list[Interval]:
    """Praat and ELAN allow neither overlaps nor empty intervals in a tier."""
    apart, earliest = [], 0.0
    for start, end, text in intervals:
        start = max(round(start, 3), earliest)
        earliest = round(max(end, start + 0.005), 3)
        apart.append((start, earliest, text))
    return apart


def chat(document: Document) -> str:
    language = langcodes.Language.get(document.language).to_alpha3()
    known = {"Participant": ("PAR", "Participant"), "Interviewer": ("INV", "Investigator")}
    cast = {n: known.get(document.label(n), (f"SP{n + 1}", "Unidentified")) for n in document.speakers}
    rows = ["@UTF8", "@Begin", f"@Languages:\t{language}"]
    rows.append("@Participants:\t" + ", ".join(f"{code} {role}" for code, role in cast.values()))
    rows += [f"@ID:\t{language}|loquela|{code}|||||{role}|||" for code, role in cast.values()]
    rows += [f"@Media:\t{document.name}, audio", f"@Comment:\t{document.origin}"]
    for line in document.lines:
        spoken = [_chat_word(word.text, document.language) for word in line.words]
        ending = next((mark for mark in "?!" if mark in line.text[-2:]), ".")
        start, end = (round(1000 * time) for time in _span(line))
        words = " ".join(filter(None, spoken)) or "0"
        rows.append(f"*{cast[line.speaker][0]}:\t{words} {ending} \x15{start}_{end}\x15")
    return "\n".join([*rows, "@End", ""])


def _chat_word(text: str, language: str) -> str:
    """Most punctuation is a code in CHAT."""
    if is_filler(text, language):
        return f"&-{bare(text)}"
    return re.sub(r"[^\w'’-]", "", text).strip("-'’")


def textgrid(document: Document) -> str:
    tiers = document.tiers()
    end_of_all = max([round(document.seconds, 3), *(intervals[-1][1] for _, intervals in tiers)])
    rows = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", f"xmax = {end_of_all}"]
    rows += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, intervals) in enumerate(tiers, start=1):
        filled = _with_silences(intervals, end_of_all)
        rows += [f"    item [{number}]:", '        class = "IntervalTier"', f'        name = "{name}"']
        rows += ["        xmin = 0", f"        xmax = {end_of_all}", f"        intervals: size = {len(filled)}"]
        for place, (start, end, text) in enumerate(filled, start=1):
            quoted = text.replace('"', '""')
            rows += [f"        intervals [{place}]:", f"            xmin = {start}", f"            xmax = {end}"]
            rows.append(f'            text = "{quoted}"')
    return "\n".join([*rows, ""])


def _with_silences(intervals: list[Interval], end_of_all: float) -> list[Interval]:
    filled, reached = [], 0.0
    for start, end, text in intervals:
        filled += [(reached, start, ""), (start, end, text)]
        reached = end
    return [interval for interval in [*filled, (reached, end_of_all, "")] if interval[1] > interval[0]]


def elan(document: Document) -> str:
    add = ElementTree.SubElement
    root = ElementTree.Element("ANNOTATION_DOCUMENT", AUTHOR=document.origin, DATE=document.date)
    root.attrib |= {
        "FORMAT": "3.0",
        "VERSION": "3.0",
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
        "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
    }
    header = add(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    media = document.name + document.media
    add(header, "MEDIA_DESCRIPTOR", MEDIA_URL=f"file:///{media}", RELATIVE_MEDIA_URL=f"./{media}", MIME_TYPE="audio/*")
    order, slots, annotations = add(root, "TIME_ORDER"), count(1), count(1)

    def slot(seconds: float) -> str:
        name = f"ts{next(slots)}"
        add(order, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(round(1000 * seconds)))
        return name

    for speaker in document.speakers:
        name = document.label(speaker)
        tier = add(root, "TIER", LINGUISTIC_TYPE_REF="utterance", PARTICIPANT=name, TIER_ID=name)
        for start, end, text in document.sentences(speaker):
            times = {"TIME_SLOT_REF1": slot(start), "TIME_SLOT_REF2": slot(end)}
            aligned = add(add(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", times, ANNOTATION_ID=f"a{next(annotations)}")
            add(aligned, "ANNOTATION_VALUE").text = text
    add(root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID="utterance", TIME_ALIGNABLE="true")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def webvtt(document: Document) -> str:
    blocks = ["WEBVTT", f"NOTE {document.origin}"]
    for line in document.lines:
        start, end = map(_clock, _span(line))
        blocks.append(f"{start} --> {end}\n<v {document.label(line.speaker)}>{html.escape(line.text, False)}</v>")
    return "\n\n".join(blocks) + "\n"


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    write: Callable[[Document], str]


FORMATS = {
    "chat": Format("CHAT", ".cha", chat),
    "textgrid": Format("TextGrid", ".TextGrid", textgrid),
    "elan": Format("ELAN", ".eaf", elan),
    "webvtt": Format("WebVTT", ".vtt", webvtt),
}
