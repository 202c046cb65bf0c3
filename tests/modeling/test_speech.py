"""The speech method, from uploaded recordings to its result and the recording's panel."""

import io

import numpy as np
import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from features import measures, tasks
from features.speech.families import FEATURES, SENTENCE_FEATURES
from features.speech.measures import ACOUSTICS, MEASURES
from jobs import queue, runner
from jobs.models import Job
from loquela.example import voices
from loquela.example.study import table
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.methods import registry
from modeling.representations.acoustic import MeanVoice, observations
from modeling.representations.columns import Items
from modeling.representations.table import Table
from studies.exports.description import Description
from studies.importing.options import Options
from studies.importing.start import start
from studies.models import Audience, Sample
from tests import factories
from tests.features.speech.sounds import analysed, encoded, reading
from tests.modeling import cohorts

MIX = ACOUSTICS["mix"]


def test_observations_group_sentences_across_files_but_never_across_people_or_stories():
    def sentences(*numbers):
        return {"sentences": np.array(numbers, float).reshape(-1, 1).repeat(len(SENTENCE_FEATURES), axis=1)}

    values = [sentences(1, 2), sentences(3, 4, 5, 6, 7), sentences(20), sentences(), None, sentences(30, 40)]
    samples = Table.of([0, 0, 0, 1, 1, 2], story=list("aabaaa"), columns={MIX.key: Items.of(values)})
    rows = observations(samples, MIX, 3)
    assert rows.person.tolist() == [0, 0, 0, 2]
    assert rows[MIX].matrix[:, FEATURES.index("Shimmer, IQR; mean over sentences")].tolist() == [2, 5.5, 20, 35]
    assert rows[MIX].matrix[0, FEATURES.index("Shimmer, IQR; 95th percentile over sentences")] == pytest.approx(2.9)
    assert len(observations(samples.take(np.isin(samples.person, [1])), MIX, 3)) == 0


def test_a_persons_voice_is_the_mean_of_all_their_sentences():
    recordings = [cohorts.value(MIX, 0, story) for story in (0, 1)]
    people = Table.of([0, 0, 1], columns={MIX.key: Items.of([*recordings, None])}).by_person()
    voice = MeanVoice(MIX).fit(people)
    pitch = voice.transform(people)[:, list(voice.get_feature_names_out()).index("Pitch (Hz), mean")]
    assert pitch == pytest.approx([np.mean([each["sentences"][0, 0] for each in recordings]), np.nan], nan_ok=True)
    assert "Glottal slope to 1000 Hz (dB/octave), dynamic range" not in voice.get_feature_names_out()


def test_a_noisier_room_for_the_cases_is_caught_by_the_shortcut():
    y, rng = cohorts.labels(0), np.random.default_rng(0)
    sounds = [reading(1, seed) for seed in range(len(y))]
    heard = [analysed(x + rng.normal(0, 1e-4 + 4e-4 * case, len(x))) for x, case in zip(sounds, y, strict=True)]
    cohort = cohorts.described(y, each=1, columns={MIX.key: Items.of(heard)})
    plan = Plan.of(registry.get("speech"), representations="anova", classifiers="gaussian", folds=3, repeats=1)
    summary = evaluate(plan, cohort)
    assert summary.shortcuts["recording"].metrics["auc"]["value"] > 0.95
    assert any("Background and recording setup alone tells" in warning for warning in summary.warnings)


def test_each_gender_gets_its_own_selection_where_it_has_enough_people():
    y, rng = np.arange(72) // 2 % 2, np.random.default_rng(0)
    sentences = rng.normal(size=(72, 5, len(SENTENCE_FEATURES)))
    for gender, name in enumerate(("Pitch (Hz), SD", "Closing phase (ms), mean")):
        sentences[gender::2, :, SENTENCE_FEATURES.index(name)] += 3 * y[gender::2, None]
    heard = [{"sentences": each, "spans": [(0, 1)] * 5, "faults": {}, "properties": {}} for each in sentences]
    cohort = cohorts.described(y, each=1, columns={MIX.key: Items.of(heard)})
    summary = evaluate(Plan.of(registry.get("speech"), budget="quick", repeats=1), cohort)
    parts = summary.evidence["selection"]["parts"]
    assert [(part["name"], part["features"][0]["family"]) for part in parts] == [
        ("female", "Pitch"),
        ("male", "Glottal timing"),
    ]
    assert [part["features"][0]["highest"] for part in parts] == ["case", "case"]
    assert summary.metrics["auc"]["value"] > 0.9


