"""A recording's panel and a speech result in Chromium, through a real server and worker."""

import random

import pytest
from playwright.sync_api import expect

from loquela.example import people, recordings
from loquela.example.study import table
from tests.processes import wait_until

expect.set_options(timeout=60_000)


@pytest.mark.slow
def test_a_recording_is_drawn_and_played_and_its_run_is_explained(loquela, page, screenshot, tmp_path):
    cast = people.cast(random.Random(0), each_site=8)
    (tmp_path / "samples.csv").write_bytes(table(recordings.rows(cast)).read())
    for number, (name, content) in enumerate(recordings.files(cast, 0)):
        (tmp_path / name).write_bytes(content.read(16_000 if number == 1 else None))
    link = loquela.serve()[1]
    admin = loquela.python("print(User.objects.get().email)")
    consent = ("--consent", "analysis", "voice")
    loquela("ingest", "voices", tmp_path / "samples.csv", "--language", "en", *consent, "--admin", admin)
    page.goto(link)
    study = link.partition("/accounts/")[0] + "/studies/voices"

    page.goto(f"{study}/samples/1/")
    expect(page.get_by_role("heading", name="Glottal cycles")).to_be_visible()
    before = page.locator("#recording table").inner_text()
    page.get_by_label("Sentence", exact=True).select_option("3")
    expect(page.locator("#recording table")).not_to_have_text(before, use_inner_text=True)
    expect(page.locator("#recording .js-plotly-plot")).to_have_count(2)
    assert page.locator("audio").evaluate("audio => audio.currentTime") > 3
    page.locator("audio").evaluate("audio => { audio.muted = true; audio.play(); }")
    wait_until(lambda: page.locator("audio").evaluate("audio => audio.played.length"), 20)
    screenshot("recording")

    contrast = ("--case", "Patient", "--control", "Control")
    run = loquela.json("analyze", "voices", "--method", "speech", *contrast, "--set", "repeats=1", "--set", "folds=3")[
        "run"
    ]
    page.goto(f"{study}/samples/2/")
    expect(page.get_by_text("The import found the recording faulty (too short)")).to_be_visible()
    page.goto(f"{study}/runs/{run}/#what-differs")
    expect(page.get_by_role("heading", name="Best expression: Everyone")).to_be_visible()
    expect(page.get_by_text("Left out: no usable recording").first).to_be_attached()
    screenshot("result-speech")
