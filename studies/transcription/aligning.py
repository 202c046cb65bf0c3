"""Give times to a transcript that a person wrote, by matching its words with those that were recognised."""

from collections.abc import Sequence
from itertools import groupby

from rapidfuzz.distance import LCSseq, Levenshtein

from language.recognition.words import Line, Word, bare
from loquela.errors import UserError

LEAST_MATCHED = 0.4  # of the transcript's words
WORD_SECONDS = 0.25  # for a word that was not heard
AROUND = 30  # seconds before and after the transcript, in which the others' turns are kept


def aligned(text: str, heard: Sequence[Line]) -> tuple[list[Line], int]:
    """The lines of `text` with times, among the other speakers' lines, and the number of its speaker."""
    written = [(number, word) for number, line in enumerate(text.split("\n")) for word in line.split()]
    keys = [bare(word) for _, word in written]

    def matches(lines: Sequence[Line]) -> int:
        return LCSseq.similarity(keys, [bare(word.text) for line in lines for word in line.words])

    numbers = sorted({line.speaker for line in heard})
    by_speaker = {number: [line for line in heard if line.speaker == number] for number in numbers}
    speaker = max(by_speaker, key=lambda speaker: matches(by_speaker[speaker]))
    own = by_speaker[speaker]
    if matches(heard) > 1.25 * matches(own):  # one voice was taken for two
        own = list(heard)
    if matches(own) < LEAST_MATCHED * len(keys):
        raise UserError(
            f"Only {matches(own) / len(keys):.0%} of the transcript's words were found in the recording. "
            "Check that the two belong together, and that the language is right."
        )
    timed = _timed([word for _, word in written], [word for line in own for word in line.words])
    lines = [
        Line(speaker, [word for _, word in same])
        for _, same in groupby(zip(written, timed, strict=True), key=lambda pair: pair[0][0])
    ]
    taken = {word.start for word in timed}
    others = [
        line
        for line in heard
        if line.speaker != speaker
        and timed[0].start - AROUND < line.words[0].start < timed[-1].end + AROUND
        and sum(word.start in taken for word in line.words) < len(line.words) / 2
    ]
    return sorted(lines + others, key=lambda line: line.words[0].start), speaker


def _timed(written: list[str], heard: list[Word]) -> list[Word]:
    timed: list[Word] = []
    for block in Levenshtein.opcodes(list(map(bare, written)), [bare(word.text) for word in heard]):
        texts = written[block.src_start : block.src_end]
        if block.tag in ("equal", "replace"):
            sources = heard[block.dest_start : block.dest_end]
            timed += [Word(text, source.start, source.end) for text, source in zip(texts, sources, strict=True)]
        elif texts:
            earliest = timed[-1].end if timed else 0.0
            has_next = block.dest_start < len(heard)
            latest = heard[block.dest_start].start if has_next else earliest + WORD_SECONDS * len(texts)
            step = min(max(latest - earliest, 0) / len(texts), WORD_SECONDS)
            starts_sentence = not timed or timed[-1].ends_sentence
            start = latest - step * len(texts) if starts_sentence else min(earliest, latest)
            for number, text in enumerate(texts):
                times = round(start + number * step, 2), round(start + (number + 1) * step, 2)
                timed.append(Word(text, *times, doubt="unheard"))
    return timed
