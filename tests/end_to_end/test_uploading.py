"""A folder of transcripts with a participants table, through the page and through the command."""

import json

import pytest
from playwright.sync_api import expect

from tests.end_to_end.test_browser import create_study
from tests.studies.formats.files import TRANSCRIPTS, VTT


@pytest.fixture
def folder(tmp_path):
    files = {
        "Patient/101.vtt": VTT.format("Ines Quill: ", "Perpetua Vane: "),
        "Patient/102.txt": TRANSCRIPTS["typed.txt"].replace("SLI", "Patient"),
        "Control/201.slt": TRANSCRIPTS["salt.slt"],
        "Control/202.cha": "Not a transcript.",
        "Control/notes.xyz": "-",
        "people.csv": "Subject;Sex;Age;MMSE\n101;1;71,5;22\n102;2;68;-99\n201;1;70;29\n",
    }
    for name, content in files.items():
        (tmp_path / "export" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "export" / name).write_text(content)
    return tmp_path / "export"


@pytest.mark.slow
def test_a_folder_is_previewed_corrected_imported_and_undone(loquela, page, screenshot, folder):
    page.goto(loquela.serve()[1])
    create_study(page, "Synthetic pilot", "English", "Control\nPatient")
    page.get_by_role("link", name="Upload data").click()
    page.get_by_label("Choose a folder").set_input_files(folder)
    expect(page.locator("#chosen")).to_contain_text("6 files")
    page.get_by_label("Analysis", exact=True).check()
    screenshot("upload-chosen")
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_label("Layout")).to_have_value("{group}/**/{participant}")
    screenshot("upload-preview")
    page.get_by_text("Answer once for a name").click()
    page.get_by_role("combobox", name="Ines Quill").select_option("Someone else")
    page.get_by_label("1", exact=True).fill("female")
    page.get_by_label("2", exact=True).fill("male")
    page.get_by_role("button", name="Update the preview").click()
    expect(page.get_by_text("3 samples from 3 participants are ready")).to_be_visible()
    page.get_by_role("button", name="Import the rest").click()
    expect(page.get_by_text("3 samples from 3 participants were imported")).to_be_visible()
    page.get_by_role("link", name="Undo this import").click()
    screenshot("upload-imported")
    page.get_by_role("button", name="Undo this upload").click()
    expect(page.get_by_text("This import was undone")).to_be_visible()


@pytest.mark.slow
def test_a_dry_run_foretells_the_import_and_stores_nothing(loquela, folder):
    command = ["ingest", "pilot", folder, "--language", "en", "--participants", folder / "people.csv", "--json"]
    command += ["--interviewer", "Ines Quill", "--value", "sex:1=F", "--value", "gender:2=M", "--site", "North"]
    foretold = json.loads(loquela(*command, "--dry-run", ok=False).stdout)
    assert (foretold["genders"], foretold["sites"]) == ({"female": 2, "male": 1}, {"North": 3})
    done = json.loads(loquela(*command, ok=False).stdout)
    assert done == {key: foretold[key] for key in done}
    assert (done["samples"], done["groups"]) == (3, {"Control": 1, "Patient": 2})
    assert [each["file"] for each in done["problems"] if not each["notice"]] == ["export/Control/202.cha"]
