import datetime

import pytest
from django.apps import apps
from django.db import connection, models, transaction
from django.db.migrations.state import ModelState, ProjectState
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from accounts.audit import OPERATOR
from studies import consent, erasure
from studies.models import ConsentEvent, Sample
from studies.participants import sealing
from studies.storage import page_cache, revision
from studies.storage.page_cache import cached_until_write
from tests import factories

TABLE = "participant,site,group,text\n" + "".join(f"{n},{'NS'[n % 3 == 0]},Patient,Hello there.\n" for n in range(6))


@pytest.fixture
def people(study):
    factories.upload(study, TABLE)
    return list(study.participants.order_by("pk"))


def test_a_result_is_worked_out_once_while_nothing_changes(study, people, django_assert_num_queries):
    assert page_cache.count(consent.permitted(study)) == 6
    usable = consent.permitted(study)
    with django_assert_num_queries(1):  # for the revision
        assert page_cache.count(usable) == 6


@pytest.mark.parametrize(
    "change",
    [
        lambda person: consent.withdraw(person, OPERATOR),
        lambda person: erasure.erase(person, OPERATOR),
        lambda person: sealing.seal(person.study, [person.pk], OPERATOR),
        lambda person: person.consent_events.update(action="refused"),
        lambda person: connection.cursor().execute(
            f"DELETE FROM {ConsentEvent._meta.db_table} WHERE participant_id = %s", [person.pk]
        ),
    ],
)
def test_any_change_shows_at_once(study, people, change):
    usable = consent.permitted(study).exclude(pk__in=sealing.sealed(study))
    assert page_cache.count(usable) == 6
    change(people[0])
    assert page_cache.count(usable) == 5


def test_what_was_seen_in_a_transaction_that_is_rolled_back_is_never_shown(study, people):
    with transaction.atomic():
        study.participants.filter(pk=people[0].pk).update(gender="other")
        assert page_cache.distinct(study.participants.all(), "gender") == ["", "other"]
        transaction.set_rollback(True)
    study.participants.filter(pk=people[0].pk).update(gender="female")
    assert page_cache.distinct(study.participants.all(), "gender") == ["", "female"]


def test_consent_that_expires_overnight_is_not_remembered(study, people, monkeypatch):
    today, held = timezone.localdate(), cached_until_write(1)(lambda: consent.permitted(study).count())
    people[0].consent_events.update(expires=today)
    assert held() == 6
    before = revision.current()
    monkeypatch.setattr(timezone, "localdate", lambda: today + datetime.timedelta(1))
    assert (held(), revision.current()) == (5, before)


def test_readers_with_other_rights_do_not_share_a_result(client, study, people):
    users = [factories.member(study, "contributor", site=study.sites.get(name=name)) for name in "NS"]
    shown = []
    for user in users:
        client.force_login(user)
        page = client.get(reverse("participants", args=[study.slug])).text
        shown.append(sum(person.code in page for person in people))
    assert shown == [4, 2]


def test_a_change_in_one_study_costs_another_nothing(client, study, people):
    other = factories.study("Other")
    factories.upload(other, TABLE)
    client.force_login(factories.member(study, "administrator"))

    def queries():
        with CaptureQueriesContext(connection) as made:
            client.get(study.get_absolute_url())
        return len(made)

    first, warm = queries(), queries()
    factories.upload(other, "participant,site,group,text\n9,N,Patient,Good day.\n")
    erasure.erase(other.participants.first(), OPERATOR)
    assert queries() == warm < first
    Sample.objects.filter(participant=people[0]).update(language="es")
    assert queries() > warm


def test_a_new_table_is_watched_for_its_own_study(transactional_db, study, people):
    state = ProjectState.from_apps(apps)
    fields = [
        ("id", models.AutoField(primary_key=True)),
        ("sample", models.ForeignKey("studies.Sample", models.CASCADE)),
    ]
    state.add_model(ModelState("features", "Note", fields))
    note = state.apps.get_model("features.Note")
    with connection.schema_editor() as editor:
        editor.create_model(note)
    try:
        revision.install("default", state.apps)
        for write in (lambda: note.objects.create(sample_id=people[0].samples.get().pk), note.objects.all().delete):
            before = revision.current()
            write()
            assert [pk for pk, number in revision.current().items() if number != before.get(pk)] == [study.pk]
    finally:
        with connection.schema_editor() as editor:
            editor.delete_model(note)
        revision.install("default")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite keeps one row for a study")
def test_tidying_the_marks_of_ended_connections_changes_no_revision(db):
    connection.cursor().execute(f"INSERT INTO {revision.TABLE} VALUES (7, -1, 5), (7, -2, 6)")
    before = revision.current()
    revision.tidy()
    assert revision.current() == before
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT COUNT(*) FROM {revision.TABLE} WHERE writer < 0")
        assert cursor.fetchone() == (0,)
