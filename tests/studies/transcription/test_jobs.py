"""With the real recogniser, in its smallest size."""

import numpy as np
import pytest

from accounts.audit import OPERATOR
from jobs import attempt, runner
from language.audio import RATE
from language.recognition import listening
from loquela.api import tokens
from studies import consent
from studies.models import Sample, Transcription, TranscriptionPart
from studies.transcription import correcting, starting
from tests import factories, interview
from tests.studies.transcription.samples import upload

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _tiny(settings):
    settings.RECOGNISER = "tiny"


def test_zooms_files_become_one_transcript_on_the_participants_own_file(study):
    files = {
        f"101/Audio Record/audio{name}1234567890.m4a": interview.encoded(
            interview.track(role), container="mp4", codec="aac"
        )
        for name, role in (("Anna1", "interviewer"), ("Ben2", "participant"))
    }
    files["101/video1234567890.mp4"] = interview.encoded(interview.mixed(), container="mp4", codec="aac", picture=True)
    table = "participant,audio\n" + "".join(f"101,{name}\n" for name in files)
    upload(study, files | {"samples.csv": table}, transcribe=True)
    interviewer, participant, video = Sample.objects.order_by("pk")
    assert (video.original, video.recording.fault) == ("", "duplicate")
    assert (interviewer.original, interviewer.recording.fault) == ("", "shared")
    assert "market" in participant.original
    assert "sleeping" not in participant.original

    correcting.choose_participant(Transcription.objects.get(), 0, factories.member(study, "contributor"))
    swapped = [("sleeping" in each.original, each.recording.fault) for each in Sample.objects.order_by("pk")]
    assert swapped == [(True, ""), (False, "shared"), (False, "duplicate")]


def test_an_uploaded_text_gets_times_through_the_api(study, client):
    text = interview.said_by("participant")
    sample = upload(study, {"101.wav": interview.encoded(interview.mixed()), "101.txt": text})
    headers = {"Authorization": f"Bearer {tokens.issue(factories.member(study, 'contributor'), 'test', 1)}"}
    url = f"/api/studies/{study.slug}/samples/{sample.pk}/transcript"
    assert client.post(url, {}, "application/json", headers=headers).status_code == 202
    runner.work()
    assert client.get(url, headers=headers).json()["state"] == "aligned"
    sample.refresh_from_db()
    assert (sample.original, sample.transcriber) == (text, "")
    starts = [turn["start"] for turn in sample.turns if turn["own"]]
    assert starts == pytest.approx([4.1, 10.6, 17.4, 23.5, 30.4], abs=0.3)


def test_a_job_takes_turns_and_keeps_nothing_once_consent_ends(study, monkeypatch):
    monkeypatch.setattr(listening, "PART_SECONDS", 12)
    monkeypatch.setattr(attempt, "TURN_SECONDS", 0)
    sample = upload(study, {"101.wav": interview.encoded(interview.mixed())})
    starting.start(sample, OPERATOR)
    runner.execute(runner.claim())
    assert TranscriptionPart.objects.count() == 1
    consent.record(sample.participant, "withdrawn", ["voice"], OPERATOR)
    runner.work()
    assert (Transcription.objects.get().state, TranscriptionPart.objects.count()) == ("stopped", 0)


def test_bad_input_ends_in_a_clear_state_and_a_second_try_works(study, settings, tmp_path):
    whole = interview.encoded(interview.mixed())
    noise = interview.encoded(np.random.default_rng(0).normal(0, 0.1, 5 * RATE))
    settings.RECOGNISER = str(tmp_path)
    upload(study, {"101.wav": whole[: len(whole) * 2 // 3], "102.wav": noise}, transcribe=True)
    assert {(each.state, "has no model" in each.error) for each in Transcription.objects.all()} == {("stopped", True)}

    settings.RECOGNISER = "tiny"
    cut, noisy = Sample.objects.order_by("pk")
    starting.start(noisy, OPERATOR)
    starting.start(cut, OPERATOR, language="es")
    runner.work()
    assert Transcription.objects.get(recording__sample=noisy).state == "empty"
    assert "English, not in Spanish" in Transcription.objects.get(recording__sample=cut).error

    starting.start(cut, OPERATOR)
    runner.work()
    transcription = Transcription.objects.get(recording__sample=cut)
    assert (transcription.damaged, round(transcription.seconds)) == (True, 22)
    assert "market" in str(transcription.lines)
