"""From a video to a result, through a real server, a real worker and Chromium."""

import csv
import json
import signal
from urllib.parse import urljoin

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from loquela.example.study import table
from tests import interview
from tests.end_to_end.test_browser import create_study
from tests.factories import narrative_rows
from tests.processes import wait_until

pytestmark = pytest.mark.slow
expect.set_options(timeout=120_000)
LENGTHEN = """
from studies.transcription import lines
t = Transcription.objects.get()
first = t.lines
t.lines = []
for copy in range(162):
    for line in lines.load(first):
        for word in line.words:
            word.start, word.end = word.start + copy * 33.4, word.end + copy * 33.4
            word.doubt = "unsure" if word.text == "market" else ""
        t.lines.append(lines.stored(line))
t.seconds, t.outline = 162 * 33.4, t.outline * 162
t.save()
"""


@pytest.fixture
def video(loquela, tmp_path):
    loquela.environment["LOQUELA_RECOGNISER"] = "tiny"
    (tmp_path / "101.mp4").write_bytes(interview.encoded(interview.mixed(), container="mp4", codec="aac", picture=True))
    return tmp_path / "101.mp4"


def test_a_video_is_transcribed_corrected_by_keyboard_and_analysed(loquela, video, page, screenshot, tmp_path):
    page.goto(loquela.serve()[1])
    create_study(page, "Interviews", "English", "Control\nPatient")
    page.get_by_role("link", name="Upload data").click()
    page.locator("input[type=file]").first.set_input_files(video)
    for name in ("consent][value=analysis", "consent][value=voice", "transcribe"):
        page.locator(f"[name={name}]").check()
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_role("button", name="Import").last.click()
    expect(page.locator(".lead")).to_contain_text("imported")
    page.get_by_role("navigation", name="Study").get_by_role("link", name="Transcripts").click()
    expect(page.get_by_role("cell", name="Machine-made")).to_be_visible()
    screenshot("transcripts")
    page.get_by_role("link", name="Sample 1").click()
    expect(page.locator("#saving")).to_have_text("Saved")
    screenshot("transcript-speakers")
    page.get_by_role("button", name="Confirm").click()

    rows, audio, keys = page.locator(".line .text"), page.locator("audio"), page.keyboard
    market = rows.filter(has_text="We went to the")
    market.click(position={"x": 12, "y": 14})
    wait_until(lambda: audio.evaluate("a => a.paused && a.currentTime > 17.3 && a.currentTime < 18.5"), 20)
    count = rows.count()
    keys.press("Home")
    keys.type("Well, ")
    keys.press("End")
    for _ in range(4):
        keys.press("Control+ArrowLeft")
    keys.press("Enter")
    keys.press("Control+e")
    expect(rows).to_have_count(count + 1)
    expect(page.locator(".line:focus-within button")).to_have_text("Speaker 1")
    keys.press("Control+z")
    keys.press("Home")
    keys.press("Backspace")
    expect(market).to_have_text("Well, We went to the market and bought some apples.")
    keys.press("Control+.")
    keys.press("Control+l")
    wait_until(lambda: audio.evaluate("a => a.currentTime > 19 && a.playbackRate === 1.25"), 20)
    wait_until(lambda: audio.evaluate("a => a.currentTime < 18.5"), 20)
    wait_until(lambda: page.evaluate("CSS.highlights.get('playing').size"), 20)
    screenshot("transcript-editor", full_page=False)
    keys.press("Escape")
    expect(page.locator("#saving")).to_have_text("Saved")
    page.reload()
    expect(market).to_have_text("Well, We went to the market and bought some apples.")
    transcript = page.url
    page.get_by_role("button", name="Mark as checked").click()

    expect(page.locator("#redacted")).to_contain_text("Well, We went")
    expect(page.locator("#redacted")).not_to_contain_text("Margaret")
    expect(page.locator("#drawn-sentence .js-plotly-plot")).to_be_attached()
    player = page.locator("#recording-player")
    assert player.evaluate("audio => audio.currentTime") == pytest.approx(4.1, abs=0.3)
    player.evaluate("audio => { audio.muted = true; audio.playbackRate = 0.5; audio.play(); }")
    expect(page.locator(".playhead")).to_be_visible()
    player.evaluate("audio => { audio.playbackRate = 1; }")
    expect(page.locator("#sentence")).not_to_have_value("0")
    player.evaluate("audio => audio.pause()")
    screenshot("transcript-sample")
    [row] = csv.DictReader(loquela("measure", "interviews", "language-sample").stdout.splitlines())
    assert 48 <= float(row["total_words"]) <= 58

    others = [{key: row[key] for key in ("participant", "group", "text")} for row in narrative_rows(4)]
    (tmp_path / "others.csv").write_bytes(table(others).read())
    (tmp_path / "label.csv").write_text("participant,group\n101,Patient\n")
    for name in ("others.csv", "label.csv"):
        loquela("ingest", "interviews", tmp_path / name, "--consent", "analysis")
    page.goto(urljoin(transcript, "/studies/interviews/runs/new/?method=tfidf"))
    expect(page.get_by_text("Ready: 7 in Patient, 6 in Control")).to_be_visible()
    page.get_by_role("button", name="Start the analysis").click()
    expect(page.locator(".lead")).to_contain_text("Patient from Control")
    scored = "print(Run.objects.get().members.get(participant__samples__pk=1).exclusion == '')"
    assert loquela.python(scored) == "True"

    loquela.python(LENGTHEN)
    page.goto(transcript)
    expect(page.locator("#doubts")).to_have_text("162")
    rows.nth(1000).click()
    slowest = page.evaluate(
        """() => Math.max(...["j", "e", "z", "j", "j"].map((key) => {
            const began = performance.now();
            document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, ctrlKey: true, bubbles: true}));
            document.body.offsetHeight;
            return performance.now() - began;
        }))"""
    )
    print(f"{rows.count()} lines, and the slowest key took {slowest:.0f} ms")
    assert page.evaluate("getSelection().toString()") == "market"
    assert slowest < 1000


