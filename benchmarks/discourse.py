"""The discourse method: nested stepwise LDA beside scikit-learn's, whole runs at the paper's size, and the corpora."""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import LeaveOneOut
from threadpoolctl import threadpool_limits

from benchmarks.discourse_peers import graph_attributes
from benchmarks.harness import CORPORA, installation, read_table, write_table
from benchmarks.narrative import people
from features.extractor import Material
from features.text.discourse import diversity, speech_graph
from features.text.word_sequences import plain_words
from language import pipeline
from modeling.classifiers.discriminant import Fisher, stepwise
from modeling.evaluation.checks import CHECKS
from modeling.evaluation.method import Plan
from modeling.fitting.cohort import Cohort
from modeling.methods.discourse import DISCOURSE
from modeling.representations.columns import COLUMN_OF
from modeling.representations.table import Table

PATIENTS, OTHERS, FEATURES, STEPS = 53, 30, 60, 7


def clocked(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def selection(peer_steps: int) -> None:
    """Both sides take all their steps, so that neither gains by stopping early."""
    rng, y = np.random.default_rng(0), np.repeat([1, 0], [PATIENTS, OTHERS])
    X = rng.normal(size=(len(y), FEATURES)) + y[:, None] * np.linspace(0.9, -0.9, FEATURES) ** 5 * 2

    def nested() -> None:
        for training, held_out in LeaveOneOut().split(X):
            chosen = stepwise(X[training], y[training], training, STEPS, early_stop=False)
            Fisher().fit(X[np.ix_(training, chosen)], y[training]).predict(X[np.ix_(held_out, chosen)])

    _, ours = clocked(nested)
    peer = SequentialFeatureSelector(LinearDiscriminantAnalysis(), n_features_to_select=peer_steps, cv=LeaveOneOut())
    _, theirs = clocked(lambda: peer.fit(X[1:], y[1:]))
    tried = np.cumsum(FEATURES - np.arange(STEPS))  # its cost is in the number of candidates that it refits
    scaled = theirs * tried[-1] / tried[peer_steps - 1] * len(y)
    print(
        f"{len(y)} outer folds of {STEPS} steps: {ours:.3f} s. SequentialFeatureSelector took {theirs:.1f} s for "
        f"{peer_steps} steps of one outer fold, which scales to {scaled:,.0f} s: {scaled / ours:,.0f}× as long."
    )


def permutations(trials: int) -> None:
    """Through the engine, with every feature relearned in every outer and inner fold."""
    rows = people(read_table(CORPORA / "worry" / "samples.csv"), {"high": PATIENTS, "low": OTHERS})
    samples = [Material("en", row["text"]) for row in rows]
    for sample, parse in zip(samples, pipeline.parse((row["text"] for row in rows), "en"), strict=True):
        sample.parse = parse
    plan = Plan.of(DISCOURSE)
    columns, seconds = clocked(lambda: {e.key: COLUMN_OF[e.shape].of(map(e.compute, samples)) for e in plan.extractors})
    print(f"Measuring {sum(len(sample.parse.words) for sample in samples):,} parsed tokens: {seconds:.1f} s.")
    _, first, person = np.unique([row["participant"] for row in rows], return_index=True, return_inverse=True)
    y = np.array([rows[row]["group"] == "high" for row in first], dtype=np.intp)
    cohort, check = Cohort(Table.of(person, columns=columns), y, ["low", "high"]), CHECKS["permutation"]
    check.trial(plan, cohort, 0)  # loads the compiled loops
    for design in ("participants", "leave-one-out"):
        started = time.perf_counter()
        for number in range(trials):
            check.trial(replace(plan, design=design), cohort, number + 1)
        each = (time.perf_counter() - started) / trials
        print(f"{design}: {each:.2f} s a permutation, which scales to {each * check.trials(plan):.0f} s on one core.")


def markers() -> None:
    from lexicalrichness import LexicalRichness

    texts = [plain_words(row["text"]) for row in read_table(CORPORA / "cinderella" / "samples.csv")]
    texts = [words for words in texts if len(words) >= 50]

    def richness(words: list[str]) -> list[float]:
        peer = LexicalRichness(words, preprocessor=None, tokenizer=None)
        return [peer.mattr(50), peer.mtld(0.72)]

    def graphs(words: list[str]) -> list[Any]:
        return list(speech_graph.window_means(np.unique(words, return_inverse=True)[1]).values())

    for title, own, peer in (
        ("Speech graphs, beside NetworkX", graphs, graph_attributes),
        ("MATTR and MTLD, beside lexicalrichness", lambda w: [diversity.mattr(w), diversity.mtld(w)], richness),
    ):
        (found, ours), (expected, theirs) = (clocked(partial(list, map(side, texts))) for side in (own, peer))
        agree = "the same" if np.allclose(found, expected) else "DIFFERENT"
        print(f"{title}, {sum(map(len, texts)):,} words: {ours:.3f} s and {theirs:.3f} s, {agree} values.")


def corpus(name: str, size: int) -> None:
    language, contrasts = {
        "cinderella": ("pt", [("AD", "control"), ("MCI", "control")]),
        "worry": ("en", [("high", "low")]),
    }[name]
    settings = [(), ("--set", "representations=every", "classifiers=logistic")]
    settings += [("--set", "sentences=uniform")] * (name == "cinderella")
    groups = {group for contrast in contrasts for group in contrast}
    rows = [row for row in read_table(CORPORA / name / "samples.csv") if row["group"] in groups]
    rows = [row for row in rows if float(row["age"] or 0) <= 125]  # one age in worry is a typing error
    with installation() as loquela:
        table = write_table(
            Path(loquela.home) / "table.csv", people(rows, dict.fromkeys(sorted(groups), size)) if size else rows
        )
        loquela("ingest", "study", table, "--language", language, "--consent", "analysis")
        for case, control in contrasts:
            for setting in settings:
                contrast = ("--case", case, "--control", control)
                timing = loquela("analyze", "study", "--method", "discourse", *contrast, "--json", *setting)
                result = json.loads(timing.output)
                auc, length = result["metrics"]["auc"], result["shortcuts"]["length"]["auc"]["value"]
                print(
                    f"{case} against {control} {' '.join(setting)}: {result['participants']} people, "
                    f"AUC {auc['value']:.2f} ({auc['low']:.2f} to {auc['high']:.2f}), length alone {length:.2f}; "
                    + ", ".join(f"{t['name']} {t['score']:.2f}" for t in result["top"][:3]),
                    flush=True,
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["selection", "markers", "permutations", "cinderella", "worry"])
    parser.add_argument("--peer-steps", type=int, default=STEPS, choices=range(1, STEPS + 1))
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--people", type=int, default=0, help="of each group; all by default")
    given = parser.parse_args()
    with threadpool_limits(1):
        if given.part == "selection":
            selection(given.peer_steps)
        elif given.part == "markers":
            markers()
        elif given.part == "permutations":
            permutations(given.trials)
        else:
            corpus(given.part, given.people)
