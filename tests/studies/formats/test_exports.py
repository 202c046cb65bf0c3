"""Tables as survey tools, databases and statistics packages export them."""

import pandas as pd
import pyreadstat
import pytest

from tests.studies.formats.files import read

DICTIONARY = (
    "field_name,form_name,field_type,field_label,select_choices_or_calculations,identifier\nnr,a,text,Number,,\n"
    'dx,a,radio,Diagnosis,"0, Control | 1, AD",\nrace,a,radio,Race,"1, White | 2, Black | 3, Asian",\n'
    'p1,a,radio,Delusions,"1, Absent | 2, Minimal | 3, Mild | 7, Extreme | 99, Not assessed",\n'
    'school,a,checkbox,School,"1, North | 2, South",y\n'
)


def rows(table, *names, **mapping):
    records, problems = read(table if isinstance(table, dict) else {"t.csv": table}, **mapping)
    assert [problem for problem in problems if not problem.notice] == []
    return [tuple(getattr(record, name) for name in names) for record in records]


@pytest.mark.parametrize("ids", ['"{""ImportId"":""a""}",' * 5 + "x\n", ""], ids=["three rows", "two rows"])
def test_qualtrics_rows_below_the_header_are_nobody_and_its_questions_give_roles(ids):
    table = "RecipientLastName,LocationLatitude,Q1,Q2,Q3,Q4\n"
    table += f"Recipient Last Name,Location Latitude,Participant ID,Age,Hours of sleep,Your day\n{ids}"
    table += "Vane,41.3,P1,70,6,We left.\n"
    assert rows(table, "participant", "age", "covariates", "names", "text", columns={"Q4": "text"}) == [
        ("P1", 70, {"Q3": "6"}, ["Vane", "41.3"], "We left.")
    ]


@pytest.mark.parametrize(
    ("header", "cell"),
    [("Age (months)", "54"), ("age_mos", "54"), ("Edad en meses", "54"), ("age", "54 months"), ("Age (years)", "4.5")],
)
def test_ages_in_months(header, cell):
    assert rows(f"id,{header},text\n1,{cell},Hi.\n", "age") == [(4.5,)]


def test_redcaps_missing_codes_scales_arms_and_flagged_checkboxes():
    export = "nr,redcap_event_name,dx,race,p1,school___1,moca\n1,baseline_arm_1,1,2,7,1,NI\n"
    export += "2,baseline_arm_2,MSK,UNK,99,0,21\n"
    assert rows({"d.csv": DICTIONARY, "t.csv": export}, "visit", "group", "covariates") == [
        ("baseline", "AD", {"race": "Black", "p1": "7"}),
        ("baseline", "", {"moca": "21"}),
    ]
    labelled = "Number,Diagnosis,Delusions,Complete?\n1,Unknown (UNK),Mild,Complete\n"
    assert rows({"d.csv": DICTIONARY, "t.csv": labelled}, "group", "covariates") == [("", {"Delusions": "3"})]


def test_statas_missing_codes_and_ids_with_decimals():
    assert rows("id,mmse,text\n1.00,.a,Hi.\n", "participant", "covariates") == [("1", {})]


def test_minus_is_a_value_beside_plus_and_otherwise_missing():
    table = "id,group,apoe,hand,text\n1,+,-,-,A.\n2,-,+,left,B.\n"
    assert rows(table, "group", "covariates") == [("+", {"apoe": "-"}), ("-", {"apoe": "+", "hand": "left"})]


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_a_stray_quotation_mark_swallows_nobodys_row(separator):
    table = 'id|text\np1|"He left.\np2|She stayed.\np3|I am 5 foot 2"\np4|"Two\nlines."\n'.replace("|", separator)
    assert rows(table, "text") == [('"He left.',), ("She stayed.",), ('I am 5 foot 2"',), ("Two\nlines.",)]


def test_a_column_of_speakers_is_not_the_id_but_subjects_called_s1_and_s2_are():
    table = "patient,subject,elapsed,text\n" + "".join(f"AB1,S{n % 2 + 1},00:00:0{n},Turn {n}.\n" for n in range(4))
    (record,), _ = read({"t.csv": table}, speakers=["S2"])
    assert (record.participant, record.text, record.turns[1].start) == ("AB1", "Turn 1.\nTurn 3.", 1)
    stories = "subject,story,text\nS1,a,A.\nS2,a,B.\nS1,b,C.\nS2,b,D.\n"
    assert rows(stories, "participant") == [("S1",), ("S2",)] * 2


def test_names_that_take_turns_under_one_id_are_speakers():
    table = "id,name,text\n" + "p1,Ines,Well?\np1,Tom,We left.\n" * 2
    assert rows(table, "text", speakers=["Tom"]) == [("We left.\nWe left.",)]


def test_a_table_saved_as_text_without_an_id_is_not_somebodys_speech():
    records, (problem,) = read({"t.txt": '"key"\t"sex"\t"response"\n"x1"\t"F"\t"We left."\n'})
    assert (records, '"participant" column' in problem.message) == ([], True)


def test_posts_lose_their_entities_and_deleted_ones_are_left_out():
    table = "author,body\nfern,Fish &amp;amp; chips &gt; R&D<br>Yes\nfern,[removed]\n[deleted],I slept badly.\n"
    assert rows(table, "participant", "text") == [("fern", "Fish & chips > R&D\nYes")]


def test_liwcs_family_is_a_measure_and_a_number_of_a_family_is_kinship():
    assert rows("id,family,text\n1,0.85,A.\n2,0,B.\n", "family", "covariates")[0] == ("", {"family": "0.85"})
    assert rows("id,family,text\n1,12,A.\n2,12,B.\n", "family") == [("12",)] * 2


@pytest.mark.parametrize(("suffix", "write"), [(".sav", pyreadstat.write_sav), (".dta", pyreadstat.write_dta)])
def test_spss_and_stata_files_are_read_with_their_labels(tmp_path, suffix, write):
    table = pd.DataFrame(
        {"id": [1, 2], "v1": [1, 2], "dx": [1, 0], "mood": [5, 3], "mmse": [21.5, None], "text": "Sí."}
    )
    choices = {"v1": {1: "Female", 2: "Male"}, "dx": {0: "Control", 1: "AD"}, "mood": {1: "Very poor", 5: "Very good"}}
    write(table, path := tmp_path / f"t{suffix}", column_labels={"v1": "Sex"}, variable_value_labels=choices)
    assert rows({path.name: path.read_bytes()}, "participant", "gender", "group", "covariates", "text") == [
        ("1", "female", "AD", {"mood": "5", "mmse": "21.5"}, "Sí."),
        ("2", "male", "Control", {"mood": "3"}, "Sí."),
    ]
    assert "damaged" in read({path.name: path.read_bytes()[:200]})[1][0].message


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("mac_roman", "La niña subió al árbol y después cayó"),
        ("cp1252", "La niña subió al árbol y después cayó"),
        ("cp1252", "She didn’t go to the café that day"),
        ("cp1251", "Девочка залезла на дерево и потом упала"),
        ("utf-16-le", "La niña subió al árbol"),
    ],
)
def test_old_encodings(encoding, text):
    assert rows({"t.csv": f"participant,text\r\n1,{text}\r\n".encode(encoding)}, "text") == [(text,)]
