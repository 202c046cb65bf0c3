"""Read the audit trail: which events belong to a study, filters, and the export."""

import json
from collections.abc import Iterator
from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts import audit
from accounts.models import AuditEvent
from studies.models import Erasure, Participant, Sample, Study

COLUMNS = ("event", "time", "who", "action", "study", "site", "record type", "record", "detail", "seal")


def of_study(study: Study) -> QuerySet[AuditEvent]:
    """Its own events, and its members' sign-ins from the time they joined."""
    members = study.memberships.values("user")
    added = AuditEvent.objects.filter(study_id=study.pk, action="member.add", pk__lt=OuterRef("pk"))
    by_member = Q(Exists(added.filter(record_id=OuterRef("user"))), user__in=members)
    on_member = Q(Exists(added.filter(record_id=OuterRef("record_id"))), record_type="user", record_id__in=members)
    return AuditEvent.objects.filter(Q(study_id=study.pk) | (Q(study_id=None) & (by_member | on_member)))


class TrailFilter(filters.FilterSet):
    user = filters.CharFilter("user__email", "icontains", label="Who")
    action = filters.CharFilter("action", "startswith", label="Action", widget=forms.Select)
    participant = filters.CharFilter(label="Participant's code", method="about")
    since = filters.DateFilter("time", "date__gte", label="From", widget=forms.DateInput({"type": "date"}))
    until = filters.DateFilter("time", "date__lte", label="To", widget=forms.DateInput({"type": "date"}))

    def about(self, events: QuerySet[AuditEvent], _: str, code: str) -> QuerySet[AuditEvent]:
        people = Participant.objects.filter(code=code.upper())
        erased = Erasure.objects.filter(code=code.upper()).values_list("pk", flat=True)
        erasing = AuditEvent.objects.filter(action="participant.erase", detail__certificate__in=list(erased))
        person = Q(record_id__in=people.values("pk")) | Q(record_id__in=erasing.values("record_id"))
        return events.filter(
            (Q(record_type="participant") & person)
            | Q(record_type="sample", record_id__in=Sample.objects.filter(participant__in=people).values("pk"))
            | Q(record_type="export", record_id__in=people.values("exports"))
        )


def who(event: AuditEvent) -> str:
    return "unknown" if event.action == audit.REFUSED else audit.actor_name(event.user)


def table(events: QuerySet[AuditEvent]) -> Iterator[tuple[Any, ...]]:
    yield COLUMNS
    for event in events.select_related("user").order_by("pk").iterator(5000):
        place = (event.study_id, event.site_id, event.record_type, event.record_id)
        yield event.pk, event.time.isoformat(), who(event), event.action, *place, json.dumps(event.detail), event.seal
