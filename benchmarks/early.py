"""The replay's speed beside a script, its growth with a timeline's length, and its memory at eRisk's size."""

import argparse
import math
import resource
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import CORPORA, read_table
from features.extractor import Material
from features.text.personal import FIRST_PERSON, PERSONAL_TERMS
from features.text.words import WORDS, folded
from language import pipeline
from language.annotation import Tokens
from modeling.early.replay import replay
from modeling.evaluation.designs import make_folds
from modeling.evaluation.engine import fit_fold, fitting
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.fitting.cohort import Cohort
from modeling.fitting.model import Fitted
from modeling.methods.personal import PERSONAL
from modeling.methods.tfidf import TFIDF
from modeling.representations.columns import Counts
from modeling.representations.table import Table

CONTRASTS = {"worry": ("low", "high"), "risk-timelines": ("no-risk", "risk")}
Sentences = list[list[str]]


def counted(annotations: Iterable[Tokens], extractor: Any = PERSONAL_TERMS) -> dict[str, Counts]:
    def value(tokens: Tokens) -> dict[str, int]:
        material = Material("en")
        material.tokens = tokens
        return extractor.compute(material)

    return {extractor.key: Counts.of(map(value, annotations))}


def cohort_of(person: np.ndarray, y: np.ndarray, columns: dict[str, Counts]) -> Cohort:
    samples = Table.of(person, order=np.arange(len(person)), language=["en"] * len(person), columns=columns)
    return Cohort(samples, y, ["control", "case"])


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def script(fitted: Fitted, timelines: Iterable[list[Any]], read: Callable[[list[Any]], Sentences]) -> list[bool]:
    """The usual way: after each writing, make the vector of all the text so far. It borrows the fitted weights."""
    column = {term: number for number, term in enumerate(fitted.feature_names)}
    vectors = []
    for timeline in timelines:
        for seen in range(1, len(timeline) + 1):
            count, p, q, personal = Counter(), Counter(), Counter(), 0
            for sentence in read(timeline[:seen]):
                own = not FIRST_PERSON["en"].isdisjoint(sentence)
                personal += own
                count.update(sentence)
                (p if own else q).update(set(sentence))
            vector, length = np.zeros(len(column)), count.total()
            for term in count.keys() & column.keys():
                pei = 2 * p[term] / (p[term] + q[term] + personal)
                vector[column[term]] = math.sqrt(count[term] / length) ** (1 - pei)
            vectors.append(vector)
    score = fitted.estimator.decision_function(np.array(vectors))
    return (fitted.calibration.decisions(fitted.calibration.margins(np.column_stack((-score, score)))) == 1).tolist()


def sentences_of(texts: list[str]) -> Sentences:
    (tokens,) = pipeline.tokenise(["\n".join(texts)], "en")
    terms = list(map(folded, tokens.words))
    return [terms[each.start : each.stop] for each in tokens.sentences()]


def corpus(name: str) -> tuple[Cohort, list[str]]:
    """Its contrast, and each sample's text."""
    rows = [row for row in read_table(CORPORA / name / "samples.csv") if row["group"] in CONTRASTS[name]]
    rows.sort(key=lambda row: (row["participant"], row.get("date", ""), int(row.get("order", 0))))
    _, first, person = np.unique([row["participant"] for row in rows], return_index=True, return_inverse=True)
    texts, y = [row["text"] for row in rows], np.array([CONTRASTS[name].index(rows[n]["group"]) for n in first])
    return cohort_of(person, y, counted(pipeline.tokenise(texts, "en"))), texts


