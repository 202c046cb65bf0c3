"""Who speaks when, from the times of a transcript's words or turns."""

from itertools import groupby, pairwise
from typing import NamedTuple, TypedDict

from features.extractor import Material
from features.text.discourse.syllables import LANGUAGES, syllables
from features.text.words import WORD, folded
from studies.formats.records import Turn

SHORTEST_PAUSE = 0.25  # seconds (Goldman-Eisler 1968)
LEAST_TIMED = 0.9  # of the turns; any untimed one would pass for a silence
WORD_TIMES, TURN_TIMES = "Word times", "Turn times"
_ROUNDING = 1e-6


class Stretch(NamedTuple):
    """One side's speech without a pause."""

    start: float
    end: float
    own: bool


class Side(TypedDict):
    """What adds up over samples, for the participant or for the partner."""

    speaking: float  # seconds, without pauses
    timed_words: int
    timed_syllables: float
    pauses: list[float]
    latencies: list[float]
    turn_seconds: list[float]
    overlaps: int  # times that this side began while the other spoke
    turn_words: list[int]
    reply_words: int
    reply_pairs: int
    echoed: int
    echoed_pairs: int


class TurnTiming(TypedDict):
    source: str  # empty without usable times
    has_silences: bool
    has_partner: bool
    overlap: float  # seconds in which both speak
    own: Side
    partner: Side


def empty_side() -> Side:
    return Side(
        speaking=0,
        timed_words=0,
        timed_syllables=0,
        pauses=[],
        latencies=[],
        turn_seconds=[],
        overlaps=0,
        turn_words=[],
        reply_words=0,
        reply_pairs=0,
        echoed=0,
        echoed_pairs=0,
    )


def from_turns(sample: Material) -> TurnTiming:
    turns, sides = sample.turns, {True: empty_side(), False: empty_side()}
    lines = iter(sample.text.split("\n"))
    spoken = [WORD.findall(folded(next(lines, ""))) if turn.own else [] for turn in turns]
    lengths = [_length(turn, words) for turn, words in zip(turns, spoken, strict=True)]
    _count_words(turns, lengths, sides)
    timing = TurnTiming(
        source="",
        has_silences=False,
        has_partner=any(not turn.own for turn in turns),
        overlap=0,
        own=sides[True],
        partner=sides[False],
    )
    spans = [_spans(turn) for turn in turns]
    timed = [length for length, own in zip(lengths, spans, strict=True) if own]
    if not timed or len(timed) < LEAST_TIMED * len(turns):
        return timing
    for turn, words, length, own in zip(turns, spoken, lengths, spans, strict=True):
        if own:
            sides[turn.own]["timed_words"] += length
            if sample.language in LANGUAGES:
                sides[turn.own]["timed_syllables"] += sum(syllables(word, sample.language) for word in words)
    pieces = sorted(Stretch(*span, turn.own) for turn, own in zip(turns, spans, strict=True) for span in own)
    is_by_word = sum(piece.own for piece in pieces) >= LEAST_TIMED * sides[True]["timed_words"]
    timing["source"] = WORD_TIMES if is_by_word else TURN_TIMES
    # Some programs end each turn where the next begins.
    timing["has_silences"] = any(later.start - earlier.end > 0.02 for earlier, later in pairwise(pieces))
    timing["overlap"] = _take_turns(_stretches(pieces), sides)
    return timing


def _length(turn: Turn, own_words: list[str]) -> int:
    if turn.own:
        return len(own_words)
    return int((turn.coding or {}).get("length", len(turn.word_times or ())))


def _count_words(turns: list[Turn], lengths: list[int], sides: dict[bool, Side]) -> None:
    """What needs no times. Lines that follow one another from one side are one turn."""
    said = [(turn, length) for turn, length in zip(turns, lengths, strict=True) if length]
    for own, run in groupby(said, key=lambda pair: pair[0].own):
        side, words = sides[own], 0
        for turn, length in run:
            words += length
            if turn.coding and "echoed" in turn.coding:
                side["reply_words"] += turn.coding["length"]
                side["reply_pairs"] += turn.coding["length"] - 1
                side["echoed"] += turn.coding["echoed"]
                side["echoed_pairs"] += turn.coding["echoed_pairs"]
        side["turn_words"].append(words)


def _spans(turn: Turn) -> list[tuple[float, float]]:
    """With those of the unintelligible utterances beside it, which are no silence."""
    wordless = [(each["start"], each["end"]) for each in (turn.coding or {}).get("wordless", ())]
    spans = [*turn.word_times, *wordless] if turn.word_times else [(turn.start, turn.end), *wordless]
    return [(start, end) for start, end in spans if start is not None and end is not None and end >= start]


def _stretches(pieces: list[Stretch]) -> list[Stretch]:
    stretches: list[Stretch] = []
    latest: dict[bool, int] = {}
    for piece in pieces:
        place = latest.get(piece.own)
        if place is not None and piece.start - stretches[place].end < SHORTEST_PAUSE - _ROUNDING:
            stretches[place] = stretches[place]._replace(end=max(stretches[place].end, piece.end))
        else:
            latest[piece.own] = len(stretches)
            stretches.append(piece)
    return stretches


def _take_turns(stretches: list[Stretch], sides: dict[bool, Side]) -> float:
    """Gives the seconds of overlap. What is said wholly within the other's stretch, such as "mhm", takes no turn."""
    overlap, held = 0.0, list[Stretch]()
    for stretch in stretches:
        sides[stretch.own]["speaking"] += stretch.end - stretch.start
        if held and stretch.start < held[-1].end - _ROUNDING:
            sides[stretch.own]["overlaps"] += 1
            overlap += min(stretch.end, held[-1].end) - stretch.start
        if not held or stretch.end > held[-1].end:
            held.append(stretch)
    previous_end = None
    for own, run in groupby(held, key=lambda stretch: stretch.own):
        turn, side = list(run), sides[own]
        side["pauses"] += [later.start - earlier.end for earlier, later in pairwise(turn)]
        side["turn_seconds"].append(turn[-1].end - turn[0].start)
        if previous_end is not None:
            side["latencies"].append(turn[0].start - previous_end)
        previous_end = turn[-1].end
    return overlap
