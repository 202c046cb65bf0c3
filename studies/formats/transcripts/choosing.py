"""Which of a transcript's speakers is the participant. It is decided for each file, or else asked."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from studies.formats.records import Record, Unreadable, place, quoted
from studies.formats.transcripts import speakers
from studies.formats.transcripts.conversation import Choice, participant_by_conduct
from studies.formats.transcripts.transcript import Transcript
from studies.formats.values import fold, ids
from studies.formats.values.mapping import Cast, Mapping, Understanding, Voice

# Answers that are no label: whoever behaves like the participant, the whole text, and the lines without a label.
LIKELY, ALL, UNLABELLED = "likely", "all", "unlabelled"
OPENING = 120  # characters of each speaker's words that the preview shows
MOST_VOICES = 8


@dataclass(frozen=True)
class Decision:
    own: list[str]  # the participant's labels; none if it must be asked
    reason: str = ""  # "answered", "remembered", "likely", "id", "role" or "only"
    question: str = ""


class Speakers:
    """The speakers of one transcript."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript, self.roles = transcript, transcript.roles
        self.speaking = list(dict.fromkeys(line.speaker for line in transcript.lines))
        self.everyone = list(dict.fromkeys([*self.speaking, *self.roles]))

    @cached_property
    def behaviour(self) -> Choice:
        lines = (line for line in self.transcript.lines if line.speaker not in self.transcript.asides)
        return participant_by_conduct([(line.speaker, line.text) for line in lines])

    def called(self, names: Iterable[str], reduce: Callable[[str], str] = fold) -> list[str]:
        wanted = {fold(name).strip("[]():") for name in names} | set(map(fold, names))
        return [
            label
            for label in self.everyone
            if {reduce(label or UNLABELLED), reduce(self.roles.get(label) or label or UNLABELLED)} & wanted
        ]

    def interviews(self, own: list[str]) -> bool:
        """Whether these behave like an interviewer, and another speaker like the participant."""
        conduct = self.behaviour.conduct
        if self.behaviour.speaker in own or not (theirs := [conduct[label] for label in own if label in conduct]):
            return False
        if any(each.asks for each in conduct.values()):
            return sum(each.asks - each.answers for each in theirs) > 0
        return 3 * sum(each.words for each in theirs) < sum(each.words for each in conduct.values())

    def mostly_asks(self, label: str) -> bool:
        conduct = self.behaviour.conduct.get(label)
        return conduct is not None and conduct.asks > max(2, conduct.sentences / 3)

    def by_id(self, known_ids: Sequence[str]) -> list[str]:
        """The file 1.txt says nothing about its speakers 1 and 2."""
        numbered = [label for label in self.speaking if speakers.is_numbered(label)]
        wanted = [ids.canonical(each) for each in known_ids if each]
        long = [each for each in known_ids if sum(map(str.isdigit, each)) > 2]
        return [
            label
            for label in self.speaking
            if label and not (label in numbered and len(numbered) > 1) and not speakers.is_someone_else(label)
            if {ids.canonical(label), ids.canonical(self.roles.get(label) or label)} & set(wanted)
            or any(ids.is_within(each, label) for each in long)
        ]

    def voices(self) -> list[Voice]:
        words: dict[str, list[str]] = {}
        for line in self.transcript.lines:
            words.setdefault(line.speaker, []).extend(line.text.split())
        total = sum(map(len, words.values())) or 1
        most = sorted(words, key=lambda label: -len(words[label]))[:MOST_VOICES]
        return [
            Voice(_storable(label) or UNLABELLED, round(len(said) / total, 2), _storable(" ".join(said[:40]))[:OPENING])
            for label, said in words.items()
            if label in most
        ]


