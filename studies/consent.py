"""Who may be used for a purpose. No recorded consent means no use."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from studies.models import ConsentEvent, Import, Participant, Purpose, Study

Action = ConsentEvent.Action


def permitted(study: Study | int, *purposes: str) -> QuerySet[Participant]:
    """The study's participants whose latest event for each purpose gives consent that has not expired."""
    today = timezone.localdate()
    events = ConsentEvent.objects.published()
    later = events.filter(
        Q(date__gt=OuterRef("date")) | Q(date=OuterRef("date"), pk__gt=OuterRef("pk")),
        participant=OuterRef("participant"),
        purpose=OuterRef("purpose"),
    ).exclude(action=Action.GIVEN)
    standing = events.filter(
        Q(expires=None) | Q(expires__gte=today), ~Exists(later), action=Action.GIVEN, date__lte=today
    )
    participants = Participant.objects.published().filter(study=study)
    for purpose in purposes or [Purpose.ANALYSIS]:
        participants = participants.filter(Exists(standing.filter(participant=OuterRef("pk"), purpose=purpose)))
    return participants


@transaction.atomic
def record(participant: Participant, action: str, purposes: Iterable[str], by: Actor) -> None:
    purposes = [str(purpose) for purpose in purposes]
    ConsentEvent.objects.bulk_create(
        ConsentEvent(participant=participant, purpose=purpose, action=action, recorded_by=by) for purpose in purposes
    )
    audit.record(by, f"consent.{action}", participant.study_id, participant, purposes=purposes)


def withdraw(participant: Participant, by: Actor) -> None:
    record(participant, Action.WITHDRAWN, Purpose.values, by)


def attest(batch: Import, participants: Iterable[int], purposes: Iterable[str]) -> None:
    """Record the consent that a site holds for an upload. It never overrides an earlier event, such as a withdrawal."""
    participants = list(participants)
    decided = set(ConsentEvent.objects.filter(participant__in=participants).values_list("participant", "purpose"))
    ConsentEvent.objects.bulk_create(
        ConsentEvent(participant_id=pk, purpose=purpose, action=Action.GIVEN, batch=batch, recorded_by=batch.user)
        for purpose in purposes
        for pk in participants
        if (pk, purpose) not in decided
    )
