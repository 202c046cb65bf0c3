"""Recognised words and lines, and the reasons to doubt a word."""

from dataclasses import dataclass

MOST_SPEAKERS = 6
UNSURE = 0.45  # a word's confidence, below which it is flagged
DOUBTS = {
    "unsure": "The recogniser was unsure of this word.",
    "repeat": "The recogniser may have repeated this, or cut a repetition short.",
    "filler": "This filler may be invented.",
    "gap": "There is speech next to this word for which nothing was written.",
    "speaker": "This may be another speaker.",
    "unheard": "This word was not found in the recording, so its time is an estimate.",
}
FILLERS = frozenset({"uh", "um", "uhm", "umm", "er", "erm", "eh", "ehm", "ah", "hm", "hmm", "mm", "mmm", "euh"})
_ALSO_WORDS = {"pt": {"um"}, "de": {"um", "er", "eh"}, "nl": {"er"}, "da": {"er"}, "nb": {"er"}, "sv": {"er"}}
_SENTENCE_ENDS = tuple(".?!…。？！؟")


@dataclass(slots=True)
class Word:
    text: str  # with its punctuation
    start: float  # seconds
    end: float
    confidence: float = 1.0
    doubt: str = ""  # a key of DOUBTS

    @property
    def ends_sentence(self) -> bool:
        return self.text.rstrip("\"'”»)").endswith(_SENTENCE_ENDS)


@dataclass
class Line:
    """One sentence of one speaker."""

    speaker: int  # from 0, in the order in which they are first heard, or that of the tracks
    words: list[Word]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def bare(text: str) -> str:
    """As words are compared: without case or punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))


def is_filler(text: str, language: str) -> bool:
    """Some fillers are words elsewhere: "um" is an article in Portuguese, and "er" a pronoun in German."""
    return bare(text) in FILLERS - _ALSO_WORDS.get(language, set())


@dataclass(frozen=True)
class Conversation:
    lines: list[Line]  # in the order in which they begin
    distinct: bool  # whether the voices differ enough for the speakers to be trusted
