"""Mine and evaluate a synthetic cohort as large as Huang et al.'s, from the values that the cache would hold.

python -m benchmarks.large_cohort [--scale 0.1] [--installation]

Words are drawn independently by Zipf's law, which gives more distinct pairs, and so larger graphs, than real text.
Four fifths of the people are trained on and the rest are scored, which is one fold of the usual five.
With --installation the values go into a database, and `analyze` reads them through one worker.
"""

import argparse
import json
import resource
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import harness

PEOPLE, POSTS_EACH, WORDS_A_POST, VOCABULARY = 4000, 750, 15, 500_000
PLANTED = {"female": "w3 w20", "male": "w5 w25"}


def describe(person: int) -> tuple[int, str, str]:
    """Their class, gender and split. One in eleven is a case, as in the paper."""
    return int(person % 11 == 0), "female" if person % 2 else "male", "train" if person % 5 else "test"


def timelines(people: int) -> Iterator[list[str]]:
    names = np.array([f"w{rank}" for rank in range(VOCABULARY)], dtype=object)
    chances = np.cumsum((np.arange(VOCABULARY) + 2.7) ** -1.1)
    for person in range(people):
        rng, (case, gender, _) = np.random.default_rng(person), describe(person)
        words = names[np.searchsorted(chances, rng.random((POSTS_EACH, WORDS_A_POST)) * chances[-1])]
        words[rng.random(POSTS_EACH) < rng.gamma(2, 0.02 if case else 0.004), 3:5] = PLANTED[gender].split()
        yield list(map(" ".join, words.tolist()))


def in_memory(people: int) -> None:
    from features.text.sequence import SEQUENCE
    from modeling.evaluation.method import Plan
    from modeling.evaluation.summary import evaluate
    from modeling.fitting.cohort import Cohort
    from modeling.methods.patterns import PATTERNS
    from modeling.representations.sequences import Sequences
    from modeling.representations.table import Table

    started = time.perf_counter()
    y, gender, split = (np.array(values, dtype=object) for values in zip(*map(describe, range(people)), strict=True))
    person = np.repeat(np.arange(people), POSTS_EACH)
    words = Sequences.of(post for posts in timelines(people) for post in posts)
    samples = Table.of(person, gender=gender[person], language=["en"] * len(person), columns={SEQUENCE.key: words})
    loaded = time.perf_counter()
    print(f"{people:,} people, {len(person):,} posts; generated and loaded in {loaded - started:.1f} s", flush=True)
    summary = evaluate(Plan.of(PATTERNS, "holdout"), Cohort(samples, y.astype(np.intp), ["control", "case"], split))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    report(summary.model_dump(), time.perf_counter() - loaded, peak)


def fill_study() -> None:
    """Runs inside an installation whose people have one post each, and gives them their timelines, already cached."""
    from features import cache
    from features.models import CachedValue
    from features.text.sequence import SEQUENCE
    from features.text.words import PASSAGES
    from language.passages import fingerprints
    from studies.models import Sample

    firsts = list(Sample.objects.order_by("pk"))
    for first, posts in zip(firsts, timelines(len(firsts)), strict=True):
        same = {name: getattr(first, name) for name in ("batch_id", "participant_id", "visit_id", "language")}
        samples = [Sample(order=order, **same) for order in range(len(posts))]
        for sample, post in zip(samples, posts, strict=True):
            sample.set_redacted(post)
        CachedValue.objects.bulk_create(
            CachedValue(sample=sample, key=extractor.key, stamp=cache.stamp(extractor, basis), value=value)
            for sample, post in zip(Sample.objects.bulk_create(samples), posts, strict=True)
            for basis in [cache.Basis(sample.pk, "en", sample.digest, None, None)]
            for extractor, value in ((SEQUENCE, post), (PASSAGES, fingerprints(post)))
        )
    Sample.objects.filter(pk__lte=firsts[-1].pk).delete()


def in_an_installation(people: int) -> None:
    with harness.installation() as loquela:
        rows = [
            {"participant": person, "group": ("control", "case")[case], "gender": gender, "split": split, "text": "Hi"}
            for person, (case, gender, split) in enumerate(map(describe, range(people)))
        ]
        table = harness.write_table(Path(loquela.home) / "people.csv", rows)
        loquela("ingest", "large", table, "--language", "en", "--consent", "analysis")
        loquela.python("from benchmarks.large_cohort import fill_study; fill_study()")
        arguments = "analyze large --method patterns --case case --control control --design holdout --json"
        run = loquela(*arguments.split(), LOQUELA_WORKERS="1")
        report(json.loads(run.output), run.wall, run.memory)


def report(summary: dict, seconds: float, megabytes: float) -> None:
    print(f"Evaluated in {seconds:.1f} s, at most {megabytes:,.0f} MB; AUC {summary['metrics']['auc']['value']:.2f}")
    for listed in summary["evidence"]["patterns"]["lists"]:
        if listed["gender"] and listed["label"]:
            print(f"{listed['gender']}: planted {PLANTED[listed['gender']]}, first {listed['patterns'][0]['name']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument(
        "--installation", dest="mode", action="store_const", const=in_an_installation, default=in_memory
    )
    given = parser.parse_args()
    given.mode(round(PEOPLE * given.scale))
