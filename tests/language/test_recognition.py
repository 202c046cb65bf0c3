import io

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from language.audio import RATE
from language.recognition import guards, listening, packing, speakers, weights, whisper
from language.recognition.sound import Sound, find_tracks
from language.recognition.words import Word, bare, is_filler
from tests import interview


def sound_of(*contents):
    return Sound(*(lambda content=content: io.BytesIO(content) for content in contents))


def heard(*contents, language="en"):
    sound = sound_of(*contents)
    tracks = find_tracks(sound)
    parts = list(listening.Listener(whisper.load("tiny"), sound, tracks, language).parts())
    return speakers.conversation(parts, bool(tracks.channels)).lines


def word_error(lines, speaker, name):
    said = [bare(word) for word in interview.said_by(name).split()]
    written = [bare(word.text) for line in lines if line.speaker == speaker for word in line.words]
    return Levenshtein.distance(said, written) / len(said)


def spoken(text, seconds, start=0.0):
    return [Word(word, start + n * seconds, start + (n + 1) * seconds) for n, word in enumerate(text.split())]


def test_a_loop_is_cut_and_flagged_but_a_repetition_that_took_time_stays():
    looped = spoken("and then she left", 0.3) + spoken("she left " * 30, 0.0, start=1.2)
    kept = guards.without_loops(looped)
    assert [(word.text, word.doubt) for word in kept] == [("and", ""), ("then", ""), ("she", "repeat"), ("left", "")]
    assert len(guards.without_loops(spoken("no no no no no I did not", 0.25))) == 8


def test_words_without_a_voice_and_fillers_without_time_are_dropped_and_unwritten_speech_is_flagged():
    speech = np.zeros(500, bool)
    speech[50:200] = True
    words = [Word("Um,", 1.0, 1.04, 0.1), Word("well", 1.04, 1.5), Word("yes", 3.5, 4.0), Word("Thanks!", 8, 9)]
    kept = guards.voiced(words, speech, "en")
    guards.flag_gaps(kept, speech)
    assert [(word.text, word.doubt) for word in kept] == [("well", ""), ("yes", "gap")]


def test_words_beside_a_pause_reach_to_where_the_voice_starts_and_stops():
    speech = np.zeros(300, bool)
    speech[50:100] = speech[150:300] = True
    words = [Word("Yes", 1.2, 1.5), Word("indeed.", 1.5, 1.8), Word("Late", 4.0, 4.5)]
    guards.reach_pauses(words, speech)
    assert [(word.start, word.end) for word in words] == [(1.0, 1.5), (1.5, 2.0), (4.0, 4.5)]


def test_the_portuguese_article_is_no_filler():
    assert (is_filler("Um,", "en"), is_filler("um", "pt")) == (True, False)


def test_windows_hold_all_the_speech_once_and_none_is_too_long():
    sound = np.random.default_rng(0).normal(size=170 * RATE).astype(np.float32)
    speech = [(1.0, 3.0), (10.0, 100.0), (101.0, 122.0), (130.0, 130.2), (140.0, 169.0)]
    windows = list(packing.windows(speech, sound))
    assert max(window.seconds for window in windows) < whisper.SECONDS
    padded = sum(end - start + 2 * packing.MARGIN for start, end in speech)
    assert sum(window.seconds for window in windows) == pytest.approx(padded)


@pytest.mark.parametrize(
    ("container", "codec"), [("wav", "pcm_s16le"), ("ogg", "libopus"), ("mp4", "aac"), ("mp3", "mp3")]
)
def test_a_stretch_from_the_middle_is_that_of_the_whole(container, codec):
    sound = sound_of(interview.encoded(interview.mixed()[: 8 * RATE], container=container, codec=codec))
    whole, middle = sound.stretch(0, 10)[0], sound.stretch(5, 1)[0]
    assert np.corrcoef(whole[5 * RATE : 6 * RATE], middle)[0, 1] > 0.98


def test_channels_are_speakers_only_if_each_has_a_voice_of_its_own():
    one, other, both = interview.track("interviewer"), interview.track("participant"), interview.mixed()
    assert find_tracks(sound_of(interview.encoded(one + other / 10, other + one / 10))).channels == [0, 1]
    assert find_tracks(sound_of(interview.encoded(both, both / 2))).channels == []
    assert find_tracks(sound_of(interview.encoded(both, both * 0))).channels == []


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(weights.ModelUnavailable, match=r"has no model\.safetensors"):
        weights.whisper(str(tmp_path))


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["mixed", "channels", "files"])
def test_each_speaker_gets_their_words_and_times(layout, monkeypatch):
    one, other = interview.track("interviewer"), interview.track("participant")
    contents = {
        "mixed": [interview.encoded(one + other)],
        "channels": [interview.encoded(one + other / 10, other + one / 10)],
        "files": [interview.encoded(one), interview.encoded(other)],
    }
    lines = heard(*contents[layout])
    assert word_error(lines, 0, "interviewer") < 0.15
    assert word_error(lines, 1, "participant") < 0.15
    assert next(line for line in lines if line.speaker == 1).words[0].start == pytest.approx(4.1, abs=0.3)


@pytest.mark.slow
def test_one_voice_is_one_speaker_and_no_word_is_lost_between_parts(monkeypatch):
    monkeypatch.setattr(listening, "PART_SECONDS", 12)
    lines = heard(interview.encoded(interview.track("participant")))
    assert {line.speaker for line in lines} == {0}
    assert word_error(lines, 0, "participant") < 0.15


@pytest.mark.slow
def test_silence_noise_and_tones_give_no_word():
    seconds = np.arange(20 * RATE) / RATE
    noise, beeps = np.random.default_rng(0).normal(0, 0.1, len(seconds)), np.sin(2800 * seconds) * (seconds % 1 < 0.5)
    assert heard(interview.encoded(np.concatenate([0 * seconds, noise, 0.3 * beeps]))) == []


@pytest.mark.slow
def test_the_wrong_language_is_refused():
    with pytest.raises(listening.WrongLanguage, match="in English, not in Spanish"):
        heard(interview.encoded(interview.mixed()), language="es")


@pytest.mark.slow
@pytest.mark.corpus
@pytest.mark.parametrize("clip", ["KY25A_1", "dev00"])
def test_two_like_voices_in_a_short_clip_do_not_pass_for_one(corpora, clip):
    sound = sound_of((corpora / "interviews" / "timed" / f"{clip}.opus").read_bytes())
    parts = list(listening.Listener(whisper.load("base"), sound, find_tracks(sound), "en").parts())
    found = speakers.conversation(parts, False)
    assert len({line.speaker for line in found.lines}) > 1 or not found.distinct
    assert speakers.conversation(parts, False, speakers=1).distinct