def upload(study, recordings, consent=("analysis", "voice")):
    rows = [
        {"participant": f"P{n}", "group": ("Control", "Patient")[n % 2], "audio": f"{n}.wav"}
        for n in range(len(recordings))
    ]
    files = [("samples.csv", table(rows)), *((f"{n}.wav", io.BytesIO(each)) for n, each in enumerate(recordings))]
    start(study, None, files, Options(consent=list(consent), may_add_names=True), OPERATOR)
    runner.work()
    return list(Sample.objects.order_by("pk"))


def test_a_run_finds_a_slower_closure_and_reports_the_bad_recordings(study, client):
    sounds = [reading(2, n, closing=0.14 + 0.1 * (n % 2), pitch=110 + n) for n in range(18)]
    upload(study, [*map(voices.wav, sounds), voices.wav(np.zeros(32_000)), voices.wav(sounds[1][:8000])])
    run = factories.run(study, method="speech", options={"budget": "quick"})
    assert run.headline["value"] > 0.85
    assert (run.summary.participants, run.summary.exclusions) == (18, {"No usable recording": 2})
    assert run.summary.evidence["selection"]["parts"][0]["features"][0]["family"].startswith("Glottal")
    client.force_login(factories.member(study, "analyst"))
    page = client.get(run.get_absolute_url()).text
    for words in (
        "Left out: no usable recording",
        "Best expression",
        "Optimal threshold",
    ):
        assert words in page
    queue.enqueue("measure", study.pk, measures=MEASURES.key)
    runner.work()
    header, *rows = measures.table(
        tasks.usable(study.pk, [MIX]), MEASURES, Description(study, study.participants.all(), Audience.TABLES)
    )
    pitch = header.index("Pitch (Hz), median; mean over sentences")
    assert [row[pitch] is None for row in rows] == [False] * 18 + [True] * 2
    assert "faulty (silent)" in rows[18][header.index("missing")]


def panel(client, sample, **query):
    return client.get(reverse("sample_recording", args=["pilot", sample.pk]), query)


def test_the_panel_measures_once_and_plays_only_for_the_site(study, client):
    (sample,) = upload(study, [encoded(reading(), "flac", "flac")])
    client.force_login(factories.member(study, "analyst"))
    assert ["Measuring" in panel(client, sample).text for _ in range(2)] == [True, True]
    assert Job.objects.filter(kind="extract").count() == 1
    runner.work()
    seen = panel(client, sample, sentence=2)
    assert "<audio" not in seen.text
    assert "Glottal cycles" in seen.text
    assert "content is FLAC, though its name" in seen.text
    assert seen.context["span"][0] > 3
    client.force_login(factories.member(study, "contributor"))
    heard = panel(client, sample, sentence=2)
    assert reverse("recording_audio", args=["pilot", sample.pk]) in heard.text
    assert len(heard.context["sentence"]["data"][2]["x"]) > 4 * len(seen.context["sentence"]["data"][2]["x"])
    client.force_login(factories.member(study, "reviewer"))
    assert panel(client, sample).status_code == 404


def test_without_consent_to_the_voice_nothing_is_measured_or_played(study, client):
    (sample,) = upload(study, [voices.wav(reading())], consent=["analysis"])
    client.force_login(factories.member(study, "administrator"))
    page = panel(client, sample).text
    assert "is not measured" in page
    assert "<audio" not in page
    assert not Job.objects.filter(kind="extract").exists()
