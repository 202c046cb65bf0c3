"""SALT: `$` names the speakers, `+` gives metadata, `-` the time, and round brackets a maze."""

import re

from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.transcripts import speakers
from studies.formats.transcripts.transcript import FILLERS, MARKS, Line, Transcript, joined, sentence
from studies.formats.values import columns

_ENTRY = re.compile(r"[$+=;:-]|[A-HJ-Z] ")
_ASIDE = re.compile(r"\{[^{}]*\}|\[[^\[\]]*\]|\(\([^()]*\)\)")
_MAZE = re.compile(r"\(([^()]*)\)")
_PAUSE = re.compile(r"(?<!\S)\d{0,2}:\d{0,2}(?!\S)")
_WORD = re.compile(r"[^\s.,?!\"<>^~]+|[.,?!]")
_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_NEGATIONS = {"can": "can't", "will": "won't", "shall": "shan't"}


def read(source: Source) -> Transcript:
    transcript = Transcript()
    clock: float | None = None
    untimed: list[Line] = []
    for number, line in joined(source.text(), _ENTRY):
        kind, rest = line[0], line[1:].strip()
        if kind == "$":
            names = [name.strip() for name in rest.split(",") if name.strip()]
            transcript.roles = {name[0].upper(): name for name in names}
            transcript.names = [name for name in names if not speakers.is_role(name)]
        elif kind == "+":
            _metadata(transcript, *(part.strip() for part in rest.partition(":")[::2]))
        elif kind == "-":
            clock = values.seconds(rest)
            for turn in untimed:
                turn.end = clock if clock is not None and turn.start is not None and clock > turn.start else None
            untimed = []
        elif kind in (":", ";"):
            last = transcript.lines[-1].marks if transcript.lines else None
            if kind == ";" and last:  # between two utterances of one speaker
                last["pauses"] += 1
        elif kind.upper() in transcript.roles and line[1:2].isspace():
            transcript.lines.append(_utterance(kind.upper(), rest, None if untimed else clock))
            untimed.append(transcript.lines[-1])
        elif kind != "=":
            if not transcript.roles:
                raise Unreadable(
                    'this is not SALT: it must start with its speakers, as in "$ Child, Examiner".', number
                )
            transcript.faults.append((number, "this line starts with no speaker's letter, and was left out. Add it."))
    return transcript


def _metadata(transcript: Transcript, header: str, value: str) -> None:
    role = columns.role_of(header)
    if role == "language":
        transcript.languages = (value,)
    elif columns.key(header) == "subgroup":
        transcript.tell("story", value)  # SALT's name for the story that was told
    elif role not in (columns.COVARIATE, columns.IGNORE):
        transcript.tell(header, value)


def _utterance(speaker: str, text: str, start: float | None) -> Line:
    marks = dict.fromkeys(MARKS, 0)
    text, marks["pauses"] = _PAUSE.subn(" ", _ASIDE.sub("", text))
    parts = [_words(part) for part in _MAZE.split(text)]
    words = parts[0]
    for maze, following in zip(parts[1::2], parts[2::2], strict=True):
        fillers = [word for word in maze if word.casefold() in FILLERS]
        retraced = [word.casefold() for word in maze if word.casefold() not in FILLERS and word not in ".,?!"]
        marks["fillers"] += len(fillers)
        if retraced:
            repeated = retraced == [word.casefold() for word in following[: len(retraced)]]
            marks["repetitions" if repeated else "revisions"] += 1
        words += fillers + following
    return Line(speaker, sentence(words), start, None, marks)


def _words(text: str) -> list[str]:
    """As spoken: without omitted words, broken-off ones and unintelligible ones."""
    spoken = (token.partition("|")[0].lstrip("%") for token in _WORD.findall(text))
    kept = (token for token in spoken if token[:1] != "*" and token[-1:] != "*" and token.casefold().strip("x"))
    return [word for token in kept for word in _inflected(*token.split("/")).replace("_", " ").split()]


def _inflected(word: str, *morphemes: str) -> str:
    """The English spelling of a stem with its bound morphemes: baby/s/z is babies'."""
    for ending in (morpheme for morpheme in morphemes if morpheme and morpheme[0] != "*"):
        stem = word.casefold()
        consonant_y = len(stem) > 1 and stem[-1] == "y" and stem[-2] not in "aeiou"
        if ending in ("z", "'z", "'us"):
            word += "'" if stem.endswith("s") and ending == "z" else "s" if stem == "it" else "'s"
        elif ending in ("n't", "'nt", "'t"):
            word = word[0] + _NEGATIONS[stem][1:] if stem in _NEGATIONS else f"{word}n't"
        elif ending in ("s", "3s"):
            hissing = stem.endswith(("s", "x", "z", "sh", "ch")) or stem in ("go", "do")
            word = f"{word[:-1]}ies" if consonant_y else word + ("es" if hissing else "s")
        elif ending in ("ly", "y") and stem.endswith("le"):
            word = f"{word[:-1]}y"
        elif ending in ("ed", "ing", "er", "est", "en", "y"):
            if stem.endswith("e") and not (ending == "ing" and (stem.endswith("ee") or stem == "be")):
                word = word[:-1]
            elif consonant_y and ending != "ing":
                word = f"{word[:-1]}i"
            elif _SHORT_SYLLABLE.fullmatch(stem):
                word += word[-1]
            word += ending
        else:
            word += ending
    return word
