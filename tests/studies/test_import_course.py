"""Imports of several files: joining them, previewing, completing and undoing."""

import errno
import io
from datetime import timedelta

import pytest
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from accounts.audit import OPERATOR
from jobs import runner
from studies import consent, erasure, founding
from studies.consent import consent_table
from studies.formats.values.mapping import Mapping
from studies.importing import ending, folders, plans, start
from studies.importing.options import Options
from studies.importing.surveying import arrivals
from studies.models import Import, Participant, Recording, Sample, Upload, Visit
from tests import factories
from tests.factories import member
from tests.studies.formats.files import CHAT_HEADER, TRANSCRIPTS, as_bytes, workbook
from tests.studies.sheets import undo

LONG = "The two of them walked to the river in the morning and then they sat on the bank for a while and had some tea."


def bring(study, files, consent=("analysis",), **mapping):
    named = [(name, io.BytesIO(as_bytes(content))) for name, content in files.items()]
    batch = start.start(study, None, named, Options(Mapping(**mapping), list(consent), may_add_names=True), OPERATOR)
    runner.work()
    batch.refresh_from_db()
    assert batch.job.error == ""
    return batch


def messages(batch):
    return [problem["message"] for problem in batch.report["problems"]]


def people():
    return {person.local_id: person for person in Participant.objects.published()}


def test_a_participants_table_joins_files_and_their_ids_do_not_outlast_the_import(study):
    table = "id,site,sex,dob,date,name\n7,North,F,1950-06-01,2020-12-01,Perpetua Vane\n8,South,M,,,\n9,South,M,,,\n"
    files = {"AD/007.txt": "I am Perpetua.", "HC/8.txt": "We stayed.", "people.csv": table}
    batch = bring(study, files, layout="{group}/{participant}")
    found = {key: (p.site.name, p.group.name, p.gender, p.age) for key, p in people().items()}
    assert found == {"007": ("North", "AD", "female", 70.5), "8": ("South", "HC", "male", None)}
    assert "Perpetua" not in Sample.objects.order_by("pk").first().redacted
    assert ["has no sample" in message for message in messages(batch)] == [True]
    assert ("007" in str([batch.report, batch.options]), Upload.objects.count()) == (False, 0)


def test_one_file_name_under_two_groups_is_a_conflict(study):
    batch = bring(study, {"AD/1.txt": "One.", "HC/1.txt": "Two.", "HC/2.txt": "Three."}, layout="{group}/{participant}")
    assert (list(people()), ["two groups" in message for message in messages(batch)]) == (["2"], [True, True])


def test_visits_keep_their_own_group_age_and_scores_with_or_without_a_sample(study):
    table = "id,visit,group,age,MMSE\n1,year 2,AD,72,21\n1,baseline,MCI,70,27\n2,baseline,MCI,66,999\n"
    table += "3,baseline,MCI,60,refused\n4,baseline,MCI,61,NA\n"
    batch = bring(study, {f"{n}.txt": "We went out." for n in "1234"} | {"visits.csv": table})
    first = people()["1"]
    visits = [(v.label, v.group and v.group.name, v.covariates, v.samples.count()) for v in first.visits.order_by("pk")]
    assert (first.group.name, first.age) == ("MCI", 70)
    assert visits == [
        ("baseline", None, {"MMSE": 27, "age at visit": 70}, 1),
        ("year 2", "AD", {"MMSE": 21, "age at visit": 72}, 0),
    ]
    assert [people()[n].visits.get().covariates for n in "234"] == [{}] * 3
    assert ["taken for a missing value" in message for message in messages(batch)] == [True, True]


def test_a_later_table_adds_a_follow_up_and_undoing_it_takes_back_only_that(study):
    bring(study, {"t.csv": "id,visit,group,MMSE,text\n1,baseline,MCI,27,Hello.\n"})
    later = bring(study, {"p.csv": "id,visit,group,sex,MMSE\n1,year 2,AD,F,21\n"}, participants=["p.csv"])
    assert (people()["1"].gender, Visit.objects.get(label="year 2").covariates) == ("female", {"MMSE": 21})
    assert (later.report["updated"], study.covariates.get().level) == (1, "visit")
    undo(later)
    assert (people()["1"].gender, Visit.objects.get().covariates, study.groups.get().name) == ("", {"MMSE": 27}, "MCI")


def test_a_name_that_a_later_table_gives_is_removed_from_earlier_texts(study):
    bring(study, {"1.txt": "They call me meadow at home."})
    assert "meadow" in Sample.objects.get().redacted
    bring(study, {"p.csv": "id,first name\n1,Meadow\n"}, participants=["p.csv"])
    assert "meadow" not in Sample.objects.get().redacted.lower()


