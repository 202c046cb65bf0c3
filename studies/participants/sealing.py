"""A sealed holdout: participants who stay out of every run and measure until one analysis opens them."""

import random
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from loquela.errors import UserError
from studies.models import Participant, Seal, Study


def closed(study: Study | int) -> Seal | None:
    return Seal.objects.filter(study=study, opened=None).first()


def sealed(study: Study | int) -> QuerySet[Participant]:
    """Those under the closed seal, with any relatives who joined later."""
    named = Participant.objects.filter(seals__in=Seal.objects.filter(study=study, opened=None))
    families = named.exclude(family_hash="").values("family_hash")
    return Participant.objects.filter(Q(pk__in=named.values("pk")) | Q(family_hash__in=families), study=study)


def random_share(people: QuerySet[Participant], share: float) -> list[int]:
    """The same share of each group at each site. Nobody can choose the seed."""
    rng = random.SystemRandom()
    ordered = sorted(people.values_list("group", "site", "pk"), key=lambda row: (row[0] or 0, row[1], rng.random()))
    start = rng.random()
    return [row[2] for n, row in enumerate(ordered) if int(start + (n + 1) * share) > int(start + n * share)]


@transaction.atomic
def seal(study: Study, participants: Iterable[int], by: Actor) -> Seal:
    """Adds to the closed seal, if there is one. Nobody is ever taken out of it."""
    participants = list(participants)
    if not participants:
        raise UserError("That would set nobody aside.")
    held, _ = Seal.objects.get_or_create(study=study, opened=None, defaults={"user": by})
    held.participants.add(*participants)
    audit.record(by, "holdout.seal", study.pk, held, participants=len(participants))
    return held


def open_seal(held: Seal, by: Actor, run: int) -> None:
    """Call inside the transaction that starts the run."""
    held.participants.add(*sealed(held.study_id))
    if not Seal.objects.filter(pk=held.pk, opened=None).update(opened=timezone.now()):
        raise UserError("The sealed holdout has already been opened.")
    audit.record(by, "holdout.open", held.study_id, held, run=run)
