"""A master sheet that is corrected and sent again, and uploads that are undone."""

import io
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from accounts.audit import OPERATOR
from jobs import queue, runner
from loquela.api import tokens
from modeling.runs import selection
from studies import consent, erasure
from studies.corrections.typos import is_typo
from studies.exports import own_data
from studies.formats.values.mapping import Mapping
from studies.forms.records import SampleForm
from studies.forms.visits import VisitForm
from studies.importing import start, undoing
from studies.importing.options import Options
from studies.models import Participant, Recording, Sample, Visit
from studies.models.people import Statement
from studies.models.samples import SpareRecording, SpareText
from studies.participants import visits
from tests import factories
from tests.remains import decrypted_tables, stored_tables
from tests.studies.sheets import as_csv, changed, master, one_import, person, rejections, send, state, text, undo

pytestmark = pytest.mark.usefixtures("quick_redaction")

GOOD = master()
WRONG = changed(
    GOOD,
    row1={"text": "A wholly different marmalade text."},
    row2={"group": "Control", "age": 26},
    row3={"site": "Harbour", "story": "Gardem"},
    row4={"sex": "femal", "schooling": 2, "text": GOOD[3]["text"].replace(" ", " uh ", 1)},
)


def send_files(study, files, mapping=None, **options):
    named = [(name, io.BytesIO(each if isinstance(each, bytes) else each.encode())) for name, each in files.items()]
    chosen = Options(mapping or Mapping(), ["analysis"], may_add_names=True, **options)
    batch = start.start(study, None, named, chosen, OPERATOR)
    runner.work()
    batch.refresh_from_db()
    assert batch.job.error == ""
    return batch


def edit_text(sample, new):
    form = SampleForm({"text": new, "language": "en", "story": sample.story_id}, sample)
    assert form.is_valid()
    form.save()
    runner.work()


def test_changes_are_listed_and_left_out_unless_they_are_asked_for(study):
    send(study, WRONG)
    before, again = state(study), send(study, GOOD)
    assert sorted((each["participant"], each["field"]) for each in again.report["changes"]) == [
        ("001", "text"),
        ("002", "age"),
        ("002", "group"),
        ("003", "site"),
        ("003", "story"),
        ("004", "gender"),
        ("004", "schooling"),
        ("004", "text"),
    ]
    assert (len(rejections(again)), again.report["samples"], state(study)) == (8, 0, before)
    Sample.objects.update(review="approved")
    assert rejections(send(study, GOOD, replace=True)) == []
    assert [s.participant.local_id for s in Sample.objects.filter(review="pending").order_by("pk")] == ["001", "004"]
    assert state(study) == one_import(GOOD)


def test_some_changes_can_be_chosen(study):
    send(study, WRONG)
    keys = {each["field"]: each["key"] for each in send(study, GOOD).report["changes"]}
    send(study, GOOD, accepted=[keys["age"]])
    assert (person(study, "002").age, person(study, "002").group.name) == (62, "Control")


@pytest.mark.parametrize("replace", [False, True])
def test_undoing_the_first_upload_leaves_the_second_whole(study, replace):
    first = send(study, WRONG)
    send(study, GOOD, replace=replace)
    assert undoing.consequences(first).counts["samples"] == 0
    undo(first)
    assert (state(study), SpareText.objects.count()) == (one_import(GOOD), 0)


def test_undoing_a_correction_brings_back_the_old_text_with_its_review(study):
    send(study, WRONG)
    Sample.objects.update(review="approved")
    before = state(study)
    undo(send(study, GOOD, replace=True))
    assert (state(study), Sample.objects.filter(review="pending").count()) == (before, 0)


def test_a_cancelled_correction_changes_nothing(study):
    send(study, WRONG)
    before = state(study)
    batch = factories.start_import(study, as_csv([*GOOD, master(7)[6] | {"name": "garden"}]), replace=True)
    runner.execute(runner.claim())
    queue.cancel(batch.job)
    runner.work()
    assert (state(study), SpareText.objects.count(), Statement.objects.filter(batch=batch).count()) == (before, 0, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "again",
    [
        [row | {"date": f"2024-03-0{n}"} for n, row in enumerate(GOOD, start=1)],
        [row | {"id": row["id"].lstrip("0")} for row in GOOD],
        [row | {"visit": "Baseline"} for row in GOOD],
    ],
)
def test_a_new_column_or_lost_zeros_add_nobody(study, again):
    send(study, GOOD)
    batch = send(study, again)
    assert (batch.report["problems"], batch.report["samples"], state(study)) == ([], 0, one_import(again))