def choose(cast: Speakers, mapping: Mapping, known_ids: Sequence[str] = (), *, one_of_many: bool = False) -> Decision:
    """`mapping` holds the answers for all files, which may not suit this one if it is `one_of_many`."""
    if cast.speaking == [""]:
        return Decision([""], "only")
    named = cast.called(mapping.speakers)
    ruled_out = cast.called(mapping.interviewers)
    decision = Decision(named, "answered") if named else _deduced(cast, ruled_out, known_ids)
    # Someone who asks for the mother must not get the child of a file that has no mother.
    if not named and cast.roles and set(mapping.speakers) - {LIKELY, ALL} and not mapping.interviewers:
        decision = Decision([])
    by_number = one_of_many and any(map(speakers.is_numbered, named or ruled_out))
    if (by_number or (decision.reason == "only" and not ruled_out)) and cast.interviews(decision.own):
        label = quoted(decision.own[0])
        decision = Decision(
            [], question=f"{label} behaves like the interviewer in this file. Say who is the participant"
        )
    if decision.reason == "only" and len(cast.speaking) == 1 and cast.mostly_asks(cast.speaking[0]):
        decision = Decision([])
    if not decision.own and LIKELY in mapping.speakers and cast.behaviour.speaker not in (None, *ruled_out):
        return Decision([str(cast.behaviour.speaker)], "likely")
    return decision


def _deduced(cast: Speakers, ruled_out: list[str], known_ids: Sequence[str]) -> Decision:
    left = [label for label in cast.everyone if label not in {*ruled_out, *cast.transcript.asides, ""}]
    guesses = [("id", cast.by_id(known_ids))]
    guesses += [("role", cast.called(words, speakers.word_of)) for words in speakers.PARTICIPANTS]
    for reason, labels in guesses:
        labels = [label for label in labels if label in left]
        if labels := [label for label in labels if label in cast.speaking] or labels[:1]:
            return Decision(labels if _one_person(labels) else [], reason)
    left = [
        label
        for label in left
        if label in cast.speaking and not any(map(speakers.is_someone_else, (label, cast.roles.get(label, ""))))
    ]
    # Beside lines without a label, the only named speaker may well be the interviewer.
    alone = "" in cast.speaking and len(cast.speaking) == 2
    return Decision(left if _one_person(left) and not alone else [], "only")


def _one_person(labels: list[str]) -> bool:
    return len({fold(label).rstrip(".:") for label in labels}) == 1


def _storable(text: str) -> str:
    return text[:200].encode(errors="replace").decode()