def test_recordings_are_paired_also_with_a_transcript_that_came_earlier(study):
    bring(study, {"1.cha": TRANSCRIPTS["chat.cha"]})
    files = {"1.cha": TRANSCRIPTS["chat.cha"], "audio/1.wav": b"first", "2.wav": b"second"}
    later = bring(study, files)
    stored = [
        (s.participant.local_id, bool(s.original), s.recording.open().read()) for s in Sample.objects.order_by("pk")
    ]
    assert stored == [("1", True, b"first"), ("2", False, b"second")]
    again = bring(study, files)
    undo(later)
    assert (again.report["repeats"], Sample.objects.count(), Recording.objects.count()) == (2, 2, 2)
    undo(again)
    assert (Sample.objects.count(), Recording.objects.count()) == (1, 0)


def test_a_copied_text_gets_a_notice_and_another_language_a_question(study):
    spanish = (
        "El niño salió con su perro por la mañana y los dos fueron hasta el río, pero no había nadie en las casas."
    )
    batch = bring(study, {"1.txt": LONG, "2.txt": LONG.upper(), "3.txt": spanish})
    assert [(problem["file"], problem["notice"]) for problem in batch.report["problems"]] == [
        ("3.txt", False),
        ("2.txt", True),
    ]
    assert "already stands in the study" in messages(bring(study, {"4.txt": LONG}))[0]


def test_a_corrected_text_is_left_out_and_a_further_one_is_added(study):
    first = "id,story,date,text\n1,Walk,2021-03-25,We whent out.\n2,,,A post.\n"
    bring(study, {"t.csv": first})
    grown = bring(study, {"t.csv": first + "1,Party,2021-03-25,We ate.\n1,Walk,2022-03-25,Again.\n2,,,Another.\n"})
    assert (grown.report["samples"], messages(grown)) == (3, [])
    (problem,) = bring(study, {"t.csv": first.replace("whent", "went").replace("2,,,A post.", "")}).report["problems"]
    assert (problem["line"], '"whent" for "went"' in problem["message"], Sample.objects.count()) == (2, True, 5)


def test_a_row_that_is_repeated_in_a_later_batch_is_stored_once(study, monkeypatch):
    monkeypatch.setattr(plans, "MOST_SAMPLES", 40)
    monkeypatch.setattr(arrivals, "MOST_IN_MEMORY", 500)
    rows = "".join(f"{number % 3},Post {number}.\n" for number in (*range(70), 0))
    assert bring(study, {"t.csv": f"id,text\n{rows}"}).report["repeats"] == 1
    in_order = [f"Post {number}." for person in range(3) for number in range(person, 70, 3)]
    assert [sample.original for sample in Sample.objects.order_by("participant", "pk")] == in_order


def test_a_folder_joins_the_group_that_the_study_or_a_table_spells_otherwise(study):
    founding.add_group(study, "Controls")
    files = {"Controls/1.txt": "One.", "Patients/2.txt": "Two.", "p.csv": "id,group\n1,Control\n2,Patients\n"}
    assert bring(study, files, layout="{group}/{participant}").report["groups"] == {"Controls": 1, "Patients": 1}


def test_a_stray_period_makes_no_second_site_or_visit(study):
    study.sites.create(name="Acme Inc.", language="en")
    bring(study, {"t.csv": "id,site,visit,text\n1,North,base,A.\n1,North.,base.,B.\n2,Acme Inc.,base,C.\n"})
    assert sorted(Visit.objects.values_list("participant__site__name", "label")) == [
        ("Acme Inc.", "base"),
        ("North", "base"),
    ]


def test_ids_join_whatever_their_punctuation_and_leading_zeros(study):
    files = {"P_01.txt": "One.", "p2.txt": "Two.", "007.txt": "Three."}
    bring(study, files | {"p.csv": "id,group\nP-01,A\nP02,B\n"})
    bring(study, {"p.csv": "id,group\n7,C\n"}, participants=["p.csv"])
    assert {key: person.group.name for key, person in people().items()} == {"P_01": "A", "p2": "B", "007": "C"}


def test_a_consent_table_is_read_as_a_spreadsheet_leaves_it(study):
    bring(study, {"t.csv": "id,text\n007,One.\n8,Two.\n"})
    rows = [["Subject", "Visit date", "DateSigned", "Consent (Y/N)"], [7, "2020-01-01", "2024-03-25", "Withdrew."]]
    book = workbook(about=[["Pilot study"]], log=[*rows, ["8.0", "", "2024-03-25", "no"]])
    report = consent_table.record(study, study.participants.all(), "c.xlsx", io.BytesIO(book), "", OPERATOR)
    assert (report.problems, consent.permitted(study).count()) == ([], 0)
    assert people()["007"].consent_events.filter(action="withdrawn").first().date.year == 2024


def test_undoing_keeps_withdrawals_and_the_people_whom_later_imports_name(study):
    first = bring(study, {"t.csv": "id,group,sex,text\n1,A,F,One.\n2,A,F,Two.\n3,B,F,Three.\n"})
    second = bring(study, {"t.csv": "id,story,text\n1,Walk,More.\n"})
    consent.withdraw(people()["2"], OPERATOR)
    undo(first)
    assert {key: person.gender for key, person in people().items()} == {"1": "", "2": ""}
    assert ([s.original for s in Sample.objects.all()], consent.permitted(study).get().local_id) == (["More."], "1")
    undo(second)
    assert (list(people()), study.groups.count()) == (["2"], 0)
    bring(study, {"t.csv": "id,text\n2,Two.\n"})
    assert not consent.permitted(study).exists()


