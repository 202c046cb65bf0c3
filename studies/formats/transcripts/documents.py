"""Plain text and Word, with `Speaker:` turns or without."""

import re
from collections import Counter
from collections.abc import Iterator

from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.transcripts import speakers, word
from studies.formats.transcripts.transcript import Line, Transcript, without_remarks
from studies.formats.values import columns

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_NAME = r"[^\W\d_][\w .,'’()/#-]{0,60}?"
_LEADING_TIME = re.compile(rf"[\[(]?({_CLOCK})[\])]?\s+(?:- )?")
_LINE_NUMBER = re.compile(r"\d{1,4}[.)]?\s+")
_LABEL = re.compile(rf"\*{{0,2}}({_NAME})\s{{0,3}}(?:[\[(]{_CLOCK}[\])])?[:：](?!//|\d\d(?:\b|[AaPp][Mm]))\**")
# The words follow on the next lines: Teams and Otter, Zoom's captions, and Word's own transcription.
_SPEAKER_LINES = [
    re.compile(rf"(?P<name>{_NAME})\s{{2,8}}(?P<time>{_CLOCK})"),
    re.compile(rf"\[(?P<name>{_NAME})\] (?P<time>{_CLOCK})"),
]
_TIME_AND_NAME = [
    re.compile(rf"(?P<time>{_CLOCK})\s+(?P<name>{_NAME})"),
    re.compile(rf"(?P<name>{_NAME})\s(?P<time>{_CLOCK})"),
]
_CUE = re.compile(r"(\d+:\d+:\d+[.,]\d+) --> [\d:.,]+")  # older Teams: the name follows, and then the words
# Ways to set off a speaker without a colon. They count only where one of the speakers is a role.
_WITHOUT_COLON = [
    re.compile(rf"({_NAME}) *\t\s*(.*)"),
    re.compile(rf"({_NAME}) [-–—] (.*)"),
    re.compile(rf"\[({_NAME})\]:?\s*(.*)"),
    re.compile(rf"({_NAME})()"),
]
_OF_THE_SOFTWARE = re.compile(r".{1,80} (?:started|stopped) transcription|Transcribed by https?://\S+")
_Timed = tuple[float | None, str]


def read_text(source: Source) -> Transcript:
    return _transcript(source.text())


def read_word(source: Source) -> Transcript:
    paragraphs = list(word.paragraphs(source))
    # A heading may give the diagnosis away, unless it is a line of the header or names the speaker.
    kept = [text for text, is_heading in paragraphs if not is_heading or ":" in text or speakers.is_role(text)]
    transcript = _transcript("\n".join(kept))
    if len(kept) < len(paragraphs):
        transcript.notices.append("its titles and headings were left out.")
    return transcript


def labelled(line: str) -> tuple[str, str] | None:
    """The speaker and their words, if the line starts like "Interviewer:" or "Ana Ruiz:"."""
    if not (match := _LABEL.match(line)):
        return None
    label = match[1].strip()
    known = speakers.is_role(label) or columns.role_of(label) != columns.COVARIATE
    return (label, line[match.end() :].strip()) if _is_name(label) or known else None


def _is_name(label: str) -> bool:
    words = label.split()
    return len(words) <= 5 and (len(words) == 1 or not words[-1][0].islower())


def is_dialogue(lines: list[str]) -> bool:
    labels = Counter(match[0] for line in lines if (match := labelled(line)))
    if any(speakers.is_role(label) and (len(label) > 1 or len(labels) > 1) for label in labels):
        return True
    most = labels.total() * 2 >= len(lines) and labels.total() > 1
    return most or sum(count > 1 for count in labels.values()) > 1


