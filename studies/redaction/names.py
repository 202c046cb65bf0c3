"""Names of people and places. Each word earns points, and no single weak sign is enough."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from language import pipeline
from studies.redaction import vocabulary
from studies.redaction.lexicon import Standing
from studies.redaction.reading import Reading
from studies.redaction.spans import Cover, Span, fold

KINDS = {
    **dict.fromkeys(("PERSON", "PER", "PRS", "PS", "persName"), "name"),
    **dict.fromkeys(("GPE", "LOC", "FAC", "LC", "GPE_LOC", "placeName", "geogName"), "place"),
}
ENOUGH, DOUBTFUL = 6, 4
OWN_POINTS = {
    Standing.NAME: 6,
    Standing.FOREIGN: 4,
    Standing.AMBIGUOUS: 3,
    Standing.UNKNOWN: 3,
    Standing.ODD: 2,
    Standing.ORDINARY: 0,
}
CAPITAL = RECOGNISED = HINT = 3
TITLE, ANNOUNCED = 4, 6
EVERYDAY = 5.2  # a Zipf frequency. Such a word is a name only where it is capitalised or announced
RARE = 3.9
_CONTEXT = 6  # words on either side that the recogniser reads
_LONGEST_NAME = 7
_UNUSUAL = (Standing.NAME, Standing.FOREIGN, Standing.UNKNOWN, Standing.ODD)
_STRANGE = (Standing.FOREIGN, Standing.UNKNOWN)
_CUES = ("naming", "name_labels", "abbreviated_titles", "titles")
_INFLECTED = re.compile(r"\w{3}(?:ed|ing|ly|[ai]d[oa]|ndo|mente)$")


@dataclass
class _Candidate:
    points: int
    reason: str
    kind: str = ""


def find(readings: Sequence[Reading], taken: Sequence[Cover], language: str) -> list[list[Span]]:
    """One span a word. `taken` covers what is already known to be something else."""
    candidates = [dict(_candidates(reading, cover)) for reading, cover in zip(readings, taken, strict=True)]
    # The recogniser costs more than all the rest, so it reads only around the words that it could decide.
    windows = [
        (number, window)
        for number, candidates_of in enumerate(candidates)
        for window in _windows(readings[number], candidates_of)
    ]
    texts = (_shown(readings[number], window, candidates[number]) for number, window in windows)
    for (number, window), entities in zip(windows, pipeline.entities(texts, language), strict=True):
        reading, offset = readings[number], readings[number].starts[window[0]]
        for entity in entities:
            if entity.label not in KINDS:
                continue
            for at in window:
                if at in candidates[number] and entity.start <= reading.starts[at] - offset < entity.end:
                    _recognise(reading, at, candidates[number][at], KINDS[entity.label])
    return [list(_spans(*each)) for each in zip(readings, candidates, taken, strict=True)]


def _shown(reading: Reading, window: range, candidates: dict[int, _Candidate]) -> str:
    """The English recogniser overlooks names in lower case, so in a text without capitals, likely ones get one."""
    offset = reading.starts[window[0]]
    characters = list(reading.text[offset : reading.end(window[-1])])
    if reading.language != "en" or not reading.caseless:
        return "".join(characters)
    for at in window:
        word, lower = reading.words[at], reading.lower[at]
        likely = word.standing in _STRANGE or (word.role and word.frequency < 4.3)
        if at in candidates and likely and 3 < len(lower) < 10 and not _INFLECTED.search(lower):
            characters[reading.starts[at] - offset] = lower[0].upper()[0]
    return "".join(characters)


def _recognise(reading: Reading, at: int, candidate: _Candidate, kind: str) -> None:
    # On lower-case speech, the Spanish and Portuguese recognisers mostly hit fillers and fragments.
    unreliable = reading.language != "en" and reading.spellings[at].islower()
    # And any capitalised word may be taken for a name: "Fatigue".
    unreliable |= reading.standing(at) is Standing.ORDINARY
    candidate.points += RECOGNISED - unreliable
    candidate.kind = candidate.kind or kind


def recognised(readings: Sequence[Reading], language: str) -> list[list[Span]]:
    """For languages without word lists: what the recogniser finds, but a lone common word in lower case is a doubt."""
    by_text: list[list[Span]] = []
    for reading, entities in zip(readings, pipeline.entities((r.text for r in readings), language), strict=True):
        by_text.append([])
        for entity in entities:
            words = list(re.finditer(r"[^\W\d_]+", reading.text[entity.start : entity.end]))
            for number, word in enumerate(words if entity.label in KINDS else ()):
                used = vocabulary.frequency(word[0].lower(), language)
                if (word[0].islower() and used >= EVERYDAY) or word[0].lower() in vocabulary.words(language, "fillers"):
                    continue
                doubt = word[0].islower() and used >= 3 and len(words) == 1
                start, end, role = entity.start + word.start(), entity.start + word.end(), ("surname" if number else "")
                by_text[-1].append(Span(start, end, KINDS[entity.label], "", "context", role, used >= 4, doubt))
    return by_text


def _candidates(reading: Reading, taken: Cover) -> Iterator[tuple[int, _Candidate]]:
    cue_ends = vocabulary.last_words(reading.language, *_CUES)
    before = ""
    for at, (word, lower, spelling) in enumerate(zip(reading.words, reading.lower, reading.spellings, strict=True)):
        cued, before = before in cue_ends, lower
        plain = word.standing not in OWN_POINTS or (word.standing is Standing.ORDINARY and spelling == lower)
        if (cued or not plain) and not taken.touches(reading.starts[at], reading.end(at)):
            candidate = _weigh(reading, at, _announcement(reading, at) if cued else 0)
            if candidate and candidate.points >= ENOUGH - RECOGNISED:
                yield at, candidate


def _weigh(reading: Reading, at: int, announcement: int) -> _Candidate | None:
    word, lower, spelling = reading.words[at], reading.lower[at], reading.spellings[at]
    capitalised = reading.capitalised(at)
    if word.standing is Standing.NUMBER or len(lower) < 2 or reading.among(at, *_CUES, "particles", "id_cues"):
        return None
    if announcement == ANNOUNCED and (
        capitalised or word.standing is not Standing.GRAMMAR or _fills_field(reading, at)
    ):
        return _Candidate(ENOUGH, "cue", "name")
    if word.standing not in OWN_POINTS or (not capitalised and _is_fragment(reading, at)):
        return None
    points = OWN_POINTS[word.standing]
    if len(lower) < 3 or (len(lower) < 5 and spelling.isupper()):  # more often a fragment or an acronym
        points = min(points, 2) - 2 * spelling.isupper()
    elif len(lower) == 3 and spelling == lower and word.frequency < 4.2:
        points = min(points, 3)
    everyday = word.standing <= Standing.AMBIGUOUS and word.frequency >= EVERYDAY
    if everyday and not capitalised and not (announcement and spelling != lower):
        return None
    determined = reading.among(at - 1, "determiners") and not reading.among(at + 1, "after_name")
    if determined and word.standing is not Standing.NAME and not capitalised:
        points -= 2
    elif determined and reading.language == "en" and reading.lower[at - 1] in ("a", "the") and spelling == lower:
        points -= 2  # "taking the mick"
    if word.standing is Standing.AMBIGUOUS and spelling == lower and not (reading.caseless or announcement):
        points -= 1
    own, (hint, kind) = points, (announcement, "name") if announcement else _hint(reading, at, capitalised)
    if reading.is_label(at) and word.standing is not Standing.NAME:  # of a field, unless it is a speaker's name
        speaker = "\n" in reading.gap(at) and word.standing >= Standing.AMBIGUOUS and word.frequency < 4.6
        likely = bool(word.role) or word.standing in _STRANGE
        if speaker and likely:
            return _Candidate(own + HINT + spelling.istitle(), "context")
        return _Candidate(own + 2 * spelling.istitle(), "context") if speaker else None
    points += hint + CAPITAL * (capitalised and not reading.among(at, "months"))
    if word.standing >= Standing.ODD and spelling.istitle() and not capitalised:
        points += 2 + _is_subject(reading, at)
    if capitalised and not determined and _is_rare(reading, at) and word.standing in (Standing.ORDINARY, Standing.ODD):
        points += 1
    if (own >= 2 and word.standing in _UNUSUAL and _beside_name(reading, at)) or (
        own >= 3 and _opens_full_name(reading, at)
    ):
        points += HINT
    return _Candidate(points, "word" if own >= ENOUGH else "cue" if hint == HINT else "context", kind)


def _is_rare(reading: Reading, at: int) -> bool:
    """The English dictionary lists many names as words, so there a rare word may well be one."""
    return reading.language == "en" and reading.words[at].frequency < RARE


def _is_subject(reading: Reading, at: int) -> bool:
    """A word that opens a sentence, has no article, and is addressed or does something."""
    return reading.among(at + 1, "subject_verbs", "conjunctions") or reading.gap(at + 1) == ", "


def _hint(reading: Reading, at: int, capitalised: bool) -> tuple[int, str]:
    """Points from the words around this one, and the kind that they suggest."""
    word = reading.words[at]
    if word.standing is Standing.ORDINARY:
        return int(reading.follows(at, "before_name") or reading.among(at + 1, "after_name")), ""
    unlisted = not word.role and (capitalised or word.standing in _STRANGE)
    points = HINT - (unlisted and not capitalised)
    if reading.gap(at) in (" ", ", ", ": "):
        if reading.follows(at, "before_place") and (word.role == "place" or unlisted):
            return points, "place"
        if reading.follows(at, "before_name") and (unlisted or word.role not in ("", "place")):
            return points, "name"
    close = reading.among(at - 1, "company") or reading.among(at + 1, "after_name")
    if close and (word.standing in _STRANGE or (word.role not in ("", "place") and word.frequency < 4.1)):
        return HINT, "name"
    near = close or reading.follows(at, "near_name")
    return (HINT - 1, "") if near and word.standing in _STRANGE else (int(near and bool(word.role)), "")


def _announcement(reading: Reading, at: int) -> int:
    gap = reading.gap(at).strip(" \t")
    if gap == ":" and reading.among(at - 1, "name_labels", "abbreviated_titles"):
        return ANNOUNCED
    if gap in ("", ":", ",") and reading.follows(at, "naming"):  # but not "my name is spelled"
        return 0 if reading.standing(at) is Standing.ORDINARY and _INFLECTED.search(reading.lower[at]) else ANNOUNCED
    if reading.among(at - 1, "abbreviated_titles") and gap in (".", ""):
        return ANNOUNCED if gap and reading.words[at].frequency < EVERYDAY else TITLE
    if not gap and reading.among(at - 1, "titles"):  # "doctor" and "miss" come before ordinary words too
        plain = reading.standing(at) is Standing.ORDINARY and reading.words[at].frequency > 3.8
        return TITLE if not plain or reading.capitalised(at) else 0
    return 0


def _fills_field(reading: Reading, at: int) -> bool:
    return ":" in reading.gap(at) and reading.words[at].frequency < 6


def _is_fragment(reading: Reading, at: int) -> bool:
    """A false start, which the next few words complete: "the ben the bench"."""
    lower = fold(reading.lower[at])
    return any(
        len(later) > len(lower) and fold(later).startswith(lower) and word.standing is not Standing.NAME
        for later, word in zip(reading.lower[at + 1 : at + 5], reading.words[at + 1 : at + 5], strict=True)
    )


def _opens_full_name(reading: Reading, at: int) -> bool:
    """A given name and then a surname, though both are ordinary words too."""
    given = reading.words[at].role in ("female", "male") and reading.gap(at + 1) == " "
    return given and reading.words[at + 1].role == "surname"


def _beside_name(reading: Reading, at: int) -> bool:
    """Next to an initial, or to a word that is like a name."""
    for step in (-1, 1):
        other = at + step
        if reading.gap(max(at, other)) not in (" ", "-") and not (step < 0 and reading.follows_abbreviation(at)):
            continue
        if _is_initial(reading, other) and reading.lower[other] not in "smdt":  # these end contractions
            return reading.standing(other + step) >= Standing.AMBIGUOUS
        word = reading.words[other]
        foreign = (
            Standing.FOREIGN in (word.standing, reading.standing(at)) and reading.lower[other] != reading.lower[at]
        )
        if (word.standing is Standing.AMBIGUOUS and word.frequency < 4.5) or (foreign and word.standing in _UNUSUAL):
            return True
    return False


def _windows(reading: Reading, candidates: dict[int, _Candidate]) -> list[range]:
    windows: list[range] = []
    for at, candidate in candidates.items():
        if candidate.points < ENOUGH:
            first, stop = max(at - _CONTEXT, 0), min(at + _CONTEXT + 1, len(reading))
            if windows and first <= windows[-1].stop and len(windows[-1]) < 60:
                first = windows.pop().start
            elif windows:
                first = min(max(first, windows[-1].stop), at)
            windows.append(range(first, stop))
    return windows


def _spans(reading: Reading, candidates: dict[int, _Candidate], taken: Cover) -> Iterator[Span]:
    sure = [at for at, candidate in candidates.items() if candidate.points >= ENOUGH]
    named: set[int] = set()
    for at in sure:
        if at not in named:
            first, last = _grow(reading, at, -1, taken, named), _grow(reading, at, 1, taken, named)
            name = range(first, max(last, _field_end(reading, first, taken)) + 1)
            named.update(name)
            yield from _name(reading, name, candidates[at])
    for at in _listed_beside(reading, named, taken):
        named.add(at)
        yield from _name(reading, range(at, at + 1), _Candidate(ENOUGH, "context"))
    for at, candidate in candidates.items():
        unusual = reading.standing(at) in _UNUSUAL and reading.capitalised(at)
        if at not in named and candidate.points >= DOUBTFUL and (unusual or reading.words[at].frequency < 4.5):
            yield Span(reading.starts[at], reading.end(at), candidate.kind or "name", reason="context", doubt=True)


def _listed_beside(reading: Reading, named: set[int], taken: Cover) -> list[int]:
    """Capitalised words in a list with a name: "Stig and Inger", "Roca, Dahl and Nolan"."""
    listed = set()
    for name in named:
        for step in (-1, 1):
            joined = reading.among(name + step, "conjunctions") and reading.gap(max(name, name + step)) in (" ", ", ")
            at = name + 2 * step if joined else name + step
            gap = reading.gap(max(at, at - step))
            if at in named or gap != (" " if joined else ", ") or reading.standing(at) not in OWN_POINTS:
                continue
            likely = reading.standing(at) > Standing.ORDINARY or _is_rare(reading, at)
            written = reading.capitalised(at) or (joined and reading.spellings[at].istitle() and likely)
            alone = reading.gap(at + 1) != " " or not reading.capitalised(at + 1)
            if written and alone and (likely or joined) and not taken.touches(reading.starts[at], reading.end(at)):
                listed.add(at)
    return sorted(listed)


def _grow(reading: Reading, at: int, step: int, taken: Cover, named: set[int]) -> int:
    """The name's last word in this direction. It may pass over particles and initials, but never ends on a particle."""
    last = at
    for other in range(at + step, at + step * _LONGEST_NAME, step):
        later = max(other, other - step)
        joined = reading.gap(later) in (" ", "-", "_") or (
            reading.follows_abbreviation(later) and _is_initial(reading, later - 1)
        )
        if not joined or other in named or taken.touches(reading.starts[other], reading.end(other)):
            break
        if _continues(reading, other, at, adjacent=other - step == last or _is_initial(reading, other - step)):
            last = other
        elif _is_initial(reading, other):
            leading = reading.follows_abbreviation(other + 1) and reading.gap(other)[-1:] not in "'’"
            if leading if step < 0 else reading.spellings[other].isupper():
                last = other
        elif not reading.among(other, "particles") or (reading.lower[other] == "y" and other - step == at):
            break
    return last


