"""What Praat's and ELAN's tiers share: some hold a speaker's words, and others only annotate them."""

import re
from dataclasses import replace

from studies.formats.transcripts.transcript import Line, Transcript, without_remarks
from studies.formats.values import fold

TURN_GAP = 0.5  # seconds of silence that end a turn, on a tier of single words
_SILENCES = {"sp", "sil", "spn", "silent", "sounding", "#"}
# From the kind of tier that makes the best transcript to the kinds that make none.
_KINDS = [
    re.compile(rf"\b(?:{words})s?\b")
    for words in (
        "utterance|phrase|sentence|transcript|transcription|text|ortho|orthography|speech|frase",
        "word|palabra|palavra|ort",
        "phone|phoneme|segment|syllable|mau|kan|pitch|tone|comment|note|noise|translation|gloss|gesture|silence|event",
    )
]


def transcript_of(tiers: dict[str, list[Line]], roles: dict[str, str], dependent: set[str]) -> Transcript:
    transcript = Transcript(asides=set(dependent))
    best: dict[str, tuple[int, str]] = {}
    for name, lines in tiers.items():
        words = " ".join(re.findall(r"[^\W_]+", fold(name)))
        rank = next((rank for rank in (2, 1, 0) if _KINDS[rank].search(words)), 0)
        speaker = roles.get(name) or _KINDS[rank].sub("", words).strip()
        transcript.roles[name] = speaker or name
        cleaned = [
            replace(line, text=without_remarks(line.text).lstrip(". "))
            for line in lines
            if fold(line.text) not in _SILENCES
        ]
        spoken = [line for line in cleaned if line.text]
        transcript.lines += _in_turns(spoken) if rank else spoken
        if rank == 2 or not spoken:
            transcript.asides.add(name)
        elif name not in dependent:
            rivals = sorted([best.get(speaker, (rank, name)), (rank, name)], key=lambda rival: rival[0])
            best[speaker] = rivals[0]
            transcript.asides |= {rivals[1][1]} - {rivals[0][1]}
    transcript.lines.sort(key=lambda line: line.start or 0)
    return transcript


def _in_turns(words: list[Line]) -> list[Line]:
    turns: list[list[Line]] = []
    for word in words:
        if not turns or (word.start or 0) - (turns[-1][-1].end or 0) >= TURN_GAP:
            turns.append([])
        turns[-1].append(word)
    return [replace(turn[0], text=" ".join(word.text for word in turn), end=turn[-1].end) for turn in turns]
