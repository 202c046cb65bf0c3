import datetime
import io
import json
import wave

import numpy as np
import parselmouth
import pylangacq
import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from jobs import runner
from language.audio import RATE
from language.recognition.words import bare
from loquela.errors import UserError
from studies import access, attention, consent, erasure
from studies.models import Export, Sample, Transcription
from studies.transcription import aligning, applying, correcting, starting
from tests import factories, interview
from tests.studies.sheets import undo
from tests.studies.transcription.samples import script, upload, waiting


@pytest.fixture
def user(study, client):
    member = factories.member(study, "contributor")
    client.force_login(member)
    return member


@pytest.fixture
def chosen(study, user):
    transcription = correcting.choose_participant(waiting(study), 1, user)
    runner.work()
    return transcription


def change(line, name, text):
    words = [[word, *line["words"][0][1:]] for word in text.split()]
    return {"removed": [line["id"]], "added": [{"id": name, "speaker": line["speaker"], "words": words}]}


def send(client, transcription, body):
    return client.post(transcription.get_absolute_url() + "save/", json.dumps(body), "application/json")


def test_nothing_is_analysed_until_the_participant_is_chosen_and_then_only_their_redacted_words(study, user):
    transcription = waiting(study)
    sample = Sample.objects.get()
    assert (sample.original, sample.recording.fault) == ("", "shared")
    titles = [doubts.title for doubts in attention.open_doubts(access.to(user, study.slug))]
    assert "Recordings in which the participant is unclear" in titles

    digests = {sample.recording.digest}
    for speaker, name in enumerate(["interviewer", "participant"]):
        correcting.choose_participant(transcription, speaker, user)
        runner.work()
        sample = Sample.objects.get()
        assert sample.original == interview.said_by(name)
        digests.add(sample.recording.digest)
    assert len(digests) == 3  # or the other speaker's acoustic measures would stay
    assert (sample.transcriber, sample.recording.fault) == ("machine: whisper-tiny", "")
    assert "daughter" in sample.redacted
    assert "Margaret" not in sample.redacted


def test_checking_lifts_the_machine_mark_and_keeps_an_approved_redaction(chosen, user):
    Sample.objects.update(review="approved")
    before = Sample.objects.get()
    correcting.finish(chosen, user, checked=True, revision=chosen.revision)
    after = Sample.objects.get()
    assert (before.is_machine_made, after.is_machine_made) == (True, False)
    assert (after.transcriber, after.review) == (f"member {user.pk}", "approved")
    assert after.digest != before.digest
    correcting.uncheck(chosen, user)
    assert Sample.objects.get().transcriber == "machine: whisper-tiny"


def test_two_people_may_correct_different_lines_but_not_the_same_one(chosen, user, client):
    first, second = chosen.lines[1], chosen.lines[3]
    for _ in range(2):  # a resent change acts once
        assert send(client, chosen, change(first, "a", "Badly.")).json() == {"revision": chosen.revision + 1}
    client.force_login(factories.member(chosen.recording.sample.participant.study, "contributor"))
    assert send(client, chosen, change(first, "b", "Well.")).status_code == 409
    assert send(client, chosen, change(second, "c", "Nobody.")).status_code == 200
    assert send(client, chosen, {"removed": [], "added": [{"id": "d", "speaker": 0, "words": []}]}).status_code == 400
    with pytest.raises(correcting.Conflict):
        correcting.finish(chosen, user, checked=True, revision=chosen.revision + 1)
    with pytest.raises(UserError, match="would lose their work"):
        starting.start(Sample.objects.get(), user)

    Transcription.objects.update(edited=datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))
    applying.apply_idle()
    assert Sample.objects.get().original.split("\n")[:2] == ["Badly.", "Nobody."]


def test_a_text_that_was_changed_elsewhere_is_not_overwritten(chosen, user, client):
    sample = Sample.objects.get()
    sample.original = "Typed by hand."
    sample.save()
    assert send(client, chosen, change(chosen.lines[1], "a", "Badly.")).status_code == 409
    assert "Align it again" in client.get(chosen.get_absolute_url()).text
    assert Sample.objects.get().original == "Typed by hand."


def test_uploading_the_recording_again_keeps_its_transcript(chosen, study):
    upload(study, {"101.opus": (interview.FOLDER / "participant.opus").read_bytes()}, replace=True, transcribe=True)
    assert Sample.objects.get().original == interview.said_by("participant")
    assert Transcription.objects.get() == chosen


