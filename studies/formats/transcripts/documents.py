"""Plain text, Word and a table's text cells: prose, or a dialogue in any layout."""

import re
from collections import Counter

from studies.formats.files.sources import Source
from studies.formats.transcripts import speakers, word
from studies.formats.transcripts.transcript import Line, Transcript
from studies.formats.transcripts.typed import dialogue, header, residue

_LABEL_FIRST = re.compile(r"[\[(<{]|[^\n?!]{1,70}[:：]")
_MARKED_FIRST_LINE = re.compile(r"""\d|.{0,80}?(?:[^\w\s.,?!…'’"“”$%&-]|\d[.m]\d|\t| - |  )|.{1,40}\n|\w{1,3}\. """)
_LABEL_BELOW = re.compile(r"\n\W{0,2}[A-ZÀ-Þ][\w .]{0,20}\W{0,2}:")


def read_text(source: Source) -> Transcript:
    return _transcript(source.text())


def read_word(source: Source) -> Transcript:
    paragraphs = list(word.paragraphs(source))
    counts = Counter(text for text, _ in paragraphs)
    # A heading may give the diagnosis away, unless it is a line of the header or names the speaker.
    kept = [
        text
        for text, is_heading in paragraphs
        if not is_heading or ":" in text or speakers.is_role(text) or counts[text] > 1
    ]
    transcript = _transcript("\n".join(kept))
    if len(kept) < len(paragraphs):
        transcript.notices.append("its titles and headings were left out.")
    return transcript


def read_cell(text: str) -> Transcript | None:
    """None for prose. A post may quote an exchange or list its points, so a cell must be a transcript throughout."""
    if not _may_hold_turns(text):
        return None
    transcript = _transcript(text)
    labels = [line.speaker for line in transcript.lines]
    named = set(labels) - {""}
    roles = set(filter(speakers.is_role, named))
    both_sides = any(map(speakers.is_participant, roles)) and any(map(speakers.is_interviewer, roles))
    plain = any(map(speakers.is_plainly_a_role, roles))
    words = sum(len(line.text.split()) for line in transcript.lines if line.speaker)
    if (both_sides and plain) or (any(line.start is not None for line in transcript.lines) and len(labels) > 1):
        return transcript
    if labels and labels[0] and 2 * words > len(text.split()) - 3 * len(labels):
        takes_turns = len(named) > 1 and (roles == named or 2 * len(named) <= len(labels))
        opens_with_a_question = len(named) == 2 and transcript.lines[0].text.endswith("?") and labels[0] != "Me"
        if takes_turns or plain or opens_with_a_question:
            return transcript
    transcript.doubt = transcript.doubt or residue.labels([line.text for line in transcript.as_typed])
    return transcript if residue.tells_of_turns(transcript.doubt) else None


def _may_hold_turns(text: str) -> bool:
    """Most cells hold prose, and this spares them the search for a layout."""
    if "\n" not in text:
        return bool(_LABEL_FIRST.match(text))
    firsts = [line.lstrip()[:2] for line in text.split("\n") if line.strip()]
    return bool(_MARKED_FIRST_LINE.match(text) or _LABEL_BELOW.search(text)) or 2 * len(set(firsts)) <= len(firsts)


def _transcript(text: str) -> Transcript:
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    facts, body = header.split(lines)
    transcript = dialogue.read([Line("", line) for line in body])
    for key, value in facts:
        transcript.tell(key, value)
    return transcript
