"""Merging people and names, and the list of what needs attention, as a member does it."""

import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from studies import consent, erasure
from studies.consent import ledger
from studies.corrections.doubts import choice
from studies.models import Erasure, Recording, Sample
from studies.participants import visits
from tests.factories import member
from tests.remains import decrypted_tables
from tests.studies.sheets import changed, master, one_import, person, rejections, send, state, text, undo
from tests.studies.test_corrections import course

pytestmark = pytest.mark.usefixtures("quick_redaction")

GOOD = master()
DOUBLE = [GOOD[0] | {"id": "P1", "MMSE": 25}, GOOD[0] | {"id": "P1", "MMSE": 25, "story": "Market", "text": text(50)}]


@pytest.fixture
def admin(client, study):
    client.force_login(member(study, "administrator"))
    return client


def merge_people(client, kept, other):
    url = f"{reverse('merge_participant', args=['pilot', kept.code])}?with={other.code}"
    assert other.local_id in client.get(url).text
    return client.post(url, {"kept": kept.code}, follow=True).text


def merge_names(client, kind, old, new):
    data = {"old": choice(kind, old), "new": choice(kind, new)}
    return client.post(reverse("merge_names", args=["pilot", kind]), data, follow=True).text


def doubts(client):
    kinds = client.get(reverse("attention", args=["pilot"])).context["kinds"]
    return {kind.title: kind.items for kind in kinds}


def test_two_people_become_one_and_stay_one(admin, study):
    first, second = send(study, GOOD), send(study, DOUBLE)
    (doubt,) = doubts(admin)["Participants who may be one person"]
    assert (doubt.text.endswith("have the same text"), admin.get(doubt.url).status_code) == (True, 200)
    merge_people(admin, person(study, "001"), person(study, "P1"))
    whole = one_import([row | {"id": "001"} for row in DOUBLE] + GOOD[1:])
    assert (state(study), doubts(admin)) == (whole, {})
    again = send(study, GOOD + DOUBLE)
    assert (again.report["samples"], rejections(again), state(study)) == (0, [], whole)
    assert admin.post(reverse("participants", args=["pilot"]), {"who": "p-1"}).url.endswith(f"{person(study, '001')}/")
    undo(again)
    undo(first)
    assert state(study) == one_import(DOUBLE)
    undo(second)
    assert state(study) == ({}, [[], [], [], []])


def test_a_withdrawal_and_an_erasure_hold_for_both_ids_of_a_merged_person(admin, study):
    send(study, GOOD + DOUBLE)
    kept, other = person(study, "001"), person(study, "P1")
    consent.withdraw(other, OPERATOR)
    merge_people(admin, kept, other)
    assert not consent.permitted(study).filter(pk=kept.pk).exists()
    erasure.erase(kept, OPERATOR)
    assert {entry.code for entry in ledger.entries()[study] if entry.action == "erased"} == {kept.code, other.code}
    assert ["was erased" in each for each in rejections(send(study, [GOOD[0], DOUBLE[1]]))] == [True, True]
    assert (erasure.replay_ledger(), Erasure.objects.filter(other_id=False).count()) == (0, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "column", "old", "new"),
    [
        ("story", "story", "Gardem", "Garden"),
        ("group", "group", "Patiemt", "Patient"),
        ("site", "site", "Uplamds", "Uplands"),
        ("gender", "sex", "femal", "female"),
        ("visit", "visit", "Basline", "Baseline"),
    ],
)
def test_two_spellings_become_one_also_in_later_uploads(admin, study, kind, column, old, new):
    good = [row | {"visit": "Baseline"} for row in GOOD]
    slipped = changed(good, row1={column: old})
    first = send(study, slipped[:1])
    if kind in ("group", "site"):
        getattr(study, f"{kind}s").create(name=new, **{"position": 5} if kind == "group" else {"language": "en"})
    send(study, slipped[1:])
    assert len(doubts(admin)["Names that are nearly the same"]) == 1
    assert f"is now “{new}”" in merge_names(admin, kind, old, new)
    assert state(study) == one_import(good)
    assert send(study, slipped).report["problems"] == []
    undo(first)
    assert state(study) == one_import(good)


