"""The combined method with its defaults beside a ridge on TF-IDF that also knows the age, paired on the same folds.

Both run in this process, on texts that have not been redacted. The baseline is the better, in hindsight, of
words and of words with pairs. The settings were chosen on the cohorts of `CHOSEN_ON`.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import RidgeCV

from benchmarks.harness import CORPORA, read_table
from features.extractor import Extractor, Material
from features.text.words import NGRAMS, WORDS
from language import pipeline
from modeling.classifiers.standardise import Standardise
from modeling.evaluation.designs import make_folds
from modeling.evaluation.engine import score_fold
from modeling.evaluation.method import Plan, StudyData
from modeling.evaluation.summary import summarise
from modeling.fitting.cohort import Cohort, Fold
from modeling.fitting.held_out import HeldOut
from modeling.methods.combined import COMBINED
from modeling.representations.columns import COLUMN_OF
from modeling.representations.counts import TfIdf
from modeling.representations.table import PROSE, WORD_LIST, Table
from modeling.statistics import auc
from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.transcripts.coded import chat

Rows = list[dict[str, Any]]
CHOSEN_ON = ("eisenberg-guo", "cinderella-mci", "cinderella-ad", "fluency", "english-essays", "worry")


def table(path: str, *, people: int = 0) -> Rows:
    return some(read_table(CORPORA / path), people)


def some(rows: Rows, people: int) -> Rows:
    if not people:
        return rows
    kept = set(np.random.default_rng(0).permutation(sorted({row["participant"] for row in rows}))[:people])
    return [row for row in rows if row["participant"] in kept]


def children(corpus: str) -> Rows:
    rows = []
    for path in sorted((CORPORA / "child-language" / corpus).glob("*/*.cha")):
        transcript = chat.read(Source(path.name, path.stat().st_size, partial(path.open, "rb")))
        facts = dict(transcript.facts["CHI"])
        text = "\n".join(line.text for line in transcript.lines if line.speaker == "CHI" and line.text)
        age = values.age(facts["age"]) if "age" in facts else None
        described = {"participant": str(path), "group": path.parent.name, "gender": facts.get("gender", "")}
        rows.append(described | {"age": age, "text": text})
    return rows


def others(rows: Rows, people: int, beside: int) -> Rows:
    """Some of the people whom `some` leaves out."""
    taken = {row["participant"] for row in some(rows, beside)}
    return some([row for row in rows if row["participant"] not in taken], people)


def english_essays(people: int) -> Rows:
    rows = table("essays/english.csv", people=people)
    return [row | {"group": "high" if float(row["proficiency"]) >= 3.5 else "low"} for row in rows]


def spanish_essays(people: int) -> Rows:
    """Each learner's first essay."""
    rows = [row for row in table("essays/spanish.csv") if row["group"] != "heritage"]
    first: dict[str, Any] = {}
    for row in rows:
        first.setdefault(row["participant"], row)
    return some(list(first.values()), people)


COHORTS: dict[str, tuple[str, str, str, Callable[[], Rows]]] = {  # language, cases, controls, rows
    "eisenberg-guo": ("en", "SLI", "TD", partial(children, "eisenberg-guo")),
    "cinderella-mci": ("pt", "MCI", "control", partial(table, "cinderella/samples.csv")),
    "cinderella-ad": ("pt", "AD", "MCI", partial(table, "cinderella/samples.csv")),
    "fluency": ("en", "patient", "control", partial(table, "fluency/samples.csv")),
    "english-essays": ("en", "high", "low", partial(english_essays, 120)),
    "worry": ("en", "high", "low", partial(table, "worry/samples.csv")),
    "conti-ramsden": ("en", "SLI", "TD", partial(children, "conti-ramsden")),
    "spanish-essays": ("es", "intermediate", "beginner", partial(spanish_essays, 140)),
    "risk-timelines": ("en", "risk", "no-risk", partial(table, "risk-timelines/samples.csv")),
    "more-english-essays": ("en", "high", "low", lambda: others(english_essays(0), 250, beside=120)),
    "more-spanish-essays": ("es", "intermediate", "beginner", lambda: others(spanish_essays(0), 250, beside=140)),
}


def plan_for(name: str, rows: Rows, pretrained: bool) -> Plan:
    people, lists = len({row["participant"] for row in rows}), name == "fluency"
    data = StudyData(frozenset([COHORTS[name][0]]), False, not lists, lists, timelines=len(rows) > 12 * people)
    assert COMBINED.defaults_for
    return Plan.of(COMBINED, **{**COMBINED.defaults_for(data), "pretrained": pretrained})


