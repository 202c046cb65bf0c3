"""Synthetic cohorts for any registered method. Their values come from the real extractors."""

import io
from dataclasses import astuple, replace
from functools import cache

import numpy as np

from features.extractor import Extractor, Material, Shape, Source
from language import pipeline
from loquela.example import voices as synthetic
from modeling.arrays import objects
from modeling.evaluation.method import Method
from modeling.fitting.cohort import Cohort
from modeling.representations.base import Representation, Row
from modeling.representations.columns import COLUMN_OF, Measures
from modeling.representations.measured import Measured
from modeling.representations.table import Table

PEOPLE, STORIES = 36, 3
_SLOTS = [
    "I|We|She|They|My sister|The old man|Nobody|Someone|You|The children",
    "|really|never|often|just|slowly|always|sometimes",
    "saw|wanted|will take|am making|lost|have found|liked|carried|need|was watching",
    "it|them|a red boat|my keys|the garden|three apples|her letter|this music|some bread|the small dog",
    "|in the morning|because I was tired|with me|after dinner|and then left|near the river|again|when it rained",
    ".|!|?|, you know.| um.|, I think.",
]


def text_of(speaker, story):
    """Each speaker has strong habits of their own, which owe nothing to their label."""
    habits, rng = np.random.default_rng(speaker), np.random.default_rng([speaker, story])
    slots = [(slot.split("|"), habits.dirichlet(np.full(slot.count("|") + 1, 0.5))) for slot in _SLOTS]
    sentences = ([rng.choice(options, p=chances) for options, chances in slots] for _ in range(12))
    return " ".join(" ".join(filter(None, parts[:-1])) + parts[-1] for parts in sentences)


@cache
def material(speaker, story):
    made = Material("en", text_of(speaker, story), prompt="Tell me about your day.")
    (made.tokens,), (made.parse,) = pipeline.tokenise([made.text], "en"), pipeline.parse([made.text], "en")
    return made


@cache
def recorded(speaker, story):
    """One short sentence, in a voice that is unmistakably the speaker's own and owes nothing to their label."""
    usual = np.array(astuple(synthetic.Speaker(pitch=160)))
    voice = synthetic.Speaker(*usual * np.exp(np.random.default_rng(speaker).uniform(-0.25, 0.25, len(usual))))
    content = synthetic.wav(synthetic.reading(voice, 1, np.random.default_rng([speaker, story]), syllables=4))
    made = Material("en")
    made.open_recording = lambda: io.BytesIO(content)
    return made


@cache
def value(extractor, speaker, story):
    if extractor.source is Source.TABLE:
        own = np.random.default_rng(speaker).normal(size=20) + np.random.default_rng([speaker, story]).normal(
            0, 0.3, 20
        )
        return {f"column {n}": number for n, number in enumerate(own)}
    return extractor.compute((recorded if extractor.source is Source.RECORDING else material)(speaker, story))


def labels(seed, people=PEOPLE):
    """Random, and balanced within each of three sites and in the test split."""
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.permutation(np.arange(people // 3) % 2) for _ in range(3)])


def described(y, each=STORIES, **more):
    person = np.repeat(np.arange(len(y)), each)
    story = np.tile(np.arange(each), len(y))
    facts = {
        "group": np.array(["control", "case", "third"])[y][person],
        "site": np.array(["a", "b", "c"])[person * 3 // len(y)],
        "gender": np.array(["female", "male"])[person % 2],
        "age": 20.0 + person * 7 % 40,
        "story": [f"story {n}" for n in story],
        "order": story,
        "language": ["en"] * len(person),
        "words": np.full(len(person), 100),
    }
    split = objects("test" if n * 3 // len(y) == 2 else "train" for n in range(len(y)))
    return Cohort(Table.of(person, **facts | more), y, ["control", "case", "third"][: y.max() + 1], split)


def speakers(plan, y, voices=None):
    """Each person speaks as their own speaker number, unless `voices` gives them another."""
    cohort, voices = described(y), voices or {}
    keys = [(voices.get(person, person), story) for person in range(len(y)) for story in range(STORIES)]
    columns = {e.key: COLUMN_OF[e.shape].of(value(e, *key) for key in keys) for e in plan.extractors}
    return replace(cohort, samples=replace(cohort.samples, columns=columns))


VALUES = Extractor("values", Source.TEXT, Shape.MEASURES, dict)


def numeric_method(*classifiers, row=Row.PARTICIPANT):
    given = Representation("values", "Values", row, (VALUES,), lambda _: Measured(VALUES))
    return Method("numeric", "Numbers", "", "", (given,), classifiers)


def numeric(y, X, **more):
    return described(y, len(X) // len(y), columns={VALUES.key: Measures(X, objects(range(X.shape[1])))}, **more)
