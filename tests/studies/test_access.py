import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts.models import AuditEvent
from jobs import runner
from jobs.models import Job
from studies import access as rules
from studies import consent
from studies.exports import crosstab
from studies.members import memberships
from studies.models import Participant, Sample
from studies.participants import sealing
from tests import factories
from tests.factories import member

TABLE = "participant,site,group,gender,text\nNORTH-71,North,A,F,A walrus sang.\n"
TABLE += "SOUTH-82,South,B,other-gender,A pelican slept.\n"


@pytest.fixture
def south(study):
    factories.upload(study, TABLE)
    return Sample.objects.get(participant__site__name="South")


def url(name, *arguments):
    return reverse(name, args=["pilot", *arguments])


def test_outsiders_get_404_and_are_audited(client, south):
    client.force_login(member(factories.study("Other"), "administrator"))
    assert client.get(url("overview")).status_code == 404
    assert AuditEvent.objects.filter(action="access.denied").count() == 1


def test_a_contributor_sees_nothing_of_another_site(client, study, south):
    client.force_login(member(study, "contributor", site="North"))
    for name in ("overview", "participants", "samples", "imports"):
        text = client.get(url(name)).text
        assert [word for word in ("South", south.participant.code, "other-gender") if word in text] == []
    for page in (url("sample", south.pk), url("edit_sample", south.pk), url("participant", south.participant.code)):
        assert client.get(page).status_code == 404


def test_a_contributor_cannot_upload_for_another_site(client, study, south):
    client.force_login(member(study, "contributor", site="North"))
    table = SimpleUploadedFile("t.csv", b"participant,site,text\n1,South,Hello.\n2,,Hello.\n")
    page = client.post(url("imports"), {"uploads": table, "site": study.sites.get(name="North").pk}).url
    runner.work()
    client.post(page, {"preview": Job.objects.last().pk, "confirm": ""})
    runner.work()
    assert sorted(Participant.objects.values_list("site__name", flat=True)) == ["North", "North", "South"]


def test_an_analyst_reads_text_only_once_it_is_approved_and_never_sees_the_sites_id(client, study, south):
    client.force_login(member(study, "analyst"))
    assert "pelican" not in client.get(url("sample", south.pk)).text
    Sample.objects.update(review="approved")
    assert "pelican" in client.get(url("sample", south.pk)).text
    assert "SOUTH-82" not in client.get(url("participant", south.participant.code)).text
    consent.withdraw(south.participant, None)
    assert client.get(url("sample", south.pk)).status_code == 404


@pytest.mark.parametrize(("role", "identified"), [("analyst", False), ("contributor", True)])
def test_dates_and_ages_over_89_stay_at_the_site(client, study, role, identified):
    factories.upload(study, "participant,age,date,text\nA,97,2019-03-25,A walrus sang.\n")
    sample = Sample.objects.get()
    client.force_login(member(study, role))
    people, person, told = (
        client.get(address).text
        for address in (url("participants"), sample.participant.get_absolute_url(), sample.get_absolute_url())
    )
    assert [">97<" in people, ">97<" in person, "Mar 2019" in person, "Mar 2019" in told] == [identified] * 4
    assert ("90 or more" in person) != identified


def test_nobody_under_a_closed_seal_is_quoted(study, south):
    access = rules.to(member(study, "administrator"), study.slug)
    assert south in access.quotable_samples()
    sealing.seal(study, [south.participant_id], None)
    assert south not in access.quotable_samples()


def test_a_reviewer_sees_no_rows(client, study, south):
    client.force_login(member(study, "reviewer"))
    assert [client.get(url(name)).status_code for name in ("overview", "participants", "members")] == [200, 404, 404]


def test_the_last_administrator_cannot_be_removed(client, study):
    client.force_login(member(study, "administrator"))
    client.post(url("remove_member", study.memberships.get().user_id))
    assert study.memberships.count() == 1


def test_removing_a_member_ends_their_access_at_once(client, study):
    analyst = member(study, "analyst")
    client.force_login(analyst)
    assert client.get(url("overview")).status_code == 200
    memberships.set_roles(study, analyst, {None: []}, None)
    assert client.get(url("overview")).status_code == 404


def test_a_small_cell_is_masked_with_the_cells_that_would_reveal_it():
    counts = {("a", 0): 2, ("a", 1): 9, ("b", 0): 8, ("b", 1): 7, ("c", 0): 20, ("c", 1): 30}
    shown = crosstab.with_totals(counts, masked=True)
    assert {cell for cell, count in shown.items() if count is None} == {("a", 0), ("a", 1), ("b", 0), ("b", 1)}
    assert shown[crosstab.ALL, crosstab.ALL] == 76


def test_masked_cells_that_are_few_together_take_another_with_them():
    shown = crosstab.with_totals({("female",): 30, ("male",): 20, ("other",): 1, ("",): 1}, masked=True)
    assert {cell for (cell,), count in shown.items() if count is None} == {"male", "other", ""}


@pytest.mark.parametrize("name", ["overview", "participants", "samples", "consent"])
def test_a_list_makes_as_many_queries_for_many_rows_as_for_few(client, study, south, name):
    client.force_login(member(study, "administrator"))
    with CaptureQueriesContext(connection) as few:
        client.get(url(name))
    count = len(few)
    factories.upload(study, [{"participant": n, "site": "North", "group": "A", "text": "Hello."} for n in range(30)])
    with CaptureQueriesContext(connection) as many:
        assert client.get(url(name)).status_code == 200
    assert len(many) == count


def test_editing_a_sample_redacts_it_again_and_withdraws_its_approval(client, study, south):
    Sample.objects.update(review="approved")
    client.force_login(member(study, "contributor", site="South"))
    client.post(url("edit_sample", south.pk), {"text": "Write to kim@clinic.example today.", "language": "en"})
    runner.work()
    south.refresh_from_db()
    assert ("kim@" in south.redacted, south.redacted.endswith("today."), south.review) == (False, True, "pending")
