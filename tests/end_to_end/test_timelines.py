"""Early detection through the real commands, and its pages in Chromium."""

import random
from urllib.parse import urljoin

import numpy as np
import pytest
from playwright.sync_api import expect

from loquela.example import people, timelines
from loquela.example.study import table
from tests.end_to_end.test_browser import open_part

ANALYZE = ("analyze", "posts", "--method", "personal", "--case", "Patient", "--control", "Control")


@pytest.mark.slow
def test_from_the_result_to_a_terms_context_and_a_persons_alert(loquela, page, screenshot, tmp_path):
    rng = random.Random(2)
    (tmp_path / "posts.csv").write_bytes(table(timelines.rows(people.cast(rng, 16), rng)).read())
    terms = ("--language", "en", "--consent", "analysis", "--admin", "analyst@example.org")
    loquela("ingest", "posts", tmp_path / "posts.csv", *terms)
    found = loquela.json(*ANALYZE, "--set", "early=writings", "early_rule=c2", "repeats=3", "folds=3")
    early = found["early"]
    assert 0 < early["erde50"]["low"] < early["erde50"]["value"] < early["erde5"]["value"] < early["erde5"]["high"]
    page.goto(loquela.serve()[1])
    page.goto(urljoin(page.url, f"/studies/posts/runs/{found['run']}/"))
    open_part(page, "What differs")
    page.get_by_title("Show it in context").first.click()
    expect(page.locator(".quoted mark").first).to_be_visible(timeout=60_000)
    screenshot("early-result")
    open_part(page, "Early detection")
    page.get_by_role("link", name="Each person's timeline").click()
    page.get_by_role("link", name="True positive").click()
    screenshot("early-people")
    page.locator("a.code").last.click()
    expect(page.get_by_text("In Patient, and alerted after")).to_be_visible(timeout=60_000)
    screenshot("early-person")


def write_erisk(root, rng):
    """Synthetic, as eRisk 2018 was handed out: a file for each person and chunk, the newest writing first."""
    labels = {"train/risk_golden_truth.txt": "", "test/risk-golden-truth-test.txt": ""}
    for number, person in enumerate(people.cast(rng, 10)):
        posts, case, test = timelines.rows([person], rng, 10, 14), person.group == people.PATIENT, number >= 20
        subject = f"subject{number}"
        folder = root / "test" if test else root / "train" / ("positive_examples" if case else "negative_examples")
        labels[list(labels)[test]] += f"{subject}\t{case:d}\n"
        if number == 25:
            posts[3]["date"] = ""
        for chunk, part in enumerate(np.array_split(posts, 10), start=1):
            writings = "".join(
                f"<WRITING>\n<TITLE> </TITLE>\n<DATE> {post['date'].replace('T', ' ')} </DATE>\n"
                f"<INFO> reddit post </INFO>\n<TEXT> {post['text']} </TEXT>\n</WRITING>\n"
                for post in part[::-1]
            )
            file = folder / f"chunk{chunk}" / f"{subject}_{chunk}.xml"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"<INDIVIDUAL>\n<ID>{subject}</ID>\n{writings}</INDIVIDUAL>\n")
    for name, lines in labels.items():
        (root / name).write_text(lines)


@pytest.mark.slow
def test_erisks_layout_imports_and_runs_as_a_holdout(loquela, tmp_path):
    write_erisk(tmp_path / "erisk", random.Random(0))
    imported = loquela.json("ingest", "erisk", tmp_path / "erisk", "--language", "en", "--consent", "analysis")
    assert imported["groups"] == {"0": 15, "1": 15}
    contrast = ("--case", "1", "--control", "0", "--design", "holdout")
    found = loquela.json("analyze", "erisk", "--method", "personal", *contrast, "--set", "early=chunks")
    assert (found["participants"], found["scored"], found["folds"]) == (30, 10, 1)
    assert list(map(sum, found["replay"]["confusion"])) == [5, 5]
    assert [point["seen"] for point in found["replay"]["progress"]] == list(range(10, 101, 10))
    assert found["replay"]["partly_placed"]
    assert 0 <= found["early"]["erde50"]["value"] <= found["early"]["erde5"]["value"]
