"""Whisper invents words, loops and makes up fillers. A word that was said takes time, and has a voice under it."""

import numpy as np
from numpy.typing import NDArray

from language.audio import Span
from language.recognition import activity
from language.recognition.activity import FRAMES_A_SECOND, frames
from language.recognition.words import UNSURE, Word, bare, is_filler

Mask = NDArray[np.bool_]  # whether each frame is speech
SHORTEST_WORD = 0.06  # seconds
SHORTEST_FILLER = 0.1
FEW_WORDS = 8  # noise gets a stock phrase, where speech that is hard to hear gets many different words
NEAR_A_PAUSE = 0.3
LONGEST_LOOP = 20  # words


def is_invented(words: list[Word], no_speech: float) -> bool:
    """Whether a whole window is better left empty."""
    if not words:
        return True
    confidence = float(np.median([word.confidence for word in words]))
    if no_speech > 0.4:
        return confidence < UNSURE
    return len({bare(word.text) for word in words}) < FEW_WORDS and confidence < UNSURE / 2


def without_loops(words: list[Word]) -> list[Word]:
    """Of a phrase that comes again and again, only the copies stay that there was time to say."""
    texts = [bare(word.text) for word in words]
    kept: list[Word] = []
    place = 0
    while place < len(words):
        size, copies = _repeat_at(texts, place)
        phrases = [words[place + copy * size : place + (copy + 1) * size] for copy in range(copies)]
        said = [phrases[0], *(phrase for phrase in phrases[1:] if _takes_time(phrase))]
        for phrase in said:
            if copies > 3 or (copies > 1 and size > 3) or len(said) < copies:
                phrase[0].doubt = "repeat"
            kept += phrase
        place += size * copies
    return _without_rush(kept)


def _repeat_at(texts: list[str], place: int) -> tuple[int, int]:
    """The length of the shortest phrase that repeats from here, and how often it stands."""
    for size in range(1, LONGEST_LOOP + 1):
        phrase, copies = texts[place : place + size], 1
        while texts[place + copies * size : place + (copies + 1) * size] == phrase:
            copies += 1
        if copies > 1:
            return size, copies
    return 1, 1


def _takes_time(phrase: list[Word]) -> bool:
    return float(np.median([word.end - word.start for word in phrase])) >= SHORTEST_WORD


def _without_rush(words: list[Word]) -> list[Word]:
    """What Whisper adds once the sound has run out is squeezed into the last instant."""
    end = len(words)
    while end > 1 and words[end - 1].end - words[end - 1].start < 0.03:
        end -= 1
    return words[:end] if len(words) - end > 1 else words


def voiced(words: list[Word], speech: Mask, language: str) -> list[Word]:
    """The words that have speech near them, trimmed to it, and flagged where they stay doubtful."""
    kept = []
    for word in words:
        if not speech[frames(word.start - 0.3, word.end + 0.3)].any():
            continue
        _trim(word, speech)
        if is_filler(word.text, language):
            if word.end - word.start < SHORTEST_FILLER and word.confidence < UNSURE:
                continue
            if word.confidence < UNSURE / 2:
                word.doubt = word.doubt or "filler"
        elif word.confidence < UNSURE:
            word.doubt = word.doubt or "unsure"
        kept.append(word)
    return kept


def _trim(word: Word, speech: Mask) -> None:
    """Whisper's times leave no room for pauses: a word takes up the one before it."""
    within = frames(word.start, word.end)
    if runs := activity.spans(speech[within], bridged=0.1):
        start, end = max(runs, key=lambda run: run[1] - run[0])
        word.start, word.end = within.start / FRAMES_A_SECOND + start, within.start / FRAMES_A_SECOND + end
    word.start = max(word.start, word.end - _longest(word))


def _longest(word: Word) -> float:
    return 1.0 + 0.1 * len(word.text.encode())  # a Chinese character, which is a syllable, has three bytes


def unwritten(words: list[Word], speech: Mask, shortest: float) -> list[Span]:
    """The stretches of speech that no word accounts for."""
    left = speech.copy()
    for word in words:
        left[frames(word.start, word.end)] = False
    return activity.spans(left, shortest=shortest)


def flag_gaps(words: list[Word], speech: Mask) -> None:
    """A dropped filler or phrase leaves speech without a word."""
    if not words:
        return
    starts = [word.start for word in words]
    for start, _ in unwritten(words, speech, shortest=0.7):
        word = words[min(int(np.searchsorted(starts, start)), len(words) - 1)]
        word.doubt = word.doubt or "gap"


def reach_pauses(words: list[Word], speech: Mask) -> None:
    """Punctuation takes some of the time of the words around it, which would lengthen every pause."""
    edges = np.array(activity.spans(speech)).reshape(-1, 2)
    for number, word in enumerate(words):
        earliest = max(word.start - NEAR_A_PAUSE, words[number - 1].end if number else 0)
        latest = min(word.end + NEAR_A_PAUSE, words[number + 1].start if number + 1 < len(words) else np.inf)
        onsets = edges[(edges[:, 0] >= earliest) & (edges[:, 0] <= word.start), 0]
        offsets = edges[(edges[:, 1] >= word.end) & (edges[:, 1] <= latest), 1]
        word.start, word.end = float(max(onsets, default=word.start)), float(min(offsets, default=word.end))
