"""One main tier of CHAT, read twice over: as the words that were said, and as those that CLAN counts."""

import re
from dataclasses import dataclass, field

from studies.formats.transcripts.coded.chat_and_salt import Codes
from studies.formats.transcripts.transcript import FILLERS, MARKS, Line, sentence

BULLET = re.compile("\x15[^\x15]*\x15")
_TIMES = re.compile(r"(\d{1,12})_(\d{1,12})-?\x15")
_TOKEN = re.compile(r"\[[^\[\]]*\]|\+<|[<>]|[^\s<>\[\]]+")
_PLAIN = re.compile(r"(?:(?![xyw]{2})[a-zA-Zà-ÿ'-]++,? |, )*+[.?!]")  # no markup at all, as in most utterances
_PAUSE = re.compile(r"\([\d:.]*\.[\d:.]*\)|#+")
# Prosody, overlap and voice quality, which are written inside words; and a stuttered start between two arrows.
_NOT_LETTERS = re.compile(r"↫[^↫]*↫|[⌈⌉⌊⌋]\d?|[\x01\x02]|[():^~ˈˌ↑↓↻≠∙∾⁑Ἡ∆∇⁎°▁▔☺♋⁇∬Ϋ∮§◉⤇⤆⇗↗→↘⇘≈≋∞≡‹›〔〕“”\"]")
# An error code such as [EW:fell], as CLAN's converter from SALT writes it.
_CONVERTED_ERROR = re.compile(r"\[\^ (e[a-z]+)(?::\S*)?\]", re.IGNORECASE)
_UNINTELLIGIBLE = {"xxx", "yyy", "www", "xx", "yy"}
_BROKEN_OFF = {"+...", "+..?", "+/.", "+/?", "+//.", "+//?", "+."}
_RETRACINGS = {
    "[/]": "repetitions",
    "[//]": "revisions",
    "[///]": "revisions",
    "[/-]": "revisions",
    "[/?]": "revisions",
}


@dataclass(slots=True)
class _Word:
    text: list[str]  # what stands for it in the sample's text
    counted: list[str]  # nothing for punctuation or a filler
    is_filler: bool = False
    is_phonetic: bool = False
    is_unintelligible: bool = False
    said: list[str] = field(default_factory=list)  # where a target has taken its place in the text


def read(speaker: str, tier: str, story: str) -> tuple[Line, Codes]:
    times = _TIMES.findall(tier, tier.find("\x15")) if "\x15" in tier else []
    start, end = (int(times[0][0]) / 1000, int(times[-1][1]) / 1000) if times else (None, None)
    tier = BULLET.sub(" ", tier).strip()
    if _PLAIN.fullmatch(tier):
        line = Line(speaker, sentence([tier]), start, end, dict.fromkeys(MARKS, 0), story)
        return line, Codes(" ".join(tier[:-1].replace(",", "").split()))
    utterance = _Utterance()
    for token in _TOKEN.findall(tier):
        utterance.add(token)
    utterance.codes.words = " ".join(counted for word in utterance.words for counted in word.counted)
    utterance.codes.unintelligible = sum(word.is_unintelligible for word in utterance.words)
    text = sentence([part for word in utterance.words for part in word.text])
    return Line(speaker, text, start, end, utterance.marks, story), utterance.codes


class _Utterance:
    def __init__(self) -> None:
        self.words: list[_Word] = []
        self.marks, self.codes = dict.fromkeys(MARKS, 0), Codes()
        self._opened: list[int] = []
        self._scope = 0  # where the word or <group> that a [code] applies to begins

    def add(self, token: str) -> None:
        if token == "<":
            self._opened.append(len(self.words))
        elif token == ">":
            self._scope = self._opened.pop() if self._opened else self._scope
        elif token[0] == "[":
            self._code(token)
        elif _PAUSE.fullmatch(token[:40]):
            self.marks["pauses"] += 1
        else:
            self._scope = len(self.words)
            self._word(token)

    def _word(self, token: str) -> None:
        word = _word(token)
        self.words.append(word)
        if word.is_filler:
            self.marks["fillers"] += 1
            self.codes.maze_words += 1
        elif token.rstrip(".?!,;").partition("@")[0] in _UNINTELLIGIBLE:
            word.is_unintelligible = True
        elif token[0] == "0" and token[1:2].isalpha():
            self.codes.omitted_words += 1
        elif token in _BROKEN_OFF:
            self.codes.incomplete = True
        elif token == "+,":
            self.codes.completes = True

    def _code(self, code: str) -> None:
        kind, _, value = code[1:-1].partition(" ")
        if code in _RETRACINGS:
            self.marks[_RETRACINGS[code]] += 1
            self.codes.maze_words += self._drop_scope()
        elif code == "[e]":
            self._drop_scope()
        elif kind in (":", "::"):
            self._target(value.split(), replaces=kind == ":")
        elif kind == "*":
            self._error(value.strip())
        elif kind == "+":
            self.codes.postcodes.append(value.strip().casefold())
        elif kind == "x" and value.isdecimal() and len(value) < 4:
            repeats = max(int(value) - 1, 0)
            self.marks["repetitions"] += repeats
            self.codes.maze_words += repeats * sum(len(word.counted) for word in self.words[self._scope :])
        elif converted := _CONVERTED_ERROR.fullmatch(code):
            self.codes.errors.append(converted[1].upper())

    def _drop_scope(self) -> int:
        """Fillers stay in the text. Gives the number of words that went."""
        scoped = self.words[self._scope :]
        self.words[self._scope :] = [word for word in scoped if word.is_filler]
        return sum(len(word.counted) for word in scoped)

    def _target(self, tokens: list[str], *, replaces: bool) -> None:
        scoped, target = self.words[self._scope :], [_word(token) for token in tokens]
        said, meant = ([part for word in words for part in word.text] for words in (scoped, target))
        if tokens == ["x@n"]:  # the target is unknown
            return
        self.codes.targets.append((" ".join(said), " ".join(meant)))
        if replaces:
            # Redaction would not recognise a name in phonetic spelling, so that never returns to the text.
            spelled = [] if any(word.is_phonetic for word in scoped) else said
            counted = [part for word in target for part in word.counted]
            self.words[self._scope :] = [_Word(meant, counted, said=spelled)]

    def _error(self, code: str) -> None:
        """A target only standardises a spelling, unless an error code follows it. Then the text keeps the error."""
        self.codes.errors.append(code)
        self.codes.omitted_morphemes += code.startswith("m:0")
        for word in self.words[self._scope :]:
            word.text = word.said or word.text


def _word(token: str) -> _Word:
    if token in ("‡", "„"):
        return _Word([","], [])
    if token[0] == "+":  # a linker, or a terminator such as +... or +/?
        return _Word([token[-1]] if token[-1] in ".?!" else [], [])
    body = token.rstrip(".?!,;")
    ending = list(token[len(body) :][-1:])
    word, _, form = body.partition("@")
    filler = word.startswith("&-") or form == "fp" or (word[:1] == "&" and word[1:].replace(":", "") in FILLERS)
    if not filler and (word[:1] in ("&", "0") or word in _UNINTELLIGIBLE):  # events, fragments and omitted words
        return _Word(ending, [])
    letters = _NOT_LETTERS.sub("", word.lstrip("&-") if filler else word.partition("$")[0])
    parts = letters.replace("+", " ").replace("_", " ").split()
    counted = [letters.rstrip(",")] if parts and not filler else []
    return _Word([*parts, *ending], counted, filler, is_phonetic=form == "u")
