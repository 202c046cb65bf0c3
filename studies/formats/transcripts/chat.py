"""TalkBank's CHAT. Only the main tier is read, so a fault in %mor costs nothing."""

import re

from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.transcripts.transcript import FILLERS, MARKS, Line, Transcript, joined, sentence

_TIER = re.compile(r"\*([^\s:]{1,40}):(.*)", re.DOTALL)
_ENTRY = re.compile(r"[@%]|\*\w+:")
_BULLET = re.compile("\x15[^\x15]*\x15")
_TIMES = re.compile(r"(\d{1,12})_(\d{1,12})-?\x15")
_TOKEN = re.compile(r"\[[^\[\]]*\]|\+<|[<>]|[^\s<>\[\]]+")
_PLAIN = re.compile(r"(?:(?![xyw]{2})[a-zA-Zà-ÿ'-]++,? |, )*+[.?!]")  # no markup at all, as in most utterances
_PAUSE = re.compile(r"\([\d:.]*\.[\d:.]*\)|#+")
# Prosody, overlap and voice quality, which are written inside words; and a stuttered start between two arrows.
_NOT_LETTERS = re.compile(r"↫[^↫]*↫|[⌈⌉⌊⌋]\d?|[\x01\x02]|[():^~ˈˌ↑↓↻≠∙∾⁑Ἡ∆∇⁎°▁▔☺♋⁇∬Ϋ∮§◉⤇⤆⇗↗→↘⇘≈≋∞≡‹›〔〕“”\"]")
_NO_MARKS = dict.fromkeys(MARKS, 0)
_UNINTELLIGIBLE = {"xxx", "yyy", "www", "xx", "yy"}
_RETRACINGS = {
    "[/]": "repetitions",
    "[//]": "revisions",
    "[///]": "revisions",
    "[/-]": "revisions",
    "[/?]": "revisions",
}


class _Filler(str):
    """Stays in the text when the words around it are retraced."""


def read(source: Source) -> Transcript:
    transcript, story = Transcript(), ""
    for number, line in joined(source.text(), _ENTRY):
        if tier := _TIER.match(line):
            transcript.lines.append(_utterance(tier[1], tier[2], story))
        elif line.startswith("@"):
            header, _, value = (part.strip() for part in line[1:].partition(":"))
            if header in ("G", "Bg", "Eg"):
                story = "" if header == "Eg" else " ".join(_BULLET.sub("", value).split())
            else:
                _header(transcript, header, value)
        elif not line.startswith("%"):
            fault = "this line starts with none of @, %, a tab or *CODE:, and was left out. Correct it."
            transcript.faults.append((number, fault))
    if not transcript.lines and not transcript.roles:
        raise Unreadable("this is not CHAT: no line starts like *PAR:. Check the file and its extension.", 1)
    return transcript


def _header(transcript: Transcript, header: str, value: str) -> None:
    if header == "Participants":
        for code, *rest in filter(None, map(str.split, value.split(","))):
            transcript.roles[code] = rest[-1] if rest else code
            transcript.names += [name.replace("_", " ") for name in rest[:-1] if name.casefold() != rest[-1].casefold()]
    elif header == "ID":
        _, _, code, age, sex, group, _, role, education, *_ = [part.strip() for part in value.split("|")] + [""] * 9
        transcript.roles[code] = role or transcript.roles.get(code, code)
        for name, told in (("age", age), ("gender", sex), ("group", group), ("education", education)):
            transcript.tell(name, told, code or "?")
    elif header.startswith("Birth of "):
        transcript.tell("birth", value, header.split()[-1])
    elif header in ("Date", "Transcriber") and header not in dict(transcript.facts.get("", [])):
        transcript.tell(header, value)
    elif header == "Languages":
        transcript.languages = tuple(value.replace(",", " ").split())
    elif header == "Media":
        transcript.media = value.split(",")[0].strip()


def _utterance(speaker: str, tier: str, story: str) -> Line:
    times = _TIMES.findall(tier, tier.find("\x15")) if "\x15" in tier else []
    start, end = (int(times[0][0]) / 1000, int(times[-1][1]) / 1000) if times else (None, None)
    marks = _NO_MARKS.copy()
    tier = _BULLET.sub(" ", tier).strip()
    if _PLAIN.fullmatch(tier):
        return Line(speaker, sentence([tier]), start, end, marks, story)
    words: list[str] = []
    opened: list[int] = []
    scope = 0  # where the word or <group> that a [code] applies to begins
    for token in _TOKEN.findall(tier):
        if token.isascii() and token.isalpha() and token not in _UNINTELLIGIBLE:
            scope = len(words)
            words.append(token)
        elif token == "<":
            opened.append(len(words))
        elif token == ">":
            scope = opened.pop() if opened else scope
        elif token[0] == "[":
            if token in _RETRACINGS or token == "[e]":
                words[scope:] = [word for word in words[scope:] if isinstance(word, _Filler)]
                if token in _RETRACINGS:
                    marks[_RETRACINGS[token]] += 1
            elif token.startswith(("[: ", "[:: ")):
                words[scope:] = [word for target in token[:-1].split()[1:] for word in _words(target)]
            elif token.startswith("[x ") and token[3:-1].isdecimal() and len(token) < 8:
                marks["repetitions"] += max(int(token[3:-1]) - 1, 0)
        elif _PAUSE.fullmatch(token[:40]):
            marks["pauses"] += 1
        else:
            spoken = _words(token)
            marks["fillers"] += any(isinstance(word, _Filler) for word in spoken)
            scope = len(words)
            words += spoken
    return Line(speaker, sentence(words), start, end, marks, story)


def _words(token: str) -> list[str]:
    if token in ("‡", "„"):
        return [","]
    if token[0] == "+":  # a linker, or a terminator such as +... or +/?
        return [token[-1]] if token[-1] in ".?!" else []
    body = token.rstrip(".?!,;")
    ending = list(token[len(body) :][-1:])
    word, _, form = body.partition("@")
    filler = word.startswith("&-") or form == "fp" or (word[:1] == "&" and word[1:].replace(":", "") in FILLERS)
    if not filler and (word[:1] in ("&", "0") or word in _UNINTELLIGIBLE):  # events, fragments and omitted words
        return ending
    letters = _NOT_LETTERS.sub("", word.lstrip("&-") if filler else word.partition("$")[0])
    parts = letters.replace("+", " ").replace("_", " ").split()
    return [*(map(_Filler, parts) if filler else parts), *ending]
