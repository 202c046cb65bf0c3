"""What says who the participants are: their tables, REDCap exports, label files and folders."""

import pytest

from studies.formats import limits
from tests.studies.formats.files import DICTIONARY, erisk, read, workbook, zipped

TIMELINES = {"subject1.xml": erisk("subject1", "A."), "subject2.xml": erisk("subject2", "B.")}


def groups(records):
    return {record.participant: record.group for record in records if record.group}


@pytest.mark.parametrize(
    "content",
    [
        '"subject1","1"\r\n"subject2","0"\r\n',
        "subject1 1.0\nsubject2 0.0\n",
        "subject1;1;\nsubject2;0;\n;;\n",
        "# golden truth\nsubject1\t1\nsubject2\t0\n",
        "nick,risk\nsubject1,1\nsubject2,0\n",
        "Labels of the test set\n\nsubject1 1\nsubject2 0\n",
    ],
)
def test_label_files_as_they_are_saved_again(content):
    records, problems = read(TIMELINES | {"labels.txt": content})
    assert (groups(records), [p for p in problems if not p.notice]) == ({"subject1": "1", "subject2": "0"}, [])


def test_labels_may_be_words_but_a_column_with_a_header_is_not_taken_for_them():
    assert groups(read(TIMELINES | {"l.csv": "subject1,depressed\nsubject2,control\n"})[0])["subject1"] == "depressed"
    (row, _), _ = read({"p.csv": "id,children\nP1,1\n", "P1.txt": "Hi."}, participants=["p.csv"])
    assert (row.group, row.covariates) == ("", {"children": "1"})


def test_what_pan_withholds_and_its_trait_scores_are_no_group():
    (row,), _ = read({"truth.txt": "ab1:::F:::XX-XX:::0:::0.1\n"}, participants=["truth.txt"])
    assert (row.gender, row.group, row.covariates) == ("female", "", {"truth 4": "0", "truth 5": "0.1"})


@pytest.mark.parametrize(
    ("beside", "values", "expected"),
    [
        ({}, {}, {"s1": "1", "s2": "0"}),
        ({"truth.txt": "s3 1\n"}, {"1": "risk"}, {"s1": "risk", "s2": "0", "s3": "risk"}),
        ({"p.csv": "id,group\ns1,depressed\n"}, {}, {"s1": "depressed"}),
    ],
)
def test_erisks_folders_label_their_subjects_unless_a_table_uses_other_labels(beside, values, expected):
    files = {
        "positive_examples_anonymous_chunks/chunk_1/s1_1.xml": erisk("s1", "A."),
        "negative_examples_anonymous_chunks/chunk_1/s2_1.xml": erisk("s2", "B."),
    }
    records, problems = read(files | beside, values={"group": values})
    assert (groups(records), problems) == (expected, [])


def test_timelines_in_folders_of_other_names_take_their_groups_from_those():
    records, _ = read({f"c/./{folder}/{name}": TIMELINES[name] for folder, name in zip("AB", TIMELINES, strict=True)})
    assert groups(records) == {"subject1": "A", "subject2": "B"}


@pytest.mark.parametrize(
    "files",
    [
        {"AD/./1.txt": "Hi.", "Controls/./2.txt": "Hi."},
        {"AD.zip": zipped({"1.txt": "Hi."}), "Controls.zip": zipped({"Controls/2.txt": "Hi."})},
        {"AD.csv": "id,text\n1,Hi.\n", "Controls.csv": "id,text\n2,Hi.\n"},
        {"all.xlsx": workbook(AD=[["id", "text"], [1, "Hi."]], Controls=[["id", "text"], [2, "Hi."]])},
        {
            "1.txt": "Hi.",
            "2.txt": "Hi.",
            "p.xlsx": workbook(AD=[["id", "age"], [1, 70]], Controls=[["id", "age"], [2, 71]]),
        },
    ],
    ids=["folders", "zips", "tables", "sheets", "sheets of participants"],
)
def test_each_group_may_come_in_a_folder_a_file_or_a_sheet_of_its_own(files):
    records, problems = read(files)
    assert groups(records) == {"1": "AD", "2": "control"}
    assert [problem.notice for problem in problems] == [True]


def test_folders_and_sheets_that_are_not_groups_give_none():
    sheets = workbook(Stories=[["id", "text"], [1, "Hi."]], Posts=[["id", "text"], [2, "Hi."]])
    assert groups(read({"all.xlsx": sheets})[0]) == {}
    assert groups(read({"batch1/./1.txt": "Hi.", "batch2/./2.txt": "Hi."})[0]) == {}
    assert groups(read({"North/./AD/1.txt": "Hi.", "South/./MCI/2.txt": "Hi."})[0]) == {"1": "AD", "2": "MCI"}