def test_the_machine_stays_the_transcriber_until_an_upload_replaces_its_text(chosen, study):
    sound = (interview.FOLDER / "participant.opus").read_bytes()
    table = "participant,audio,story\n101,101.opus,Market\n"
    sample = upload(study, {"101.opus": sound, "samples.csv": table}, replace=True)
    assert (sample.story.name, sample.transcriber) == ("Market", "machine: whisper-tiny")
    sample = upload(study, {"101.opus": sound, "101.txt": "I typed this myself."}, replace=True)
    assert (sample.original, sample.transcriber) == ("I typed this myself.", "")
    undo(study.imports.latest("pk"))
    sample.refresh_from_db()
    assert ("market" in sample.original, sample.transcriber) == (True, "machine: whisper-tiny")


def test_a_site_can_say_that_only_the_participant_speaks(study, user, client):
    upload(study, {"101.opus": (interview.FOLDER / "participant.opus").read_bytes()})
    for _ in range(2):
        client.post(reverse("transcribe_all", args=[study.slug]), {"alone": "on"})
    assert Transcription.objects.get().speakers == 1


def test_it_needs_voice_consent_and_goes_with_its_person(chosen, user, client):
    sample = Sample.objects.get()
    consent.record(sample.participant, "withdrawn", ["voice"], OPERATOR)
    for part in ("", "lines/", "sound/", "download/"):
        assert client.get(chosen.get_absolute_url() + part).status_code == 404
    with pytest.raises(UserError, match="consent"):
        starting.start(sample, user)
    erasure.erase(sample.participant, OPERATOR)
    assert not Transcription.objects.exists()


def test_any_range_of_the_sound_is_that_of_the_encrypted_recording(chosen, client):
    url = chosen.get_absolute_url() + "sound/"
    whole = client.get(url).content
    with wave.open(io.BytesIO(whole)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    assert np.allclose(samples / 32767, interview.track("participant")[: 33 * RATE], atol=1e-3)
    assert client.get(url, headers={"Range": "bytes=11-20000"}).content == whole[11:20001]
    first = 44 + 2 * 18 * RATE
    later = client.get(url, headers={"Range": f"bytes={first + 1}-{first + 2 * RATE + 1}"}).content[1:]
    assert np.corrcoef(np.frombuffer(later, "<i2"), samples[18 * RATE + 1 : 19 * RATE + 1])[0, 1] > 0.99
    assert client.get(url, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


@pytest.mark.parametrize("kind", ["chat", "textgrid", "elan", "webvtt"])
def test_a_download_is_logged_and_reads_back_with_its_words_and_times(chosen, client, kind):
    response = client.get(chosen.get_absolute_url() + f"download/?format={kind}")
    assert Export.objects.get().participants.get() == chosen.recording.sample.participant
    suffix = response["Content-Disposition"].rpartition(".")[2].strip('"')
    other = factories.study("Other")
    factories.upload(other, response.content, name=f"7.{suffix}")
    sample = Sample.objects.get(participant__study=other)
    assert list(map(bare, sample.original.splitlines())) == list(
        map(bare, interview.said_by("participant").splitlines())
    )
    assert [turn["start"] for turn in sample.turns if turn["own"]] == [3, 9, 15, 21, 27]


def test_praat_and_pylangacq_read_the_downloads(chosen, client, tmp_path):
    paths = {}
    for kind in ("textgrid", "chat"):
        response = client.get(chosen.get_absolute_url() + f"download/?format={kind}")
        paths[kind] = tmp_path / response["Content-Disposition"].split('"')[1]
        paths[kind].write_bytes(response.content)
    assert parselmouth.praat.call(parselmouth.read(str(paths["textgrid"])), "Get label of interval", 4, 2) == "Not"
    assert pylangacq.read_chat(str(paths["chat"])).words()[:2] == ["Good", "morning"]


def test_aligning_keeps_every_written_word_and_refuses_another_text():
    text = "Not very, very well. I wake early\n\nmy daughter Margarida lives with me\nmhm"
    timed, speaker = aligning.aligned(text, script()[:4])
    own = [line for line in timed if line.speaker == speaker]
    assert [line.text for line in own] == [line for line in text.split("\n") if line]
    assert [line.speaker for line in timed] == [0, 1, 0, 1, 1]
    assert (own[0].words[0].start, own[1].words[2].start) == (3, 9.4)
    with pytest.raises(UserError, match="belong together"):
        aligning.aligned("Cinderella lost her glass slipper at midnight", script())
