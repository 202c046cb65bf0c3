import pytest
from playwright.sync_api import expect

from loquela.example.study import table
from tests.end_to_end.test_browser import open_part
from tests.factories import narrative_rows


@pytest.mark.slow
def test_the_default_method_reads_with_the_language_model_and_shows_what_differs(loquela, page, screenshot, tmp_path):
    rows = narrative_rows(12, 3)
    for row in rows:  # most patients have one transcriber, and most controls another
        usual = sum(map(ord, row["participant"])) % 5 > 0
        row["transcriber"] = "T1" if (row["group"] == "Patient") == usual else "T2"
    (tmp_path / "samples.csv").write_bytes(table(rows).read())
    owner = ("--admin", "owner@example.org")
    loquela("ingest", "pilot", tmp_path / "samples.csv", "--language", "en", "--consent", "analysis", *owner)
    contrast = ("--case", "Patient", "--control", "Control", "--set", "pretrained=true")
    result = loquela.json("analyze", "pilot", "--method", "combined", *contrast)
    assert "transcriber" in result["adjusted"]["by"]
    assert result["adjusted"]["auc"] != result["metrics"]["auc"]
    assert {"Pretrained language model", "Surprisal"} < {part["name"] for part in result["evidence"]["blend"]["parts"]}

    page.goto(loquela.serve()[1])
    page.get_by_role("link", name="pilot").click()
    page.get_by_role("link", name="Combined: Patient").click()
    expect(page.locator(".lead").first).to_contain_text("transcriber held equal")
    open_part(page, "What differs")
    page.get_by_role("region", name="Differences in words").get_by_role("button").first.click()
    expect(page.locator("#differs-in-context mark").first).to_be_visible()
    screenshot("what-differs")
