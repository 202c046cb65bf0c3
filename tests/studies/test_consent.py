import io
from datetime import date, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from accounts.audit import OPERATOR
from loquela.errors import UserError
from studies import consent
from studies.consent import consent_table, coverage
from studies.models import ConsentEvent, Participant
from tests import factories
from tests.factories import member

TABLE = "participant,site,text\nA,North,Hello.\nB,North,Hello.\nA,South,Hello.\n"


def ago(days):
    return timezone.localdate() - timedelta(days=days)


@pytest.fixture
def person(study):
    factories.upload(study, TABLE)
    return study.participants.order_by("pk").first()


def holds(person, purpose="analysis"):
    return consent.permitted(person.study, purpose).filter(pk=person.pk).exists()


def from_table(study, text, people=None):
    people = study.participants.all() if people is None else people
    return consent_table.record(study, people, "consent.csv", io.BytesIO(text.encode()), "", OPERATOR)


def test_a_withdrawal_signed_before_the_upload_outranks_the_sites_attestation(person):
    consent.record(person, "withdrawn", ["analysis"], OPERATOR, date=ago(30))
    assert not holds(person)


def test_the_latest_date_stands_whatever_the_order_of_entry(person):
    consent.record(person, "withdrawn", ["analysis"], OPERATOR, date=ago(5))
    consent.record(person, "given", ["analysis"], OPERATOR, date=ago(9))
    assert not holds(person)
    assert "withdrawn later" in consent.outranked(person, "given", ["analysis"])
    consent.record(person, "given", ["analysis"], OPERATOR)
    assert holds(person)


def test_a_later_upload_does_not_undo_a_withdrawal_even_if_the_row_was_lost(study, person):
    consent.withdraw(person, OPERATOR)
    factories.upload(study, TABLE)
    assert not holds(person)
    Participant.objects.filter(pk=person.pk).delete()
    factories.upload(study, TABLE)
    assert not holds(study.participants.get(local_id_hash=person.local_id_hash))


def test_the_run_list_marks_the_runs_that_someone_has_left(client, study):
    factories.upload(study, factories.narrative_rows())
    before = factories.run(study, method="tfidf")
    consent.withdraw(study.participants.first(), OPERATOR)
    factories.run(study, method="tfidf")
    client.force_login(member(study, "analyst"))
    page = client.get(reverse("runs", args=[study.slug]))
    assert (page.context["outdated"], page.text.count("People have left")) == ({before.pk}, 1)


def test_consent_holds_through_its_last_day(study, person):
    form = study.consent_forms.create(name="Main", purposes=["analysis"], valid_months=1, valid_until=ago(0))
    assert form.expiry(date(2024, 1, 15)) == date(2024, 2, 14)
    consent.record(person, "given", ["analysis"], OPERATOR, date=ago(40), form=form)
    assert not holds(person)
    consent.record(person, "given", ["analysis"], OPERATOR, date=ago(3), form=form)
    assert holds(person)
    with pytest.raises(UserError, match="does not ask for consent to voice"):
        consent.record(person, "given", ["voice"], OPERATOR, form=form)
    with pytest.raises(UserError, match="future"):
        consent.record(person, "given", ["voice"], OPERATOR, date=ago(-5))


def test_a_changed_form_is_a_new_version(client, study):
    client.force_login(member(study, "administrator"))
    given = {"name": "Main", "purposes": "analysis", "legal_basis": "consent", "duo_codes": "duo_0000006"}
    for change in ({}, {"name": "main", "purposes": "voice"}, {"duo_codes": "anything"}):
        client.post(reverse("new_consent_form", args=[study.slug]), given | change)
    assert list(study.consent_forms.values_list("name", "version", "purposes", "duo_codes")) == [
        ("Main", 2, ["voice"], ["DUO:0000006"]),
        ("Main", 1, ["analysis"], ["DUO:0000006"]),
    ]
    with pytest.raises(UserError, match="new version"):
        study.consent_forms.first().save()


def test_a_table_records_its_valid_rows_once_and_lists_the_rest(study, person):
    study.consent_forms.create(name="Main", purposes=["analysis", "voice"])
    text = f"""ID;Site;Status;Purposes;Date;Form;Proxy
{person.code};;given;;25/03/2024;Main;yes
B;;withdrawn;;04/05/2024;;
A;;given;analysis;25/03/2024;;
A;South;perhaps;analysis;25/03/2024;;
A;South;given;voice;;;
"""
    report = from_table(study, text)
    assert (report.recorded, [problem.line for problem in report.problems]) == (6, [4, 5, 6])
    assert ConsentEvent.objects.filter(action="withdrawn").first().date == date(2024, 5, 4)
    assert (holds(person, "voice"), person.consent_events.filter(by_proxy=True).count()) == (True, 2)
    assert (consent.permitted(study).count(), from_table(study, text).repeats) == (2, 6)


