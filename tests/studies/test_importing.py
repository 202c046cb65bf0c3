import pytest
from django.core.files.storage import default_storage

from jobs import queue, runner
from studies import consent, founding
from studies.models import Participant, Sample, Upload
from tests import factories
from tests.factories import upload

CLEAN = "participant,group,gender,age,story,text\n007,AD,F,71.5,Walk,We went out.\n8,control,M,64,Walk,Él se quedó.\n"


def stored(study):
    return [
        (s.participant.local_id, s.participant.group.name, s.participant.gender, s.participant.age, s.original)
        for s in Sample.objects.published().filter(participant__study=study).order_by("pk")
    ]


def problems(batch):
    return [(problem["line"], problem["message"]) for problem in batch.report["problems"]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("71.5", "71,5").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "\ufeffPilot export\n\n" + CLEAN.replace("\n", "\r\n,,,,,\r\n"),
        CLEAN.replace("participant,group,gender", " Subject ID ,DIAGNOSIS,Sex").replace(",F,", ",Mujer,"),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_files_study(study, content):
    assert problems(upload(study, content)) == []
    assert stored(study) == [
        ("007", "AD", "female", 71.5, "We went out."),
        ("8", "control", "male", 64, "Él se quedó."),
    ]


def test_a_missing_column_is_named(study):
    ((line, message),) = problems(upload(study, "participant,group\n1,AD\n"))
    assert (line, '"text"' in message) == (1, True)


def test_bad_rows_are_all_listed_and_the_rest_is_published(study):
    batch = upload(study, CLEAN + "9,AD,F,70,Walk,\n10,AD,F,70,Walk,Hello, you.\n,AD,F,70,Walk,Hello.\n")
    assert [line for line, _ in problems(batch)] == [4, 5, 6]
    assert "text is empty" in problems(batch)[0][1]
    assert len(stored(study)) == 2


def test_a_participant_in_two_groups_is_rejected_in_both(study):
    batch = upload(study, CLEAN + "007,control,F,71.5,Party,Hello.\n")
    assert [line for line, message in problems(batch) if "two groups" in message] == [2, 4]
    assert [row[0] for row in stored(study)] == ["8"]


def test_a_later_upload_moves_a_participant_to_another_group_only_when_asked(study):
    upload(study, CLEAN)
    moved = CLEAN.replace("007,AD", "007,control")
    assert 'is "AD" in the study and "control" here' in problems(upload(study, moved))[0][1]
    assert [row[1] for row in stored(study)] == ["AD", "control"]
    assert problems(upload(study, moved, replace=True)) == []
    assert [row[1] for row in stored(study)] == ["control", "control"]


def test_a_mistyped_group_is_rejected_where_the_study_has_named_its_groups(study):
    founding.add_group(study, "Control")
    batch = upload(study, "participant,group,text\n1,CONTROL,Hello.\n2,Contrl,Hello.\n", may_add_names=False)
    assert [line for line, message in problems(batch) if '"Contrl" is not one of' in message] == [3]
    assert [row[1] for row in stored(study)] == ["Control"]


def test_repeating_an_import_adds_nothing(study):
    upload(study, CLEAN)
    again = upload(study, CLEAN)
    assert (again.report["samples"], again.report["repeats"], len(stored(study))) == (0, 2, 2)


def test_the_same_id_at_two_sites_is_two_people(study):
    assert upload(study, "participant,site,text\n1,A,Hello.\n1,B,Hello.\n").report["participants"] == 2


def test_an_import_is_invisible_until_published_and_leaves_nothing_when_interrupted(
    study, django_capture_on_commit_callbacks
):
    batch = factories.start_import(study, CLEAN)
    path = batch.uploads.get().path
    runner.execute(runner.claim())
    assert (Sample.objects.count(), Sample.objects.published().count(), consent.permitted(study).count()) == (2, 0, 0)
    with django_capture_on_commit_callbacks(execute=True):
        queue.cancel(batch.job)
        runner.work()
    assert not any(rows.exists() for rows in (Participant.objects, Upload.objects, study.groups, study.sites))
    assert not default_storage.exists(path)


def test_other_columns_become_typed_covariates_at_the_level_where_they_vary(study):
    upload(study, "participant,years,hand,minutes,text\n1,12,left,3,Hello.\n1,12,left,4,Goodbye.\n")
    assert Participant.objects.get().covariates == {"years": 12.0, "hand": "left"}
    assert [sample.covariates for sample in Sample.objects.order_by("pk")] == [{"minutes": 3.0}, {"minutes": 4.0}]


def test_a_later_upload_does_not_undo_a_withdrawal(study):
    upload(study, CLEAN)
    consent.withdraw(Participant.objects.order_by("pk").first(), None)
    upload(study, CLEAN.replace("Walk", "Party"))
    assert [person.local_id for person in consent.permitted(study)] == ["8"]


def test_without_recorded_consent_nobody_may_be_used(study):
    upload(study, CLEAN, consent=())
    assert not consent.permitted(study).exists()
    upload(study, CLEAN)
    assert (consent.permitted(study).count(), consent.permitted(study, "analysis", "voice").count()) == (2, 0)