def test_a_change_does_not_slip_in_with_a_new_or_renamed_visit(study):
    send(study, GOOD)
    labelled = [row | {"visit": "Basline"} for row in changed(GOOD, row1={"group": "Control", "schooling": 1})]
    assert {each["field"] for each in send(study, labelled).report["changes"]} == {"group", "schooling"}
    assert state(study) == one_import([row | {"visit": "Basline"} for row in GOOD])
    right = [row | {"visit": "Baseline"} for row in labelled]
    send(study, right, replace=True)
    assert state(study) == one_import(right)


def test_a_text_that_was_corrected_by_hand_is_unchanged_when_the_file_catches_up(study):
    first = send(study, changed(GOOD, row1={"text": "Wrong words."}))
    edit_text(person(study, "001").samples.get(), GOOD[0]["text"])
    second = send(study, GOOD, replace=True)
    assert (second.report["repeats"], second.report["changes"]) == (6, [])
    undo(second)
    assert state(study) == one_import(GOOD)
    undo(first)
    assert state(study) == ({}, [[], [], [], []])


def test_posts_without_dates_are_corrected_one_by_one_and_new_ones_added(study):
    posts = [{"id": "1", "text": text(seed)} for seed in range(5)]
    send(study, posts)
    fixed = changed(posts, row2={"text": text(1) + " Indeed."}, row4={"text": "Another."})
    assert send(study, fixed, replace=True).report["applied"] == 2
    later = [{"id": "1", "text": text(seed)} for seed in (8, 9)]
    assert send(study, later).report["samples"] == 2
    assert state(study) == one_import(fixed + later)


def test_a_short_post_may_be_said_again_on_another_day(study):
    send(study, [{"id": 1, "date": "2024-01-01", "text": "Thanks."}, {"id": 1, "date": "2024-01-02", "text": "Hi."}])
    assert send(study, [{"id": 1, "date": "2024-02-01", "text": "Thanks."}]).report["samples"] == 1


def test_the_same_id_at_another_site_is_another_person_unless_more_is_the_same(study):
    send(study, GOOD[:1])
    assert send(study, changed(GOOD[:1], row1={"site": "Harbour", "text": text(99)})).report["participants"] == 1


def test_a_table_without_sites_finds_people_whose_ids_are_unique(study):
    send(study, GOOD)
    described = Mapping(participants=["table.csv"])
    assert rejections(send(study, [{"id": "1", "MMSE": 20}, {"id": "2", "MMSE": 21}], mapping=described)) == []
    assert person(study, "002").covariates["MMSE"] == 21
    (question,) = rejections(send(study, [{"id": "77", "text": "One."}, {"id": "78", "text": "Two."}]))
    assert "it names no site" in question


def test_a_table_without_texts_describes_people_only_if_the_study_knows_them(study):
    send(study, [{"id": f"P00{n}", "text": text(n)} for n in range(4)])
    labels = [{"id": f"P-00{n}", "group": ("AD", "Control")[n % 2]} for n in range(4)]
    assert rejections(send(study, labels)) == []
    assert sorted(study.participants.values_list("group__name", flat=True)) == ["AD", "AD", "Control", "Control"]
    (question,) = rejections(send(study, [{"id": f"Q{n}", "said": "Hello"} for n in range(4)]))
    assert 'no "text"' in question


def test_undoing_a_mistake_takes_its_names_and_its_redactions_with_it(study):
    send(study, GOOD)
    before, word = state(study), GOOD[0]["text"].split()[3]
    other = {"story": "Cookie", "MMSE": 20, "name": word}
    stranger = other | {"id": "900", "site": "Elsewhere", "group": "MCI", "text": text(90)}
    mistake = send(study, [GOOD[0] | other | {"text": text(91)}, stranger])
    assert state(study)[0]["Uplands", "1"][0][3] == [word]
    result = undoing.consequences(mistake)
    assert (result.counts["people"], result.counts["samples"]) == (1, 2)
    assert result.names == ["the site Elsewhere", "the group MCI", "the story Cookie", "the covariate MMSE"]
    undo(mistake)
    assert state(study) == before