def extracted(name: str, rows: Rows, extractors: list[Extractor]) -> dict[str, list[Any]]:
    language, texts = COHORTS[name][0], [row["text"] for row in rows]
    samples = [Material(language, text) for text in texts]
    annotated = zip(samples, pipeline.tokenise(texts, language), pipeline.parse(texts, language), strict=True)
    for sample, tokens, parse in annotated:
        sample.tokens, sample.parse = tokens, parse
    return {extractor.key: list(map(extractor.compute, samples)) for extractor in extractors}


def cohort_of(name: str, rows: Rows, plan: Plan) -> Cohort:
    _, case, control, _ = COHORTS[name]
    _, first, person = np.unique([row["participant"] for row in rows], return_index=True, return_inverse=True)
    features = extracted(name, rows, plan.extractors)
    samples = Table.of(
        person,
        age=[float(row.get("age") or "nan") for row in rows],
        gender=[row.get("gender", "") for row in rows],
        story=[row.get("story", "") for row in rows],
        language=[COHORTS[name][0]] * len(rows),
        kind=[WORD_LIST if name == "fluency" else PROSE] * len(rows),
        words=[len(row["text"].split()) for row in rows],
        columns={each.key: COLUMN_OF[each.shape].of(features[each.key]) for each in plan.extractors},
    )
    return Cohort(samples, np.array([rows[n]["group"] == case for n in first]).astype(np.intp), [control, case])


def baseline(people: Table, terms: Extractor, y: np.ndarray, fold: Fold) -> auc.Block:
    """TF-IDF, and age in standard deviations. The penalty is chosen by leave-one-out."""
    training, held_out = people.take(fold.training), people.take(fold.held_out)
    tfidf, scale = TfIdf(terms).fit(training), Standardise().fit(training.age[:, None])
    known, unknown = (
        sparse.hstack((tfidf.transform(rows), scale.transform(rows.age[:, None])), format="csr")
        for rows in (training, held_out)
    )
    scores = RidgeCV((0.1, 0.3, 1, 3, 10)).fit(known, y[fold.training]).predict(unknown)
    return fold.held_out, np.column_stack((-scores, scores))


def compare(name: str, pretrained: bool, people: int) -> float:
    """Prints a row, and returns the share of the baseline's error that is removed."""
    _, case, control, read = COHORTS[name]
    rows = some([row for row in read() if row["group"] in (case, control)], people)
    plan = plan_for(name, rows, pretrained)
    cohort = cohort_of(name, rows, plan)
    began, folds = time.process_time(), make_folds(plan, cohort)
    outputs = [score_fold(plan, cohort, fold, number) for number, fold in enumerate(folds)]
    summarise(plan, cohort, folds, outputs)
    spent = time.process_time() - began
    held, joined = (
        HeldOut.of(cohort, folds, [each.people for each in outputs]),
        cohort.samples.only([WORDS, NGRAMS]).by_person(),
    )
    ours, *baselines = (
        held.auc(),
        *(held.auc([baseline(joined, terms, cohort.y, fold) for fold in folds]) for terms in (WORDS, NGRAMS)),
    )
    theirs = max(baselines, key=lambda each: each.value)
    gap = auc.difference(ours, theirs)
    print(
        f"| {name} | {len(cohort.y):,} | {'yes' if name in CHOSEN_ON else 'no'} | "
        f"{theirs.value:.3f} | {ours.value:.3f} | "
        f"{gap['value']:+.3f} ({gap['low']:+.3f} to {gap['high']:+.3f}) | {gap['value'] / (1 - theirs.value):.0%} | "
        f"{1000 * spent / len(cohort.y):.0f} ms |",
        flush=True,
    )
    return gap["value"] / (1 - theirs.value)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="COHORT", help=", ".join(COHORTS))
    parser.add_argument("--people", type=int, default=0, help="at most, in each cohort")
    parser.add_argument("--no-pretrained", action="store_true")
    asked = parser.parse_args()
    print("| Cohort | People | Tuned on | TF-IDF and age | Combined | Difference | Error removed | CPU a person |")
    print("|---" * 8 + "|")
    removed = [compare(name, not asked.no_pretrained, asked.people) for name in asked.names or COHORTS]
    print(f"\nOn average, {np.mean(removed):.0%} of the error is removed.")
