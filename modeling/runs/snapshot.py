"""A run's cohort as it stood when the run began, and what its folds found."""

import hashlib
import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from features import cache, tasks
from features.cache import Basis
from features.extractor import Extractor, Source
from features.tables import lookup
from features.text.words import PASSAGES
from jobs.attempt import Attempt, Next
from jobs.batches import batched
from language.passages import sharing
from modeling.evaluation.designs import make_folds
from modeling.evaluation.engine import FoldOutputs
from modeling.evaluation.method import Plan
from modeling.fitting.cohort import Cohort, Fold
from modeling.fitting.held_out import HeldOut
from modeling.models import FoldResult, Run, RunParticipant, Score
from modeling.representations.columns import COLUMN_OF
from modeling.runs import cohorts, resources, selection
from modeling.runs.config import plan_of
from studies import consent
from studies.models import Participant, Purpose, Sample
from studies.participants import sealing
from studies.storage import page_cache, planner

ROLE = ("repeat", "story", "site", "scored", "checked", "pooled")


class Changed(Exception):
    """Someone in the snapshot has withdrawn or been erased, or one of their samples has changed."""


@dataclass(frozen=True)
class Loaded:
    plan: Plan
    cohort: Cohort
    folds: list[Fold]
    members: list[int]  # each person's row


def members_of(run: Run) -> QuerySet[RunParticipant]:
    return run.members.filter(exclusion="").order_by("number")


def samples_of(run: Run) -> QuerySet[Sample]:
    samples = Sample.objects.published().filter(participant__in=members_of(run).values("participant"))
    return samples.filter(story__in=run.config.stories) if run.config.stories else samples


def extractors_of(run: Run) -> list[Extractor]:
    extractors = plan_of(run.config).extractors
    reads_text = any(extractor.source is not Source.RECORDING for extractor in extractors)
    return [*extractors, PASSAGES] if reads_text else extractors


def prepare(run: Run) -> Next | None:
    """What must be computed before its features can be read. A recording is measured only if it is to be heard."""
    extractors = extractors_of(run)
    if not plan_of(run.config).voice_is_optional:
        return tasks.prepare(samples_of(run), extractors)
    of_sound = [extractor for extractor in extractors if extractor.source is Source.RECORDING]
    heard = samples_of(run).filter(participant__in=members_of(run).filter(heard=True).values("participant"))
    of_text = [extractor for extractor in extractors if extractor not in of_sound]
    return tasks.prepare(samples_of(run), of_text) or tasks.prepare(heard, of_sound)


def departed(run: Run) -> int:
    """How many of the people in the snapshot may no longer be used."""
    staying = remaining(run)
    return run.size - (page_cache.count(staying) if run.headline else staying.count())


def outdated(runs: Iterable[Run]) -> set[int]:
    """The finished runs among these that someone has since left. For lists: one query for each kind of consent."""
    needing = defaultdict(list)
    for run in runs:
        if run.headline:
            needing[tuple(cache.purposes(extractors_of(run)))].append(run)
    stale = set()
    for purposes, alike in needing.items():
        people = Participant.objects.published().filter(study=alike[0].study_id)
        people = people.exclude(pk__in=sealing.sealed(alike[0].study_id))
        agreeing = Q(participant__in=people.filter(consent.holding(*purposes)))
        if Purpose.VOICE in purposes:
            agreeing |= Q(heard=False, participant__in=people.filter(consent.holding(Purpose.ANALYSIS)))
        staying = RunParticipant.objects.filter(agreeing, run__in=alike, exclusion="")
        counts = page_cache.tally(staying, "run")
        stale |= {run.pk for run in alike if counts.get((run.pk,), 0) < run.size}
    return stale


def is_current(run: Run) -> bool:
    if not run.snapshot or departed(run):
        return False
    if run.headline and lookup.changed_since(run.study_id, extractors_of(run), run.job.finished):
        return False
    today = {hash(basis[:4]) for basis in cache.bases(samples_of(run))}  # millions of tuples would take gigabytes
    unheard = samples_of(run).filter(participant__in=members_of(run).filter(heard=False).values("participant"))
    today.update(hash((*basis[:3], None)) for basis in cache.bases(unheard))
    return all(
        hash(row[:4]) in today for member in members_of(run).iterator(50) for row in cohorts.sample_rows([member])
    )


def take(attempt: Attempt, run: Run) -> None:
    members = selection.select(run.study, run.config)
    with attempt.writing():
        clear(run)
    for part in batched(members):
        for member in part:
            member.run = run
        with attempt.writing():
            RunParticipant.objects.bulk_create(part)
    planner.recount(RunParticipant)
    with attempt.writing():
        run.snapshot, run.size = uuid.uuid4().hex, len(selection.included(members))
        run.save(update_fields=["snapshot", "size"])


def clear(run: Run) -> None:
    run.folds.all().delete()
    run.members.only("pk").delete()
    run.snapshot, run.checksum, run.size = "", "", 0
    run.save(update_fields=["snapshot", "checksum", "size"])


