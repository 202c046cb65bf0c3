"""How a turn may open, and which of a text's openings name its speakers."""

import re
from collections import Counter
from dataclasses import dataclass

from studies.formats.transcripts import speakers
from studies.formats.transcripts.typed import stamps
from studies.formats.values import fold

LONGEST = 140  # characters of a label with its stamp
_LABEL = r"(?P<label>[^\s:：][^:：\t]{0,69}?)"
_ENCLOSED = r"(?P<label>(?:\([^()]{1,30}\)|[^:：\t()]){1,70}?)"
_STAMP = rf"[{stamps.GAP}]{{0,9}}(?P<stamp>{stamps.PATTERN})"
_OPEN, _CLOSE = rf"(?:[\[(<{{«#*]|{stamps.SYMBOL})", rf"(?:[\])#*]|(?<! )(?!:){stamps.SYMBOL})"
# The form that finds the most turns is the text's own, and the earlier one wins a tie.
FORMS = {
    name: re.compile(pattern)
    for name, pattern in {
        "colon": rf"{_LABEL}(?:{_STAMP}[*_]{{0,2}})?\s{{0,3}}(?:：|(?<!\d):(?!//)|:(?!//|\d\d))[*_:]{{0,2}}",
        "brackets": rf"{_OPEN}{{1,3}}{_ENCLOSED}(?:{_STAMP})?{_CLOSE}{{1,3}}(?=\s|$)",
        "stamp in brackets": rf"[\[(](?P<stamp>{stamps.PATTERN})[{stamps.GAP}]{{1,3}}{_LABEL}[\])]:?",
        "stamp": rf"{_LABEL}(?=[{stamps.GAP}\[(]){_STAMP}(?:$|(?:[{stamps.GAP};]|{stamps.SYMBOL})+)",
        "tab": rf"{_LABEL}(?: *\t|;| {{2}})",
        "dash": rf"{_LABEL}(?: ?[–—]| --?(?= )|- )",
        "symbol": rf"{_LABEL}(?: -?|(?=>))(?!\||:){stamps.SYMBOL}{{1,3}}",
        "bar": rf"{_LABEL} ?\|",
        "alone": rf"{_LABEL}$",
        "dot": r"(?P<label>\w{1,12}(?: \d\d?)?)[.)] ",
        "space": r"(?P<label>[^\W\d]{1,12}[ _-]?\d{1,3}|[A-Z]{3,12}) ",
    }.items()
}
_ONLY_FOR_ROLES = ("dot", "space")
_AROUND_A_LABEL = re.compile(r"^(?:[*_#>•]|- |\s|From )+|(?:[*_~/=|;\s]| at$)+$")
_SENTENCE = re.compile(r"[?!…¿¡“”\"<>]|[a-zà-ÿ]{4}\. |[.,]$")
# Words that lead into speech, or stand for a noise, and name nobody.
_CONNECTIVES = re.compile(
    r"(?:first|second|third|fourth|fifth|last|next|then|final|one|two|three|step|example|also|and|but|so|well|now|"
    r"anyway|yes|yeah|no|ok|okay|oh|um|uh|like|at|by|in|on|from|until|about|around|after|before|edit|update|ps|p\.s|"
    r"primer[oa]?|primeiro|segund[oa]|tercer[oa]?|terceiro|luego|despues|depois|entonces|entao|bueno|si|sim|nao|"
    r"paso|passo|ejemplo|exemplo)(?:ly)?(?: \d+)?"
)
_NOISES = re.compile(
    r"(?:laugh|cough|sigh|pause|silen|music|applause|inaudible|unintelligible|crosstalk|noise|blank|risa|riso|pausa).*"
)
NARRATION_WORDS = (
    "i you he she it we they me him her them said says say told tells asked asks goes went is was are were like "
    "yo el ella dijo dice dije pregunto ele ela eu disse diz falou perguntou"
)
NARRATION = set(NARRATION_WORDS.split())
_PARTICLES = "de del da do dos das van von der den di la le du bin al y e"
_IN_NAMES = set(_PARTICLES.split())


@dataclass(frozen=True)
class Opening:
    label: str
    stamp: stamps.Stamp | None
    words: str