def test_sites_are_not_merged_over_a_shared_id_or_an_erasure(admin, study):
    send(study, [*GOOD, GOOD[0] | {"site": "Harbour", "text": text(70)}])
    assert "is used at Harbour too" in merge_names(admin, "site", "Uplands", "Harbour")
    erasure.erase(person(study, "003"), OPERATOR)
    assert (
        "stay blocked only at that site" in merge_names(admin, "site", "Uplands", "Harbour"),
        study.sites.count(),
    ) == (True, 2)


def test_a_covariate_is_renamed_for_later_uploads_too_and_removed_without_a_trace(admin, study):
    rows = [row | {"ward": "porcupine"} for row in GOOD]
    send(study, rows)
    url = reverse("edit_part", args=["pilot", "covariate", study.covariates.get(name="ward").pk])
    admin.post(url, {"name": "Unit"})
    again = send(study, rows)
    assert (again.report["updated"], person(study, "001").covariates) == (0, {"schooling": 9, "Unit": "porcupine"})
    admin.post(url, {"remove": ""})
    assert "porcupine" not in str(decrypted_tables())
    undo(again)
    assert state(study) == one_import(GOOD)


def test_visits_can_be_put_in_order(admin, study):
    send(study, course(["Summer", "Spring"], dated=False))
    assert "Move earlier" in admin.get(reverse("settings", args=["pilot"])).text
    admin.post(reverse("order_visits", args=["pilot"]), {"earlier": "Spring"})
    own = [visit.label for visit in visits.in_order(person(study, "0").visits.all())]
    assert (visits.labels(study), own) == (["Spring", "Summer"],) * 2


def test_every_kind_of_doubt_is_listed_until_it_is_settled_or_dismissed(admin, study):
    send(study, changed(GOOD, row1={"group": ""}))
    send(study, [GOOD[1] | {"age": 20}, master(7)[6]], consent=())
    person(study, "003").samples.get().delete()
    twin = person(study, "004").samples.get()
    Recording.objects.create(sample=twin, fault="silent")
    twin.pk = twin.batch = None
    twin.save()
    listed = doubts(admin)
    assert {title: len(items) for title, items in listed.items()} == {
        "Changes that were left out": 1,
        "Samples that may be stored twice": 1,
        "Participants without a group": 1,
        "Participants without a sample": 1,
        "Recordings that failed": 1,
        "No consent to analysis": 1,
        "No consent to the use of their voice": 1,
    }
    assert {admin.get(items[0].url).status_code for items in listed.values()} == {200}
    admin.post(reverse("attention", args=["pilot"]), {"dismiss": listed["Participants without a sample"][0].key})
    send(study, [GOOD[0], GOOD[1] | {"age": 20}, master(7)[6]], replace=True, consent=("analysis", "voice"))
    Sample.objects.filter(recording__isnull=False).delete()
    assert doubts(admin) == {}


def test_a_site_sees_its_own_ids_and_doubts_and_no_others(client, study):
    send(study, [row | {"id": f"MRN{row['id']}"} for row in GOOD], consent=())
    consent.record(person(study, "MRN001"), "given", ["analysis"], OPERATOR)
    user = member(study, "contributor", site="Harbour")
    user.memberships.create(study=study, role="analyst")
    client.force_login(user)
    for name in ("participants", "samples", "attention"):
        page = client.get(reverse(name, args=["pilot"])).text
        assert ("MRN002" in page, "MRN001" in page) == (True, False)


def test_an_id_that_two_sites_use_finds_both_people(admin, study):
    send(study, [*GOOD, GOOD[0] | {"site": "Harbour", "text": text(70)}])
    page = admin.post(reverse("participants", args=["pilot"]), {"who": "1"}, follow=True)
    assert sorted(row.site.name for row in page.context["page"]) == ["Harbour", "Uplands"]


def test_samples_can_be_filtered_by_their_recordings_quality(admin, study):
    send(study, GOOD)
    for sample, fault in zip(Sample.objects.order_by("pk"), ("", "silent", "short"), strict=False):
        Recording.objects.create(sample=sample, fault=fault)
    pages = {
        q: admin.get(reverse("samples", args=["pilot"]), {"quality": q}) for q in ("good", "failed", "short", "none")
    }
    assert [len(page.context["page"]) for page in pages.values()] == [1, 2, 1, 3]
    assert '<span class="tag warn">Too short' in pages["short"].text
