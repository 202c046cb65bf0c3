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
from modeling.models import Run
from modeling.records.outputs import Driver
from modeling.results import chances
from modeling.runs import snapshot
from modeling.runs.config import target_of
from studies.models import Participant, Sample
from studies.storage.page_cache import cached_until_write


@cached_until_write(8)
def per_person(run: Run, visible: QuerySet[Participant] | None = None) -> dict[int, dict[str, Any]]:
    """The run's verdicts by participant id, for those who were scored, still consent and are `visible`."""
    members = snapshot.remaining(run, visible)
    ids = dict(members.values_list("number", "participant"))
    held = snapshot.held_out(run, members)
    verdicts = target_of(run.config).per_person(held) if ids else {}
    if sizes := [each["people"] for each in run.summary.classes]:
        outputs = defaultdict(list)
        for fold, people in held.folds:
            if fold.scored:
                for number, output in people.items():
                    outputs[number].append(output)
        for number, verdict in verdicts.items():
            own, placed = outputs[number], verdict["placed"]
            even = chances.of_the_middle_model(own, placed, sizes)
            votes = sum(output.decision == placed for output in own)
            verdict |= {"chances": even, "fit": even[verdict["true"]], "votes": votes, "models": len(own)}
    return {ids[number]: verdict for number, verdict in verdicts.items()}


@cached_until_write(16)
def worst_first(run: Run, visible: QuerySet[Participant], **cell: int) -> list[tuple[int, dict[str, Any]]]:
    """The verdicts, or those of one cell, row or column of the confusion matrix."""
    rows = [(pk, verdict) for pk, verdict in per_person(run, visible).items() if cell.items() <= verdict.items()]
    return sorted(rows, key=lambda row: row[1]["fit"])


def drivers_of(run: Run, participant: Participant) -> list[dict[str, Any]]:
    scores = run.members.get(participant=participant).scores.order_by("fold__number")
    return sized(next((score.outputs.drivers for score in scores if score.outputs.drivers), []))


def sized(drivers: list[Driver]) -> list[dict[str, Any]]:
    heaviest = max((abs(driver["weight"]) for driver in drivers), default=1)
    return [
        {**driver, "size": abs(driver["weight"]) / heaviest, "scarce": driver["weight"] * driver["each_use"] < 0}
        for driver in drivers
    ]


def directions(classes: list[dict[str, Any]], placed: int) -> dict[str, dict[str, str]]:
    """What a positive and a negative weight point to."""
    if len(classes) == 2:
        return {"up": classes[1], "down": classes[0]}
    up = classes[placed] if classes else {"name": "a higher score", "colour": "#D55E00"}
    return {"up": up, "down": {"name": "another class" if classes else "a lower score", "colour": "#5F6B76"}}


def marked(sample: Sample, drivers: list[dict[str, Any]]) -> list[tuple[str, int]]:
    """The redacted text in pieces, each with the direction of the words, patterns and tags that cover it.

    A feature that counted by being scarce is not marked: the few uses that there are did not move the score that way.
    """
    text = sample.redacted or ""
    pull = np.zeros(len(text) + 1)
    by_tag: dict[str, float] = defaultdict(float)
    for driver in drivers:
        if driver.get("scarce"):
            continue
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
