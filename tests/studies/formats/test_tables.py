from datetime import datetime

import pytest

from studies.formats import limits, values
from studies.formats.files import layouts
from studies.formats.files.layouts import Layout
from studies.formats.values import dates, languages
from tests.studies.formats.files import DICTIONARY, TABLE, ods, ods_cells, read, workbook, zipped

TEXT = 'Él dijo "no", y se quedó.'
HEADER = ["participant", "group", "gender", "age", "date", "score", "text"]
ROWS = [["007", "AD", "F", 71.5, datetime(2021, 3, 25), 12.5, "We went out."]]
ROWS += [[8, "control", "M", 64, datetime(2021, 4, 3), 1250, TEXT]]
SPANISH = "Estudio piloto;;\n\nSujeto;Diagnóstico;Sexo;Edad (años);Fecha;score;Transcripción\n"
SPANISH += f"007;AD;M;71,5;25/03/2021;12,5;We went out.\n;;;;;;\n8;control;H;64;03/04/2021;1.250;{TEXT}\n"


def facts(records):
    return [
        (r.participant, r.group, r.gender, r.age, r.date, values.number(r.covariates["score"]), r.text) for r in records
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": SPANISH.encode("cp1252")},
        {"t.txt": SPANISH.replace(";", "\t").replace("\n", "\r\n").encode("utf-16")},
        {"t.csv": TABLE.replace("\n8,control", "\n8.0,control.").replace("went out.", "went\xa0out.\0")},
        {"t.xlsx": workbook(data=[["Pilot"], [], HEADER, *ROWS])},
        {"t.zip": zipped({"export/t.csv": TABLE, "__MACOSX/export/._t.csv": "\0", "export/.DS_Store": "\0"})},
        {"t.xls": SPANISH.replace(";", "\t")},
        {"t.csv": workbook(data=[HEADER, *ROWS])},
    ],
    ids=["cp1252", "utf-16", "pasted", "xlsx", "zip", "text as xls", "xlsx as csv"],
)
def test_ordinary_files_give_the_clean_files_records(files):
    records, problems = read(files)
    assert (facts(records), problems) == (facts(read({"t.csv": TABLE})[0]), [])
    assert facts(records)[1] == ("8", "control", "male", 64, datetime(2021, 4, 3), 1250, TEXT)


@pytest.mark.parametrize(
    "typed", ["2021-03-25", "25.3.21", "3/25/2021", "25-MAR-2021", "March 25th, 2021", "25 de março de 2021", "44280"]
)
def test_dates_in_usual_spellings(typed):
    assert dates.read(typed, "") == datetime(2021, 3, 25)


@pytest.mark.parametrize(
    ("typed", "number"),
    [("(3.25)", -3.25), ("3,25-", -3.25), ("(1,234.5)", -1234.5), ("(-3)", None), ("3-5", None), ("(3", None)],
)
def test_negative_numbers_as_accounts_write_them(typed, number):
    assert values.number(typed) == number


def test_a_bracketed_number_follows_the_tables_decimal_mark():
    records, _ = read({"t.csv": 'id,change,text\n1,"(1,234)",A.\n2,2.5-,B.\n'})
    assert [values.number(record.covariates["change"]) for record in records] == [-1234, -2.5]


def test_a_cell_that_is_merged_downwards_holds_for_its_rows():
    rows = [[], ["", "id", "group", "text"], ["", 1, "AD", "A."], ["", None, None, "B."], ["", 2, None, "C."]]
    book = workbook(["B3:B4", "C3:C4"], data=[[cell or None for cell in row] for row in rows])
    assert [(r.participant, r.group) for r in read({"t.xlsx": book})[0]] == [("1", "AD"), ("1", "AD"), ("2", "")]


def test_a_merged_cell_of_an_ods_sheet_holds_for_its_rows():
    first = ods_cells("1", "A.").replace("office:", 'table:number-rows-spanned="2" office:', 1)
    book = ods((ods_cells("id", "text"), 1), (first, 1), (f"<table:covered-table-cell/>{ods_cells('B.')}", 1))
    assert [(record.participant, record.text) for record in read({"t.ods": book})[0]] == [("1", "A."), ("1", "B.")]


def test_an_ods_sheet_is_measured_by_its_filled_cells_before_it_is_loaded():
    rows = [(ods_cells("id", "text"), 1), (ods_cells("8", "Hi."), 1), (ods_cells(after=1024), 20_000)]
    assert read({"t.ods": ods(*rows)})[0][0].text == "Hi."
    records, (problem,) = read({"t.ods": ods(*rows, (ods_cells("stray", after=1000), 1))})
    assert (records, "stray cells" in problem.message) == ([], True)


