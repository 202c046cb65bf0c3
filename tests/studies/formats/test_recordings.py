"""What an import says about a recording."""

import io
from importlib import import_module

import av
import numpy as np
import pytest
from django.apps import apps

from language import audio
from loquela.example.voices import RATE, wav
from studies import access, attention
from studies.models import Recording
from tests import factories
from tests.features.speech.sounds import encoded, vowel
from tests.studies.formats.files import read, zipped

SOUND = wav(vowel(seconds=3))
UNTIMED = "Interviewer: Well?\nParticipant: We left.\nInterviewer: And?"


@pytest.mark.parametrize(
    ("name", "container", "codec", "rate"),
    [
        ("p.webm", "webm", "libopus", 48_000),
        ("p.aiff", "aiff", "pcm_s16be", RATE),
        ("p.aac", "adts", "aac", RATE),
        ("p.mov", "mov", "aac", RATE),
        ("p.mkv", "matroska", "flac", RATE),
    ],
)
def test_what_is_imported_can_be_decoded(name, container, codec, rate):
    content = encoded(vowel(seconds=2), container, codec, rate)
    (record,), _ = read({name: content})
    samples = sum(len(block) for _, block in audio.Audio(lambda: io.BytesIO(content)).blocks())
    assert (record.audio_fault, samples / RATE) == ("", pytest.approx(2, abs=0.2))


def test_a_title_that_is_not_unicode_does_not_keep_a_recording_out():
    title = "Grabación".encode("latin-1") + b"\0"
    tags = b"INFOINAM" + len(title).to_bytes(4, "little") + title
    body = SOUND[8:36] + b"LIST" + len(tags).to_bytes(4, "little") + tags + SOUND[36:]
    (record,), _ = read({"p.wav": b"RIFF" + len(body).to_bytes(4, "little") + body})
    assert record.audio_fault == ""


def test_a_videos_picture_does_not_count_towards_the_size_of_its_sound():
    sizes = []
    for frames in (0, 10):
        with av.open(file := io.BytesIO(), "w", "matroska") as out:
            sound, picture = out.add_stream("flac", RATE, layout="mono"), out.add_stream("mpeg4", 10)
            picture.codec_context.width = picture.codec_context.height = 64
            frame = av.AudioFrame.from_ndarray(vowel()[None].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            out.mux([*sound.encode(frame), *sound.encode(None)])
            for noise in np.random.default_rng(0).integers(0, 255, (frames, 64, 64, 3), np.uint8):
                out.mux(picture.encode(av.VideoFrame.from_ndarray(noise)))
        decoded = audio.Audio(lambda file=file: io.BytesIO(file.getvalue()))
        list(decoded.blocks())
        sizes.append((decoded.coding.size, len(file.getvalue())))
    assert 0 < sizes[0][0] == sizes[1][0] < sizes[0][1] < sizes[1][1]


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b"no sound" * 99, "unreadable"),
        (SOUND[: len(SOUND) // 2], "truncated"),
        (wav(np.zeros(2 * RATE)), "silent"),
        (wav(vowel(seconds=0.4)), "short"),
        (wav(vowel(seconds=6)), "long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_recording_is_named_before_it_is_stored(monkeypatch, content, fault):
    monkeypatch.setattr(audio, "LONGEST", 5)
    (record,), _ = read({"p.wav": content})
    assert (record.audio_fault, "no acoustic measures" in record.notices[0]) == (fault, True)


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        (UNTIMED, "shared"),
        ("Interviewer (00:00): Well?\nParticipant (00:01): We left.\nInterviewer: And?", "shared"),
        ("Interviewer (00:00): Well?\nParticipant (00:01): We left.\nInterviewer (00:02): And?", ""),
        ("We left.", ""),
    ],
)
def test_another_voice_needs_times(typed, fault):
    assert read({"p.txt": typed, "p.wav": SOUND})[0][0].audio_fault == fault


def test_faulty_recordings_need_attention_as_do_those_stored_before(study):
    files = {"1.txt": UNTIMED, "1.wav": SOUND, "2.wav": wav(np.zeros(2 * RATE)), "3.wav": SOUND}
    factories.upload(study, zipped(files), name="all.zip", consent=("analysis", "voice"))
    rights = access.to(factories.member(study, "contributor"), study.slug, access.Right.CONTRIBUTE)
    listed = {
        each.title: [item.text.partition(": ")[2] for item in each.items] for each in attention.open_doubts(rights)
    }
    assert listed["Recordings that failed"] == ["Silent"]
    assert listed["Recordings with another voice"] == ["Another voice, without times"]
    Recording.objects.update(fault="")
    import_module("studies.migrations.0009_recordings_with_another_voice").mark_shared_recordings(apps, None)
    assert sorted(Recording.objects.values_list("fault", flat=True)) == ["", "", "shared"]
