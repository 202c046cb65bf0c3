"""All speech features beside Praat's own analyses, and genetic programming beside gplearn's. One core, CPU seconds.

python -m benchmarks.speech [--files N] [--population N] [--generations N]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import parselmouth
from gplearn.genetic import SymbolicClassifier
from threadpoolctl import threadpool_limits

from benchmarks.harness import CORPORA
from features.speech.analysis import analyse
from features.speech.measures import features
from modeling.classifiers.genetic import GeneticClassifier

FOLDERS = {"read sentences": "glottal-closures", "sustained vowels": "vowels-als"}
ROWS, COLUMNS = 195, 724


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def praat(path: Path) -> None:
    """With Praat's defaults."""
    sound = parselmouth.Sound(str(path))
    sound.to_pitch(), sound.to_intensity(), sound.to_formant_burg()


def ours(path: Path) -> None:
    features(analyse(partial(path.open, "rb")))


def acoustics(count: int) -> None:
    for title, folder in FOLDERS.items():
        paths = sorted((CORPORA / folder).glob("*/*.flac"))
        paths = paths[:: max(len(paths) // count, 1)]
        compare(title, paths)
    with tempfile.TemporaryDirectory() as folder:
        sentences = sorted((CORPORA / FOLDERS["read sentences"]).glob("slt/*.flac"))
        whole = parselmouth.Sound.concatenate([parselmouth.Sound(str(path)) for path in sentences * 3])
        whole.save(str(path := Path(folder, "long.flac")), "FLAC")
        compare("one long recording", [path])


def compare(title: str, paths: list[Path]) -> None:
    ours(paths[0])  # loads the compiled code
    minutes = sum(parselmouth.Sound(str(path)).duration for path in paths) / 60
    theirs, own = np.sum([[seconds(partial(way, path)) for way in (praat, ours)] for path in paths], axis=0)
    print(
        f"{title}, {len(paths)} files, {minutes:.1f} min: Praat {theirs / minutes:.2f} s/min, "
        f"all features {own / minutes:.2f} s/min, {own / theirs:.2f} times Praat"
    )


def programs(population: int, generations: int) -> None:
    """Three planted features, and noise in the labels so that neither stops improving."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2 * ROWS, COLUMNS))
    y = X[:, :3].sum(axis=1) + rng.normal(size=len(X)) > 0
    GeneticClassifier(20, 2).fit(X, y)  # loads the compiled code
    rates = {"p_crossover": 0.8, "p_point_mutation": 0.15, "p_subtree_mutation": 0, "p_hoist_mutation": 0}
    peer = SymbolicClassifier(
        population_size=population, generations=generations, tournament_size=10, const_range=(0, 10), **rates
    )
    times = {}
    for name, model, seeds in (("Loquela", GeneticClassifier(population, generations), 5), ("gplearn", peer, 1)):
        spent, right = [], []
        for seed in range(seeds):
            spent.append(seconds(partial(model.set_params(random_state=seed).fit, X[:ROWS], y[:ROWS])))
            right.append(model.score(X[ROWS:], y[ROWS:]))
        times[name] = np.mean(spent)
        print(f"{name}: {times[name]:.3f} s a run (mean of {seeds}), {np.mean(right):.0%} right on new rows")
    print(
        f"{population:,} × {generations} on {ROWS} × {COLUMNS}: {times['gplearn'] / times['Loquela']:.0f} times as fast"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("files", 130), ("population", 3000), ("generations", 30)):
        parser.add_argument(f"--{name}", type=int, default=default, help="0 skips its part")
    chosen = parser.parse_args()
    with threadpool_limits(1):
        if chosen.files:
            acoustics(chosen.files)
        if chosen.population and chosen.generations:
            programs(chosen.population, chosen.generations)


if __name__ == "__main__":
    main()