def fix_folds(attempt: Attempt, run: Run) -> None:
    """Once the texts' fingerprints are cached: link those who share a passage, and so settle the folds."""
    members, config = _whole(run), run.config
    people = cohorts.cohort_of(members, config).samples.person.tolist()
    prints = (
        zip(people, cache.values(_bases(run, members), PASSAGES), strict=True) if PASSAGES in extractors_of(run) else ()
    )
    before = [member.cv_group for member in members]
    cohorts.link(
        members, sharing((person, fingerprints) for person, fingerprints in prints if fingerprints is not None)
    )
    cohort = cohorts.cohort_of(members, config)
    checksum = hashlib.sha256(np.array([[m.participant_id for m in members], cohort.outcomes]).tobytes())
    # Further repeats follow from the seed, so runs that differ only in how many they make can be compared.
    for fold in make_folds(plan_of(replace(config, options=config.options | {"repeats": 1})), cohort):
        checksum.update(fold.training.tobytes() + b"|" + fold.held_out.tobytes() + fold.story.encode())
    with attempt.writing():
        moved = [member for member, cv_group in zip(members, before, strict=True) if member.cv_group != cv_group]
        RunParticipant.objects.bulk_update(moved, ["cv_group"], batch_size=500)
        run.checksum = checksum.hexdigest()
        run.save(update_fields=["checksum"])


def load(run: Run) -> Loaded:
    return _load(run.pk, run.snapshot)


@lru_cache(maxsize=1)  # a worker usually takes several shares of one run in a row
def _load(run_id: int, snapshot: str) -> Loaded:
    run = Run.objects.defer("summary").get(pk=run_id)
    members, config = _whole(run), run.config
    plan = plan_of(config)
    plan = replace(plan, resources=resources.load(run.study_id, plan.method.all_options(), dict(plan.options)))
    cohort = with_features(run, plan, members)
    if reference := plan.resources.get("reference"):
        own = [prints for prints in cache.values(_bases(run, members), PASSAGES) if prints is not None]
        plan = replace(plan, resources={**plan.resources, "reference": reference.without(own)})
    return Loaded(plan.on(cohort), cohort, make_folds(plan, cohort), [member.pk for member in members])


def with_features(run: Run, plan: Plan, members: list[RunParticipant]) -> Cohort:
    cohort, bases = cohorts.cohort_of(members, run.config), _bases(run, members)

    def current(extractor: Extractor) -> Any:
        for basis, value in zip(bases, cache.values(bases, extractor), strict=True):
            if value is None and cache.stamp(extractor, basis):
                raise Changed
            yield value

    columns = {extractor.key: COLUMN_OF[extractor.shape].of(current(extractor)) for extractor in plan.extractors}
    return replace(cohort, samples=replace(cohort.samples, columns=columns))


def _whole(run: Run) -> list[RunParticipant]:
    members = []
    for member in members_of(run).iterator(50):
        member.details["samples"] = cohorts.PackedRows(member.details["samples"])
        members.append(member)
    if len(members) != run.size:
        raise Changed
    return members


def _bases(run: Run, members: list[RunParticipant]) -> list[Basis]:
    prompts: dict[int | None, str] = dict(run.study.stories.values_list("pk", "prompt"))
    return [Basis(*row[:4], prompts.get(row.story_id)) for member in members for row in cohorts.sample_rows([member])]


def save_outcome(run: Run, loaded: Loaded, number: int, outcome: FoldOutputs) -> None:
    role = {name: getattr(loaded.folds[number], name) for name in ROLE}
    fold = FoldResult.objects.create(
        run=run, number=number, role=role, chosen=outcome.chosen, evidence=outcome.evidence
    )
    Score.objects.bulk_create(
        Score(fold=fold, member_id=loaded.members[person], outputs=outputs)
        for person, outputs in outcome.people.items()
    )


def fold_outputs(run: Run, members: QuerySet[RunParticipant]) -> list[FoldOutputs]:
    folds = {fold.number: FoldOutputs({}, fold.chosen, fold.evidence) for fold in run.folds.order_by("number")}
    scores: Any = Score.objects.filter(member__in=members).order_by("member__number")
    for number, person, outputs in scores.values_list("fold__number", "member__number", "outputs").iterator(2000):
        folds[number].people[person] = outputs
    return list(folds.values())


def held_out(run: Run, usable: QuerySet[RunParticipant], folds_at_most: int | None = None) -> HeldOut:
    """A finished run's outputs for these people."""
    y, cv_group = np.zeros((2, run.size), dtype=np.intp)
    target, language = np.zeros(run.size), np.full(run.size, "", object)
    for n, label, group, details in usable.values_list("number", "label", "cv_group", "details"):
        y[n], cv_group[n], target[n] = label or 0, group or 0, details["target"] or 0
        language[n] = cohorts.SampleRow(*details["samples"][0]).language
    nobody = np.empty(0, dtype=np.intp)
    folds = [Fold(nobody, nobody, **role) for role in run.folds.order_by("number").values_list("role", flat=True)]
    outputs = [fold.people for fold in fold_outputs(run, usable)]
    return HeldOut(folds[:folds_at_most], outputs[:folds_at_most], y, cv_group, language, target)


def remaining(run: Run, visible: QuerySet[Participant] | None = None) -> QuerySet[RunParticipant]:
    """Its members who still consent, and whom the reader may see."""
    people = consenting(run) if visible is None else still_consenting(run, visible)
    return members_of(run).filter(participant__in=people)


def still_consenting(run: Run, people: QuerySet[Participant]) -> QuerySet[Participant]:
    """And not set aside in a sealed holdout since."""
    agreeing = consent.holding(*cache.purposes(extractors_of(run)))
    if plan_of(run.config).voice_is_optional:
        unheard = members_of(run).filter(heard=False).values("participant")
        agreeing |= Q(pk__in=unheard) & consent.holding(Purpose.ANALYSIS)
    return people.filter(agreeing).exclude(pk__in=sealing.sealed(run.study_id))


def consenting(run: Run) -> QuerySet[Participant]:
    return still_consenting(run, Participant.objects.published().filter(study=run.study_id))
