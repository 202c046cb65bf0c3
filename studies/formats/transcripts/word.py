"""The body of a Word file, with its tracked changes accepted. Page headers, footnotes and comments are other parts."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from studies.formats import limits
from studies.formats.files import markup
from studies.formats.files.sources import DAMAGED_ZIP, Source
from studies.formats.records import Unreadable
from studies.formats.transcripts.typed import stamps
from studies.formats.values import columns

_BODY = re.compile(r"word/document\d*\.xml")  # Word for the web numbers it
_HEADING = re.compile(r"(?i)(?:sub)?(?:title|t.?tulo|titre|titel)\d?|(?:heading|.?berschrift)\d")
_LONGEST_HEADING = 120
_BREAKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSPOKEN = {"pPr", "del", "moveFrom", "txbxContent"}  # a text box stands beside the text, like a comment
_COUNTER = re.compile(r"[\d:.,\[\]() –-]+")


def paragraphs(source: Source) -> Iterator[tuple[str, bool]]:
    """Each one's text, and whether it is styled as a heading. A table's row reads as `Speaker: words`."""
    try:
        package = zipfile.ZipFile(io.BytesIO(source.bytes()))
        with package.open(min(filter(_BODY.fullmatch, package.namelist()))) as part:
            content = part.read(limits.TRANSCRIPT_BYTES + 1)
    except (*DAMAGED_ZIP, OSError):
        raise Unreadable("the Word file is damaged or protected. Save it again as .docx, without a password.") from None
    if len(content) > limits.TRANSCRIPT_BYTES:
        raise Unreadable(f"a Word file may unpack to {limits.in_words(limits.TRANSCRIPT_BYTES)} at most. Split it.")
    return _within(markup.parse(content))


def _name(element: Element) -> str:
    """Without the namespace, which the strict and the usual form of the format do not share."""
    return element.tag.rpartition("}")[2]


def _within(element: Element) -> Iterator[tuple[str, bool]]:
    for child in element:
        if _name(child) == "tbl":
            yield from ((line, False) for line in _table(child))
        elif _name(child) != "p":
            yield from _within(child)
        elif (text := _text(child)).strip():
            styles = (value for style in child.iterfind("{*}pPr/{*}pStyle") for value in style.attrib.values())
            yield text, len(text) <= _LONGEST_HEADING and any(map(_HEADING.fullmatch, styles))


def _text(element: Element) -> str:
    name = _name(element)
    if name in _UNSPOKEN:
        return ""
    return element.text or "" if name == "t" else _BREAKS.get(name) or "".join(map(_text, element))


def _table(table: Element) -> Iterator[str]:
    roles: list[str] = []
    for row in table.iterfind("{*}tr"):
        cells = [" ".join(" ".join(text for text, _ in _within(cell)).split()) for cell in row.iterfind("{*}tc")]
        cell_roles = [columns.role_of(cell) for cell in cells]
        if not roles and "speaker" in cell_roles and (len(cells) == 2 or "text" in cell_roles):
            roles = cell_roles if "text" in cell_roles else ["speaker", "text"]
            continue
        stamp = " --> ".join([cell for cell in cells[:-1] if stamps.ANY.fullmatch(cell) and ":" in cell][:2])
        if roles:
            said = dict(zip(roles, cells, strict=False))
            cells = [said.get("speaker", ""), said.get("text", "")]
        elif len(cells) > 2 and all(cell.endswith(":") or not cell for cell in cells[::2]):  # a form: ID: 12, Sex: F
            yield from (f"{key} {value}" for key, value in zip(cells[::2], cells[1::2], strict=False))
            continue
        while len(cells) > 1 and (not cells[0] or (_COUNTER.fullmatch(cells[0]) and not roles)):
            del cells[0]
        words = [cell for cell in cells[1:] if cell and not (len(cells) > 2 and _COUNTER.fullmatch(cell))]
        line = f"{cells[0].rstrip(':')}: {' '.join(words)}" if words else "".join(cells[:1])
        yield f"[{stamp.strip('[]()')}] {line}" if stamp else line