def _is_initial(reading: Reading, at: int) -> bool:
    if not 0 <= at < len(reading) or len(reading.lower[at]) > 1 or not reading.lower[at].isalpha():
        return False
    if reading.gap(at + 1).startswith(("º", "-", "/")):
        return False
    return (
        reading.lower[at] not in "iaeoyuéà"
        or reading.text.startswith(".", reading.end(at))
        or (reading.spellings[at] in "AEOYU" and not reading.opens_sentence(at))
    )


def _continues(reading: Reading, at: int, seed: int, adjacent: bool) -> bool:
    word = reading.words[at]
    if len(reading.lower[at]) < 2 or reading.among(at, *_CUES, "particles", "before_name", "id_cues"):
        return False
    if reading.spellings[at].islower() and _is_fragment(reading, at):
        return False
    if reading.is_label(at) and at > seed and word.standing is not Standing.NAME:
        return False
    if word.standing is Standing.NAME:
        return True
    if reading.spellings[seed].istitle():  # the writer uses capitals, so they decide
        rare = word.standing is Standing.ORDINARY and _is_rare(reading, at) and not _INFLECTED.search(reading.lower[at])
        opening = reading.spellings[at].istitle() and (word.standing >= Standing.AMBIGUOUS or (rare and adjacent))
        usable = word.standing in OWN_POINTS or (at > seed and not reading.among(at, "months") and word.frequency < 6.2)
        sure = adjacent or word.standing > Standing.ORDINARY or reading.lower[at - 1] in ("del", "la", "dos", "das")
        return opening or (usable and sure and reading.capitalised(at))
    if word.standing is Standing.AMBIGUOUS:
        return word.frequency < EVERYDAY + 0.3 * adjacent
    if word.standing is Standing.ORDINARY:  # a surname after an initial, or a word too rare to be there by chance
        english = reading.language == "en" and not _INFLECTED.search(reading.lower[at])  # its dictionary has surnames
        return adjacent and (
            word.frequency < (3.7 if english and at > seed else 2.8) or (at > seed + 1 and _is_initial(reading, at - 1))
        )
    return word.standing in _STRANGE or (word.standing is Standing.ODD and adjacent and word.frequency < 4.6)


