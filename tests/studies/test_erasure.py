import io

import pytest
from django.core.cache import cache
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import transaction
from django.urls import reverse

from accounts.audit import OPERATOR
from accounts.models import AuditEvent
from jobs import runner
from modeling.runs import lifecycle
from studies import consent, erasure
from studies.exports import log
from studies.models import Erasure, Participant, Upload, files
from studies.review import reviewing
from tests import factories
from tests.factories import member
from tests.remains import decrypted_tables

WORD = "marmalade"


@pytest.fixture
def person(study):
    factories.upload(study, f"participant,site,text\nID-ONE,North,I like {WORD}.\nID-TWO,North,Hello.\n")
    return study.participants.order_by("pk").first()


@pytest.fixture
def confirmed(client, study):
    cache.clear()
    user = member(study, "administrator")
    user.set_password("correct horse battery")
    user.save()
    client.force_login(user)
    return lambda: client.post("/accounts/confirm/", {"password": "correct horse battery"})


def test_erasure_needs_the_password_again_and_the_code(client, study, person, confirmed):
    address = reverse("erase_participant", args=[study.slug, person.code])
    assert client.post(address, {"code": person.code}).url.startswith("/accounts/confirm/")
    confirmed()
    assert client.post(address, {"code": "other"}).status_code == 200
    assert study.participants.count() == 2
    assert "Certificate of erasure" in client.post(address, {"code": person.code}, follow=True).text
    again = {"site": person.site_id, "site_id_text": "id-one"}
    assert "was erased" in client.post(reverse("new_participant", args=[study.slug]), again).text


def test_the_certificate_lists_who_had_exported_the_person(study, person):
    took, other = member(study, "analyst"), member(study, "analyst")
    for user, people in ((took, study.participants.all()), (other, study.participants.exclude(pk=person.pk))):
        log.record(study, people, user, "Bundle")
    certificate = erasure.certificate(erasure.erase(person, OPERATOR))
    assert [(export["by"], export["kind"]) for export in certificate["exports"]] == [(took.email, "Bundle")]


def test_someone_who_has_withdrawn_can_have_their_own_data_and_nobody_elses(client, study, person, confirmed):
    consent.withdraw(person, OPERATOR)
    confirmed()
    response = client.post(reverse("own_data", args=[study.slug, person.code]))
    assert (response.json()["id at the site"], response.json()["samples"][0]["text"]) == ("ID-ONE", f"I like {WORD}.")
    assert ("ID-TWO" in response.text, person.exports.count()) == (False, 1)


def test_waiting_uploads_and_rejected_rows_go_too(study, person):
    factories.upload(study, f"participant,site,age,text\nID-ONE,North,{WORD},Hello.\n", name="ID-ONE.csv")
    waiting = factories.start_import(study, f"participant,site,text\nID-ONE,North,More {WORD}.\n")
    erasure.erase(person, OPERATOR)
    assert not Upload.objects.exists()
    runner.work()
    waiting.job.refresh_from_db()
    assert "upload the rest again" in waiting.job.error
    assert [name for name, held in decrypted_tables().items() if WORD in held or "id-one" in held] == []


def test_a_listed_word_goes_unless_someone_elses_text_needs_it(study, person):
    reviewing.add_terms(study, [WORD, "Hello", "Cinderella"], "", OPERATOR)
    person.known_names = ["Hello"]
    erasure.erase(person, OPERATOR)
    assert [term.text for term in reviewing.terms(study)] == ["Cinderella", "Hello"]


def test_a_run_under_way_forgets_the_persons_words_at_once_and_finishes_without_them(study):
    rows = factories.narrative_rows()
    for row in rows:  # a model only learns a word that several people use
        row["text"] += f" {WORD}" * 5 * (row["group"] == "Patient")
    factories.upload(study, rows)
    run = lifecycle.start(study, factories.config(study, method="tfidf"), OPERATOR)
    while not run.folds.exists():
        runner.execute(runner.claim())
    assert WORD in decrypted_tables()["modeling.FoldResult"]
    erasure.erase(study.participants.filter(group__name="Patient").first(), OPERATOR)
    assert not run.folds.exists()
    runner.work()
    run.refresh_from_db()
    assert run.summary.participants == 23


def test_the_ledger_repeats_what_a_restored_database_has_forgotten(study, person):
    other = study.participants.exclude(pk=person.pk).get()
    with transaction.atomic():
        consent.withdraw(other, OPERATOR)
        erasure.erase(person, OPERATOR)
        transaction.set_rollback(True)
    assert consent.permitted(study).count() == 2
    assert erasure.replay_ledger() == 2
    assert (list(Participant.objects.all()), consent.permitted(study).count()) == ([other], 0)
    assert Erasure.objects.get().code == person.code
    consent.record(other, "given", ["analysis"], OPERATOR)
    assert (erasure.replay_ledger(), consent.permitted(study).count()) == (0, 1)


