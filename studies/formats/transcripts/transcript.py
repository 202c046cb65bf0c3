"""What the readers of transcripts yield, and how that becomes one record for each story."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from studies.formats import values
from studies.formats.records import Record, Turn, Unreadable, quoted
from studies.formats.transcripts import speakers
from studies.formats.values import columns, dates
from studies.formats.values.fields import Fields
from studies.formats.values.mapping import Mapping, Understanding

MARKS = ("fillers", "repetitions", "revisions", "pauses")
FILLERS = frozenset({"uh", "um", "uhm", "umm", "er", "erm", "eh", "ehm", "em", "ah", "hm", "hmm", "mm", "mmm", "euh"})
_REMARK = re.compile(
    r"\[[^\[\]]*\]|<[^<>\d\s][^<>]*>|\{[^{}]*\}|\(\([^()]*\)\)|(?<=[\w\]])\([^()\s]*\)|\b(?:xxx|scrubbed_entry)\b"
    r"|\((?:[\d.:]+|inaudible|unintelligible|laugh\w*|cough\w*|sighs?|(?:long )?pause|risas?|risos|pausa)\)",
    re.IGNORECASE,
)
_BEFORE_PUNCTUATION = re.compile(r" (?=[.,;?!](?:\s|$))")


@dataclass(slots=True)
class Line:
    speaker: str  # empty where the file names none
    text: str
    start: float | None = None
    end: float | None = None
    marks: dict[str, int] | None = None
    story: str = ""


@dataclass
class Transcript:
    lines: list[Line] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)  # speaker: what the header calls them
    asides: set[str] = field(default_factory=set)  # tiers of phones, glosses or notes, read only if asked for
    facts: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # speaker, or "" for any: (header, value)
    names: list[str] = field(default_factory=list)
    languages: tuple[str, ...] = ()
    media: str = ""  # the recording's name
    faults: list[tuple[int, str]] = field(default_factory=list)  # lines that were left out, and why
    notices: list[str] = field(default_factory=list)
    about: Record | None = None  # what a table of turns has said already

    def tell(self, header: str, value: str, speaker: str = "") -> None:
        if value := value.strip():
            self.facts.setdefault(speaker, []).append((header, value))


def without_remarks(text: str) -> str:
    """Without what transcribers put in brackets: noises, comments and codes."""
    return " ".join(_REMARK.sub(" ", text).split())


def sentence(words: list[str]) -> str:
    return _BEFORE_PUNCTUATION.sub("", " ".join(words))


def joined(text: str, entry: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines, where an indented one continues the one before, unless it plainly starts an `entry`."""
    start = 0
    parts: list[str] = []
    for number, line in enumerate(text.split("\n"), start=1):
        if not (bare := line.strip()):
            continue
        if not parts or not line[0].isspace() or (line[0] == " " and entry.match(bare)):
            if parts:
                yield start, " ".join(parts)
            start, parts = number, []
        parts.append(bare)
    if parts:
        yield start, " ".join(parts)


def records(
    transcript: Transcript, record: Record, path: dict[str, str], mapping: Mapping, understood: Understanding
) -> Iterator[Record]:
    """`record` holds what is assumed from the path. The header overrides that, and `path` overrides the header."""
    labels = list(dict.fromkeys(line.speaker for line in transcript.lines))
    if not any(line.text for line in transcript.lines):
        raise Unreadable("it holds no speech. Check the file, or leave it out.")
    cast = speakers.Cast(labels, transcript.roles, transcript.asides)
    own = cast.own(mapping, path.get("participant", record.participant), understood)
    facts = [fact for speaker in ("", *own) for fact in transcript.facts.get(speaker, [])]
    told = [(columns.role_of(header), header, value) for header, value in facts]
    order = dates.order_of(value for role, _, value in told if role in ("date", "birth"))
    fields = Fields(mapping, understood, order)
    for role, header, value in told:
        if role in path and role == "participant":
            role = columns.IDENTIFIER
        if role not in path and role not in ("text", "audio", "speaker", "start", "end", "language"):
            _assign(fields, record, role, value, header)
    for role, value in path.items():
        fields.assign(record, role, value)
    record.names += [values.name(name[:200]) for name in (*transcript.names, *cast.names)]
    record.stated_languages = transcript.languages
    record.notices += transcript.notices

    stories: dict[str, tuple[str, list[Line]]] = {}
    for line in transcript.lines:
        if line.speaker in own or line.speaker not in transcript.asides:
            story = (line.story and fields.read("story", line.story[:200])) or record.story
            stories.setdefault(values.fold(story), (story, []))[1].append(line)
    shown = {label: cast.shown(label, label in own) for label in labels}
    spoken = []
    for story, lines in stories.values():
        kept = [line for line in lines if line.speaker not in own or any(map(str.isalnum, line.text))]
        if text := "\n".join(" ".join(line.text.split()) for line in kept if line.speaker in own):
            turns = [Turn(shown[line.speaker], line.speaker in own, line.start, line.end, line.marks) for line in kept]
            prose = labels == [""] and all(turn.start is None for turn in turns)
            spoken.append(replace(record, story=story, text=values.text(text), turns=[] if prose else turns))
        elif story and len(stories) > 1:
            record.notices.append(f"the participant says nothing in the story {quoted(story)}.")
    if not spoken:
        raise Unreadable(
            f"the participant ({', '.join(map(quoted, own))}) has no words in it. "
            "Choose another speaker, in the mapping (--speaker), or leave the file out."
        )
    for later in spoken[1:]:
        later.notices = []
    yield from spoken


def _assign(fields: Fields, record: Record, role: str, value: str, header: str) -> None:
    """A header's stray value does not cost the transcript, unless the user can say what it means."""
    try:
        fields.assign(record, role, value, header)
    except Unreadable as error:
        if error.question:
            raise
        record.notices.append(f"in the header, {error}")
