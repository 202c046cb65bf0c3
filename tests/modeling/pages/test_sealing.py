"""Sealing a holdout, and undoing that."""

from django.urls import reverse

from accounts.audit import OPERATOR
from accounts.models import AuditEvent
from studies import consent
from studies.participants import sealing
from tests import factories

PAGE = reverse("holdout", args=["pilot"])


def test_a_seal_shows_its_counts_first_and_then_takes_exactly_those(client, cohort, analyst):
    asked = client.post(PAGE, {"share": 25})
    assert [(c.group, c.sealed, c.left) for c in asked.context["counts"]] == [("Control", 3, 9), ("Patient", 3, 9)]
    assert not sealing.sealed(cohort).exists()
    form = asked.context["form"]
    counted = form.chosen()
    client.post(PAGE, {"share": 25, "draw": form["draw"].value(), "confirm": ""})
    assert sorted(sealing.sealed(cohort).values_list("pk", flat=True)) == sorted(counted)
    assert "choose once more" in client.post(PAGE, {"share": 25, "draw": "1", "confirm": ""}).text


def test_a_seal_that_leaves_too_few_is_refused(client, cohort, analyst):
    patients = " ".join(person.code for person in cohort.participants.filter(group__name="Patient")[:8])
    assert "leave 4 of the 12 people in &quot;Patient" in client.post(PAGE, {"codes": patients, "confirm": ""}).text
    cohort.participants.update(site=cohort.sites.first())
    assert "leave 0 of the 12" in client.post(PAGE, {"site": cohort.sites.first().pk, "confirm": ""}).text
    cohort.participants.update(group=None)
    assert "leave 0 people" in client.post(PAGE, {"site": cohort.sites.first().pk, "confirm": ""}).text
    assert sealing.closed(cohort) is None


def test_people_without_an_outcome_or_consent_are_not_drawn(client, cohort, analyst):
    factories.upload(
        cohort, "participant,site,text\n" + "".join(f"new{n},North clinic,Hello {n}.\n" for n in range(20))
    )
    consent.withdraw(leaver := cohort.participants.exclude(group=None).first(), OPERATOR)
    drawn = cohort.participants.filter(pk__in=client.post(PAGE, {"share": 40}).context["form"].chosen())
    assert (drawn.count() in (9, 10), drawn.filter(group=None).count(), leaver in drawn) == (True, 0, False)


def test_an_unopened_seal_is_undone_once_and_on_the_record(client, cohort, analyst):
    client.post(PAGE, {"share": 25, "confirm": ""})
    first = sealing.closed(cohort).pk
    assert "A seal on 6 participants was undone" in client.post(PAGE, {"undo": first}, follow=True).text
    assert not sealing.sealed(cohort).exists()
    client.post(PAGE, {"share": 25, "confirm": ""})
    assert "already been opened or undone" in client.post(PAGE, {"undo": first}, follow=True).text
    sealing.open_seal(second := sealing.closed(cohort), OPERATOR, 1)
    assert "already been opened or undone" in client.post(PAGE, {"undo": second.pk}, follow=True).text
    assert AuditEvent.objects.filter(action="holdout.undo").count() == 1
