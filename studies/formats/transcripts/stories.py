"""How a transcript becomes one record for each story, with only the participant's words as its text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from studies.formats import values
from studies.formats.records import Record, Turn, Unreadable, quoted
from studies.formats.transcripts import exchange, speakers
from studies.formats.transcripts.choosing import Casting
from studies.formats.transcripts.transcript import Line, Transcript
from studies.formats.values import columns, dates
from studies.formats.values.fields import Fields


def records(transcript: Transcript, record: Record, path: dict[str, str], casting: Casting) -> Iterator[Record]:
    """`record` holds what is assumed from the path. The header overrides that, and `path` overrides the header."""
    if not any(line.text for line in transcript.lines):
        raise Unreadable("it holds no speech. Check the file, or leave it out.")
    stated = [value for header, value in transcript.facts.get("", []) if columns.role_of(header) == "participant"]
    own = casting.participant(transcript, record, [path.get("participant", record.participant), *stated])
    labels = list(dict.fromkeys(line.speaker for line in transcript.lines))
    names = [label for label in labels if not speakers.is_impersonal(label) and label not in transcript.roles]
    facts = [fact for speaker in ("", *own) for fact in transcript.facts.get(speaker, [])]
    told = [(columns.role_of(header), header, value) for header, value in facts]
    order = dates.order_of(value for role, _, value in told if role in ("date", "birth"))
    fields = Fields(casting.mapping, casting.understood, order)
    for role, header, value in told:
        if role in path and role == "participant":
            role = columns.IDENTIFIER
        if role not in path and role not in ("text", "audio", "speaker", "start", "end", "language"):
            _assign(fields, record, role, value, header)
    for role, value in path.items():
        fields.assign(record, role, value)
    record.names += [values.name(name[:200]) for name in (*transcript.names, *names)]
    if not record.interviewer:
        fields.assign(record, "interviewer", _interviewer(transcript, own)[:200])
    record.stated_languages = transcript.languages
    record.notices += transcript.notices

    stories: dict[str, tuple[str, list[Line]]] = {}
    for line in transcript.lines:
        if line.speaker in own or line.speaker not in transcript.asides:
            story = (line.story and fields.read("story", line.story[:200])) or record.story
            stories.setdefault(values.fold(story), (story, []))[1].append(line)
    shown = {label: _shown(label, label in own) for label in labels}
    spoken = []
    for story, lines in stories.values():
        kept = [line for line in lines if line.speaker not in own or any(map(str.isalnum, line.text))]
        if text := "\n".join(" ".join(line.text.split()) for line in kept if line.speaker in own):
            codings = exchange.codings([(line.speaker in own, line.text, line.coding) for line in kept])
            turns = [
                Turn(
                    shown[line.speaker], line.speaker in own, line.start, line.end, line.marks, line.word_times, coding
                )
                for line, coding in zip(kept, codings, strict=True)
            ]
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


def _shown(label: str, own: bool) -> str:
    if label and speakers.is_impersonal(label) and len(label) < 30:
        return label
    return "Participant" if own else "Other"


def _interviewer(transcript: Transcript, own: list[str]) -> str:
    """The other speaker who asks most, if their label tells them from other interviewers."""
    questions = Counter[str]()
    for line in transcript.lines:
        if line.speaker and line.speaker not in own and line.speaker not in transcript.asides:
            questions[line.speaker] += line.text.count("?") + speakers.is_interviewer(line.speaker)
    label = max(questions, key=questions.__getitem__, default="")
    if speakers.is_interviewer(label) and (any(map(str.isdigit, label)) or not speakers.is_impersonal(label)):
        return label
    name = transcript.roles.get(label) or label
    is_code = label in transcript.roles and len(label) <= 3  # whose role in CHAT or SALT is no name
    return "" if speakers.is_impersonal(name) or (is_code and " " not in name) else name
