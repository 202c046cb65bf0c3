"""What speech does not contain. If a text still has it once its layout was read, the layout was not understood."""

import re
from collections import Counter
from itertools import pairwise

from studies.formats.records import quoted
from studies.formats.transcripts.transcript import Line
from studies.formats.transcripts.typed import openings, stamps

_MARKUP = re.compile(r"</[a-zA-Z][\w:]*>|\{\\rtf|\\par\b|\"\w+\": ?[\"\[{\d]|\[SPEAKER_TURN\]|^%\w+:\t")
_CELL_BORDERS = ("\t", '","', '";"', "|")
_SIGNATURE = re.compile(
    r"(?i).{1,80} (?:started|stopped) transcription|transcri\w+ (?:by|with|por|con|com) \S*\w\.\w\S*|.*amara\.org.*"
    r"|\W*(?:end|fin|fim) (?:of|de|do|da)(?: the| la)? (?:record|interv|audio|transcri|file|tape|entrev|gra[bv])\w*\W*"
)
_OF_A_PROGRAM = re.compile(
    r"(?i)transcri(?:bed|pt|to|ta|ç|pci)|transkri|subt[ií]t[lu]|captions? by|generated (?:by|with)|^page \d+ of \d|"
    r"^\W?(?:the )?(?:meeting|recording|call) (?:has )?(?:ended|stopped)"
)
_TRAILING_LABEL = re.compile(r"(?:[\[(<{]|\s[-–—|/]+\s?|\t)([^\W_][\w .’'|-]{0,40}?)[\])>}]?$")
_BEFORE_A_COLON = re.compile(r"(\w*[A-ZÀ-Þ\d]\w*): ")
_NOISE = re.compile(r"(?i)laugh|cough|sigh|paus|music|audib|intellig|ris[ao]|silen")
_ADDRESS = re.compile(r"(?i)\b(?:your?|usted|tú|te|le|su|você|senhora?|vous|du|Sie)\b")
MOST_SPEAKERS = 40
_TURN_MARKS = (">>", "- ")  # captions mark a change of speaker so, without saying who speaks


def tells_of_turns(doubt: str) -> bool:
    """Posts often hold markup or a table, and may end on anything."""
    return doubt.startswith(("times", "a label", "questions"))


def is_signature(text: str) -> bool:
    return len(text) < 120 and bool(_SIGNATURE.fullmatch(text))


def doubt(lines: list[Line], cast: set[str]) -> str:
    """What gives the layout away as unknown, or nothing."""
    texts = [line.text.strip() for line in lines if line.text.strip()]
    if not texts:
        return ""
    for describe in (_times, _table_rows, _closing_line):
        if finding := describe(texts):
            return finding
    if not cast and sum(text.startswith(_TURN_MARKS) for text in texts) > 1 and lines[0].start is not None:
        return "marks for a change of speaker, without names"
    if len(cast) > MOST_SPEAKERS:
        return f"more than {MOST_SPEAKERS} different labels"
    if not cast and (question := _interview_questions(texts)):
        return f"questions that may be an interviewer's, such as {quoted(question)}"
    firsts = {text.split()[0] for text in texts}
    if len(cast) > 1 and len(texts) > 4 and len(firsts) == 1:
        return f"the same word at the start of each turn, {quoted(firsts.pop())}"
    if label := next((label for label in cast if len(label) > 2 and _within(label, texts)), ""):
        return f"a speaker's label within a turn, {quoted(label)}"
    return ""


def _interview_questions(texts: list[str]) -> str:
    """A recogniser that does not tell speakers apart writes both sides as one."""
    answered = [
        text
        for text, following in pairwise(texts)
        if text.endswith("?") and len(text) < 200 and text[0] not in '-–—"“' and not following.endswith("?")
    ]
    addressed = [text for text in answered if _ADDRESS.search(text)]
    return addressed[0] if len(addressed) > 1 and len(answered) >= max(3, len(texts) / 6) else ""


