"""From the timing of one or more samples to its measures. Word times come first, then the sound, then turn times."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import TYPE_CHECKING, Any

from features.extractor import (
    Definition,
    Extractor,
    Material,
    MeasureSet,
    Reads,
    Row,
    Shape,
    Source,
    Use,
    ratio,
    titles,
)
from features.timing.turns import WORD_TIMES, Side, TurnTiming, empty_side, from_turns

if TYPE_CHECKING:
    from features.timing.sound import SoundTiming

LONG_PAUSE = 1.0  # seconds
SOUND = "Sound"
_PAUSES = ("pause_rate", "long_pause_rate", "pause_mean", "pause_median", "pause_share")
_NO_TIMES, _NO_PARTNER = "No start and end times", "Nobody else speaks"
_NO_SILENCES, _NOT_KEPT = "The times leave no silence anywhere", "The partner's words were not counted at import"
_OWN = (
    Definition("pause_rate", "Pauses", "a minute", "Silences of 0.25 s or more within the participant's turns."),
    Definition("long_pause_rate", "Long pauses", "a minute", "Silences of 1 s or more within their turns."),
    Definition("pause_mean", "Mean pause", "s", "Of the silences of 0.25 s or more within their turns."),
    Definition("pause_median", "Median pause", "s", "Of the silences of 0.25 s or more within their turns."),
    Definition("pause_share", "Time in pauses", "%", "Of the time spent speaking or pausing."),
    Definition("speech_rate", "Speech rate", "words a minute", "The time includes pauses."),
    Definition("articulation_rate", "Articulation rate", "words a minute", "The time leaves pauses out."),
    Definition("speech_rate_syllables", "Speech rate in syllables", "a second", "From spelling, or from the sound."),
    Definition(
        "articulation_rate_syllables", "Articulation rate in syllables", "a second", "The time leaves pauses out."
    ),
    Definition("latency_median", "Median response latency", "s", "From the partner's end. An overlap is below 0."),
    Definition("latency_mean", "Mean response latency", "s", "From the partner's end. An overlap is below 0."),
    Definition("turn_seconds", "Turn length", "s", "From taking the floor to giving it up, on average."),
    Definition("turn_words", "Turn length in words", "", "Between two of the partner's turns, on average."),
    Definition("talk_share", "Share of the talk", "%", "Of the time that either side speaks."),
    Definition("word_share", "Share of the words", "%", "Of the words that either side says."),
    Definition("overlaps", "Overlaps begun", "per 100 partner turns", "Starts while the partner is speaking."),
    Definition("overlap_share", "Time in overlap", "%", "Of the time that the participant speaks."),
    Definition("uptake", "Uptake of the partner's words", "%", "Words of replies that the partner has just used."),
    Definition("uptake_pairs", "Uptake of word pairs", "%", "Word pairs of replies that the partner has just used."),
)
_CHECKED = ("pause_rate", "speech_rate", "latency_median", "turn_words", "uptake")
DEFINITIONS = (
    *_OWN,
    *(
        Definition(
            f"partner_{each.name}",
            f"Partner's {each.title[0].lower()}{each.title[1:]}".replace(" of the partner's words", "") + " (a check)",
            each.unit,
            "If this differs between groups, they were not interviewed alike. No model sees it.",
            Use.CHECK,
        )
        for each in _OWN
        if each.name in _CHECKED
    ),
    Definition("timing_source", "Source of the pauses", "", "Turn times miss pauses within a line.", Use.TEXT),
)


def row(timings: Sequence[TurnTiming], sounds: Sequence["SoundTiming | str"] = ()) -> Row:
    own = _of_side(timings, "own", "partner")
    partner = _of_side(timings, "partner", "own")
    if not any(each["has_partner"] for each in timings):
        partner = dict.fromkeys(partner, _NO_PARTNER)
    sources = sorted({each["source"] for each in timings} - {""})
    heard = [each for each in sounds if not isinstance(each, str)]
    if heard and sources != [WORD_TIMES]:
        own, sources = own | _of_sound(heard), [SOUND]
    elif sounds and not sources:
        own |= dict.fromkeys((*_PAUSES, "speech_rate_syllables", "articulation_rate_syllables"), sounds[0])
    checks = {f"partner_{name}": partner[name] for name in _CHECKED}
    return {each.name: own[each.name] for each in _OWN} | checks | {"timing_source": " and ".join(sources)}


def _of_side(timings: Sequence[Any], name: str, others_name: str) -> Row:
    side, other = _total(timings, name), _total(timings, others_name)
    timed = [each for each in timings if each["source"]]
    whole = side["speaking"] + sum(side["pauses"])
    of_silence: Row = _of_pauses(side["speaking"], side["pauses"]) | {
        "articulation_rate": ratio(side["timed_words"], side["speaking"], _NO_TIMES, 60),
        "articulation_rate_syllables": _syllable_rate(side["timed_syllables"], side["speaking"]),
    }
    of_turn_taking: Row = {
        "latency_median": median(side["latencies"]) if side["latencies"] else "No reply",
        "latency_mean": fmean(side["latencies"]) if side["latencies"] else "No reply",
        "overlaps": ratio(side["overlaps"], len(other["turn_seconds"]), _NO_PARTNER, 100),
        "overlap_share": ratio(sum(each["overlap"] for each in timed), side["speaking"], _NO_TIMES, 100),
    }
    if not all(each["has_silences"] for each in timed):
        of_silence, of_turn_taking = (dict.fromkeys(each, _NO_SILENCES) for each in (of_silence, of_turn_taking))
    of_turn_taking["turn_seconds"] = ratio(sum(side["turn_seconds"]), len(side["turn_seconds"]), _NO_TIMES)
    of_turn_taking["talk_share"] = ratio(side["speaking"], side["speaking"] + other["speaking"], _NO_TIMES, 100)
    if not timed:
        of_silence, of_turn_taking = (dict.fromkeys(each, _NO_TIMES) for each in (of_silence, of_turn_taking))
    words, others_words = sum(side["turn_words"]), sum(other["turn_words"])
    of_words: Row = {
        "turn_words": ratio(words, len(side["turn_words"]), _NOT_KEPT) if others_words else _NOT_KEPT,
        "word_share": 100 * words / (words + others_words) if others_words else _NOT_KEPT,
        "uptake": ratio(side["echoed"], side["reply_words"], "No reply" if others_words else _NOT_KEPT, 100),
        "uptake_pairs": ratio(
            side["echoed_pairs"], side["reply_pairs"], "No reply" if others_words else _NOT_KEPT, 100
        ),
    }
    of_dialogue = of_turn_taking | of_words
    if not any(each["has_partner"] for each in timings):
        of_dialogue = dict.fromkeys(of_dialogue, _NO_PARTNER if timings else "No transcript")
    rates = {
        "speech_rate": ratio(side["timed_words"], whole, _NO_TIMES, 60),
        "speech_rate_syllables": _syllable_rate(side["timed_syllables"], whole),
    }
    return of_silence | of_dialogue | rates


def _total(timings: Sequence[Any], name: str) -> Side:
    total: Any = empty_side()
    for timing in timings:
        for field, value in timing[name].items():
            total[field] += value
    return total


def _syllable_rate(syllables: float, seconds: float) -> float | str:
    if seconds and not syllables:
        return "Syllables are not counted in this language"
    return ratio(syllables, seconds, _NO_TIMES)


def _of_pauses(speaking: float, pauses: list[float]) -> Row:
    whole = speaking + sum(pauses)
    return {
        "pause_rate": ratio(len(pauses), whole, _NO_TIMES, 60),
        "long_pause_rate": ratio(sum(pause > LONG_PAUSE - 1e-6 for pause in pauses), whole, _NO_TIMES, 60),
        "pause_mean": fmean(pauses) if pauses else "No pause",
        "pause_median": median(pauses) if pauses else "No pause",
        "pause_share": ratio(sum(pauses), whole, _NO_TIMES, 100),
    }


def _of_sound(sounds: Sequence["SoundTiming"]) -> Row:
    speaking, syllables = sum(each["speaking"] for each in sounds), sum(each["syllables"] for each in sounds)
    pauses = [pause for each in sounds for pause in each["pauses"]]
    return _of_pauses(speaking, pauses) | {
        "speech_rate_syllables": ratio(syllables, speaking + sum(pauses), _NO_TIMES),
        "articulation_rate_syllables": ratio(syllables, speaking, _NO_TIMES),
    }


def _from_sound(sample: Material) -> "SoundTiming | str":
    from features.timing.sound import from_sound  # loads FFmpeg and Praat, which only workers need

    return from_sound(sample)


def _of_one_sample(timing: TurnTiming | None, sound: "SoundTiming | str | None") -> Row:
    return row([timing] if timing else [], [sound] if sound else [])


TURN_TIMING = Extractor("turn-timing", Source.TEXT, Shape.ITEMS, from_turns)
SOUND_TIMING = Extractor("sound-timing", Source.RECORDING, Shape.ITEMS, _from_sound)
MEASURES = MeasureSet(
    "timing",
    "Timing and turn-taking",
    (TURN_TIMING,),
    _of_one_sample,
    titles(DEFINITIONS),
    reads=Reads.ANY,
    definitions=DEFINITIONS,
    extras=(SOUND_TIMING,),
    pool=row,
)
