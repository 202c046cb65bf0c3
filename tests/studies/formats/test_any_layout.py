"""A dialogue in any layout gives exactly the participant's words and times, or a question. Never a wrong text."""

import csv
import io
import json
import random
from collections import Counter
from xml.sax.saxutils import escape

import pytest

from tests.studies.formats.files import read, word

QUESTIONS = [
    "What did you do on the weekend?",
    "And how was that for you?",
    "Tell me more.",
    "Okay",
    "Was it at 10:30 or later?",
    "Right, so: what came next?",
]
ANSWERS = [
    "We drove to the lake and had lunch there.",
    "She told Walter: come back at once.",
    "First: you boil the water.",
    "I - I woke up at 7:30",
    "Yes",
    "2.5 miles, I think.",
    "it was nice but i got tired quite early",
    "Él dijo que no, y se quedó.",
    "Well; nothing (much) after that.",
]
CASTS = [
    ("Interviewer", "Participant"),
    ("I", "P"),
    ("Q", "A"),
    ("INV", "PAR"),
    ("S1", "S2"),
    ("Speaker 2", "Speaker 1"),
    ("SPEAKER_00", "SPEAKER_01"),
    ("1", "0"),
    ("Nora Vance", "Tom’s iPhone"),
    ("Nora Vance | Clinic", "1042"),
    ("Dr. Vance", "tom ridley"),
    ("Vance, Nora (she/her)", "iPad de María"),
    ("Интервьюер", "Иван"),
]
SEPARATORS = [
    "{}: ",
    "{} : ",
    "[{}]: ",
    "**{}:** ",
    "[{}] ",
    "({}) ",
    "{}\t",
    "{} - ",
    "{} – ",
    "{}\n",
    "{}:\n",
    "{}> ",
]
SEPARATORS += ["«{}» ", "{} ~ ", "#{}# ", "{} // "]
UNKNOWN_SEPARATORS = ["{} ", "{} says ", "{}, "]
SPELLINGS = [
    lambda t: f"{t // 60:.0f}:{t % 60:02.0f}",
    lambda t: f"{t // 60:02.0f}:{t % 60:06.3f}",
    lambda t: f"00:{t // 60:02.0f}:{t % 60:02.0f}",
    lambda t: f"00:{t // 60:02.0f}:{t % 60:06.3f}".replace(".", ","),
    lambda t: f"00:{t // 60:02.0f}:{t % 60:02.0f}-0",
    lambda t: f"{t:.2f}s",
    lambda t: f"{t // 60:.0f}m{t % 60:02.0f}s",
]
POSITIONS = ["none", "before", "above", "within", "after", "end", "span", "no separator"]
CONTAINERS = ["txt", "docx", "cell", "vtt", "srt", "json"]


def clock(seconds):
    return f"00:{seconds // 60:02}:{seconds % 60:02}.000"


def written(chance, turns, separator, position):
    """Each turn as it is typed."""
    spell, wrap = chance.choice(SPELLINGS), chance.choice(["{}", "{}", "[{}]", "({})", "#{}#"])
    for who, text, start, end in turns:
        label, at = separator.format(who), wrap.format(spell(start))
        yield {
            "none": f"{label}{text}",
            "before": f"{at} {label}{text}",
            "above": f"{at}\n{label}{text}",
            "within": f"{separator.format(f'{who} {at}')}{text}",
            "after": f"{label}{at} {text}",
            "end": f"{label}{text} {wrap.format(spell(end))}",
            "span": f"{wrap.format(f'{spell(start)} --> {spell(end)}')} {label}{text}",
            "no separator": f"{who} {at} {text}",
        }[position]


def dialogue(seed):
    """The file, the participant's label, their turns, and whether the layout is one of the usual ones."""
    chance = random.Random(seed)
    other, own = chance.choice(CASTS)
    turns, time = [], 0
    for _ in range(chance.randint(3, 6)):
        for who, texts in ((other, QUESTIONS), (own, ANSWERS)):
            turns.append((who, chance.choice(texts), time, time := time + chance.randint(2, 25)))
    container, separator = chance.choice(CONTAINERS), chance.choice(SEPARATORS + UNKNOWN_SEPARATORS)
    position = chance.choice(POSITIONS) if container in ("txt", "docx", "cell") else "none"
    typed = list(written(chance, turns, separator, position))
    text = chance.choice(["\n", "\n\n"]).join(typed)
    cues = [
        f"{n}\n{clock(t[2])} --> {clock(t[3])}\n{each}\n" for n, (t, each) in enumerate(zip(turns, typed, strict=True))
    ]
    segments = [{"start": t[2], "end": t[3], "text": each} for t, each in zip(turns, typed, strict=True)]
    csv.writer(table := io.StringIO()).writerows([["participant", "text"], ["p01", text]])
    file = {
        "txt": lambda: {"p01.txt": text},
        "docx": lambda: {"p01.docx": word(*map(escape, text.split("\n")))},
        "cell": lambda: {"all.csv": table.getvalue()},
        "vtt": lambda: {"p01.vtt": "WEBVTT\n\n" + "\n".join(cues)},
        "srt": lambda: {"p01.srt": "\n".join(cues).replace(".000", ",000")},
        "json": lambda: {"p01.json": json.dumps({"segments": segments})},
    }[container]()
    timed = position != "none" or container in ("vtt", "srt", "json")
    return file, own, [turn for turn in turns if turn[0] == own], timed, separator in SEPARATORS


def outcome(seed, *, named):
    file, own, turns, timed, usual = dialogue(seed)
    records, problems = read(file, speakers=[own] if named else [])
    if not records:
        assert any(problem.question for problem in problems), (seed, file, problems)
        return "asked" if usual else "unusual"
    (record,) = records
    assert record.text.split("\n") == [text for _, text, _, _ in turns], (seed, file)
    kept = [turn for turn in record.turns if turn.own]
    assert [turn.start for turn in kept] == [start if timed else None for _, _, start, _ in turns], (seed, file)
    assert [turn.end for turn in kept[:-1]] == [end if timed else None for *_, end in turns[:-1]], (seed, file)
    return "read" if usual else "unusual"


@pytest.mark.parametrize(
    "seeds", [range(200), pytest.param(range(200, 3000), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_a_dialogue_gives_the_participants_words_and_times_or_a_question(seeds):
    for seed in seeds:
        outcome(seed, named=False)
    outcomes = Counter(outcome(seed, named=True) for seed in seeds)
    assert outcomes["read"] > 9 * outcomes["asked"]
