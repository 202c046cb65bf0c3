"""The label files of eRisk (an id and a label) and PAN (fields between `:::`), which have no header."""

import re
from collections.abc import Iterator

from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.records import Problem, Record, Unreadable
from studies.formats.values import columns
from studies.formats.values.fields import Fields

_GAP = r"\"?[\s,;]+\"?"
_CODED = re.compile(rf"\"?([^\s,;\"]+){_GAP}(\d)(?:[.,]0+)?\"?[\s,;]*")
_WORDED = re.compile(rf"\"?((?=[^\s,;]*\d)[^\s,;\"]+){_GAP}([^\W\d][\w-]*)\"?[\s,;]*")
_AGE_BAND = re.compile(r"\d\d(?:s|-\w\w|\+)")
_FOLDERS = {"positive examples": "1", "negative examples": "0", "pos": "1", "neg": "0"}


def are_in(source: Source, beside_timelines: bool) -> bool:
    """Below a header, the second column may hold anything. It is a label only as 0 and 1 beside timelines."""
    with source.lines() as file:
        lines = [line.strip()[:200] for line in file.read(2000).split("\n")[:10] if line.strip(" \t,;")]
    lines = [line for line in lines if not line.startswith("#")]
    if lines and not _is_label(lines[0]) and re.search("[\t,;]", lines[0]):
        labelled_rows = [
            beside_timelines and bool(coded and coded[2] in "01") for coded in map(_CODED.fullmatch, lines[1:])
        ]
    else:
        labelled_rows = [_is_label(line) for line in lines]
    return 2 * sum(labelled_rows) >= len(labelled_rows) > 0


def read(source: Source, fields: Fields) -> Iterator[Record | Problem]:
    begun = False
    for number, line in enumerate(map(str.strip, source.text().split("\n")), start=1):
        if not line.strip(" \t,;") or line.startswith("#"):
            continue
        if not (begun := begun or _is_label(line)):
            yield Problem(source.name, number, "this line was taken for a heading, and left out.", notice=True)
            continue
        record = Record(source.name, number)
        try:
            if ":::" in line:
                _truth(record, [part.strip() for part in line.split(":::")], fields)
            elif label := _pair(line):
                fields.assign(record, "participant", label[1])
                fields.assign(record, "group", label[2])
            if not record.participant:
                raise Unreadable("this is not an id and a label. Correct the line, or remove it.")
        except Unreadable as error:
            yield error.problem(source.name, number)
        else:
            yield record


def of_folder(name: str) -> str:
    """eRisk's training sets keep the two classes in two folders."""
    folders = (re.sub(r" anonymous.*", "", values.fold(folder)) for folder in name.split("/")[:-1])
    return next((_FOLDERS[folder] for folder in folders if folder in _FOLDERS), "")


def _pair(line: str) -> re.Match[str] | None:
    return (_CODED.fullmatch(line) or _WORDED.fullmatch(line)) if len(line) < 500 else None


def _is_label(line: str) -> bool:
    return ":::" in line or bool(_pair(line))


def _truth(record: Record, parts: list[str], fields: Fields) -> None:
    """PAN's columns differ from year to year."""
    fields.assign(record, "participant", parts[0])
    for position, part in enumerate(parts[1:], start=2):
        if part.upper() in ("XX", "XX-XX"):  # withheld
            continue
        if values.is_gender(part) and not record.gender:
            fields.assign(record, "gender", part)
        elif _AGE_BAND.fullmatch(part):
            fields.assign(record, columns.COVARIATE, part, "age band")
        elif not record.group and "." not in part and (position < 4 or values.number(part) is None):
            fields.assign(record, "group", part)
        else:
            fields.assign(record, columns.COVARIATE, part, f"truth {position}")