def test_folders_in_the_plural_name_groups_in_the_singular():
    folders = ["PDs", "Controls", "ALS", "Psychosis", "AD patients", "Controles", "TDs"]
    files = {f"{folder}/{number}.txt": "Hi." for number, folder in enumerate(folders)}
    records, _ = read(files, layout="{group}/{participant}", values={"group": {"TDs": "TDs"}})
    assert list(groups(records).values()) == ["PD", "control", "ALS", "Psychosis", "AD patient", "control", "TDs"]


@pytest.mark.parametrize(
    "export",
    [
        "NR,Redcap Event Name,Redcap Repeat Instance,Q1,Q2,A Complete,B Complete\n5,base,2,0,Ines,2,2\n",
        "Number,Event Name,Repeat Instance,Sex,Carer,Complete?,Complete?\n5,base,2,Female,Ines,Complete,Complete\n",
    ],
    ids=["other case", "labels"],
)
def test_a_redcap_export_meets_its_dictionary_by_names_or_labels(export):
    (row,), problems = read({"data.csv": export, "dictionary.csv": DICTIONARY})
    assert (row.participant, row.visit, row.gender, row.names) == ("5", "base 2", "female", ["Ines"])
    assert (row.covariates, problems) == ({}, [])


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("folder", "people", "first"),
    [
        ("simple", 5, {"participant": "1", "gender": "female", "age": 11}),
        ("dag", 3, {"participant": "331-1", "site": "daga", "names": ["aa", "AA"]}),
        ("longitudinal", 3, {"participant": "100", "gender": "male", "visit": "enrollment"}),
        ("repeating-instruments", 2, {"participant": "1", "gender": "female", "age": 8.9}),
        ("checkboxes-1", 4, {"participant": "1", "visit": ""}),
    ],
)
def test_redcaps_own_exports_give_their_people_and_no_identifier_as_a_covariate(corpora, folder, people, first):
    records, problems = read({p.name: p.read_bytes() for p in (corpora / "formats" / "redcap" / folder).iterdir()})
    assert (len({record.participant for record in records}), [p for p in problems if not p.notice]) == (people, [])
    assert {name: getattr(records[0], name) for name in first} == first
    kept = {name for record in records for name in record.covariates}
    assert not kept & {"first_name", "name_first", "email", "dob", "telephone", "telephone_1", "address", "comments"}


def test_a_table_that_names_transcripts_describes_them_and_the_names_are_no_text():
    table = "id,story,transcript\nP1,Walk,a/take.txt\nP2,Party,b\\take.txt\nP3,Walk,gone.txt\n"
    records, _ = read({"list.csv": table, "c/a/take.txt": "One.", "c/b/take.txt": "Two."})
    samples = [(record.participant, record.story, record.text) for record in records if record.text]
    assert samples == [("P1", "Walk", "One."), ("P2", "Party", "Two.")]
    assert [record.line for record in records if record.notices] == [4]


@pytest.mark.parametrize(("cell", "file"), [("P1", "P1.txt"), ("P1.txt", "P1.txt")])
def test_a_column_of_file_names_stands_in_for_the_id(cell, file):
    records, problems = read({"p.csv": f"File name,Study group\n{cell},AD\n", file: "Hi."})
    assert (groups(records), problems) == ({"P1": "AD"}, [])


def test_a_table_that_is_said_to_describe_participants_gives_no_samples():
    (row,), (notice,) = read({"p.csv": "id,response\n1,partial\n"}, participants=["p.csv"])
    assert (row.text, row.covariates, '"response"' in notice.message) == ("", {}, True)


def test_units_totals_and_a_codebook_are_not_people():
    people = [["id", "age"], ["", "years"], [1, 70], ["Mean", 70]]
    book = workbook(people=people, Codebook=[["id", "the site's own"], ["age", "in years"]])
    records, problems = read({"p.xlsx": book}, participants=["p.xlsx"])
    assert [record.participant for record in records] == ["1"]
    assert [(problem.line, problem.notice) for problem in problems] == [(None, True), (2, True), (4, True)]


def test_participants_tables_share_one_limit(monkeypatch):
    monkeypatch.setattr(limits, "PARTICIPANT_VALUES", limits.VALUES_OF_A_ROW + 1)
    files = {"a.csv": "id,score\n1,5\n", "1.txt": "Hi."}
    assert read(files)[1] == []
    records, (problem,) = read(files | {"b.csv": "id,score\n2,5\n"})
    assert (records, "values in all" in problem.message) == ([], True)