def test_a_replaced_recording_comes_back_and_goes_with_its_person(study, django_capture_on_commit_callbacks):
    send_files(study, {"1.wav": b"first"})
    with django_capture_on_commit_callbacks(execute=True):
        second = send_files(study, {"1.wav": b"second"}, replace=True)
        assert Recording.objects.get().open().read() == b"second"
        undo(second)
    assert (Recording.objects.get().open().read(), SpareRecording.objects.count()) == (b"first", 0)
    with django_capture_on_commit_callbacks(execute=True):
        send_files(study, {"1.wav": b"third"})
        path = SpareRecording.objects.get().path
        erasure.erase(Participant.objects.get(), OPERATOR)
    assert not default_storage.exists(path)


def test_what_is_kept_for_undoing_is_encrypted_and_goes_with_an_erasure(study):
    send(study, changed(WRONG, row1={"id": "MRN-4417"}), name="MRN-4417 and others.csv")
    right = changed(GOOD, row1={"id": "MRN-4417"})
    second = send(study, right, replace=True)
    assert "marmalade" in str(decrypted_tables())
    assert "marmalade" not in str(stored_tables())
    (sample,) = own_data.export(person(study, "MRN-4417"), OPERATOR)["samples"]
    assert (sample["other versions of the text that are held"], "marmalade" in str(sample)) == (1, False)
    erasure.erase(person(study, "MRN-4417"), OPERATOR)
    undo(second)
    assert [word for word in ("marmalade", "mrn-4417") if word in str(decrypted_tables())] == []


def test_someone_who_moved_and_was_erased_stays_out_at_both_sites(study):
    send(study, WRONG)
    send(study, GOOD, replace=True)
    erasure.erase(person(study, "003"), OPERATOR)
    assert ["was erased" in each for each in rejections(send(study, WRONG[2:3]))] == [True]


def test_nothing_of_someone_who_withdrew_is_replaced(study):
    send(study, WRONG)
    consent.withdraw(person(study, "001"), OPERATOR)
    assert ["has withdrawn" in each for each in rejections(send(study, GOOD, replace=True))] == [True]
    assert "marmalade" in person(study, "001").samples.get().original


def test_a_mistyped_group_is_a_question_even_where_groups_may_be_added(study):
    (question,) = rejections(send(study, changed(master(8), row8={"group": "Contrl"})))
    assert ('"Contrl" looks like a slip for "Control"' in question, study.groups.count()) == (True, 2)
    meant = Mapping(values={"group": {"Contrl": "Contrl"}})
    assert rejections(send(study, changed(master(8), row8={"group": "Contrl"}), mapping=meant)) == []
    assert (rejections(send(study, master(8), replace=True)), study.groups.count()) == ([], 2)


def test_a_slip_is_told_from_another_name():
    slips = [("Contrl", "Control"), ("Campinsa", "Campinas"), ("femal", "female"), ("Follow-up", "Followup")]
    others = [("SLI-A", "SLI-B"), ("svPPA", "lvPPA"), ("Typical", "Atypical"), ("Site 1", "Site 2"), ("MCI+", "MCI-")]
    others += [("GroupA", "GroupB"), ("male", "female"), ("Bipolar I", "Bipolar II"), ("Day -1", "Day 1")]
    assert [is_typo(*pair) for pair in slips + others] == [True] * len(slips) + [False] * len(others)


def corpus():
    files = {f"{'SLI' if n < 4 else 'TD'}/{n}.txt": text(n) for n in range(8)}
    groups = ["SLI-A", "SLI-A", "SLI-B", "SLI-B", "TD", "TD", "TD", "TD"]
    return files | {"sheet.csv": as_csv([{"id": n, "group": group} for n, group in enumerate(groups)])}


def test_a_layout_that_was_given_outranks_a_sheet_that_was_found(study):
    batch = send_files(study, corpus(), Mapping(layout="{group}/{participant}"))
    assert (rejections(batch), batch.report["groups"]) == ([], {"SLI": 4, "TD": 4})


def test_a_conflict_is_one_question_and_no_group_is_lost_unasked(study):
    both = Mapping(layout="{group}/{participant}", participants=["sheet.csv"])
    stop, question = rejections(send_files(study, corpus(), both))
    assert ('everyone in the group "SLI"' in stop, Participant.objects.count()) == (True, 0)
    assert '"SLI" by their samples\' files or folders, and "SLI-A" or "SLI-B" by sheet.csv' in question
    assert send_files(study, corpus(), both, partial=True).report["groups"] == {"TD": 4}
    assert send_files(study, corpus(), both, groups_from="table").report["groups"] == {"SLI-A": 2, "SLI-B": 2}