def _field_end(reading: Reading, first: int, taken: Cover) -> int:
    """After a label such as "Name:", the whole of a short field is the name."""
    if ":" not in reading.gap(first) or not reading.among(first - 1, "name_labels", "before_name"):
        return first
    for at in range(first + 1, first + _LONGEST_NAME):
        if reading.gap(at) not in (" ", "-") or reading.is_label(at) or reading.standing(at) is Standing.NUMBER:
            return at - 1
        grammar = reading.standing(at) is Standing.GRAMMAR and not reading.among(at, "particles")
        if (grammar and (at > first + 3 or reading.gap(at + 1) == " ")) or taken.touches(
            reading.starts[at], reading.end(at)
        ):
            break
    return first


def _name(reading: Reading, name: range, seed: _Candidate) -> Iterator[Span]:
    first = name[0]
    roles = [reading.words[at].role for at in name if reading.words[at].role]
    kind = "place" if roles and set(roles) == {"place"} and seed.kind != "name" else "name"
    if seed.kind == "place" and (not roles or "place" in roles or reading.follows(first, "before_place")):
        kind = "place"
    if reading.among(first - 1, "particles") and reading.gap(first) == " ":
        saint = reading.among(first - 1, "saints")
        kind = "place" if saint and seed.reason != "cue" else kind
        own = saint or reading.capitalised(first - 1) or reading.lower[first - 1] in ("van", "von")
        if own or (":" in reading.gap(first - 1) and reading.among(first - 2, "name_labels")):
            name = range(first - 1, name.stop)
    given = True
    for at in name:
        word = reading.words[at]
        if len(name) > 1 and (len(reading.lower[at]) == 1 or reading.among(at, "particles")):
            role = "particle" if reading.among(at, "particles") else "initial"
        else:
            role, given = _role(reading, at, kind) if given else "surname", False
        common = word.standing < Standing.UNKNOWN or len(reading.lower[at]) < 3
        yield Span(reading.starts[at], reading.end(at), kind, "", seed.reason, role, common)


def _role(reading: Reading, at: int, kind: str) -> str:
    """Of a name's first word. A gendered article before it must still agree with the surrogate."""
    role = reading.words[at].role
    agreeing = [gender for gender in ("female", "male") if reading.among(at - 1, f"{gender}_articles")]
    if kind == "place":
        return agreeing[0] if agreeing else ""
    titled = _is_initial(reading, at - 1) or (reading.language == "en" and reading.among(at - 1, "abbreviated_titles"))
    if (role == "surname" and not agreeing) or (titled and role not in ("female", "male")):
        return "surname"
    return agreeing[0] if agreeing and role not in ("female", "male") else role if role != "place" else ""
