import csv
import io

import pytest
from django.db import connection
from django.urls import reverse

from accounts import audit
from accounts.models import AuditEvent, AuditHead
from studies import consent
from tests import factories
from tests.factories import member


@pytest.fixture
def events(db):
    if connection.vendor == "postgresql":  # as someone who owns the database could
        with connection.cursor() as cursor:
            cursor.execute("DROP TRIGGER audit_append_only ON accounts_auditevent")
    for number in range(4):
        audit.record(audit.OPERATOR, "step", 1, number=number)
    return list(AuditEvent.objects.order_by("pk"))


def test_an_untouched_trail_verifies(events):
    assert audit.verify(events[1].seal) == audit.Verdict(4, events[3].seal)


@pytest.mark.parametrize("change", [{"action": "other"}, {"detail": {"number": 9}}, {"study_id": 2}, {"site_id": 2}])
def test_a_changed_event_is_found(events, change):
    AuditEvent.objects.filter(pk=events[2].pk).update(**change)
    assert audit.verify().fault.startswith(f"Event {events[2].pk} was changed")


@pytest.mark.parametrize("position", range(4))
def test_a_removed_event_is_found_even_after_more_are_added(events, position):
    events[position].delete()
    assert audit.verify().fault
    AuditHead.objects.update(link=events[2].seal)
    audit.record(audit.OPERATOR, "later")
    assert audit.verify().fault


def test_a_noted_seal_exposes_a_trail_that_was_begun_again(events):
    AuditEvent.objects.all().delete()
    AuditHead.objects.all().delete()
    assert (audit.verify().fault, bool(audit.verify(events[3].seal).fault)) == ("", True)


def test_administrators_filter_and_export_their_own_sites_events(client, study):
    factories.upload(study, "participant,site,text\n1,North,Hello.\n2,South,Hello.\n")
    north, south = study.participants.order_by("site__name")
    for person in (north, south):
        consent.withdraw(person, audit.OPERATOR)

    def exported(**filters):
        text = client.get(reverse("export_audit", args=[study.slug]), filters).text
        return [(row["action"], row["record"]) for row in csv.DictReader(io.StringIO(text))]

    client.force_login(member(study, "administrator", site="North"))
    assert exported() == [("consent.withdrawn", str(north.pk))]
    client.force_login(member(factories.study("Other"), "analyst"))
    client.force_login(member(study, "administrator"))
    assert exported(participant=south.code) == [("consent.withdrawn", str(south.pk))]
    assert exported(action="sign-in") == [("sign-in", "")] * 2
    assert exported(until="2000-01-01") == []
    assert "is intact" in client.post(reverse("verify_audit", args=[study.slug]), follow=True).text