def of(text: str, form: str) -> Opening | None:
    match = FORMS[form].match(text[:LONGEST])
    if not match or (match.end() == LONGEST < len(text)):
        return None
    label = " ".join(_AROUND_A_LABEL.sub("", match["label"]).split())
    typed, within = match.groupdict().get("stamp"), None
    if label[:1] in "[(<{" and label[-1:] in "])>}":
        within, label = stamps.trailing(label[1:-1].strip())
    label = label.rstrip(">")
    if not _may_name(label.rstrip(".") if form in ("colon", "stamp") else label):
        return None
    return Opening(label, stamps.read(typed) if typed else within, text[match.end() :].strip())


def _may_name(label: str) -> bool:
    words = re.sub(r"\([^()]*\)", "", label).split()
    if not any(map(str.isalnum, label)) or len(words) > 8 or _SENTENCE.search(label):
        return False
    if label.count("(") != label.count(")"):
        return False
    if len(words) > 1 and any(word in NARRATION for word in [*words[1:], words[0].lower()] if words[-1].islower()):
        return False
    return not _CONNECTIVES.fullmatch(fold(label)) and not (len(words) > 2 and words[1] in NARRATION)


def is_ordinary(word: str) -> bool:
    """A word with which many sentences start."""
    word = re.split("['’]", word.rstrip(",."))[0]
    return word.casefold() in (*NARRATION, "the", "my", "la", "a", "o", "y", "e") or not _may_name(word)


def looks_like_a_name(label: str) -> bool:
    words = re.sub(r"\([^()]*\)", "", label).split()
    return not any(word.isalpha() and word.islower() and word not in _IN_NAMES for word in words)


def cast(openings: list[Opening | None], form: str, *, timed: bool) -> set[str]:
    """The folded labels that are speakers, if the lines are a dialogue in this form. `timed` lines have stamps."""
    present = [opening for opening in openings if opening and not _NOISES.fullmatch(fold(opening.label))]
    counts = Counter(fold(opening.label) for opening in present)
    named = {fold(opening.label) for opening in present if looks_like_a_name(opening.label)}
    roles = {label for label in counts if speakers.is_role(label)}
    repeated = {label for label, count in counts.items() if count > 1}
    opens_the_text = any(opening and fold(opening.label) in named | repeated for opening in openings[:1])
    if form == "colon":
        if len(present) == len(openings):
            named |= {label for label in counts if len(label.split()) <= 3}
        labels = roles | repeated | named
        take_turns = 2 * sum(counts[label] for label in repeated) > len(present) or len(labels) <= 3
        evident = any(map(speakers.is_plainly_a_role, roles)) or len(roles) > 1 or (len(repeated) > 1 and take_turns)
        if len(labels) == len(roles) == 1 and opens_the_text and speakers.is_participant(next(iter(roles))):
            return labels
        throughout = take_turns and (2 * len(present) >= len(openings) or (opens_the_text and bool(repeated)))
        return labels if evident or (throughout and sum(counts[label] for label in labels) > 1) else set()
    # The other forms also occur in prose: "I - I went", a heading, a list of words.
    if form != "tab" and form != "stamp" and not any(len(label) == 1 for label in roles & repeated):
        roles = {label for label in roles if len(label) > 1}
    if form in _ONLY_FOR_ROLES:
        return roles if len(roles) > 1 and (opens_the_text or roles <= repeated) else set()
    if form == "alone":
        if 2 * sum(counts[label] for label in roles | repeated) > len(openings):
            return set()
        if not timed:
            # A name in small letters takes turns with another, unlike an answer that recurs.
            turns_each = max((counts[label] for label in (repeated & named) | roles), default=len(openings))
            repeated = {label for label in repeated if label in named or counts[label] >= turns_each - 1}
    labels = roles | repeated
    turns = sum(counts[label] for label in labels)
    if form == "stamp" or (form != "alone" and len(present) == len(openings)) or (timed and form == "alone"):
        regular = len(present) > 1 and (len(labels) > 1 or 3 * len(present) >= len(openings))
        return labels | named if regular and (form == "stamp" or len(labels | named) <= len(labels) + 2) else set()
    return labels if len(labels) > 1 and (roles or opens_the_text or 4 * turns >= len(openings)) else set()