def _within(label: str, texts: list[str]) -> bool:
    pattern = re.compile(rf"(?:^|[.?!] )\W?{re.escape(label)}\W?:")
    return any(":" in text and pattern.search(text.casefold()) for text in texts)


def _times(texts: list[str]) -> str:
    plain, at_an_edge = [], []
    for text in texts:
        typed = [match[0] for match in stamps.ANY.finditer(text)] if re.search(r"\d[:.]\d", text) else []
        plain += [each for each in typed if each.count(":") > 1 and each[0].isdigit()]
        clocks = [each for each in typed if re.fullmatch(r"[\d:.,]*:[\d:.,]*|\[.*\]", each)]
        at_an_edge.append(next((each for each in clocks if each in text[:30] or text.endswith(each)), None))
    edges = [stamps.read(each) if each else None for each in at_an_edge]
    if len(plain) > 1 or (stamps.run_on(edges, share=0.4) and min(e.start or 0 for e in edges if e) < 120):
        return f"times, such as {quoted(next(filter(None, [*plain, *at_an_edge])))}"
    return ""


def markup(lines: list[Line]) -> str:
    marks = [mark for line in lines for mark in _MARKUP.findall(line.text)]
    return f"markup, such as {quoted(marks[0])}" if len(marks) > 1 else ""


def _table_rows(texts: list[str]) -> str:
    for border in _CELL_BORDERS:
        ((borders, rows),) = Counter(text.count(border) for text in texts).most_common(1)
        if borders and rows >= max(2 if borders > 1 or border == "\t" else 4, 0.8 * len(texts)):
            return "the rows of a table"
    return ""


def is_a_programs(text: str) -> bool:
    return len(text) < 200 and bool(_OF_A_PROGRAM.search(text))


def _closing_line(texts: list[str]) -> str:
    last = texts[-1]
    signed = (len(last.split()) < 12 and not last.endswith((".", "?", "!"))) or _OF_A_PROGRAM.match(last.lstrip("(["))
    return f"a program's closing line, {quoted(last)}" if len(texts) > 1 and signed and is_a_programs(last) else ""


def labels(texts: list[str]) -> str:
    """For lines in which no label was found."""
    label = _alternating(texts) if texts else ""
    return label and f"a label that repeats, {quoted(label)}"


def _alternating(texts: list[str]) -> str:
    """One of a few tokens that take turns at the start or the end of nearly every line."""
    starts, ends = [], []
    before_colons = [match[1] if (match := _BEFORE_A_COLON.search(text[:70])) else "" for text in texts]
    for text in texts:
        first, _, rest = text.partition(" ")
        head = re.split(r"(?<=\w)[^\w\s’'.,-]", first)[0]
        set_off = head != first or not first.rstrip(",.").isalpha() or not rest[:1].isalpha()
        capital = any(word[:1].isupper() and word.rstrip(",") != "I" for word in rest.split()[:1])
        starts.append(head if rest and (set_off or capital) and "'" not in head.replace("’", "'")[:2] else "")
        match = _TRAILING_LABEL.search(text[-50:])
        ends.append(match[1] if match and not text.endswith(".") and not _NOISE.search(match[1]) else "")
    for length in (1, 2):
        heads = [text.casefold().split()[:length] for text in texts]
        by_turns = sum(
            one != two and one == three for one, two, three in zip(heads, heads[1:], heads[2:], strict=False)
        )
        names = [head[0] for head in heads[:2]]
        unusual = max(map(len, names)) == 1 or not any(map(openings.is_ordinary, names))
        if unusual and by_turns >= max(2, 0.7 * (len(heads) - 2)) and (len(heads) > 4 or len("".join(texts)) < 600):
            return " ".join(heads[0])
    for tokens in (starts, ends, before_colons):
        commonest = Counter(filter(None, tokens)).most_common(3)
        changes = sum(bool(token) and token != following for token, following in pairwise(tokens))
        covered = sum(count for _, count in commonest if count > 1)
        if covered >= max(4, 0.7 * len(texts)) and changes >= len(texts) / 4:
            return commonest[0][0]
    return ""
