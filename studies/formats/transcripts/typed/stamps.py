"""Time stamps in any usual spelling."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from language.audio import LONGEST
from studies.formats.transcripts.transcript import Line

_FULL = r"\d\d?(?::\d\d?:|;\d\d;)\d\d?(?:[.,]\d{1,7}|[:;-]\d{1,3}(?!:?\d))?|\d{1,3}:\d\d[.,]\d{1,7}"
_CLOCK = rf"(?:{_FULL}|\d{{1,3}}:\d\d(?:-\d(?!:?\d))?|\d\d\.\d\d\.\d\d(?:[.,]\d{{1,3}})?)"
_UNITS = (
    r"(?:(?:\d\d?h ?)?\d{1,3}(?:min|m|['′]) ?\d\d?(?:\.\d{1,3})?(?:sec|s|[\"″])?|\d{1,8}(?:\.\d{1,7})? ?(?:ms|sec|s))"
)
_DECIMAL = r"\d{1,5}\.\d{1,7}"
_UNTIL = r"\s{0,3}(?:-{1,2}>|[-–—→,/]|to)\s{0,3}"
_NOON = r"\s?[AaPp]\.?[Mm]\b"
_OF_THE_DAY = rf"(?:\d{{1,4}}[/.-]\d\d?[/.-]\d{{1,4}},? {_CLOCK}(?:{_NOON})?|{_CLOCK}{_NOON})"
# Both ends of a span are spelled alike, so that the "2.5 miles" after a stamp stays speech.
_SPAN = (
    rf"(?:{_OF_THE_DAY}|(?:{_FULL})\s{{1,3}}(?:{_FULL})|{_CLOCK}(?:{_UNTIL}{_CLOCK})?|{_UNITS}(?:{_UNTIL}{_UNITS})?"
    rf"|{_DECIMAL}(?:(?:{_UNTIL}|\s{{1,3}}){_DECIMAL}s?)?)(?!\w|[:.,]\d)"
)
PATTERN = rf"(?:[\[(<{{#] ?{_SPAN} ?[\])>}}#]|(?<![\w:.])(?=\d){_SPAN})"
GAP = r" \t,|–—@\-"  # may stand between a stamp and what it belongs to
SYMBOL = r"""[^\w\s.,;?!…'’‘"“”«¿¡()\[\]<{$€£%&#*-]"""  # may set off a label from the words
ANY = re.compile(PATTERN)
_LEADING = re.compile(rf"({PATTERN})(?:[{GAP}.)]|{SYMBOL}){{0,5}}")
_TRAILING = re.compile(rf"[{GAP}]{{0,5}}({PATTERN})$")
_TIMES = re.compile(rf"(?:{_CLOCK}|{_UNITS}|{_DECIMAL})(?!\w)")
_DAYTIME = re.compile(rf"\W?{_OF_THE_DAY}")
_SECONDS_IN = {"h": 3600, "m": 60, "min": 60, "'": 60, "′": 60, "ms": 0.001}
_SLOWEST_WORD = 30  # seconds; times that give more are in milliseconds


@dataclass(frozen=True)
class Stamp:
    start: float | None  # None for a time of day, which says nothing about the recording
    end: float | None
    plain: bool  # nobody says this. "7:30" and "2.5" may be speech, and count only where stamps repeat.
    spelling: str  # with each number as 0


def read(typed: str) -> Stamp:
    spelling = re.sub(r"\d+", "0", typed)
    if _DAYTIME.match(typed):
        return Stamp(None, None, typed[0] in "[(" or len(typed) > 12, spelling)
    start, end = [*map(seconds, _TIMES.findall(typed)), None][:2]
    exact = re.search(r"\d[:;]\d+[:;.,]\d|\b00:|->|→", typed)
    enclosed = typed[0] in "[<{#" or (typed[0] == "(" and (":" in typed or end is not None))  # (1.5) is a pause
    return Stamp(start, end, bool(exact) or enclosed, spelling)


def seconds(typed: str) -> float:
    if typed[-1].isalpha() or re.search("[m'′]", typed):
        parts = re.findall(r"([\d.]+) ?(ms|min|[hm'′])?", typed)
        return round(sum(float(amount) * _SECONDS_IN.get(unit, 1) for amount, unit in parts), 3)
    if not {":", ";"} & set(typed) and typed.count(".") > 1:
        typed = typed.replace(".", ":", 2)
    parts = re.sub(r"(?<=\d)[,-]", ".", typed).replace(";", ":").split(":")
    total = 0.0
    for part in parts[:3]:
        total = total * 60 + float(part)
    if len(parts) > 3:  # milliseconds, or a video's frames
        total += int(parts[3]) / (1000 if len(parts[3]) == 3 else 100 if int(parts[3]) >= 30 else 30)
    return round(total, 3)


def leading(text: str) -> tuple[Stamp | None, str]:
    """The stamp that the text starts with, and the rest."""
    match = _LEADING.match(text)
    return (read(match[1]), text[match.end() :].lstrip()) if match else (None, text)


def trailing(text: str) -> tuple[Stamp | None, str]:
    might = text[-1:].isdigit() or text.endswith((*'])>}#sM"″', "sec"))
    match = _TRAILING.search(text, max(len(text) - 60, 0)) if might else None
    return (read(match[1]), text[: match.start()]) if match else (None, text)


def believed(stamps: Sequence[Stamp | None], share: float) -> list[bool]:
    """Which of the stamps at like places are no speech: the plain ones, and those of a spelling that runs on."""
    spellings = Counter(stamp.spelling for stamp in stamps if stamp)
    # 59:58 is followed by 1:00:02, so the first spelling counts as well as the commonest.
    usual = {*list(spellings)[:1], *(spelling for spelling, _ in spellings.most_common(1))}
    if not run_on([stamp if stamp and stamp.spelling in usual else None for stamp in stamps], share):
        usual = set()
    elif len(usual) > 1:
        usual = {spelling for spelling in usual if ":" in spelling or "m" in spelling}
    return [bool(stamp and (stamp.plain or stamp.spelling in usual)) for stamp in stamps]


def run_on(stamps: Sequence[Stamp | None], share: float) -> bool:
    """Whether this share of the places has a stamp, and they follow each other as a recording's times do."""
    present = [stamp for stamp in stamps if stamp]
    if len(present) < max(2, share * len(stamps)):
        return False
    times = [stamp.start for stamp in present if stamp.start is not None]
    if len(set(times)) == 1:
        return False
    backwards = sum(later < earlier for earlier, later in pairwise(times))
    return backwards <= len(times) // 5 and (len(present) > 3 or min(times, default=0) < 120)


def in_seconds(lines: list[Line]) -> list[Line]:
    """Tables and JSON give bare numbers, which are milliseconds if nobody could speak so slowly."""
    timed = [line for line in lines if line.start is not None and line.text]
    ends = [line.end or following.start for line, following in zip(timed, [*timed[1:], Line("", "")], strict=False)]
    paces = [
        (end - (line.start or 0)) / len(line.text.split() or [""]) for line, end in zip(timed, ends, strict=True) if end
    ]
    if not paces or median(paces) < _SLOWEST_WORD or max(end or 0 for end in ends) < 500:
        return lines
    return [
        replace(
            line,
            start=line.start and line.start / 1000,
            end=line.end and line.end / 1000,
            word_times=line.word_times and [(start / 1000, end / 1000) for start, end in line.word_times],
        )
        for line in lines
    ]


def from_the_recording(lines: list[Line]) -> list[Line]:
    """Without times that are those of the day, since nothing says when the recording began."""
    if min((line.start for line in lines if line.start is not None), default=0) < LONGEST:
        return lines
    return [replace(line, start=None, end=None, word_times=None) for line in lines]