def test_workbooks_share_one_limit(monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_CELLS", 30)
    book = workbook(data=[HEADER, *ROWS])
    assert read({"a.xlsx": book})[1] == []
    records, (problem,) = read({"a.xlsx": book, "b.xlsx": book})
    assert (records, "cells in all" in problem.message) == ([], True)


def test_what_is_ambiguous_is_asked_and_the_mapping_answers():
    files = {"t.csv": "id,sex,date,text\n1,0,2021-04-03,A.\n2,F,03/04/2021,B.\n"}
    records, problems = read(files)
    assert (records, [(problem.line, problem.question) for problem in problems]) == ([], [(2, True), (3, True)])
    records, _ = read(files, date_order="dmy", values={"gender": {"0": "female"}})
    assert [(record.gender, record.date.month) for record in records] == [("female", 4)] * 2


def test_an_unclosed_quote_costs_only_its_own_row():
    records, (problem,) = read({"t.csv": 'id,text\n1,"Never closed\n2,Plain.\n3,"Two\nlines."\n'})
    assert ([record.text for record in records], problem.line) == (["Plain.", "Two\nlines."], 2)


def test_identifiers_and_prose_are_never_covariates():
    table = f"id,Full name,contact,story told,hand,text\n1,Perpetua Vane,p@clinic.example,{'word ' * 30},left,Hi.\n"
    (record,), (notice,) = read({"t.csv": table})
    assert (record.names, record.covariates) == (["Perpetua Vane", "p@clinic.example"], {"hand": "left"})
    assert '"story told"' in notice.message


def test_rows_of_turns_are_gathered_into_samples_in_any_order():
    table = "id,speaker,text\n1,INV,Well?\n2,PAR,Two.\n1,PAR,One.\n2,INV,And?\n1,PAR,More.\n"
    assert {record.participant: record.text for record in read({"t.csv": table})[0]} == {
        "1": "One.\nMore.",
        "2": "Two.",
    }


def test_redcaps_dictionary_decodes_choices_and_flags_identifiers():
    export = "nr,redcap_event_name,redcap_data_access_group,q1,q2,mmse,a_complete\n"
    export += "5,base,north,0,Ines,29,2\n5,year_1,north,,,24,2\n"
    (first, second), problems = read({"data.csv": export, "dictionary.csv": DICTIONARY})
    assert (first.participant, first.site, first.gender, first.names, problems) == (
        "5",
        "north",
        "female",
        ["Ines"],
        [],
    )
    assert (second.visit, second.covariates) == ("year_1", {"mmse": "24"})


@pytest.mark.parametrize(
    ("paths", "layout"),
    [
        (["P1", "P2"], "{participant}"),
        (["sub_01", "sub_02"], "{participant}"),
        (["AD/1_Walk", "HC/2_Walk"], "{group}/**/{participant}_{story}"),
        (["SLI/7m/413", "TD/4f/413"], "{group}/**/{participant}"),
        (["P1/walk", "P1/party", "P2/walk", "P2/party"], "**/{participant}/{story}"),
        (["visit1/P1", "visit2/P1"], "{visit}/**/{participant}"),
        (["texts/AD/1", "texts/HC/2"], "*/{group}/**/{participant}"),
        (["train/AD/1", "train/HC/2", "test/AD/3"], "{split}/{group}/**/{participant}"),
        (["300_P/300", "301_P/301"], "{participant}"),
    ],
)
def test_a_layout_is_guessed_from_the_paths(paths, layout):
    assert layouts.guess(paths, set(), with_group=True) == layout


def test_a_layout_can_tell_two_people_with_one_file_name_apart():
    found = Layout("{group,participant}/**/{participant}.cha").match(["SLI/7m/413"])
    assert found == {"group": "SLI", "participant": "SLI-413"}


def test_a_zips_own_folder_is_no_group_and_its_paths_cannot_escape():
    archive = zipped({"corpus/AD/1.txt": "A.", "corpus/HC/x/2.txt": "B.", "../3.txt": "C.", "corpus/4.txt": "D."})
    records, problems = read({"c.zip": archive}, layout="{group}/**/{participant}")
    assert [(record.group, record.participant) for record in records][-2:] == [("AD", "1"), ("HC", "2")]
    assert "c.zip/../3.txt" in [problem.file for problem in problems if "leads out" in problem.message]


@pytest.mark.parametrize(
    ("limit", "files", "cause"),
    [
        ("FILES", {"a.zip": zipped({f"{n}.txt": "A." for n in range(9)})}, "files at most"),
        ("UNPACKED_BYTES", {"a.zip": zipped({"1.txt": "A."})}, "unpack to"),
        ("TRANSCRIPT_BYTES", {"a.zip": zipped({"1.csv": "A" * 10**6})}, "times its size"),
        ("TRANSCRIPT_BYTES", {"1.txt": "We went out."}, "at most"),
        ("WORKBOOK_CELLS", {"t.xlsx": workbook(data=[HEADER, *ROWS])}, "cells at most"),
        ("COLUMNS", {"t.csv": TABLE}, "columns at most"),
    ],
    ids=range(6),
)
def test_limits_are_named(monkeypatch, limit, files, cause):
    monkeypatch.setattr(limits, limit, 5)
    records, (problem,) = read(files)
    assert (records, cause in problem.message) == ([], True)


def test_a_text_beyond_the_limit_costs_only_its_own_row():
    rows = f"id,text\n1,{'a' * (limits.LONGEST_TEXT + 1)}\n2,{'a' * 9 * limits.LONGEST_TEXT}\n3,Short.\n"
    (record,), problems = read({"t.csv": rows})
    assert (record.line, [problem.line for problem in problems]) == (4, [2, 3])


def test_another_language_is_told_even_from_its_neighbour():
    spanish = (
        "El niño salió con su perro por la mañana y los dos fueron hasta el río, pero no había nadie en las casas."
    )
    assert [languages.other_than(code, spanish) for code in ("es", "pt", "en")] == ["", "es", "es"]
