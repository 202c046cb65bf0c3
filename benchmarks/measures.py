"""The clinical measures: agreement with CLAN, speed beside pylangacq, verbal fluency, and the calibration of norms.

python -m benchmarks.measures clan | speed [--files 1000] | fluency | norms [--cohorts 2000]
"""

import argparse
import csv
import io
import shutil
import sys
from dataclasses import replace
from functools import partial
from itertools import cycle, islice

import numpy as np

from benchmarks.harness import CORPORA, installation, markdown, read_table, timed

CHILDREN = CORPORA / "child-language"
PYLANGACQ = """
import sys, time
import pylangacq
started = time.process_time()
chat = pylangacq.read_chat(sys.argv[1], strict=False).filter(participants="CHI")
rows = zip(chat.file_paths, chat.mlum(), chat.mluw(), chat.words(by_file=True), strict=True)
for path, morphemes, words, spoken in rows:
    print(path, morphemes, words, len({word.lower() for word in spoken if word[0].isalnum()}), sep=",")
print(time.process_time() - started)
"""
IN_A_WORKER = """
import time
from features import pooling
from features.models import CachedValue
from features.registry import MEASURE_SETS
from jobs import queue, runner
from studies.models import Sample, Study
CachedValue.objects.filter(key="language-sample").delete()
study, started = Study.objects.get(), time.process_time()
queue.enqueue("measure", study.pk, measures="language-sample")
runner.work()
assert len(pooling.by_sample(study.pk, Sample.objects.all(), MEASURE_SETS["language-sample"])) == Sample.objects.count()
print(time.process_time() - started)
"""


def clan(_: argparse.Namespace) -> None:
    from features.extractor import Material
    from features.text.language_sample.measures import LANGUAGE_SAMPLE
    from language import pipeline
    from studies.formats.files.sources import Source
    from studies.formats.records import Turn
    from studies.formats.transcripts.coded import chat

    ways: dict[str, list[list[float]]] = {"CLAN": [], "with %mor": [], "without %mor": [], "plain text": []}
    for counts in read_table(CHILDREN / "clan.csv"):
        path = CHILDREN / counts.pop("file")
        m_utterances, morphemes, w_utterances, words, types, tokens = map(int, counts.values())
        ways["CLAN"].append([morphemes / m_utterances, words / w_utterances, tokens, types])
        lines = chat.read(Source(path.name, path.stat().st_size, partial(path.open, "rb"))).lines
        lines = [line for line in lines if line.speaker == "CHI" and line.coding]
        tagged = [Turn("CHI", True, marks=line.marks, coding=line.coding) for line in lines]
        untagged = [replace(each, coding={k: v for k, v in each.coding.items() if k != "mor"}) for each in tagged]
        text = "\n".join(line.text for line in lines)
        (parse,) = pipeline.parse([text], "en")
        for way, turns in zip(list(ways)[1:], (tagged, untagged, []), strict=True):
            sample = Material("en", text, turns)
            sample.parse = parse
            row = LANGUAGE_SAMPLE.compute(sample)["row"]
            ways[way].append([row[name] for name in ("mlu_morphemes", "mlu_words", "total_words", "different_words")])
    theirs, rows = np.array(ways.pop("CLAN")), []
    for way, ours in ways.items():
        errors = np.array(ours) / theirs - 1
        for column, name in enumerate(("MLU in morphemes", "MLU in words", "total words", "different words")):
            error, r = errors[:, column], np.corrcoef(np.array(ours)[:, column], theirs[:, column])[0, 1]
            within = (f"{(np.abs(error) <= bound).sum()} of {len(error)}" for bound in (1e-9, 0.01, 0.05))
            rows.append([way, name, *within, f"{error.mean():+.1%}", f"{r:.3f}"])
        rows.append([way, "all four", "", f"{(np.abs(errors) <= 0.01).all(axis=1).sum()} of {len(errors)}", "", "", ""])
    print(markdown(["Transcript", "Measure", "Equal", "Within 1%", "Within 5%", "Mean error", "r"], rows))