def _transcript(text: str) -> Transcript:
    transcript = Transcript()
    lines = [line for line in map(str.strip, text.split("\n")) if line and not _OF_THE_SOFTWARE.fullmatch(line)]
    timed = _below_header(_with_colons(list(_with_times(lines))), transcript)
    if not is_dialogue([line for _, line in timed]):
        transcript.lines = [Line("", line) for _, line in timed]
        return transcript
    turns: list[tuple[str, float | None, list[str]]] = []
    for start, line in timed:
        if match := labelled(line):
            turns.append((match[0], start, [match[1]]))
        elif turns:
            turns[-1][2].append(line)
        elif not transcript.notices:
            transcript.notices.append("what stands above the first speaker was taken for a heading, and left out.")
    for (speaker, start, parts), following in zip(turns, [*turns[1:], ("", None, [])], strict=True):
        end = following[1] if start is not None else None
        transcript.lines.append(Line(speaker, without_remarks(" ".join(parts)), start, end))
    return transcript


def _with_times(lines: list[str]) -> Iterator[_Timed]:
    cue: float | None = None
    for line in lines:
        if match := _CUE.fullmatch(line):
            cue = values.seconds(match[1])
        elif cue is None:
            yield _timed(line)
        else:
            yield cue, f"{line}:" if _is_name(line) and line[-1] not in ".?!:" else line
            cue = None


def _timed(line: str) -> _Timed:
    for form in (*_SPEAKER_LINES, *_TIME_AND_NAME):
        match = form.fullmatch(line) if len(line) < 90 else None
        if match and (form in _SPEAKER_LINES or speakers.is_role(match["name"])):
            return values.seconds(match["time"]), f"{match['name']}:"
    if (match := _LINE_NUMBER.match(line)) and labelled(_timed_words(line[match.end() :])[1]):
        line = line[match.end() :]
    return _timed_words(line)


def _timed_words(line: str) -> _Timed:
    if (match := _LEADING_TIME.match(line)) and (line[0] in "[(" or labelled(line[match.end() :])):
        return values.seconds(match[1]), line[match.end() :]
    return None, line


def _with_colons(lines: list[_Timed]) -> list[_Timed]:
    with_colon = sum(speakers.is_role(turn[0]) for _, line in lines if (turn := labelled(line)))
    for form in _WITHOUT_COLON:
        match = [form.fullmatch(line) for _, line in lines]
        labels = Counter(each[1] for each in match if each and _is_name(each[1]) and each[1][-1] not in ".,")
        # Only a tab is plain enough for single letters, or for names beside two roles: "I - I went", "[Laughs]".
        tabbed = form is _WITHOUT_COLON[0]
        roles = {label for label in labels if speakers.is_role(label) and (tabbed or len(label) > 1)}
        names = {label for label, count in labels.items() if count > 1 and label[0].isupper()}
        cast = roles | names if tabbed or len(roles) == 1 else roles
        if roles and len(cast) > 1 and sum(labels[label] for label in cast) > with_colon:
            return [
                (start, f"{each[1]}: {each[2]}" if each and each[1] in cast else line)
                for (start, line), each in zip(lines, match, strict=True)
            ]
    return lines


def _below_header(lines: list[_Timed], transcript: Transcript) -> list[_Timed]:
    """Lines such as "Diagnosis: AD" at the top are facts, as is a title or any other `Key: value` among them."""
    keys = Counter(line.partition(":")[0].strip() for _, line in lines)
    end = strays = 0
    names: list[str] = []
    for index, (_, line) in enumerate(lines[:40]):
        header, colon, value = (part.strip() for part in line.partition(":"))
        role = columns.role_of(header) if colon and value else columns.COVARIATE
        is_id = role == "participant" and " " not in value and any(map(str.isdigit, value))
        terse = 0 < len(value.split()) <= 4 and value[-1] not in ".?!,"
        if colon and speakers.is_role(header) and not is_id:
            if not (terse and value.istitle()):
                break
            names.append(value)  # "Interviewer: Ana Ruiz", if it is a full name or more of the header follows
            if " " in value and (end or len(names) > 1):
                end, transcript.names = index + 1, list(names)
        elif (
            role not in (columns.COVARIATE, "text", "speaker")
            and columns.key(header)
            and (len(value.split()) <= 10 or role == columns.IGNORE)
        ):
            transcript.tell(header, value)
            end, strays, transcript.names = index + 1, 0, list(names)
        elif terse and keys[header] == 1:
            end += end == index > 0
        elif (strays := strays + 1) > 2 or len(line) > 80 or (not colon and line[-1] in ".?!"):
            break
    return lines[end:]
