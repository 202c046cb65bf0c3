"""Choosing the participant of each file, and pointing at the parts of a path."""

import pytest
from playwright.sync_api import expect

from tests.end_to_end.test_browser import create_study
from tests.studies.formats.test_answers import SPANISH
from tests.studies.formats.test_speakers import ANSWERS, interview


@pytest.mark.slow
@pytest.mark.both
def test_speakers_paths_and_languages_are_settled_in_the_preview(loquela, page, screenshot, tmp_path):
    files = {
        "North/Patient-101.txt": interview("Speaker 1", "Speaker 2"),
        "North/Patient-102.txt": interview("Speaker 2", "Speaker 1"),
        "North/Control-201.txt": interview("Ines Quill", "Tom’s iPhone"),
        "North/Control-202.txt": interview("Interviewer", "Participant"),
        "North/Control-203.txt": SPANISH,
        "people.csv": "id,MMSE,Full name\n101,22,A B\n102,21,C D\n201,29,E F\n202,30,G H\n203,28,I J\n",
    }
    for name, content in files.items():
        (tmp_path / "export" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "export" / name).write_text(content)
    page.goto(loquela.serve()[1])
    create_study(page, "Synthetic pilot", "English", "Control\nPatient")
    page.get_by_role("link", name="Upload data").click()
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "export")
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_text("3 transcripts stay out until you answer")).to_be_visible()
    page.get_by_role("group", name="Patient-102.txt").get_by_role("radio", name="Likely").check()
    page.get_by_label("Take the likely participant").check()
    parts = page.locator(".path-parts li")
    parts.nth(-2).get_by_role("combobox").select_option("Group")
    parts.nth(-1).get_by_role("combobox").select_option("Participant's id")
    expect(parts.nth(-2)).to_contain_text("such as a diagnosis")
    page.get_by_label("Texts that look like Spanish").select_option("Analyse as English")
    screenshot("mapping-asked")
    page.get_by_role("button", name="Preview with these speakers").click()
    expect(page.get_by_text("5 samples from 5 participants are ready")).to_be_visible()
    expect(page.locator(".facts")).to_contain_text("Control 3")
    expect(page.locator(".excerpt", has_text=ANSWERS[0])).to_have_count(4)
    expect(page.locator(".excerpt", has_text="Where did you go")).to_have_count(0)
    screenshot("mapping-answered")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("5 samples from 5 participants were imported")).to_be_visible()
