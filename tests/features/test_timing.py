"""Timing from a transcript's times and from the sound."""

import csv
import io

import numpy as np
import pytest

from features.extractor import Material
from features.timing import measures
from loquela.example import voices
from studies.formats.records import Turn
from tests.features.speech.sounds import RATE, vowel
from tests.studies.formats.files import read


def of_table(content, **mapping):
    (record,), _ = read({"1.csv": content}, **mapping)
    return measures.MEASURES.row(measures.TURN_TIMING.compute(Material("en", record.text, record.turns)), None)


def test_pauses_latencies_and_overlaps_of_a_short_exchange():
    row = of_table(
        "start,end,speaker,text\n0,2,Interviewer,what did the dog do\n2.5,4.5,Participant,the dog ran\n"
        "3,3.5,Interviewer,mhm\n5.5,6.5,Participant,very fast\n6.6,7.5,Participant,indeed\n"
        "8,10,Interviewer,and then\n9.8,10.8,Participant,home again\n"
    )
    expected = {
        "pause_rate": 10,
        "pause_mean": 1,
        "pause_share": 100 / 6,
        "speech_rate": 80,
        "articulation_rate": 96,
        "latency_mean": 0.15,
        "turn_seconds": 3,
        "talk_share": 100 * 5 / 9.5,
        "word_share": 50,
        "overlaps": 50,
        "overlap_share": 100 * 0.7 / 5,
        "uptake": 25,
        "uptake_pairs": 25,
        "partner_latency_median": 0.5,
        "timing_source": "Turn times",
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_no_model_sees_the_partners_values():
    sample = Material("en", "yes", [Turn("I", False, 0, 1), Turn("P", True, 2, 3)])
    features = measures.MEASURES.features([measures.TURN_TIMING.compute(sample)])
    assert features["latency_median"] == 1
    assert not [name for name in features if name.startswith("partner") or name == "timing_source"]


def test_times_that_leave_no_silence_give_no_pause_of_zero():
    row = of_table("start,end,speaker,text\n0,2,Interviewer,well\n2,4,Participant,one two\n4,6,Participant,three\n")
    assert (row["pause_rate"], row["latency_median"], row["speech_rate"]) == (
        "The times leave no silence anywhere",
    ) * 2 + (45,)


def test_pauses_are_found_in_the_sound_unless_another_voice_may_be_in_it():
    def silence(seconds):
        return np.random.default_rng(0).normal(0, 5e-5, round(seconds * RATE))

    parts = [silence(0.5), vowel(seconds=1), silence(0.6), vowel(seconds=1), silence(1.4), vowel(seconds=1), silence(1)]
    sample = Material("en")
    sample.open_recording = lambda: io.BytesIO(voices.wav(np.concatenate(parts)))
    row = measures.MEASURES.row(None, measures.SOUND_TIMING.compute(sample))
    assert (row["pause_rate"], row["long_pause_rate"], row["pause_mean"]) == pytest.approx((24, 12, 1), rel=0.04)
    sample.turns = [Turn("I", False), Turn("P", True)]
    assert "another voice" in measures.MEASURES.row(None, measures.SOUND_TIMING.compute(sample))["pause_rate"]


@pytest.mark.corpus
@pytest.mark.parametrize("name", ["KY25A_1", "hvb-0002f70f7386445b", "pyannote-sample"])
def test_real_conversations_agree_with_a_count_by_the_millisecond(corpora, name):
    path = corpora / "interviews" / "timed" / f"{name}.csv"
    lines = list(csv.DictReader(io.StringIO(path.read_text())))

    def stretches(speaks):
        return np.flatnonzero(np.diff(speaks, prepend=False, append=False)).reshape(-1, 2).tolist()

    def speaking(own):
        speaks = np.zeros(200_000, dtype=bool)
        for line in own:
            speaks[round(1000 * float(line["start"])) : round(1000 * float(line["end"]))] = True
        for start, end in stretches(~speaks)[1:-1]:
            speaks[start:end] = end - start < 250
        return speaks

    for speaker in {line["speaker"] for line in lines}:
        own_lines = [line for line in lines if line["speaker"] == speaker]
        own, other = speaking(own_lines), speaking(line for line in lines if line["speaker"] != speaker)
        pauses = [end - start for start, end in stretches(~own)[1:-1] if not other[start:end].any()]
        words = sum(len(line["text"].split()) for line in own_lines)
        expected = {
            "pause_rate": 60_000 * len(pauses) / (own.sum() + sum(pauses)),
            "pause_mean": np.mean(pauses) / 1000 if pauses else "No pause",
            "speech_rate": 60_000 * words / (own.sum() + sum(pauses)),
            "articulation_rate": 60_000 * words / own.sum(),
            "talk_share": 100 * own.sum() / (own.sum() + other.sum()),
            "word_share": 100 * words / sum(len(line["text"].split()) for line in lines),
            "overlap_share": 100 * (own & other).sum() / own.sum(),
        }
        row = of_table(path.read_bytes(), speakers=[speaker])
        assert {name: row[name] for name in expected} == pytest.approx(expected)