def speed(folds: int) -> None:
    cohort, texts = corpus("risk-timelines")
    plan, spent, steps, same = Plan.of(PERSONAL, representations="dpp-expei", repeats=1), Counter(), 0, 0
    for number, fold in enumerate(make_folds(plan, cohort)[:folds]):
        with fitting("The fold"):
            model, held_out = fit_fold(plan, cohort, fold, number)
            replay(model, held_out.take(np.arange(2)), "writings")  # loads the compiled loop
            own = [[texts[n] for n in np.flatnonzero(cohort.samples.person == each)] for each in fold.held_out]
            courses, seconds = timed(partial(replay, model, held_out, "writings"))
            spent["replay"] += seconds
            flat = [text for timeline in own for text in timeline]
            spent["reading once"] += timed(partial(counted, pipeline.tokenise(flat, "en")))[1]
            theirs, seconds = timed(partial(script, model.pooled.best, own, sentences_of))
            spent["script"] += seconds
            kept = [[sentences_of([text]) for text in timeline] for timeline in own]
            spent["script with tokens kept"] += timed(partial(script, model.pooled.best, kept, _joined))[1]
        steps += len(theirs)
        same += int((np.concatenate([course.log_odds > 0 for course in courses.values()]) == theirs).sum())
    print(f"risk-timelines, {folds} of 5 folds: {same:,} of {steps:,} decisions are the same")
    for name, seconds in spent.items():
        print(f"  {name}: {seconds:.3f} s, {seconds / spent['replay']:.0f}× the replay")


def _joined(writings: list[Sentences]) -> Iterator[list[str]]:
    return (sentence for writing in writings for sentence in writing)


def generated(writings: int, case: np.ndarray, rng: np.random.Generator) -> Iterator[Tokens]:
    """Synthetic: 36 tokens a writing on average, from 200,000 words by Zipf's law. A third of sentences have "i"."""
    vocabulary = np.array(["the", "a", "to", "i", *(f"w{n}" for n in range(200_000))], dtype=object)
    ladder = np.cumsum(1 / (np.arange(len(vocabulary)) + 1.0))
    for number in range(writings):
        drawn = np.searchsorted(ladder, rng.random(rng.geometric(1 / 36)) * ladder[-1])
        drawn[0] = 500 + number % 50 if case[number] and number % 7 == 0 else drawn[0]
        yield Tokens("en", vocabulary[drawn].tolist(), [], list(range(0, len(drawn), 14)))


def linearity() -> None:
    y = np.arange(64) % 2
    person = np.repeat(np.arange(64), 250)
    for method, extractor, key in ((PERSONAL, PERSONAL_TERMS, "dpp-expei"), (TFIDF, WORDS, "tfidf")):
        cohort = cohort_of(person, y, counted(generated(len(person), y[person], np.random.default_rng(0)), extractor))
        plan, times = Plan.of(method, representations=key), []
        with fitting("The fold"):
            model, held_out = fit_fold(plan, cohort, make_folds(plan, cohort)[0], 0)
            replay(model, held_out, "chunks")  # fits, and loads the compiled loop
            for length in (125, 500, 2000, 8000):
                samples = replace(cohort.samples, person=np.arange(len(person)) // length)
                seconds = timed(partial(replay, model, samples, "writings"))[1]
                times.append(f"{seconds / len(person) * 1e6:.1f} at {length:,}")
        print(f"{key}, µs a writing by the timeline's length: {', '.join(times)}")


def scale(writings: int, people: int = 820) -> None:
    rng = np.random.default_rng(0)
    shares = rng.exponential(size=people).clip(0.02, 3.2)  # eRisk's timelines have 10 to 2,000 writings
    person = np.repeat(np.arange(people), rng.multinomial(writings - people, shares / shares.sum()) + 1)
    y = (np.arange(people) % 10 == 0).astype(np.intp)
    cohort = cohort_of(person, y, counted(generated(writings, y[person], rng)))
    summary, seconds = timed(lambda: evaluate(Plan.of(PERSONAL, early="writings", folds=2, repeats=1), cohort))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{summary.scored} people and {writings:,} writings fitted and replayed: {seconds:.0f} s, {peak:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=("speed", "linearity", "scale"))
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--writings", type=int, default=500_000)
    given = parser.parse_args()
    parts = {"speed": partial(speed, given.folds), "linearity": linearity, "scale": partial(scale, given.writings)}
    for part in given.parts:
        parts[part]()
