"""eRisk's and PAN's XML, with their label files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from studies.formats import columns, markup, values
from studies.formats.fields import Fields
from studies.formats.records import Problem, Record, Unreadable
from studies.formats.sources import Source

_ERISK_LABEL = re.compile(r"([^\s,;]+)[\s,;]+(\d)")
_AGE_BAND = re.compile(r"\d\d(?:s|-\w\w|\+)")
_FOLDER_LABELS = {"positive examples": "1", "negative examples": "0", "pos": "1", "neg": "0"}


def read(source: Source, about: Record, fields: Fields) -> Iterator[Record | Problem]:
    """`about` holds what the path says."""
    text = source.text()
    root = markup.parse(text)
    if root.tag.upper() == "INDIVIDUAL":
        posts, tag = _erisk(root, about, fields), "WRITING"
    elif root.tag == "author":
        posts, tag = _pan(root, about, fields), "document|conversation"
    else:
        raise Unreadable("this XML is neither eRisk's (INDIVIDUAL) nor PAN's (author). Convert it to a table.", 1)
    lines = _lines_of(tag, text)
    empty = 0
    for position, (post, date) in enumerate(posts, start=1):
        record = replace(about, line=next(lines, None), notices=[])
        try:
            record.text = values.text(post)
            fields.assign(record, "date", date)
        except Unreadable as error:
            yield error.problem(source.name, record.line)
            continue
        record.order = None if record.date else position
        empty += not post
        if post:
            yield record
    if empty or not posts:
        message = f"{empty:,} of its posts are empty, and were left out." if posts else "it holds no post."
        yield Problem(source.name, None, message, notice=True)


def label_of_folder(name: str) -> str:
    """eRisk's training sets keep the two classes in two folders."""
    folders = (re.sub(r" anonymous.*", "", values.fold(folder)) for folder in name.split("/")[:-1])
    return next((_FOLDER_LABELS[folder] for folder in folders if folder in _FOLDER_LABELS), "")


def is_labels(source: Source) -> bool:
    with source.lines() as file:
        lines = [line.strip() for line in file.read(2000).split("\n")[:10] if line.strip()]
    return 2 * sum(":::" in line or bool(_ERISK_LABEL.fullmatch(line)) for line in lines) > len(lines) - 1 > -1


def read_labels(source: Source, fields: Fields) -> Iterator[Record | Problem]:
    for number, line in enumerate(map(str.strip, source.text().split("\n")), start=1):
        record = Record(source.name, number)
        try:
            if ":::" in line:
                _truth(record, [part.strip() for part in line.split(":::")], fields)
            elif label := _ERISK_LABEL.fullmatch(line):
                fields.assign(record, "participant", label[1])
                fields.assign(record, "group", label[2])
            if line and not record.participant:
                raise Unreadable("this is not an id and a label. Correct the line, or remove it.")
        except Unreadable as error:
            yield error.problem(source.name, number)
        else:
            yield from [record] * bool(line)


def _truth(record: Record, parts: list[str], fields: Fields) -> None:
    """PAN's columns differ from year to year, and have no header."""
    fields.assign(record, "participant", parts[0])
    for position, part in enumerate(parts[1:], start=2):
        if values.is_gender(part) and not record.gender:
            fields.assign(record, "gender", part)
        elif _AGE_BAND.fullmatch(part):
            fields.assign(record, columns.COVARIATE, part, "age band")
        elif not record.group and "." not in part:
            fields.assign(record, "group", part)
        else:
            fields.assign(record, columns.COVARIATE, part, f"truth {position}")


def _erisk(root: Element, about: Record, fields: Fields) -> list[tuple[str, str]]:
    if told := markup.text_of(root.find("ID")):
        fields.assign(about, "participant", told)
    posts = []
    for writing in root.iter("WRITING"):
        title, text, date = (markup.text_of(writing.find(name)) for name in ("TITLE", "TEXT", "DATE"))
        posts.append((f"{title}\n{text}".strip(), date))
    return posts


def _pan(root: Element, about: Record, fields: Fields) -> list[tuple[str, str]]:
    about.stated_languages = tuple(filter(None, [root.get("lang")]))
    if values.is_gender(gender := root.get("gender", "")):
        fields.assign(about, "gender", gender)
    return [(markup.text_of(post), "") for post in root.iter() if post.tag in ("document", "conversation")]


def _lines_of(tag: str, text: str) -> Iterator[int]:
    line, position = 1, 0
    for found in re.finditer(rf"<(?:{tag})[\s/>]", text):
        line += text.count("\n", position, found.start())
        position = found.start()
        yield line