def test_a_table_with_a_column_for_each_purpose_reaches_only_the_managed_site(study, person):
    text = "record_id,date,analysis,sharing\nA,2024-03-25,no,yes\nB,2024-03-25,no,yes\n"
    report = from_table(study, text, study.participants.filter(site__name="South"))
    assert (report.recorded, [problem.line for problem in report.problems]) == (2, [3])
    assert [p.site.name for p in consent.permitted(study, "sharing")] == ["South"]
    assert holds(person)


def test_coverage_lists_what_is_missing_or_about_to_expire(study, person):
    factories.upload(study, "participant,site,text\nC,North,Hello.\n", consent=[])
    consent.record(person, "given", ["analysis"], OPERATOR, date=ago(9), expires=ago(-10))
    consent.record(person, "given", ["sharing"], OPERATOR, date=ago(9), expires=ago(1))
    found = coverage.standings(study.participants.all())
    assert sorted((each.purpose, each.state) for each in found if each.pressing) == [
        ("analysis", "expiring"),
        ("analysis", "missing"),
        ("sharing", "expired"),
    ]
    (north,) = coverage.by_site(study.participants.all(), [person.site])
    assert (north["size"], [cell["held"] for cell in north["cells"]]) == (3, [2, 0, 0, 0])


def decide(study, row):
    return from_table(study, f"participant,date,analysis,expires\n{row}\n")


@pytest.fixture
def numbered(study):
    factories.upload(study, "participant,text\n003,Hello.\n004,Hello.\n")
    return study.participants.order_by("pk").first()


def test_a_row_is_a_repeat_only_if_it_says_what_stands_now(study, numbered):
    reports = [decide(study, f"003,2026-03-25,{answer},") for answer in ("no", "yes", "no", "no")]
    assert [(report.recorded, report.repeats) for report in reports] == [(1, 0), (1, 0), (1, 0), (0, 1)]
    assert not holds(numbered)


def test_the_same_row_with_an_expiry_added_is_news(study, numbered):
    decide(study, "003,2024-03-25,yes,")
    assert (decide(study, "003,2024-03-25,yes,2024-12-31").recorded, holds(numbered)) == (1, False)


def test_a_table_with_a_persons_whole_history_adds_nothing_the_second_time(study, numbered):
    history = "003,2024-03-25,yes,\n003,2024-05-01,withdrawn,"
    decide(study, history)
    again = decide(study, history)
    assert (again.recorded, again.repeats, again.superseded, holds(numbered)) == (0, 1, 1, False)


def test_an_old_undated_withdrawal_does_not_end_a_newer_consent(study, numbered):
    decide(study, "003,,withdrawn,")
    decide(study, f"003,{ago(0)},yes,")
    (problem,) = decide(study, "003,,withdrawn,").problems
    assert ("Add the date" in problem.message, problem.notice, holds(numbered)) == (True, False, True)
    assert from_table(study, "participant,decision\n003,withdrawn\n").recorded == 4  # this one says more, so it is new
    assert not holds(numbered)


@pytest.mark.parametrize("spelling", ["003", "3", "3.0"])
def test_a_withdrawn_persons_new_text_is_rejected_however_their_id_is_written(study, numbered, spelling):
    consent.withdraw(numbered, OPERATOR)
    batch = factories.upload(study, f"participant,text,score\n{spelling},Hello.,1\n{spelling},More.,1\n5,More.,1\n")
    assert [(each["line"], "has withdrawn" in each["message"]) for each in batch.report["problems"]] == [(3, True)]
    numbered.refresh_from_db()
    assert (study.participants.count(), numbered.samples.count(), numbered.covariates) == (3, 1, {})
    assert not holds(numbered)


def test_the_forms_take_neither_a_withdrawn_persons_text_nor_their_id_respelled(client, study, numbered):
    consent.withdraw(numbered, OPERATOR)
    client.force_login(member(study, "contributor"))
    client.post(reverse("new_sample", args=["pilot", numbered.code]), {"text": "More.", "language": "en"})
    again = {"site": numbered.site_id, "site_id_text": "3", "consent": "analysis"}
    client.post(reverse("new_participant", args=["pilot"]), again)
    assert (numbered.samples.count(), study.participants.count()) == (1, 2)
