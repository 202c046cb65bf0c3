"""The grammatical profile of narratives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from features.text.tags import TAGS, describe, meta_tag
from modeling.arrays import Floats, Integers, membership
from modeling.classifiers import standard
from modeling.evaluation.method import Evidence, Findings, Method
from modeling.figures import tags as figures
from modeling.methods.tfidf import WORD_TFIDF
from modeling.records.estimate import Z, estimate
from modeling.representations.base import Representation, Row
from modeling.representations.columns import Counts
from modeling.representations.counts import Proportions, RawCounts, merged
from modeling.representations.table import SOUND


def _tags(key: str, title: str, merge: Callable[[str], str] | None) -> Representation:
    return Representation(
        key,
        title,
        Row.PARTICIPANT,
        (TAGS,),
        build=lambda _: Proportions(TAGS, merge),
        build_counts=lambda _: RawCounts(TAGS, merge),
        across_languages=merge is not None,
        describe=describe,
    )


def tag_probabilities(counts: Counts, y: Integers, cv_group: Integers) -> tuple[Floats, Floats]:
    """P(tag | class), the tag's share of all the class's tags (Eq. 5), and its standard error over CV groups."""
    shares, errors = [], []
    for label in range(y.max() + 1):
        names, owner = np.unique(cv_group[y == label], return_inverse=True)
        each = (membership(owner, len(names)) @ counts.matrix[np.flatnonzero(y == label)]).toarray().astype(float)
        total = max(each.sum(), 1)
        shares.append(each.sum(axis=0) / total)
        residuals = each - each.sum(axis=1, keepdims=True) * shares[-1]
        errors.append(np.sqrt((residuals**2).sum(axis=0) * len(each) / max(len(each) - 1, 1)) / total)
    return np.array(shares), np.array(errors)


def _entries(counts: Counts, y: Integers, cv_group: Integers) -> list[dict[str, Any]]:
    """The most frequent first. `score` is the gap between classes in standard errors, positive if cases use more."""
    shares, errors = tag_probabilities(counts, y, cv_group)
    entries = []
    for column in np.argsort(-shares.mean(axis=0), kind="stable"):
        share, error, tag = shares[:, column], errors[:, column], counts.names[column]
        more, less = (1, 0) if len(share) == 2 else (share.argmax(), share.argmin())
        entries.append(
            {
                "tag": tag,
                "name": describe(tag),
                "shares": [
                    estimate(s, max(s - Z * e, 0), min(s + Z * e, 1)) for s, e in zip(share, error, strict=True)
                ],
                "score": float((share[more] - share[less]) / max(np.hypot(error[more], error[less]), 1e-6)),
            }
        )
    return entries


def _profile(findings: Findings) -> dict[str, Any] | None:
    samples = findings.cohort.samples
    if TAGS.key not in samples.columns:
        return None
    people = samples.only([TAGS]).take(samples.kind != SOUND).by_person()
    y = findings.cohort.y[people.person]
    narrow = _entries(people[TAGS], y, people.cv_group)
    meta = _entries(merged(people[TAGS], meta_tag), y, people.cv_group)
    top = {entry["name"]: entry["score"] for entry in [*narrow, *meta]}
    for entry in meta:
        entry["narrow"] = [each for each in narrow if meta_tag(each["tag"]) == entry["tag"]]
    ranked = sorted(top.items(), key=lambda item: -abs(item[1]))[:20]
    return {"meta": meta, "top": [{"name": name, "score": score} for name, score in ranked]}


META_TAGS, NARROW_TAGS = _tags("meta", "Meta tags", meta_tag), _tags("narrow", "Narrow tags", None)
TAG_PROFILE = Evidence("tags", _profile, figures=figures.profile, needs=(TAGS,))

POS = Method(
    key="pos",
    title="Grammatical profile",
    description="How often each person uses each word class and each of its grammatical forms.",
    citation="Allende-Cid et al., IEEE Access 2019",
    representations=(META_TAGS, NARROW_TAGS, WORD_TFIDF),
    for_numbers=(META_TAGS, NARROW_TAGS),
    classifiers=standard.ALL,
    evidence=(TAG_PROFILE,),
    defaults={"representations": ("meta", "narrow"), "classifiers": ("bayes", "logistic")},
)