def speed(options: argparse.Namespace) -> None:
    with installation() as loquela:
        (folder := loquela.folder / "chat").mkdir()
        for number, path in enumerate(islice(cycle(sorted(CHILDREN.glob("*/*/*.cha"))), options.files)):
            shutil.copy(path, folder / f"p{number}.cha")
        loquela("ingest", "study", folder, "--language", "en", "--consent", "analysis")
        first, again = (loquela("measure", "study", "language-sample") for _ in range(2))
        assert len(list(csv.DictReader(io.StringIO(first.output)))) == options.files
        in_a_worker = float(loquela.python(IN_A_WORKER))
        peer = timed(sys.executable, "-c", PYLANGACQ, folder)
    rows = [
        ["pylangacq, the whole script", f"{peer.cpu:.2f}"],
        ["pylangacq, without starting", f"{float(peer.output.split()[-1]):.2f}"],
        ["`loquela measure`, the whole command", f"{first.cpu:.2f}"],
        ["`loquela measure` a second time", f"{again.cpu:.2f}"],
        ["Loquela, in a running worker", f"{in_a_worker:.2f}"],
    ]
    print(markdown([f"{options.files:,} CHAT files", "CPU seconds"], rows))


def fluency(_: argparse.Namespace) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from features.extractor import Material
    from features.text import word_list
    from modeling.statistics.differences import differences, false_discovery_rates

    every, names = read_table(CORPORA / "fluency" / "samples.csv"), [each.name for each in word_list.DEFINITIONS]
    model, folds = make_pipeline(StandardScaler(), LogisticRegression()), RepeatedStratifiedKFold(random_state=0)
    for story in sorted({row["story"] for row in every}):
        lists = [row for row in every if row["story"] == story]
        measured = np.array([list(word_list.measures(Material("en", row["text"])).values()) for row in lists], float)
        y = np.array([row["group"] == "patient" for row in lists])
        plain = differences(measured, y, np.empty((len(y), 0)), np.arange(len(y)))
        rows = [
            [name, f"{g:.2f}", f"{q:.3f}", f"{max(auc := roc_auc_score(y, column), 1 - auc):.2f}"]
            for name, g, q, column in zip(names, plain.g, false_discovery_rates(plain.p), measured.T, strict=True)
        ]
        print(markdown([f"{story}, {len(y)} people", "Hedges' g", "q", "AUC, either way"], rows))
        for label, columns in (("List length alone", measured[:, :1]), ("All the measures", measured)):
            aucs = cross_val_score(model, columns, y, cv=folds, scoring="roc_auc")
            print(f"{label}: cross-validated AUC {aucs.mean():.2f}")


def norms(options: argparse.Namespace) -> None:
    from modeling.statistics.norms import Norms, People

    truths = {
        "straight": lambda age, noise: age + noise,
        "curved, widening": lambda age, noise: 1 + 3 * np.log(age) + (0.3 + 0.08 * age) * noise,
        "skewed": lambda age, noise: np.exp(0.1 * age + 0.5 * noise),
    }
    rng, rows, sets_of_ages = np.random.default_rng(1), [], 20
    new = np.repeat([3.5, 5, 6.5, 8, 9.5], 20)
    for name, truth in truths.items():
        for size in (15, 30, 60, 150, 500):
            scores = []
            for _ in range(sets_of_ages):
                ages, cohorts = np.r_[3, 10, rng.uniform(3, 10, size - 2)], options.cohorts // sets_of_ages
                fitted = Norms(
                    People(ages, np.empty((size, 0))), truth(ages[:, None], rng.normal(size=(size, cohorts)))
                )
                values = truth(new[:, None], rng.normal(size=(len(new), cohorts)))
                scores.append(fitted.z(People(new, np.empty((len(new), 0))), values))
            by_age = np.hstack(scores).reshape(5, -1)
            spans = (by_age.mean(axis=1), by_age.std(axis=1), 100 * (by_age < -1.6449).mean(axis=1))
            rows.append([name, size, *(f"{each.min():z.2f} to {each.max():z.2f}" for each in spans)])
    print(markdown(["Truth", "Controls", "Mean z over five ages", "SD", "% below the 5th percentile"], rows))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (clan, speed, fluency, norms)}
    parser = argparse.ArgumentParser("python -m benchmarks.measures", description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--cohorts", type=int, default=2000)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
