"""TalkBank's CHAT: its headers, its stories, and each utterance with its %mor tier."""

import re
import unicodedata

from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.transcripts.coded import chat_utterance
from studies.formats.transcripts.coded.chat_and_salt import Codes, attach
from studies.formats.transcripts.coded.chat_utterance import BULLET
from studies.formats.transcripts.transcript import Line, Transcript, joined

_TIER = re.compile(r"\*([^\s:]{1,40}):(.*)", re.DOTALL)
_ENTRY = re.compile(r"[@%]|\*\w+:")


def read(source: Source) -> Transcript:
    transcript, story = Transcript(), ""
    coded: list[tuple[Line, Codes]] = []
    before_the_stories = None  # how many utterances precede the first @G
    for number, line in joined(unicodedata.normalize("NFC", source.text()), _ENTRY):
        if tier := _TIER.match(line):
            coded.append(chat_utterance.read(tier[1], tier[2], story))
        elif line.startswith("%mor:") and coded:
            coded[-1][1].mor = line[5:].strip()
        elif line.startswith("@"):
            header, _, value = (part.strip() for part in line[1:].partition(":"))
            if header == "G" and before_the_stories is None:
                before_the_stories = len(coded)
            if header in ("G", "Bg", "Eg"):
                story = "" if header == "Eg" else " ".join(BULLET.sub("", value).split())
            else:
                _header(transcript, header, value)
        elif not line.startswith("%"):
            fault = "this line starts with none of @, %, a tab or *CODE:, and was left out. Correct it."
            transcript.faults.append((number, fault))
    if not coded and not transcript.roles:
        raise Unreadable("this is not CHAT: no line starts like *PAR:. Check the file and its extension.", 1)
    if before_the_stories and before_the_stories < len(coded):
        in_a_story = [(line, codes) for line, codes in coded[:before_the_stories] if line.story]  # between @Bg and @Eg
        coded[:before_the_stories] = in_a_story
        transcript.notices.append("the talk before the first @G belongs to no story, and was left out.")
    transcript.lines = attach([(line, codes) for line, codes in coded if "exc" not in codes.postcodes], "CHAT")
    return transcript


def _header(transcript: Transcript, header: str, value: str) -> None:
    if header == "Participants":
        for code, *rest in filter(None, map(str.split, value.split(","))):
            transcript.roles[code] = rest[-1] if rest else code
            transcript.names += [name.replace("_", " ") for name in rest[:-1] if name.casefold() != rest[-1].casefold()]
    elif header == "ID":
        parts = [part.strip() for part in value.split("|")] + [""] * 9
        _, corpus, code, age, sex, group, _, role, education, *_ = parts
        transcript.roles[code] = role or transcript.roles.get(code, code)
        # DementiaBank's Pitt corpus keeps the MMSE in the field for education.
        last = "MMSE" if corpus.casefold() == "pitt" else "education"
        for name, told in (("age", age), ("gender", sex), ("group", group), (last, education)):
            transcript.tell(name, told, code or "?")
    elif header.startswith("Birth of "):
        transcript.tell("birth", value, header.split()[-1])
    elif header in ("Date", "Transcriber") and header not in dict(transcript.facts.get("", [])):
        transcript.tell(header, value)
    elif header == "Languages":
        transcript.languages = tuple(value.replace(",", " ").split())
    elif header == "Media":
        transcript.media = value.split(",")[0].strip()
