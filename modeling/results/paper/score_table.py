"""A run's held-out scores and folds, as a table that leaves the installation."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from accounts.audit import Actor
from features import cache
from modeling.models import Run, Score
from modeling.runs import snapshot
from studies.exports import log
from studies.exports.description import PERSON_COLUMNS, Description
from studies.models import Audience, Participant

MEANINGS = {
    "unit": "Shared by those who were kept in one fold.",
    "repetition": "Which repeat of the design, from 1.",
    "fold": "The fold in which the participant was held out, from 1. The repeat's other folds train on them.",
    "held_out_story": "In the stories design, the story that was held out too.",
    "observed": "The true class; or the true score, if the study allows that field in tables.",
    "predicted": "That fold's decision or predicted score.",
}


def meaning(column: str) -> str:
    kind, _, name = column.partition(" of ")
    explained = {
        "score": "comparable only within a fold",
        "probability": "calibrated inside the training fold, for its mix of classes. The decision is made as if the "
        "classes were equally common, so a rare class can be predicted below 0.5",
    }
    return MEANINGS.get(column) or f'The {kind} for "{name}", {explained[kind]}.'


def table(run: Run, visible: QuerySet[Participant], by: Actor) -> Iterator[list[Any]]:
    """One row for each time that someone who still consents was held out."""
    members = snapshot.remaining(run, visible)
    people = Participant.objects.filter(pk__in=members.values("participant"))
    log.record(run.study, people, by, "Held-out scores", cache.purposes(snapshot.extractors_of(run)))
    description, config = Description(run.study, people, Audience.TABLES), run.config
    names, allowed = [] if config.target else config.outcome_names, description.allowed
    yield [*PERSON_COLUMNS, *MEANINGS, *(f"{kind} of {name}" for kind in ("score", "probability") for name in names)]
    scores = Score.objects.filter(member__in=members, fold__role__scored=True).order_by(
        "fold__number", "member__number"
    )
    for score in scores.select_related("fold", "member").iterator(2000):
        member, outputs, role = score.member, score.outputs, score.fold.role
        row = description.people[member.participant_id].cells
        row += [member.cv_group, role["repeat"] + 1, score.fold.number + 1, description.stories.get(role["story"], "")]
        if names:
            yield [*row, names[member.label or 0], names[outputs.decision], *outputs.margins, *outputs.probabilities]
        else:
            target = member.details["target"]
            observed = allowed.age(target) if config.target == "age" else allowed.covariate(config.target, target)
            yield [*row, observed, outputs.predicted_score]
