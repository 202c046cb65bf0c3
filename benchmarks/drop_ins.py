"""The steps that are written here although a library has them, each beside that library on a cohort's usual sizes."""

import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import StandardScaler

from benchmarks import harness
from modeling.classifiers.standardise import Standardise
from modeling.classifiers.trees import AdaBoost, RandomForest
from modeling.representations.counts import TfIdf

SAMPLES = 20_000


def seconds(work: Callable[[], object], times: int = 50) -> float:
    return min(timeit.repeat(work, number=times, repeat=3)) / times


def row(step: str, ours: float, theirs: float) -> tuple[str, ...]:
    return step, f"{ours * 1000:,.2f}", f"{theirs * 1000:,.2f}", f"{theirs / ours:.1f}"


def inserts() -> None:
    """Runs inside an installation that has one sample."""
    from studies.models import Sample
    from studies.storage.bulk import insert

    first = Sample.objects.values("batch_id", "participant_id", "visit_id", "language").get()
    rows = [first | {"order": order, "original": "We went for a walk."} for order in range(SAMPLES)]
    ours = timeit.timeit(partial(insert, Sample, rows), number=1)
    print(ours, timeit.timeit(lambda: Sample.objects.bulk_create([Sample(**each) for each in rows]), number=1))


def main() -> None:
    rng = np.random.default_rng(0)
    X, counts = rng.normal(size=(100, 40)), sparse.csr_array(rng.poisson(0.1, (100, 1000)).astype(float))
    theirs, ours = TfidfTransformer(sublinear_tf=True).fit(counts), TfIdf(None)
    ours.idf_ = theirs.idf_
    rows = [
        row(
            "Z-scores", *(seconds(lambda kind=kind: kind().fit_transform(X)) for kind in (Standardise, StandardScaler))
        ),
        row("TF-IDF", seconds(partial(ours.weigh, counts)), seconds(partial(theirs.transform, counts))),
    ]
    y = np.arange(len(X)) % 2
    for step, pair in (
        ("Random forest", (RandomForest(), RandomForestClassifier())),
        ("AdaBoost", (AdaBoost(), AdaBoostClassifier())),
    ):
        rows.append(row(step, *(seconds(partial(each.fit, X, y), 3) for each in pair)))
    with harness.installation() as loquela:
        table = harness.write_table(Path(loquela.home) / "one.csv", [{"participant": "1", "text": "Hello."}])
        loquela("ingest", "one", table, "--language", "en", "--consent", "analysis")
        printed = loquela.python("from benchmarks.drop_ins import inserts; inserts()")
    rows.append(row(f"Storing {SAMPLES:,} samples", *map(float, printed.split()[-2:])))
    print(harness.markdown(["Step", "Loquela, ms", "The library, ms", "Ratio"], rows))


if __name__ == "__main__":
    main()
