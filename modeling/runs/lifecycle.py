"""Start, name, share and compare runs. Pages and commands both call these."""

import hashlib
import uuid
from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from jobs import queue
from loquela.errors import UserError
from modeling.evaluation.designs import make_folds
from modeling.evaluation.options import NARROWING
from modeling.fitting.cohort import Cohort
from modeling.methods.encoder import ENCODER
from modeling.models import Run, RunName
from modeling.records.config import RunConfig
from modeling.runs import cohorts, encoders, selection, snapshot
from modeling.runs.config import method_for, methods_for, plan_of, target_of
from modeling.runs.titles import title_of
from studies.models import Sample, Study
from studies.participants import sealing
from studies.storage.page_cache import cached_until_write

SHARED_BY_SERIES = ("folds", "repeats", "seed", "adjust", "early", "early_rule", "early_threshold", *NARROWING)
MOST_CHECKED_AT_ONCE = 20_000  # samples; selecting a cohort takes about 15 µs for each
LONGEST_NAME = 120


def preview(study: Study, config: RunConfig) -> Cohort:
    """The cohort that the configuration would have, or the `UserError` that explains why it cannot run."""
    cohort = cohorts.cohort_of(selection.included(selection.select(study, config)), config)
    make_folds(plan_of(config), cohort)
    return cohort


def is_large(study: Study) -> bool:
    """Whether selecting its cohort would keep a page waiting."""
    return Sample.objects.filter(participant__study=study)[MOST_CHECKED_AT_ONCE:].exists()


def check(study: Study, config: RunConfig) -> None:
    """Raises `UserError` if the run cannot be made. In a large study, the run's job checks the cohort instead."""
    plan_of(config).candidates  # noqa: B018  (it raises where the settings do not go together)
    if not is_large(study):
        preview(study, config)


def start(study: Study, config: RunConfig, by: Actor, *, lock: str = "", series: str = "") -> Run:
    check(study, config)
    asked = (sorted(sorted(each["groups"]) for each in config.classes), config.target, config.outcome_visit)
    contrast = hashlib.sha256(repr(asked).encode()).hexdigest()
    title = title_of(study, config)
    with transaction.atomic():
        job = queue.enqueue("run", study.pk, lock=lock)
        run = Run.objects.create(
            study=study, user=by, job=job, title=title, config=config, contrast=contrast, series=series
        )
        run.sites.set(config.sites)
        audit.record(by, "run.start", study.pk, run)
    return run


def todays(run: Run) -> RunConfig:
    """Its configuration for today's data, even if it is a version that keeps to an earlier run's."""
    return replace(run.config, like_run=None)


@transaction.atomic
def open_holdout(run: Run, by: Actor) -> Run:
    """Train the run's configuration on everyone else, and score the sealed participants. This happens once."""
    held = sealing.closed(run.study_id)
    if held is None:
        raise UserError("This study has no sealed holdout, or it has been opened.")
    sites = sorted({*run.config.sites, *sealing.sealed(run.study_id).values_list("site", flat=True)})
    config = replace(todays(run), design="holdout", seal=held.pk, sites=sites)
    sealing.open_seal(held, by, run.pk)  # undone with the transaction if the configuration is refused
    if is_large(run.study):
        preview(run.study, config)  # an opening cannot be taken back, so this one check is worth the wait
    return start(run.study, config, by)


def start_all(study: Study, config: RunConfig, by: Actor) -> tuple[str, list[str]]:
    """Every method that suits the question, on the same folds. Returns the series, and why any was left out."""
    series, left_out = uuid.uuid4().hex, []
    shared = {name: config.options[name] for name in SHARED_BY_SERIES if name in config.options}
    check(study, config)
    for method in methods_for(study):
        key = method.key
        try:
            if key != config.method and key == ENCODER.key and not encoders.suit(study):
                raise UserError("It needs texts in English, and pretrained models to be switched on.")
            own = (
                config.options
                if key == config.method
                else method_for(study, key, numeric=bool(config.target)).settle(shared)
            )
            start(study, replace(config, method=key, options=own), by, series=series)
        except UserError as error:
            left_out.append(f"{method.title} was left out. {error}")
    return series, left_out


def cancel(run: Run, by: Actor) -> None:
    queue.cancel(run.job)
    audit.record(by, "run.cancel", run.study_id, run)


def share(run: Run, shared: bool, by: Actor) -> None:
    Run.objects.filter(pk=run.pk).update(shared=shared)
    audit.record(by, "run.share" if shared else "run.unshare", run.study_id, run)


@transaction.atomic
def rename(run: Run, name: str, by: Actor) -> None:
    """Without a name, it goes by its title again."""
    name = " ".join(name.split())
    if len(name) > LONGEST_NAME:
        raise UserError(f"A name can have up to {LONGEST_NAME} characters. This one has {len(name):,}.")
    if name in ("", run.title):
        RunName.objects.filter(run=run).delete()
    else:
        RunName.objects.update_or_create(run=run, defaults={"text": name})
    audit.record(by, "run.rename", run.study_id, run)


@transaction.atomic
def archive(run: Run, archived: bool, by: Actor) -> None:
    if Run.objects.filter(pk=run.pk).exclude(archived=archived).update(archived=archived):
        audit.record(by, "run.archive" if archived else "run.unarchive", run.study_id, run)


def tried(run: Run) -> int:
    """How many runs of this contrast, archived or not, gave a result. The best of many looks better than it is."""
    return Run.objects.finished().filter(study=run.study_id, contrast=run.contrast).count()


@cached_until_write(16)
def compare(first: Run, second: Run) -> dict[str, Any]:
    """The paired difference in AUC or R², on the repeats that both made, among those who still consent."""
    if not first.checksum or first.checksum != second.checksum or first.headline is None or second.headline is None:
        raise UserError("Only finished runs with the same participants, labels and folds can be compared.")
    staying = snapshot.remaining(first, snapshot.consenting(second)).values_list("participant", flat=True)
    return _compare(first, second, (first.snapshot, second.snapshot, hash(frozenset(staying))))


@lru_cache(maxsize=16)  # it holds only totals, so it may outlast a change to the study
def _compare(first: Run, second: Run, state: Hashable) -> dict[str, Any]:
    """Finished runs never change, so `state` need only tell who of their people remain."""
    shared = min(first.folds.count(), second.folds.count())
    both = [
        snapshot.held_out(run, snapshot.remaining(run, snapshot.consenting(other)), shared)
        for run, other in ((first, second), (second, first))
    ]
    target = target_of(first.config)
    if difference := target.compare(*both):
        return {"first": target.headline(both[0]), "second": target.headline(both[1]), "difference": difference}
    raise UserError("Too few of these runs' participants remain to compare them.")