def test_a_ledger_line_cut_short_by_a_crash_harms_no_other(study, person, settings):
    with (settings.KEYS / "ledger.jsonl").open("a") as file:
        file.write('{"id": "cut sh')
    assert erasure.replay_ledger() == 0
    consent.withdraw(person, OPERATOR)
    person.consent_events.all().delete()
    assert erasure.replay_ledger() == 1


def test_a_file_whose_row_went_just_before_a_crash_is_removed_later(study):
    batch = factories.start_import(study, "participant,text\nA,Hello.\n")
    path = batch.uploads.get().path
    batch.uploads.all().delete()  # a test's transaction never commits, so nothing follows
    assert default_storage.exists(path)
    files.remove_discarded()
    assert (default_storage.exists(path), files.DiscardedFile.objects.count()) == (False, 0)


@pytest.mark.parametrize("release", ["this", "first"])
@pytest.mark.parametrize(
    ("erased", "again"), [("007", "7"), ("7", "007.0"), ("S01-P007", "s1_p7"), ("AB-C1", "abc 01")]
)
def test_an_erased_id_stays_blocked_however_it_is_written(client, study, erased, again, release):
    factories.upload(study, f"participant,text\n{erased},Hello.\n")
    site = erasure.erase(study.participants.get(), OPERATOR).site_id
    if release == "first":
        Erasure.objects.update(id_key="")
    batch = factories.upload(study, f"participant,text\n{again},Hello.\n70,Hello.\n")
    assert ["was erased" in problem["message"] for problem in batch.report["problems"]] == [True]
    client.force_login(member(study, "contributor"))
    assert (
        "was erased"
        in client.post(reverse("new_participant", args=["pilot"]), {"site": site, "site_id_text": again}).text
    )
    assert [person.local_id for person in study.participants.all()] == ["70"]


def test_any_command_finishes_an_erasure_that_was_cut_short(study, person):
    with transaction.atomic():
        erasure.erase(person, OPERATOR)
        transaction.set_rollback(True)  # only the ledger has it now
    call_command("audit", stdout=io.StringIO())
    assert (study.participants.count(), Erasure.objects.get().code) == (1, person.code)
    assert AuditEvent.objects.filter(action="participant.erase").count() == 1


@pytest.mark.parametrize(
    ("content", "survives"),
    [
        ("participant,site,text\nID-TWO,North,More.\n", True),
        ("participant,site,age,text\nID-TWO,North,3,More.\nID-THREE,North,old,More.\n", True),
        ("participant,site,text\nID-ONE,South,A namesake.\n", True),
        ("participant,site,text\nid one,North,More.\n", False),
        ("participant,site,age,text\nID-TWO,North,3,More.\nID-ONE,North,old,More.\n", False),
    ],
)
def test_a_waiting_upload_is_stopped_only_if_it_holds_the_person(study, person, content, survives):
    waiting = factories.start_import(study, content)
    erasure.erase(person, OPERATOR)
    runner.work()
    waiting.refresh_from_db()
    assert waiting.published == survives


def test_the_persons_names_leave_the_comments(study):
    rows = factories.narrative_rows()
    for row in rows:
        row["name"] = "Will Quarrington" if row["participant"] == rows[0]["participant"] else ""
    rows[0]["text"] += ". My sister Perpetua came."
    factories.upload(study, rows)
    text = f"Will Quarrington ({rows[0]['participant']}) will miss Perpetua. Ask QUARRINGTON about the ladder."
    comment = factories.run(study).comments.create(user=member(study, "analyst"), text=text)
    erasure.erase(study.participants.order_by("pk").first(), OPERATOR)
    comment.refresh_from_db()
    assert comment.text == "[erased] ([erased]) will miss [erased]. Ask [erased] about the ladder."


def test_erasing_again_shows_the_certificate_and_it_downloads(client, study, person, confirmed):
    confirmed()
    address = reverse("erase_participant", args=[study.slug, person.code])
    first, second = (client.post(address, {"code": person.code}, follow=True) for _ in range(2))
    assert (second.status_code, second.redirect_chain) == (200, first.redirect_chain)
    download = client.get(f"{first.redirect_chain[-1][0]}download/")
    assert (person.code in download.text, "attachment" in download["Content-Disposition"]) == (True, True)
