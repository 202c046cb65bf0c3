"""A sealed holdout: participants who stay out of every run and measure until one analysis opens them."""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from loquela.errors import UserError
from studies.models import Participant, Seal, Study, Visit

FEWEST_LEFT, FEWEST_LEFT_IN_A_GROUP = 10, 5  # what five folds of two groups need


def closed(study: Study | int) -> Seal | None:
    return Seal.objects.filter(study=study, opened=None).first()


def sealed(study: Study | int) -> QuerySet[Participant]:
    """Those under the closed seal, with any relatives who joined later."""
    named = Participant.objects.filter(seals__in=Seal.objects.filter(study=study, opened=None))
    families = named.exclude(family_hash="").values("family_hash")
    return Participant.objects.filter(Q(pk__in=named.values("pk")) | Q(family_hash__in=families), study=study)


@dataclass(frozen=True)
class GroupCount:
    """What a seal would do to one group, among those who can be analysed today."""

    group: str  # empty for those without one
    sealed: int
    left: int


def with_outcome(people: QuerySet[Participant]) -> QuerySet[Participant]:
    """Those in a group. Where nobody is, the outcome is a score, so those who have a number."""
    grouped = people.filter(Q(group__isnull=False) | Q(pk__in=Visit.objects.exclude(group=None).values("participant")))
    if grouped.exists():
        return grouped
    values = [
        *people.values_list("pk", "covariates"),
        *Visit.objects.filter(participant__in=people).values_list("participant", "covariates"),
    ]
    scored = {pk for pk, covariates in values if any(isinstance(value, float) for value in covariates.values())}
    return people.filter(pk__in=scored) if scored else people.exclude(age=None)


def random_share(people: QuerySet[Participant], share: float, seed: int | None = None) -> list[int]:
    """The same share of each group at each site, among those with an outcome. Users never choose the seed."""
    rng = random.Random(seed)
    rows = with_outcome(people).order_by("pk").values_list("group", "site", "pk")
    ordered = sorted(rows, key=lambda row: (row[0] or 0, row[1], rng.random()))
    start = rng.random()
    return [row[2] for n, row in enumerate(ordered) if int(start + (n + 1) * share) > int(start + n * share)]


def with_relatives(study: Study, chosen: Iterable[int]) -> set[int]:
    chosen = set(chosen)
    family_of = dict(study.participants.exclude(family_hash="").values_list("pk", "family_hash"))
    families = {family_of[pk] for pk in chosen if pk in family_of}
    return chosen | {pk for pk, family in family_of.items() if family in families}


def effect(study: Study, usable: QuerySet[Participant], chosen: Iterable[int]) -> list[GroupCount]:
    """Of sealing `chosen` and their relatives, on the `usable` people. Raises `UserError` if too few would be left."""
    chosen, already = with_relatives(study, chosen), set(sealed(study).values_list("pk", flat=True))
    going, staying = Counter[str](), Counter[str]()
    for pk, group in usable.values_list("pk", "group__name"):
        if pk not in already:
            side = going if pk in chosen else staying
            side[group or ""] += 1
    if not chosen - already:
        raise UserError("That would set nobody aside." + (" They are sealed already." if chosen else ""))
    counts = [GroupCount(group, going[group], staying[group]) for group in sorted(going | staying)]
    for count in counts:
        if count.group and count.left < FEWEST_LEFT_IN_A_GROUP <= count.left + count.sealed:
            raise UserError(
                f'That would leave {count.left} of the {count.left + count.sealed:,} people in "{count.group}" to '
                f"analyse, and a run needs {FEWEST_LEFT_IN_A_GROUP}. Set fewer people aside."
            )
    if staying.total() < FEWEST_LEFT:
        raise UserError(
            f"That would leave {staying.total()} people to analyse, and a run needs {FEWEST_LEFT}. "
            "Set fewer people aside, or wait until the study has more who consent."
        )
    return counts


@transaction.atomic
def seal(study: Study, participants: Iterable[int], by: Actor) -> Seal:
    """Adds to the closed seal, if there is one. Nobody is taken out of it, except by undoing it whole."""
    participants = list(participants)
    if not participants:
        raise UserError("That would set nobody aside.")
    held, _ = Seal.objects.get_or_create(study=study, opened=None, defaults={"user": by})
    held.participants.add(*participants)
    audit.record(by, "holdout.seal", study.pk, held, participants=len(with_relatives(study, participants)))
    return held


@transaction.atomic
def undo(study: Study, seal_id: int, by: Actor) -> None:
    held = Seal.objects.select_for_update().filter(study=study, pk=seal_id, opened=None).first()
    if held is None:
        raise UserError("That seal has already been opened or undone.")
    audit.record(by, "holdout.undo", study.pk, held, participants=sealed(study).count())
    held.delete()


def open_seal(held: Seal, by: Actor, run: int) -> None:
    """Call inside the transaction that starts the run."""
    held.participants.add(*sealed(held.study_id))
    if not Seal.objects.filter(pk=held.pk, opened=None).update(opened=timezone.now()):
        raise UserError("The sealed holdout has already been opened.")
    audit.record(by, "holdout.open", held.study_id, held, run=run)
