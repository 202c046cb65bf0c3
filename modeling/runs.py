"""Start, share and compare runs. Pages and commands both call these."""

import hashlib
import uuid
from dataclasses import asdict, replace
from typing import Any

from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from jobs import queue
from jobs.refusal import Refusal
from modeling import cohorts, selection, snapshot
from modeling.evaluation import auc
from modeling.evaluation.designs import make_folds
from modeling.evaluation.options import NARROWING
from modeling.evaluation.plan import Cohort
from modeling.evaluation.regression import Fit
from modeling.methods import registry
from modeling.methods.combined import COMBINED
from modeling.methods.encoder import EMBEDDING, ENCODER
from modeling.models import Run
from modeling.recipe import Recipe, method_for
from studies import memo, sealing
from studies.models import Study

SHARED_BY_SERIES = ("folds", "repeats", "seed", "adjust", *NARROWING)


def preview(study: Study, recipe: Recipe) -> Cohort:
    """The cohort that the recipe would have, or the `Refusal` that explains why it cannot run."""
    cohort = cohorts.cohort_of(selection.included(selection.select(study, recipe)), recipe)
    make_folds(recipe.plan(), cohort)
    return cohort


def start(study: Study, recipe: Recipe, by: Actor, *, lock: str = "", series: str = "") -> Run:
    preview(study, recipe)
    asked = (sorted(sorted(each["groups"]) for each in recipe.classes), recipe.target, recipe.outcome_visit)
    contrast = hashlib.sha256(repr(asked).encode()).hexdigest()
    with transaction.atomic():
        job = queue.enqueue("run", study.pk, lock=lock)
        run = Run.objects.create(
            study=study, user=by, job=job, title=recipe.title, recipe=asdict(recipe), contrast=contrast, series=series
        )
        run.sites.set(recipe.sites)
        audit.record(by, "run.start", study.pk, run)
    return run


def todays(run: Run) -> Recipe:
    """Its recipe for today's data, even if it is a version that keeps to an earlier run's."""
    return replace(Recipe.load(run.recipe), like_run=None)


@transaction.atomic
def open_holdout(run: Run, by: Actor) -> Run:
    """Train the run's recipe on everyone else, and score the sealed participants. This happens once."""
    held = sealing.closed(run.study_id)
    if held is None:
        raise Refusal("This study has no sealed holdout, or it has been opened.")
    sites = sorted({*run.recipe["sites"], *sealing.sealed(run.study_id).values_list("site", flat=True)})
    sealing.open_seal(held, by, run.pk)  # undone with the transaction if the recipe is refused
    return start(run.study, replace(todays(run), design="holdout", seal=held.pk, sites=sites), by)


def start_all(study: Study, recipe: Recipe, by: Actor) -> tuple[str, list[str]]:
    """Every method that suits the question, on the same folds. Returns the series, and why any was left out."""
    series, left_out = uuid.uuid4().hex, []
    shared = {name: recipe.options[name] for name in SHARED_BY_SERIES}
    preview(study, recipe)
    for key, method in registry.METHODS.items():
        try:
            if key != recipe.method and key == ENCODER.key and not _encoder_suits(study):
                raise Refusal("It needs the optional encoder to be installed, and texts in English.")
            own = (
                recipe.options
                if key == recipe.method
                else method_for(study, key, numeric=bool(recipe.target)).settle(shared)
            )
            start(study, replace(recipe, method=key, options=own), by, series=series)
        except Refusal as refusal:
            left_out.append(f"{method.title} was left out. {refusal}")
    return series, left_out


def _encoder_suits(study: Study) -> bool:
    return EMBEDDING.key in method_for(study, COMBINED.key).defaults["representations"]


def cancel(run: Run, by: Actor) -> None:
    queue.cancel(run.job)
    audit.record(by, "run.cancel", run.study_id, run)


def share(run: Run, shared: bool, by: Actor) -> None:
    Run.objects.filter(pk=run.pk).update(shared=shared)
    audit.record(by, "run.share" if shared else "run.unshare", run.study_id, run)


def tried(run: Run) -> int:
    """How many runs of this contrast have given a result. The best of many looks better than it is."""
    return Run.objects.filter(study=run.study_id, contrast=run.contrast, headline__isnull=False).count()


@memo.remembered(16)
def compare(first: Run, second: Run) -> dict[str, Any]:
    """The paired difference in AUC or R², on the repeats that both made, among those who still consent."""
    if not first.checksum or first.checksum != second.checksum or first.headline is None or second.headline is None:
        raise Refusal("Only finished runs with the same participants, labels and folds can be compared.")
    shared = min(first.folds.count(), second.folds.count())
    both = [
        snapshot.held_out(run, snapshot.remaining(run, snapshot.consenting(other)), shared)
        for run, other in ((first, second), (second, first))
    ]
    if first.recipe["target"]:
        a, b = (Fit(held, target) for held, target in both)
        if a.known and b.known:
            return {"first": a.metrics()["r2"], "second": b.metrics()["r2"], "difference": a.gain_over(b)}
    elif (one := both[0][0].auc()) and (other := both[1][0].auc()):
        return {"first": one.interval(), "second": other.interval(), "difference": auc.difference(one, other)}
    raise Refusal("Too few of these runs' participants remain to compare them.")