def test_an_import_that_would_lose_most_rows_stores_nothing(study):
    rows = [row | {"text": ""} for row in master(14)[:11]] + master(14)[11:]
    assert ("11 of 14 rows" in rejections(send(study, rows))[0], Sample.objects.count()) == (True, 0)


def course(labels, dated=True):
    return [
        {
            "id": n,
            "group": "MCI",
            "visit": label,
            "date": f"2024-0{month}-01" if dated else "",
            "text": text((n + 1) * 10 + month),
        }
        for n in range(2)
        for month, label in enumerate(labels, start=1)
    ]


@pytest.mark.parametrize(
    "labels", [["Intake", "Week 2", "Discharge", "3 months"], ["Pre-treatment", "Post-treatment", "3-month follow-up"]]
)
def test_visits_follow_their_dates_also_for_people_without_dates(study, labels):
    send(study, course(labels) + [row | {"id": 7} for row in course(labels, dated=False)[: len(labels)]])
    assert visits.labels(study) == labels
    assert [visit.label for visit in visits.in_order(person(study, "7").visits.all())] == labels


def test_redcaps_arms_are_one_visit_with_that_of_a_files_name(study):
    table = "id,visit,MMSE\n1,baseline_arm_1,20\n2,baseline_arm_2,30\n"
    files = {"1_baseline.txt": text(1), "2_Baseline.txt": text(2), "people.csv": table}
    send_files(study, files, Mapping(layout="{participant}_{visit}"))
    assert [(v.label, v.covariates, v.samples.count()) for v in Visit.objects.order_by("pk")] == [
        ("baseline", {"MMSE": 20}, 1),
        ("baseline", {"MMSE": 30}, 1),
    ]


def test_the_group_at_the_first_visit_is_the_participants_group(study):
    send(study, [*course(["Baseline", "Year 1"]), {"id": 5, "group": "AD", "visit": "Baseline", "text": text(5)}])
    baseline = person(study, "0").visits.get(label="Baseline")
    form = VisitForm({"label": "Baseline", "date": "2024-01-01", "group": study.groups.get(name="AD").pk}, baseline)
    assert form.is_valid()
    form.save()
    details, at_visits, _ = state(study)[0]["Main site", ""]
    assert (details[0], at_visits["baseline"][1], at_visits["year 1"][1]) == ("AD", "AD", "MCI")


def test_a_screening_visit_without_samples_leaves_everyone_in_the_analysis(study):
    send(study, [row | {"visit": "baseline", "date": "2024-02-01"} for row in GOOD])
    screening = [{"id": row["id"], "visit": "screening", "date": "2024-01-01", "PHQ9": 11} for row in GOOD]
    assert rejections(send(study, screening)) == []
    chosen = selection.included(selection.select(study, factories.config(study, "tfidf")))
    assert (visits.labels(study), len(chosen)) == (["screening", "baseline"], 6)


@pytest.mark.slow
def test_the_api_replaces_only_when_asked(client, study):
    send(study, WRONG)
    headers = {"Authorization": f"Bearer {tokens.issue(factories.member(study, 'contributor'), 'test', 1)}"}
    for replace in (False, True):
        data = {"files": SimpleUploadedFile("good.csv", as_csv(GOOD).encode()), "replace": replace}
        client.post(reverse("api:upload", args=["pilot"]), data, headers=headers)
        runner.work()
        url = reverse("api:follow_import", args=["pilot", study.imports.latest("pk").pk])
        assert [each["applied"] for each in client.get(url, headers=headers).json()["report"]["changes"]] == [
            replace
        ] * 8
    assert state(study) == one_import(GOOD)


@pytest.mark.slow
@pytest.mark.parametrize("undone", [0, 1])
def test_either_of_two_uploads_of_the_first_release_can_be_undone_without_loss(study, undone):
    batches = send(study, GOOD), send(study, GOOD)
    Statement.objects.all().delete()
    for batch in batches:
        batch.changes = {name: batch.changes[name] for name in ("people", "covariates")} | {"visits": []}
        batch.save()
    import_module("studies.migrations.0007_state_earlier_imports").state(apps, None)
    import_module("studies.migrations.0011_mark_vague_statements").mark(apps, None)
    undo(batches[undone])
    assert state(study) == one_import(GOOD)
