"""From CHAT files to a paper's figures and tables in Chromium, through a real server and worker."""

import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.end_to_end.test_browser import create_study, downloaded_csv, open_tab, upload
from tests.modeling.test_clinical_pages import chat


@pytest.mark.slow
def test_from_chat_files_to_norms_and_table_one(loquela, page, screenshot, tmp_path):
    rng = np.random.default_rng(0)
    with zipfile.ZipFile(tmp_path / "children.zip", "w") as archive:
        for number in range(40):
            is_patient, age = number % 2, 3 + number / 8 + 1.5 * (number % 2)
            lengths = rng.normal(age - 2 * is_patient + rng.normal(0, 0.6), 1, 12).round().clip(1).astype(int).tolist()
            told = chat(
                f"{int(age)};{int(age % 1 * 12)}.",
                ("Control", "SLI")[is_patient],
                {"Frog": lengths[:8], "Bus": lengths[8:]},
                ("female", "male")[number % 3 > 0],
            )
            archive.writestr(f"c{number}.cha", told)
    page.goto(loquela.serve()[1])
    create_study(page, "Synthetic children", "English", "Control\nSLI")
    upload(page, tmp_path / "children.zip")
    expect(page.get_by_text("80 samples from 40 participants were imported")).to_be_visible()
    open_tab(page, "Overview")
    expect(page.get_by_role("heading", name="Age by group")).to_be_visible()
    screenshot("overview-ages")

    open_tab(page, "Measures")
    expect(page.get_by_text("after adjusting for age.")).to_be_visible()
    page.get_by_role("link", name="MLU in words").click()
    screenshot("language-sample")
    rows = downloaded_csv(page, "The distribution of the chosen measure")
    assert (len(rows), rows[0]["Group"], rows[0]["filter_story"]) == (40, "Control", "all")

    page.get_by_role("link", name="Norms", exact=True).click()
    expect(page.get_by_text("below the fifth percentile of the study's 20 controls")).to_be_visible()
    screenshot("norms")
    page.get_by_role("link", name="Table 1").click()
    screenshot("table-1")
    with page.expect_download() as download:
        page.get_by_role("button", name="Word").click()
    assert download.value.suggested_filename == "table-1.docx"

    open_tab(page, "Participants")
    page.locator("tbody a[href*='/participants/']").nth(10).click()
    expect(page.get_by_role("columnheader", name="Percentile")).to_be_visible()
    screenshot("profile")
