"""Read the audit trail: which events belong to a study, filters, and the export."""

import json
from collections.abc import Iterator
from typing import Any

import django_filters as filters
from django import forms
from django.db.models import BigIntegerField, Case, Count, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThan

from accounts.models import AuditEvent
from jobs.batches import batched
from studies.models import Erasure, Participant, Study
from studies.trail import sentences

COLUMNS = ("event", "time", "who", "action", "study", "site", "record type", "record", "detail", "seal", "description")


def of_study(study: Study) -> QuerySet[AuditEvent]:
    """Its own events, and the sign-ins and tokens of those who were members at the time."""

    def changes(action: str) -> Coalesce:
        earlier = AuditEvent.objects.filter(
            study_id=study.pk, action=action, record_id=OuterRef("account"), pk__lt=OuterRef("pk")
        )
        return Coalesce(Subquery(earlier.values("action").annotate(count=Count("pk")).values("count")), 0)

    account = Case(When(record_type="user", then="record_id"), default="user", output_field=BigIntegerField())
    on_accounts = AuditEvent.objects.filter(study_id=None).annotate(account=account)
    while_member = on_accounts.filter(GreaterThan(changes("member.add"), changes("member.remove")))
    return AuditEvent.objects.filter(Q(study_id=study.pk) | Q(pk__in=while_member.values("pk")))


def about(participant: Participant) -> QuerySet[AuditEvent]:
    """The events on this person, on their samples and visits, and on the exports that held them."""
    return AuditEvent.objects.filter(
        Q(record_type="participant", record_id=participant.pk)
        | Q(detail__participant=participant.pk)
        | Q(record_type="sample", record_id__in=participant.samples.values("pk"))
        | Q(record_type="visit", record_id__in=participant.visits.values("pk"))
        | Q(record_type="export", record_id__in=participant.exports.values("pk")),
        study_id=participant.study_id,
    )


class TrailFilter(filters.FilterSet):
    user = filters.CharFilter("user__email", "icontains", label="Who")
    action = filters.CharFilter("action", "startswith", label="Action", widget=forms.Select)
    participant = filters.CharFilter(label="Participant's code", method="by_code")
    since = filters.DateFilter("time", "date__gte", label="From", widget=forms.DateInput({"type": "date"}))
    until = filters.DateFilter("time", "date__lte", label="To", widget=forms.DateInput({"type": "date"}))

    def by_code(self, events: QuerySet[AuditEvent], _: str, code: str) -> QuerySet[AuditEvent]:
        wanted = Q(pk__in=[])
        for participant in Participant.objects.filter(code=code.upper()):
            wanted |= Q(pk__in=about(participant).values("pk"))
        for erasure in Erasure.objects.filter(code=code.upper()):
            erasing = AuditEvent.objects.filter(action="participant.erase", detail__certificate=erasure.pk)
            wanted |= Q(pk__in=erasure.events) | Q(record_type="participant", record_id__in=erasing.values("record_id"))
        return events.filter(wanted)


def table(events: QuerySet[AuditEvent]) -> Iterator[tuple[Any, ...]]:
    yield COLUMNS
    for batch in batched(events.select_related("user").order_by("pk").iterator(5000), 5000):
        for event, sentence in zip(batch, sentences.describe(batch), strict=True):
            place = (event.study_id, event.site_id, event.record_type, event.record_id)
            when, who = event.time.isoformat(), sentences.who(event)
            yield event.pk, when, who, event.action, *place, json.dumps(event.detail), event.seal, sentence
