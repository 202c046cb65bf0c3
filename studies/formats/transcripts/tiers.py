"""What Praat's and ELAN's tiers share: some hold a speaker's words, and others only annotate them."""

import re
from dataclasses import replace

from studies.formats.transcripts.transcript import Line, Transcript, in_turns, with_word_times, without_remarks
from studies.formats.transcripts.typed import dialogue
from studies.formats.values import fold

UTTERANCES, WORDS, ANNOTATIONS = range(3)
_SILENCES = {"sp", "sil", "spn", "silent", "sounding", "#"}
_KINDS = [
    re.compile(rf"\b(?:{words})s?\b")
    for words in (
        "utterance|phrase|sentence|transcript|transcription|text|txt|tx|trn|ortho|orthography|speech|frase",
        "word|palabra|palavra|ort",
        "phone|phoneme|segment|syllable|mau|kan|kas|mas|pitch|tone|comment|note|noise|translation|gloss|gesture|"
        "silence|event|ref|reference|ft|mb|ge|gl|pos|morph|morpheme",
    )
]
_REFERENCE = re.compile(r"\S*\d\S*")  # as NARR_05_001 numbers an utterance


def transcript_of(tiers: dict[str, list[Line]], roles: dict[str, str], parents: dict[str, str]) -> Transcript:
    """`parents` names the tier on which each dependent one hangs."""
    transcript = Transcript()
    spoken = {name: _spoken(lines) for name, lines in tiers.items()}
    kinds = {}
    for name, lines in spoken.items():
        kinds[name], speaker = _kind_and_speaker(name, lines)
        transcript.roles[name] = roles.get(name) or roles.get(parents.get(name, "")) or speaker or name
    chosen: dict[str, str] = {}  # for each speaker, the tier with their words
    for name in sorted(spoken, key=lambda name: (kinds[name], name in parents)):
        heir = name not in parents or kinds.get(parents[name], ANNOTATIONS) == ANNOTATIONS
        sibling = any(parents.get(other) == parents.get(name, "") for other in chosen.values())
        if kinds[name] != ANNOTATIONS and heir and not sibling:
            chosen.setdefault(_whose(name, transcript), name)
    transcript.asides = set(spoken) - set(chosen.values())
    for name, lines in spoken.items():
        if kinds[name] == WORDS:
            lines = in_turns(lines)
        elif name not in transcript.asides:
            alike = (other for other in spoken if _whose(other, transcript) == _whose(name, transcript))
            lines = with_word_times(lines, next((spoken[other] for other in alike if kinds[other] == WORDS), []))
        transcript.lines += lines
    transcript.lines = _in_order(transcript.lines)
    return _with_speakers(transcript, tiers, list(chosen.values()))


def _spoken(lines: list[Line]) -> list[Line]:
    cleaned = (replace(line, text=without_remarks(line.text).lstrip(". ")) for line in lines)
    return [line for line in cleaned if line.text and fold(line.text) not in _SILENCES]


def _kind_and_speaker(name: str, lines: list[Line]) -> tuple[int, str]:
    words = " ".join(re.findall(r"[^\W_]+", fold(name))).removesuffix(" mau")  # WebMAUS adds this to each tier
    kind = next((kind for kind in (ANNOTATIONS, WORDS) if _KINDS[kind].search(words)), UTTERANCES)
    numbered = sum(bool(_REFERENCE.fullmatch(line.text)) for line in lines) >= 0.9 * len(lines)
    return ANNOTATIONS if numbered else kind, _KINDS[kind].sub("", words).strip()


def _whose(name: str, transcript: Transcript) -> str:
    return "" if (role := transcript.roles[name]) == name and not _kind_and_speaker(name, [])[1] else role


def _in_order(lines: list[Line]) -> list[Line]:
    """A line without a time stays behind the one before it on its tier."""
    keys, last = [], dict[str, float]()
    for line in lines:
        keys.append(last.get(line.speaker, 0) if line.start is None else line.start)
        last[line.speaker] = line.end or keys[-1]
    return [line for _, line in sorted(zip(keys, lines, strict=True), key=lambda pair: pair[0])]


def _with_speakers(transcript: Transcript, tiers: dict[str, list[Line]], chosen: list[str]) -> Transcript:
    """One tier may hold everybody's words, with labels in its text or with a tier that says who speaks when."""
    saying_who = [name for name in tiers if re.fullmatch(r"(?:spk|speaker|hablante|falante)s?(?:-mau)?", fold(name))]
    turns = [line for name in saying_who[:1] for line in tiers[name] if line.text.strip()]
    worded = [name for name in chosen if name not in saying_who]
    if len(worded) != 1:
        return transcript
    lines = [line for line in tiers[worded[0]] if _spoken([line])]
    if turns and len({turn.text for turn in turns}) <= 8 and all(len(turn.text.split()) < 4 for turn in turns):
        lines = [replace(line, speaker=_speaker_at(line, turns)) for line in _spoken(lines)]
        return Transcript(in_turns(lines) if _kind_and_speaker(worded[0], lines)[0] == WORDS else lines)
    labelled = dialogue.read([replace(line, speaker="") for line in lines])
    return labelled if len({line.speaker for line in labelled.lines} - {""}) > 1 else transcript


def _speaker_at(line: Line, turns: list[Line]) -> str:
    middle = ((line.start or 0) + (line.end or 0)) / 2
    return next((turn.text.strip() for turn in turns if (turn.start or 0) <= middle < (turn.end or 0)), "")
