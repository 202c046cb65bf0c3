"""A run's verdict on single people, and its evidence marked in their text."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np
from django.db.models import QuerySet

from features import cache
from features.text import tags
from features.text.annotations import PARSE
from modeling import snapshot
from modeling.evaluation.regression import mean_predictions
from modeling.models import Run
from studies import memo
from studies.models import Participant, Sample


@memo.remembered(8)
def verdicts(run: Run, visible: QuerySet[Participant]) -> dict[int, dict[str, Any]]:
    """By participant id, for those who were scored, still consent and are `visible`."""
    members = snapshot.remaining(run, visible)
    held, target = snapshot.held_out(run, members)
    ids = {member.number: member.participant_id for member in members}
    if run.recipe["target"]:
        return {ids[n]: {"observed": target[n], "predicted": value} for n, value in mean_predictions(held).items()}
    decided: Any = held.decisions("decision") if len(held.scored) else []
    return {
        ids[n]: {"true": int(held.y[n]), "placed": int(placed), "probabilities": probabilities.tolist()}
        for n, placed, probabilities in zip(held.scored.tolist(), decided, held.probabilities, strict=True)
    }


@memo.remembered(16)
def worst_first(run: Run, visible: QuerySet[Participant], **cell: int) -> list[tuple[int, dict[str, Any]]]:
    """The verdicts, or those of one cell, row or column of the confusion matrix."""

    def rightness(verdict: dict[str, Any]) -> float:
        if run.recipe["target"]:
            return -abs(verdict["predicted"] - verdict["observed"])
        return verdict["probabilities"][verdict["true"]]

    rows = [(pk, verdict) for pk, verdict in verdicts(run, visible).items() if cell.items() <= verdict.items()]
    return sorted(rows, key=lambda row: rightness(row[1]))


def drivers_of(run: Run, participant: Participant) -> list[dict[str, Any]]:
    member = run.members.get(participant=participant)
    stored = (score.notes.get("drivers") for score in member.scores.order_by("fold__number"))
    return sized(next(filter(None, stored), []))


def sized(drivers: list[dict[str, Any]]) -> list[dict[str, Any]]:
    heaviest = max((abs(driver["weight"]) for driver in drivers), default=1)
    return [driver | {"size": abs(driver["weight"]) / heaviest} for driver in drivers]


def marked(sample: Sample, drivers: list[dict[str, Any]]) -> list[tuple[str, int]]:
    """The redacted text in pieces, each with the direction of the words, patterns and tags that cover it."""
    text = sample.redacted or ""
    pull = np.zeros(len(text) + 1)
    by_tag: dict[str, float] = defaultdict(float)
    for driver in drivers:
        if tags.meta_tag(driver["feature"]) in tags.CLASSES:
            by_tag[driver["feature"]] += driver["each_use"]
        elif driver["feature"] == driver["feature"].lower():
            words = (r"\S+" if word == "*" else re.escape(word) for word in driver["feature"].split())
            for match in re.finditer(r"(?i)(?<!\w)" + r"\s*".join(words) + r"(?!\w)", text):
                pull[match.start() : match.end()] += driver["each_use"]
    if by_tag and (parse := next(cache.values(cache.bases(Sample.objects.filter(pk=sample.pk)), PARSE))):
        # Every word has a tag, so only the heaviest few are marked.
        heaviest = dict(sorted(by_tag.items(), key=lambda item: -abs(item[1]))[:3])
        for word, start, *tag in zip(
            parse["words"], parse["starts"], parse["classes"], parse["morphology"], strict=True
        ):
            pull[start : start + len(word)] += heaviest.get(tags.narrow_tag(*tag), heaviest.get(tag[0], 0))
    signs = np.sign(pull).astype(int)
    cuts = [0, *(np.flatnonzero(np.diff(signs[:-1])) + 1).tolist(), len(text)]
    return [(text[a:b], int(signs[a])) for a, b in pairwise(cuts)]
