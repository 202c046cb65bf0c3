"""Praat's TextGrid. The long and the short form are the same run of numbers and strings, with or without labels."""

import re

from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.transcripts import tiers
from studies.formats.transcripts.transcript import Line, Transcript

_VALUE = re.compile(r'"((?:[^"]|"")*+)"|(?<![^\s=])([-+]?\d[\d.eE+-]*+)(?!\S)|![^\n]*')


class _Values:
    def __init__(self, text: str) -> None:
        self.text, self.position = text, 0
        self.found = (match for match in _VALUE.finditer(text) if match.lastindex)

    def string(self) -> str:
        return self._next(1).replace('""', '"')

    def number(self) -> float:
        if (number := values.number(self._next(2))) is None:
            raise self._damaged()
        return max(0.0, number)

    def _next(self, group: int) -> str:
        match = next(self.found, None)
        self.position = match.start() if match else len(self.text)
        if not match or match.lastindex != group:
            raise self._damaged()
        return match[group]

    def _damaged(self) -> Unreadable:
        line = self.text.count("\n", 0, self.position) + 1
        return Unreadable("the TextGrid is damaged or cut short here. Save it again from Praat, as a text file.", line)


def read(source: Source) -> Transcript:
    file = _Values(source.text())
    if not file.string().startswith("ooTextFile") or file.string() != "TextGrid":
        raise Unreadable("this is not a TextGrid. Save it again from Praat, as a text file.", 1)
    file.number(), file.number()
    found: dict[str, list[Line]] = {}
    for position in range(1, int(file.number()) + 1):
        kind, name = file.string(), " ".join(file.string().replace('"', "").split())
        name = name if name and name not in found else f"{name or 'tier'} {position}"
        file.number(), file.number()
        for _ in range(int(file.number())):
            if kind == "IntervalTier":
                start, end = file.number(), file.number()
                found.setdefault(name, []).append(Line(name, file.string(), start, end))
            else:  # points, which mark pitch or events
                file.number(), file.string()
    return tiers.transcript_of(found, {}, {})
