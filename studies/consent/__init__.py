"""Who may be used for a purpose. No recorded consent means no use."""

import datetime
from collections import defaultdict
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from loquela.errors import UserError
from studies.consent import holds, ledger
from studies.models import ConsentEvent, ConsentForm, Import, Participant, Purpose, Study

Action = ConsentEvent.Action


def standing() -> QuerySet[ConsentEvent]:
    """For each person and purpose, the one event that counts: the latest by date, then the last entered.

    An attestation bears the day of its upload, not the day of signing, so every dated event outranks it.
    """
    events = ConsentEvent.objects.published()
    later = Q(date__gt=OuterRef("date")) | Q(date=OuterRef("date"), pk__gt=OuterRef("pk"))
    outranking = events.filter(
        Q(attested__lt=OuterRef("attested")) | (Q(attested=OuterRef("attested")) & later),
        participant=OuterRef("participant"),
        purpose=OuterRef("purpose"),
    )
    return events.filter(~Exists(outranking))


def holding(*purposes: str) -> Q:
    """For participants: their standing event for each purpose gives consent that has not expired."""
    today = timezone.localdate()
    held = standing().filter(Q(expires=None) | Q(expires__gte=today), action=Action.GIVEN, date__lte=today)
    return Q(*(Exists(held.filter(participant=OuterRef("pk"), purpose=purpose)) for purpose in purposes))


def permitted(study: Study | int, *purposes: str) -> QuerySet[Participant]:
    holds.require_none(study)
    return Participant.objects.published().filter(holding(*purposes or [Purpose.ANALYSIS]), study=study)


def ended(people: Iterable[int]) -> dict[int, set[str]]:
    """For each of these participants, the purposes that they have refused or withdrawn from."""
    purposes = defaultdict(set)
    events = standing().filter(participant__in=list(people)).exclude(action=Action.GIVEN)
    for participant, purpose in events.values_list("participant", "purpose"):
        purposes[participant].add(purpose)
    return purposes


@transaction.atomic
def record(
    participant: Participant,
    action: str,
    purposes: Iterable[str],
    by: Actor,
    *,
    date: datetime.date | None = None,
    form: ConsentForm | None = None,
    expires: datetime.date | None = None,
    by_proxy: bool = False,
) -> None:
    """A first consent without a date is the site's attestation. Anything else without one is dated today."""
    purposes, given = [str(purpose) for purpose in purposes], action == Action.GIVEN
    attested = given and date is None and not participant.consent_events.filter(purpose__in=purposes).exists()
    date = effective_date(date)
    if given:
        expires = expiry(date, purposes, form, expires)
    entry = "" if given else ledger.add_withdrawal(participant, action, purposes, date, by_proxy)
    ConsentEvent.objects.bulk_create(
        ConsentEvent(
            participant=participant,
            purpose=purpose,
            action=action,
            date=date,
            form=form,
            expires=expires if given else None,
            by_proxy=by_proxy,
            attested=attested,
            ledger_entry=entry,
            recorded_by=by,
        )
        for purpose in purposes
    )
    audit.record(by, f"consent.{action}", participant.study_id, participant, purposes=purposes, form=form and form.pk)


def withdraw(participant: Participant, by: Actor) -> None:
    record(participant, Action.WITHDRAWN, Purpose.values, by)


def attest(batch: Import, participants: Iterable[int], purposes: Iterable[str]) -> None:
    """Record the consent that a site holds for an upload. It never overrides an earlier event, such as a withdrawal."""
    participants = list(participants)
    decided = set(ConsentEvent.objects.filter(participant__in=participants).values_list("participant", "purpose"))
    ConsentEvent.objects.bulk_create(
        ConsentEvent(
            participant_id=pk, purpose=purpose, action=Action.GIVEN, attested=True, batch=batch, recorded_by=batch.user
        )
        for purpose in purposes
        for pk in participants
        if (pk, purpose) not in decided
    )


def outranked(participant: Participant, action: str, purposes: Iterable[str]) -> str:
    """A warning if what has just been recorded changes nothing, because an event with a later date stands."""
    other = standing().filter(participant=participant, purpose__in=list(purposes))
    other = other.exclude(action=Action.GIVEN) if action == Action.GIVEN else other.filter(action=Action.GIVEN)
    event = other.first()
    return f"consent to {event.purpose} was {event.action} later, on {event.date}, and that stands." if event else ""


def effective_date(date: datetime.date | None) -> datetime.date:
    today = timezone.localdate()
    if date and (date - today).days > 1:  # a site may be a day ahead of the server
        raise UserError("The date is in the future. Record consent once it has been decided.")
    return min(date or today, today)


def expiry(
    date: datetime.date, purposes: list[str], form: ConsentForm | None, expires: datetime.date | None
) -> datetime.date | None:
    if form and (uncovered := [purpose for purpose in purposes if purpose not in form.purposes]):
        raise UserError(f"That form does not ask for consent to {' or '.join(uncovered)}.")
    expires = min(filter(None, (expires, form.expiry(date) if form else None)), default=None)
    if expires and expires < date:
        raise UserError("The consent would expire before it was given. Check the dates and the form.")
    return expires
