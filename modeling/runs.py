"""Start, share and compare runs. Pages and commands both call these."""

import hashlib
from dataclasses import asdict
from typing import Any

from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from features import cache
from jobs import queue
from jobs.refusal import Refusal
from modeling import selection, snapshot
from modeling.evaluation import auc
from modeling.evaluation.designs import make_folds
from modeling.evaluation.plan import Cohort
from modeling.models import Run
from modeling.recipe import Recipe
from studies import consent
from studies.models import Study


def preview(study: Study, recipe: Recipe) -> Cohort:
    """The cohort that the recipe would have, or the `Refusal` that explains why it cannot run."""
    cohort = selection.cohort_of(selection.included(selection.select(study, recipe)), recipe)
    make_folds(recipe.plan(), cohort)
    return cohort


def start(study: Study, recipe: Recipe, by: Actor) -> Run:
    preview(study, recipe)
    contrast = hashlib.sha256(repr(sorted(sorted(each["groups"]) for each in recipe.classes)).encode()).hexdigest()
    with transaction.atomic():
        job = queue.enqueue("run", study.pk)
        run = Run.objects.create(
            study=study, user=by, job=job, title=recipe.title, recipe=asdict(recipe), contrast=contrast
        )
        run.sites.set(recipe.sites)
        audit.record(by, "run.start", study.pk, run)
    return run


def cancel(run: Run, by: Actor) -> None:
    queue.cancel(run.job)
    audit.record(by, "run.cancel", run.study_id, run)


def share(run: Run, shared: bool, by: Actor) -> None:
    Run.objects.filter(pk=run.pk).update(shared=shared)
    audit.record(by, "run.share" if shared else "run.unshare", run.study_id, run)


def tried(run: Run) -> int:
    """How many runs of this contrast have given a result. The best of many looks better than it is."""
    return Run.objects.filter(study=run.study_id, contrast=run.contrast, auc__isnull=False).count()


def compare(first: Run, second: Run) -> dict[str, Any]:
    """The paired difference in AUC, among those who still consent."""
    if not first.checksum or first.checksum != second.checksum or first.auc is None or second.auc is None:
        raise Refusal("Only finished runs with the same participants, labels and folds can be compared.")
    purposes = cache.purposes([*snapshot.extractors_of(first), *snapshot.extractors_of(second)])
    gone = snapshot.members_of(first).exclude(participant__in=consent.permitted(first.study_id, *purposes))
    without: Any = set(gone.values_list("number", flat=True))
    one, other = (snapshot.held_out(run, without).auc() for run in (first, second))
    if one is None or other is None:
        raise Refusal("Too few of these runs' participants remain to compare them.")
    return {"first": one.interval(), "second": other.interval(), "difference": auc.difference(one, other)}