def test_an_erased_participant_is_rejected_without_being_named(study):
    files = {"P-417.txt": "Hello.", "t.csv": "id,text\nP-417,Again.\nP-2,Bye.\n"}
    first = bring(study, files)
    erasure.erase(people()["P-417"], OPERATOR)
    again = bring(study, files)
    assert (["was erased" in message for message in messages(again)], "417" in str(again.report)) == ([True] * 2, False)
    undo(first)
    assert (list(people()), Sample.objects.count()) == (["P-2"], 1)


class Visitor:
    def __init__(self, client, study):
        self.client = client
        client.force_login(member(study, "contributor"))

    def upload(self, name, content):
        file = SimpleUploadedFile(name, content.encode())
        self.url = self.client.post(reverse("imports", args=["pilot"]), {"uploads": file, "consent": "analysis"}).url
        return self.look()

    def look(self):
        runner.work()
        self.page = self.client.get(self.url)
        return self.page.text

    def answer(self, button="confirm", **answers):
        form = self.page.context["form"]
        data = form.initial | {field.name: answers[field.label] for field in form if field.label in answers}
        self.client.post(self.url, data | {"preview": self.page.context["batch"].job_id, button: ""})
        return self.look()


def test_nothing_is_imported_unseen_and_the_mapping_is_remembered(client, study):
    founding.add_group(study, "Control")
    visitor = Visitor(client, study)
    assert "there is no &quot;participant&quot;" in visitor.upload("t.csv", "nr,dx,sex,said\n1,HC,0,Hello.\n").lower()
    assert "is a code" in visitor.answer(nr="participant", said="text")
    assert "1 sample from 1 participant is ready" in visitor.answer(**{"0": "female", "HC": "Control"})
    assert not Participant.objects.exists()
    assert "1 sample from 1 participant was imported" in visitor.answer()
    assert "1 sample from 1 participant is ready" in visitor.upload("t.csv", "nr,dx,sex,said\n2,HC,0,Bye.\n")
    assert (people()["1"].gender, consent.permitted(study).get().group.name) == ("female", "Control")


def test_a_preview_that_nobody_confirms_expires_and_so_do_problems(client, study):
    visitor = Visitor(client, study)
    assert "Secret words" in visitor.upload("1.cha", CHAT_HEADER + "*CHI:\tSecret words .\n")
    done = factories.upload(study, "id,text\n1,Hello.\n2,\n")
    ending.expire()
    assert (Upload.objects.count(), len(Import.objects.get(pk=done.pk).report["problems"])) == (1, 1)
    Import.objects.update(created=timezone.now() - timedelta(days=31))
    ending.expire()
    assert "was not confirmed" in visitor.look()
    assert (Upload.objects.count(), [b.report.get("problems") for b in Import.objects.order_by("pk")]) == (
        0,
        [None, []],
    )


def test_only_the_uploader_or_an_administrator_may_undo(client, study):
    url = reverse("undo_import", args=["pilot", factories.upload(study, "id,text\n1,Hello.\n").pk])
    for role, status in (("contributor", 404), ("administrator", 302)):
        client.force_login(member(study, role))
        assert client.post(url).status_code == status
    runner.work()
    assert not Participant.objects.exists()


def test_the_template_can_be_filled_in_and_uploaded(client, study):
    client.force_login(member(study, "contributor"))
    header = client.get(reverse("import_template", args=["pilot"])).content
    assert bring(study, {"samples.csv": header + b"1,A,,F,40,,,Walk,,Hello.\n"}).report["samples"] == 1


@pytest.mark.corpus
@pytest.mark.slow
def test_cinderellas_folders_give_the_same_study_as_its_table(db, corpora):
    def stored(paths, tables):
        study = factories.study(language="pt")
        sources, mapping = folders.collect(paths, tables, Mapping())
        files = {source.path: source.open().read() for source in sources}
        assert bring(study, files, **vars(mapping)).report["rejected"] == 0
        samples = Sample.objects.filter(participant__study=study)
        facts = ("local_id", "group__name", "gender", "age", "covariates")
        return sorted(samples.values_list(*(f"participant__{fact}" for fact in facts), "story__name", "redacted"))

    root = corpora / "cinderella"
    from_folders = stored([root / "folders"], [root / "participants.csv"])
    assert (len(from_folders), from_folders) == (60, stored([root / "samples.csv"], []))


def test_a_full_file_store_is_named_on_the_upload_page(client, study, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(FileSystemStorage, "_save", full)
    client.force_login(factories.member(study, "contributor"))
    page = client.post(reverse("imports", args=[study.slug]), {"uploads": SimpleUploadedFile("t.csv", b"id,text")})
    assert ("No space left on device" in page.text, study.imports.count()) == (True, 0)
