"""Take an import back, without taking what has been built on it."""

from jobs.attempt import Attempt
from jobs.batches import batched
from jobs.models import Job
from studies.importing import completing, ending
from studies.models import ConsentEvent, Covariate, Import, Participant, Sample, Visit


def undo(attempt: Attempt, batch: Import) -> None:
    if batch.published:
        with attempt.writing():
            _hand_over(batch)
            batch.published = False  # all its rows vanish at once, and are then deleted in batches
            batch.save(update_fields=["published", "changes"])
    attempt.progress(0, 0, "Removing its rows")
    ending.abandon(batch)


def _hand_over(batch: Import) -> None:
    """People whom a later import names pass to that import, and go when it is undone in its turn."""
    others = list(batch.study.imports.filter(published=True).exclude(pk=batch.pk).order_by("pk"))
    own = set(Participant.objects.filter(batch=batch).values_list("pk", flat=True))
    named = set(batch.changes.get("people", []))
    filled = batch.changes.get("filled", [])
    unclaimed = set(named)
    for heir in others:
        theirs = named.intersection(heir.changes.get("people", []))
        # Every other import that names one of its own people came after it.
        relied_on = theirs if heir.pk > batch.pk else theirs & own
        for part in batched(relied_on):
            events = ConsentEvent.objects.filter(batch=batch, participant__in=part)
            events.filter(purpose__in=heir.options["consent"]).update(batch=heir)
            Participant.objects.filter(batch=batch, pk__in=part).update(batch=heir)
        inherited = relied_on & unclaimed
        heir.changes.setdefault("filled", []).extend(each for each in filled if each[0] in inherited)
        unclaimed -= relied_on
        _pass_names(batch, heir)
        heir.save(update_fields=["changes"])
    for person, *completion in filled:
        if person in unclaimed:
            completing.revert(*completion)
    _keep_visits(batch, others)
    _keep_people(batch)
    if Job.objects.filter(study_id=batch.study_id, created__gt=batch.created, kind="run").exists():
        batch.changes["added"] = []  # a run's configuration may refer to them


def _pass_names(batch: Import, heir: Import) -> None:
    """The sites, groups and stories that are in use protect themselves. Covariates have no rows that point at them."""
    used = [[Covariate._meta.label, pk] for pk, _ in heir.changes.get("covariates", [])]
    added = batch.changes.get("added", [])
    batch.changes["added"] = [each for each in added if each not in used]
    if heir.pk > batch.pk:
        heir.changes.setdefault("added", []).extend(e for e in added if e in used or e[0] != Covariate._meta.label)


def _keep_visits(batch: Import, others: list[Import]) -> None:
    visits = Visit.objects.filter(batch=batch)
    for heir in others:
        for part in batched(heir.changes.get("visits", [])):
            visits.filter(pk__in=part).update(batch=heir)
    visits.filter(pk__in=Sample.objects.exclude(batch=batch).values("visit")).update(batch=None)


def _keep_people(batch: Import) -> None:
    people = Participant.objects.filter(batch=batch)
    people.filter(pk__in=Visit.objects.exclude(batch=batch).values("participant")).update(batch=None)
    # A withdrawal or a refusal must still stand if the same id is uploaded again, so the id stays, and nothing else.
    decided = people.filter(pk__in=ConsentEvent.objects.exclude(batch=batch).values("participant"))
    blank = {"gender": "", "age": None, "group": None, "split": "", "family": "", "family_hash": ""}
    decided.update(batch=None, covariates={}, known_names=[], **blank)
