"""Plain text and Word, with `Speaker:` turns or without."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from studies.formats import columns, limits, markup, speakers, values
from studies.formats.records import Unreadable
from studies.formats.sources import DAMAGED_ZIP, Source
from studies.formats.transcript import Line, Transcript, without_remarks

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_LEADING_TIME = re.compile(rf"[\[(]?({_CLOCK})[\])]?\s+(?:- )?")
_LABEL = re.compile(rf"\*{{0,2}}([^\W\d_][\w .,'’()/#-]{{0,60}}?)\s{{0,3}}(?:[\[(]{_CLOCK}[\])])?:(?!//|\d\d\b)\**")
_NAME_AND_TIME = re.compile(rf"([^\W\d_][\w .,'’-]{{0,60}}?)\s{{2,8}}({_CLOCK})")  # Teams and Otter: the words follow
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_BREAKS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}


def read_text(source: Source) -> Transcript:
    return _transcript(source.text())


def read_word(source: Source) -> Transcript:
    """The body with its tracked changes accepted. Page headers, footnotes and comments are other parts of the file."""
    try:
        with zipfile.ZipFile(io.BytesIO(source.bytes())) as package, package.open("word/document.xml") as part:
            content = part.read(limits.TRANSCRIPT_BYTES + 1)
    except (*DAMAGED_ZIP, KeyError, OSError):
        raise Unreadable("the Word file is damaged or protected. Save it again as .docx, without a password.") from None
    if len(content) > limits.TRANSCRIPT_BYTES:
        raise Unreadable(f"a Word file may unpack to {limits.in_words(limits.TRANSCRIPT_BYTES)} at most. Split it.")
    return _transcript("\n".join(_paragraphs(markup.parse(content))))


def labelled(line: str) -> tuple[str, str] | None:
    """The speaker and their words, if the line starts like "Interviewer:" or "Ana Ruiz:"."""
    if not (found := _LABEL.match(line)):
        return None
    label = found[1].strip()
    words = label.split()
    is_name = len(words) <= 5 and (len(words) == 1 or not words[-1][0].islower())
    known = speakers.is_role(label) or columns.role_of(label) != columns.COVARIATE
    return (label, line[found.end() :].strip()) if is_name or known else None


def is_dialogue(lines: list[str]) -> bool:
    labels = Counter(found[0] for line in lines if (found := labelled(line)))
    if any(speakers.is_role(label) and (len(label) > 1 or len(labels) > 1) for label in labels):
        return True
    most = labels.total() * 2 >= len(lines) and labels.total() > 1
    return most or sum(count > 1 for count in labels.values()) > 1


def _transcript(text: str) -> Transcript:
    transcript = Transcript()
    timed = [_timed(line) for line in map(str.strip, text.split("\n")) if line]
    timed = _below_header(timed, transcript)
    if not is_dialogue([line for _, line in timed]):
        transcript.lines = [Line("", line) for _, line in timed]
        return transcript
    turns: list[tuple[str, float | None, list[str]]] = []
    for start, line in timed:
        if found := labelled(line):
            turns.append((found[0], start, [found[1]]))
        elif turns:
            turns[-1][2].append(line)
        elif not transcript.notices:
            transcript.notices.append("what stands above the first speaker was taken for a heading, and left out.")
    for (speaker, start, parts), following in zip(turns, [*turns[1:], ("", None, [])], strict=True):
        end = following[1] if start is not None else None
        transcript.lines.append(Line(speaker, without_remarks(" ".join(parts)), start, end))
    return transcript


def _timed(line: str) -> tuple[float | None, str]:
    if found := _NAME_AND_TIME.fullmatch(line):
        return values.seconds(found[2]), f"{found[1]}:"
    if (found := _LEADING_TIME.match(line)) and (line[0] in "[(" or labelled(line[found.end() :])):
        return values.seconds(found[1]), line[found.end() :]
    return None, line


def _below_header(lines: list[tuple[float | None, str]], transcript: Transcript) -> list[tuple[float | None, str]]:
    """Lines such as "Diagnosis: AD" at the top are facts, as is a title or any other `Key: value` among them."""
    end = 0
    for index, (_, line) in enumerate(lines[:40]):
        header, colon, value = (part.strip() for part in line.partition(":"))
        role = columns.role_of(header) if colon and value else columns.COVARIATE
        is_id = role == "participant" and " " not in value and any(map(str.isdigit, value))
        if colon and speakers.is_role(header) and not is_id:
            if index == end and len(value.split()) <= 3 and value.istitle() and value[-1] not in ".?!,":
                continue  # "Interviewer: Ana Ruiz", if more of the header follows
            break
        brief = len(value.split()) <= 10 or role == columns.IGNORE
        if role not in (columns.COVARIATE, "text", "speaker") and columns.key(header) and brief:
            transcript.tell(header, value)
            end = index + 1
        elif index - end > 1 or len(line) > 80 or (not colon and line[-1] in ".?!"):
            break
    return lines[end:]


def _paragraphs(element: Element) -> Iterator[str]:
    for child in element:
        if child.tag == f"{_W}p":
            yield _run_text(child)
        elif child.tag == f"{_W}tr":  # a row of speaker and words
            cells = [" ".join(_paragraphs(cell)).strip() for cell in child.iterfind(f"{_W}tc")]
            filled = [cell for cell in cells if cell and not re.fullmatch(rf"\d+|{_CLOCK}", cell)]
            if not all(columns.role_of(cell) in ("speaker", "text", "start", "end") for cell in filled):
                yield f"{filled[0].rstrip(':')}: {' '.join(filled[1:])}" if filled[1:] else filled[0]
        else:
            yield from _paragraphs(child)


def _run_text(paragraph: Element) -> str:
    parts = (part for run in paragraph.iter(f"{_W}r") for part in run)
    return "".join((part.text or "") if part.tag == f"{_W}t" else _BREAKS.get(part.tag, "") for part in parts)
