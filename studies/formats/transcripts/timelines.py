"""eRisk's and PAN's XML."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from studies.formats import values
from studies.formats.files import markup
from studies.formats.files.sources import Source
from studies.formats.records import Problem, Record, Unreadable
from studies.formats.values import posts as post_text
from studies.formats.values.fields import Fields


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


def _erisk(root: Element, about: Record, fields: Fields) -> list[tuple[str, str]]:
    if told := markup.text_of(root.find("ID")):
        fields.assign(about, "participant", told)
    posts = []
    for writing in root.iter("WRITING"):
        title, text, date = (markup.text_of(writing.find(name)) for name in ("TITLE", "TEXT", "DATE"))
        kept = (post_text.plain(part) for part in (title, text) if not post_text.is_gone(part))
        posts.append(("\n".join(kept).strip(), date))
    return posts


def _pan(root: Element, about: Record, fields: Fields) -> list[tuple[str, str]]:
    about.stated_languages = tuple(filter(None, [root.get("lang")]))
    if values.is_gender(gender := root.get("gender", "")):
        fields.assign(about, "gender", gender)
    documents = (post for post in root.iter() if post.tag in ("document", "conversation"))
    return [(post_text.plain(markup.text_of(post)), "") for post in documents]


def _lines_of(tag: str, text: str) -> Iterator[int]:
    line, position = 1, 0
    for match in re.finditer(rf"<(?:{tag})[\s/>]", text):
        line += text.count("\n", position, match.start())
        position = match.start()
        yield line