class Casting:
    """Chooses the participant in each of an import's transcripts, and notes how for the preview."""

    def __init__(self, mapping: Mapping, asked: Mapping, understood: Understanding, *, one_of_many: bool) -> None:
        """What `mapping` has beyond what was `asked` is remembered from the site's last import."""
        self.mapping, self.understood, self._one_of_many = mapping, understood, one_of_many
        self.asked = replace(asked, speakers=[name for name in asked.speakers if "=" not in name])
        self.by_file = dict(file_answer(answer) for answer in asked.speakers if "=" in answer)
        self.named = [name for name in asked.speakers if name not in (LIKELY, ALL) and not name.endswith(f"={ALL}")]

    def fits(self, name: str, cast: Speakers, record: Record) -> bool:
        """Whether one of the user's answers is about this transcript."""
        if "=" in name:
            return file_answer(name)[0] in _names_of(record)
        return bool(cast.called([name]) or cast.transcript.doubt)  # an unknown layout may hide them, and is asked about

    def participant(self, transcript: Transcript, record: Record, known_ids: Sequence[str]) -> list[str]:
        """The participant's labels. If the user says that all is theirs, the transcript's lines lose their labels."""
        cast, where = Speakers(transcript), place(record.file, record.line)
        answer = next((self.by_file[name] for name in _names_of(record) if name in self.by_file), "")
        whole = answer == ALL or (not answer and transcript.doubt and ALL in self.asked.speakers)
        if whole:
            decision = Decision([""], "answered")
        elif answer:
            decision = Decision(cast.called([answer]), "answered", f"it has no speaker {quoted(answer)}. Name another")
        elif transcript.doubt:
            question = f"its layout was not understood, since its text holds {transcript.doubt}. Save it with a line "
            decision = Decision([], question=f"{question}for each turn, as `Name: words`, or say whose the words are")
        else:
            decision = self._choose(cast, known_ids)
        self._note(cast, where, decision, ALL if whole else "")
        if whole:
            transcript.lines = transcript.as_typed or [replace(line, speaker="") for line in transcript.lines]
        if not decision.own:
            flags = (
                "--speaker 'FILE=all'"
                if transcript.doubt
                else "--speaker NAME, --speaker 'FILE=NAME', --speaker likely"
            )
            raise Unreadable(f"{decision.question or _question(cast)}, in the mapping ({flags}).", question=True)
        unlabelled = sum(not line.speaker and bool(line.text) for line in transcript.lines)
        if unlabelled and "" not in decision.own:
            transcript.notices.append(f"{unlabelled:,} of its turns have no speaker, and were left out.")
        return decision.own

    def _choose(self, cast: Speakers, known_ids: Sequence[str]) -> Decision:
        decision = choose(cast, self.asked, known_ids, one_of_many=self._one_of_many)
        remembered = [*self.mapping.speakers, *self.mapping.interviewers]
        if self.asked.speakers or self.asked.interviewers or not (labels := cast.called(remembered)):
            return decision
        earlier = choose(cast, self.mapping, known_ids, one_of_many=True)
        # Last time's "Speaker 2" may be anyone now.
        fits = not any(map(speakers.is_numbered, labels)) or (
            cast.behaviour.sure and earlier.own == [cast.behaviour.speaker]
        )
        if earlier.own and earlier.own != decision.own and fits and decision.reason != "id":
            return Decision(earlier.own, "remembered")
        return decision

    def _note(self, cast: Speakers, where: str, decision: Decision, answer: str) -> None:
        for label in filter(None, cast.speaking):
            counts = self.understood.speakers.setdefault(_storable(label), [0, 0])
            counts[0] += 1
            counts[1] += label in decision.own
        doubt = cast.transcript.doubt
        evident = bool(decision.own) and decision.reason in ("role", "id", "only")
        has_a_choice = len(cast.speaking) > 1 or not evident
        if has_a_choice and self.understood.make_room(evident=evident, unanswered=not decision.own):
            own = answer or next((_storable(label) or UNLABELLED for label in decision.own), "")
            likely = "" if doubt else _storable(cast.behaviour.speaker or "") or UNLABELLED
            noted = Cast(where, cast.voices(), own, decision.reason if own else "", likely, doubt)
            (self.understood.evident_casts if evident else self.understood.casts).append(noted)
        self.understood.open_casts += not decision.own


def file_answer(answer: str) -> tuple[str, str]:
    """The file and the label of FILE=LABEL."""
    file, _, label = answer.rpartition("=")
    return file.strip().casefold(), label.strip()


def _names_of(record: Record) -> Iterator[str]:
    """A file may be named by the end of its path, with its extension or without. A row is "FILE, row N"."""
    for name in (place(record.file, record.line), record.file, posixpath.splitext(record.file)[0]):
        parts = name.casefold().split("/")
        yield from ("/".join(parts[start:]) for start in range(len(parts)))


def _question(cast: Speakers) -> str:
    heard = ", ".join(quoted(label or UNLABELLED) for label in cast.speaking[:12])
    if set(cast.speaking) <= cast.transcript.asides:
        return f"no tier seems to hold words ({heard}). Name one that does"
    if len(cast.speaking) == 1:
        return f"only {heard} speaks, who does not seem to be the participant. Say if they are"
    likely = quoted(cast.behaviour.speaker or UNLABELLED)
    return f"it is not clear who of {heard} is the participant. It may be {likely}. Say who is"
