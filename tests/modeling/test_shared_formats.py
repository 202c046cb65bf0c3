"""Model files, protocols and summaries: those of format 1 keep opening, and damaged ones are refused.

The stored files were made from the synthetic example study.
"""

import io
import json
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from loquela.errors import UserError
from modeling.bundles.documents import Interval, checksum
from modeling.bundles.model_files import training
from modeling.bundles.model_files.format import ModelFile
from modeling.bundles.sites.format import Protocol, SiteSummary
from modeling.bundles.sites.pooling import Pooling
from modeling.evaluation.engine import fitting
from modeling.evaluation.method import Plan
from modeling.methods import registry
from modeling.representations.columns import Counts
from modeling.representations.table import Table

STORED = Path(__file__).parent / "stored" / "format-1"
every_kind = pytest.mark.parametrize("kind", [ModelFile, Protocol, SiteSummary])
ODD = [None, "", "\x1b[2J", "x" * 6000, -1, 0, 1e308, float("nan"), 10**400, True, [], [[]], [1.0], {}, {"a": 1}]


def stored(kind):
    return (STORED / f"{kind.KIND}.json").read_bytes()


def scores(model):
    plan = Plan.of(registry.get("tfidf"), representations="tfidf")
    words = Counts.of([{"the": 3, "and": 1, "unheard": 2}, {}])
    people = Table.of([0, 1], language=["en", "en"], words=[6, 0], columns={"words": words})
    with fitting("Scoring"):
        training.unlike(plan, model, people)
        return [each.probabilities[1] for each in model.model.score(plan, people, explain=True).values()]


@every_kind
def test_a_stored_file_opens_whole_however_its_lines_end(kind):
    resaved = b"\xef\xbb\xbf" + stored(kind).replace(b"\n", b"\r\n")
    assert kind.read(io.BytesIO(resaved)).written() == stored(kind)


def test_the_stored_model_scores_as_the_manual_says():
    scorer = json.loads(stored(ModelFile))["content"]["model"]["scorers"][""]
    (part,), calibration = scorer["parts"], scorer["calibration"]
    counts = {"the": 3, "and": 1}
    row = np.array([1 + np.log(counts[word]) if word in counts else 0 for word in part["features"]]) * part["idf"]
    score = row / np.linalg.norm(row) @ part["weights"][0] + part["intercepts"][0]
    margins = (np.array([-score, score]) - calibration["centre"]) / calibration["spread"]
    odds = np.exp(calibration["slope"] * margins + calibration["offsets"]) * calibration["priors"]
    assert scores(ModelFile.read(io.BytesIO(stored(ModelFile))))[0] == pytest.approx(odds[1] / odds.sum())


@every_kind
def test_each_refusal_names_its_cause(kind):
    another = stored(ModelFile if kind is SiteSummary else SiteSummary)
    for content, cause in (
        (stored(kind).replace(b'"format": 1', b'"format": 2'), "later format"),
        (stored(kind).replace(b"Patient", b"Patiant"), "has changed since it was written"),
        (stored(kind)[:-40], "is damaged"),
        (b"[" * 100_000, "is damaged"),
        (b"\x80\x04\x95", "is damaged"),
        (another, "is needed here"),
        (bytes(kind.LARGEST + 1), "too large"),
    ):
        with pytest.raises(UserError, match=cause):
            kind.read(io.BytesIO(content))


@every_kind
def test_damaged_bytes_are_refused_or_change_nothing(kind):
    rng, whole = random.Random(1), stored(kind)
    for _ in range(200):
        start = rng.randrange(len(whole))
        damaged = whole[:start] + rng.randbytes(rng.randrange(3)) + whole[start + rng.choice((0, 1, 1, 50)) :]
        with suppress(UserError):
            assert kind.read(io.BytesIO(damaged)).written() == whole


@every_kind
def test_a_file_with_a_true_checksum_and_odd_values_is_refused_or_can_be_used(kind):
    rng, used = random.Random(2), 0
    for _ in range(300):
        envelope = json.loads(stored(kind))
        holder, key = envelope, "content"
        while isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.93:
            holder = holder[key]
            key = rng.choice(list(holder)) if isinstance(holder, dict) else rng.randrange(len(holder))
        holder[key] = rng.choice(ODD)
        envelope["sha256"] = checksum(envelope["content"])
        with suppress(UserError):
            read = kind.read(io.BytesIO(json.dumps(envelope).encode()))
            if kind is SiteSummary:
                json.dumps(Pooling([("", read), ("", from_elsewhere())]).as_json(), allow_nan=False)
            elif model := (read if kind is ModelFile else read.model):
                assert all(0 <= probability <= 1 for probability in scores(model))
            used += 1
    assert 10 < used < 150


def from_elsewhere(source="f", auc=None):
    summary = SiteSummary.read(io.BytesIO(stored(SiteSummary)))
    summary.source = source * 64
    if auc:
        summary.metrics, summary.held_equal = {"auc": Interval(value=auc[0], low=auc[1], high=auc[2])}, []
    return summary


def test_aucs_are_pooled_as_statsmodels_pools_their_logits():
    from scipy.special import expit
    from statsmodels.stats.meta_analysis import combine_effects

    logits, errors = np.array([0.4, 1.5, 2.2]), np.array([0.2, 0.3, 0.25])
    aucs = expit([logits, logits - 1.959964 * errors, logits + 1.959964 * errors]).T
    pooled = Pooling([("", from_elsewhere(source, tuple(auc))) for source, auc in zip("abc", aucs, strict=True)])
    expected = combine_effects(logits, errors**2, method_re="dl")
    assert list(pooled.auc.estimate.values()) == pytest.approx(
        expit([expected.mean_effect_re, *expected.conf_int()[1]])
    )
    assert (pooled.auc.i2, len(pooled.sites)) == (pytest.approx(expected.i2), 3)
    assert "differs between the sites" in pooled.sentence
    extremes = Pooling([("", from_elsewhere("a", (1, 0.8, 1))), ("", from_elsewhere("b", (0.5, 0.5, 0.5)))])
    assert 0.5 < extremes.auc.estimate["value"] < 1
