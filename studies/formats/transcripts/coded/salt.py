"""SALT: `$` names the speakers, `+` gives metadata, `-` the time, and round brackets a maze."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import reduce

from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.transcripts import speakers
from studies.formats.transcripts.coded import salt_spelling
from studies.formats.transcripts.coded.chat_and_salt import Codes, attach
from studies.formats.transcripts.transcript import FILLERS, MARKS, Line, Transcript, sentence
from studies.formats.values import columns

Spelling = Callable[[str, str], str]
_SYMBOLS = "$+=;:-"
_END_MARK = re.compile(r"(?:[.?!~^>][\"'”’)]*|\})(?:\s*\[[^\[\]]*\])*$")
_REMARK = re.compile(r"\{[^{}]*\}|\(\([^()]*\)\)")
_CODE = re.compile(r"\[([^\[\]]*)\]")
_OVERLAP = re.compile(r"<([^<>]*)>")
_MAZE = re.compile(r"\(([^()]*)\)")
_PAUSE = re.compile(r"(?<![^\s(])\d{0,2}:\d{0,2}(?![^\s)])")
_WORD = re.compile(r"[^\s.,?!¿¡\"“”<>^~()]+|[.,?!]")
_ERROR = re.compile(r"E[A-Z]{0,2}")
_CLAUSES = re.compile(r"SI-?(\d)")
_LANGUAGE = re.compile(r"^\s*\+\s*language\s*:(.*)", re.IGNORECASE | re.MULTILINE)
_SPANISH_WORD, _ENGLISH_WORD = re.compile(r"\b(?:el|la|los|las|y|que|un|una)\b"), re.compile(r"\b(?:the|and|to|it)\b")


def read(source: Source) -> Transcript:
    text, transcript = unicodedata.normalize("NFC", source.text()), Transcript()
    spelling = salt_spelling.spanish if _is_spanish(text) else salt_spelling.english
    coded: list[tuple[Line, Codes]] = []
    clock: list[float] = []
    since_the_clock: list[Line] = []
    for number, entry in _entries(text, transcript):
        kind, rest = entry[0], entry[1:].strip()
        if kind == "$":
            names = [name.strip() for name in rest.split(",") if name.strip()]
            transcript.roles = {name[0].upper(): name for name in names}
            transcript.names += [name for name in names if not speakers.is_role(name)]
        elif kind == "+":
            _metadata(transcript, *(part.strip() for part in rest.partition(":")[::2]))
        elif kind == "-":
            if (time := _time(rest)) is not None:
                # A clock line says nothing about when each of several utterances began.
                if len(since_the_clock) == 1 and clock and time > clock[-1]:
                    since_the_clock[0].start, since_the_clock[0].end = clock[-1], time
                clock.append(time)
                since_the_clock = []
        elif kind == ";":  # a pause between two utterances of one speaker
            if coded and (marks := coded[-1][0].marks):
                marks["pauses"] += 1
        elif _is_utterance(entry, transcript):
            coded.append(_utterance(kind.upper(), rest, spelling))
            since_the_clock.append(coded[-1][0])
        elif kind not in "=:":
            if not transcript.roles:
                raise Unreadable(
                    'this is not SALT: it must start with its speakers, as in "$ Child, Examiner".', number
                )
            transcript.faults.append((number, "this line starts with no speaker's letter, and was left out. Add it."))
    runs_to_the_end = len(clock) > 1 and not since_the_clock
    transcript.lines = attach(coded, "SALT", clock[-1] - clock[0] if runs_to_the_end else None)
    return transcript


def _entries(text: str, transcript: Transcript) -> Iterator[tuple[int, str]]:
    """An utterance runs on until its end mark, and a comment until the next entry.

    A speaker's capital letter always starts an entry, so a forgotten end mark gives nobody another's words.
    """
    start, parts, runs_on = 0, list[str](), False
    for number, raw in enumerate(text.split("\n"), start=1):
        if not (line := raw.strip()):
            continue
        starts_an_entry = line[0] in _SYMBOLS or (line[0].isupper() and _is_utterance(line, transcript))
        if not parts or starts_an_entry or not (runs_on or raw[0].isspace()):
            if parts:
                yield start, " ".join(parts)
            start, parts = number, []
        parts.append(line)
        runs_on = parts[0][0] == "=" or (_is_utterance(parts[0], transcript) and not _END_MARK.search(line[-200:]))
    if parts:
        yield start, " ".join(parts)


def _is_utterance(entry: str, transcript: Transcript) -> bool:
    return entry[0].upper() in transcript.roles and entry[1:2].isspace()


def _is_spanish(text: str) -> bool:
    stated = _LANGUAGE.search(text)
    if stated and (language := values.fold(stated[1]).strip()) in ("spanish", "espanol", "english"):
        return language != "english"
    return len(_SPANISH_WORD.findall(text)) > len(_ENGLISH_WORD.findall(text))


def _time(entry: str) -> float | None:
    """From "2:00", ":05" or "3:15 {remark}"."""
    time = _REMARK.sub("", entry).strip()
    return values.seconds(f"0{time}" if time.startswith(":") else time)


def _metadata(transcript: Transcript, header: str, value: str) -> None:
    role, key = columns.role_of(header), columns.key(header)
    if role == "language":
        transcript.languages = (value,)
    elif key == "subgroup":
        transcript.tell("story", value)  # SALT's name for the story that was told
    elif key in ("examiner", "examinername", "interviewer"):
        if value and not speakers.is_role(value):
            transcript.names.append(value)
            transcript.tell("interviewer", value)
    elif role == "age":
        transcript.tell(header, re.sub(r"^(\d+;\d+);", r"\1.", value))  # years;months;days
    elif role not in (columns.COVARIATE, columns.IGNORE):
        transcript.tell(header, value)


def _utterance(speaker: str, text: str, spelling: Spelling) -> tuple[Line, Codes]:
    marks, codes = dict.fromkeys(MARKS, 0), Codes()
    text = _REMARK.sub("", text)
    for code in _CODE.findall(text):
        _code(code.partition(":")[0].strip().upper(), codes)
    text, marks["pauses"] = _PAUSE.subn(" ", _OVERLAP.sub(r"\1", _CODE.sub("", text)))
    codes.incomplete = text.rstrip().endswith((">", "^"))
    parts = [_WORD.findall(part) for part in _MAZE.split(text)]
    spoken = [_spoken(tokens, spelling) for tokens in parts]
    words = spoken[0]
    for maze, following in zip(spoken[1::2], spoken[2::2], strict=True):
        fillers = [word for word in maze if word.casefold() in FILLERS]
        retraced = [word.casefold() for word in maze if word.casefold() not in FILLERS and word not in ".,?!"]
        marks["fillers"] += len(fillers)
        codes.maze_words += len(fillers) + len(retraced)
        if retraced:
            repeated = retraced == [word.casefold() for word in following[: len(retraced)]]
            marks["repetitions" if repeated else "revisions"] += 1
        words += fillers + following
    _count([token for tokens in parts[::2] for token in tokens], codes)
    return Line(speaker, sentence(words), None, None, marks), codes


def _code(code: str, codes: Codes) -> None:
    if clauses := _CLAUSES.fullmatch(code):
        codes.clauses = int(clauses[1])
    else:
        codes.postcodes.append(code.casefold())
        if _ERROR.fullmatch(code):
            codes.errors.append(code)


def _is_unintelligible(token: str) -> bool:
    return token.casefold() in ("x", "xx", "xxx")


def _count(tokens: list[str], codes: Codes) -> None:
    """The words outside mazes, by their roots. A Spanish pronoun that is bound with + is a word of its own."""
    roots = []
    for token in tokens:
        for word in filter(None, token.split("+")):
            stem, *endings = word.split("/")
            if word[0] == "*":
                codes.omitted_words += 1
            elif _is_unintelligible(stem):
                codes.unintelligible += 1
            elif word[0] not in "%.,?!" and word[-1] != "*" and stem:
                omitted = sum(ending.startswith("*") for ending in endings)
                codes.omitted_morphemes += omitted
                codes.bound_morphemes += len(endings) - omitted
                roots.append(word.rpartition("|")[2].partition("/")[0] or stem)
    codes.words = " ".join(roots)


def _spoken(tokens: list[str], spelling: Spelling) -> list[str]:
    """Without omitted words, broken-off ones and unintelligible ones."""
    words = []
    for token in tokens:
        if token[0] == "*" or token[-1] == "*" or _is_unintelligible(token):
            continue
        pieces = []
        for piece in token.lstrip("%").split("+"):
            stem, *endings = piece.partition("|")[0].split("/")
            if not stem.startswith("*"):
                pieces.append(reduce(spelling, [each for each in endings if each and each[0] != "*"], stem))
        words += "".join(pieces).replace("_", " ").split()
    return words