def test_a_killed_worker_loses_no_finished_part(loquela, video, tmp_path):
    (tmp_path / "102.wav").write_bytes(interview.encoded(np.tile(interview.mixed(), 7)))
    loquela("ingest", "pilot", tmp_path / "102.wav", "--language", "en", "--consent", "analysis", "voice")
    loquela.python("from studies.transcription import starting; starting.start(Sample.objects.get(), None)")
    watcher = loquela.start(
        "shell", "-v", "0", "-c", "import time\nwhile not TranscriptionPart.objects.exists(): time.sleep(0.05)"
    )
    worker = psutil.Process(loquela.start("worker", LOQUELA_WORKERS="1").pid)
    watcher.wait(300)
    for process in (worker, *worker.children(recursive=True)):
        process.send_signal(signal.SIGKILL)
    assert loquela.python("print(Transcription.objects.get().state, TranscriptionPart.objects.count())") == "working 1"

    loquela("ingest", "pilot", video, "--transcribe", "--consent", "analysis", "voice", LOQUELA_WORKERS="1")
    texts = json.loads(
        loquela.python("import json; print(json.dumps([s.redacted for s in Sample.objects.order_by('pk')]))")
    )
    assert [text.count("market") for text in texts] == [7, 1]


def test_the_command_prints_a_line_for_each_file_even_a_bad_one(loquela, video, tmp_path):
    (tmp_path / "notes.wav").write_text("Not sound.")
    done = loquela("transcribe", "--language", "English", tmp_path / "notes.wav", video, ok=False)
    bad, good = map(json.loads, done.stdout.splitlines())
    assert (bad["words"], bad["participant"], "not a whole recording" in bad["error"]) == ([], None, True)
    assert {word["speaker"] for word in good["words"] if word["text"] == "market"} == {good["participant"]}
