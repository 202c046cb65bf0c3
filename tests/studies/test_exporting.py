import io

import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from accounts.models import AuditEvent
from studies import consent, exporting
from studies.models import Participant, Recording, Sample
from tests import factories
from tests.factories import member

TABLE = """participant,site,gender,age,family,visit,date,town,score,text
ID-ONE,North,F,97.5,Quist,2021-03-04,2021-03-04,Ballyvaughan,28,A walrus sang.
ID-ONE,North,F,97.5,Quist,second,2021-04-05,Ballyvaughan,28,A walrus slept.
ID-TWO,South,M,64.9,Quist,first,,Ennis,21,A pelican slept.
"""
SOUND = bytes(range(256)) * 2400


@pytest.fixture
def people(study):
    factories.upload(study, TABLE, consent=["analysis", "voice"])
    return study.participants.all()


def test_people_leave_as_codes_relative_days_and_capped_ages(people):
    rows = list(exporting.samples(Sample.objects.all()))
    assert [(row["age"], row["visit"], row["day"]) for row in rows] == [
        (90, "visit 1", 0),
        (90, "second", 32),
        (64, "first", None),
    ]
    assert tuple(rows[0]) == exporting.SAMPLE
    described = list(exporting.participants(people, age_band=10, covariates=["town", "score"]))
    assert sorted((row["age"], row["family"], row["town"], row["score"]) for row in described) == [
        (60, 1, None, 21),
        (90, 1, None, 28),
    ]
    everything = str([rows, described, list(exporting.visits(people))])
    assert [word for word in ("ID-ONE", "2021", "Quist", "97.5") if word in everything] == []


def test_only_approved_text_leaves(people):
    last = Sample.objects.order_by("pk").last()
    Sample.objects.filter(pk=last.pk).update(review="approved")
    assert list(exporting.texts(Sample.objects.all())) == [(last.pk, "A pelican slept.")]


def test_wider_age_bands_leave_fewer_rare_combinations(study, people):
    rows = [{"participant": n, "site": "South", "gender": "M", "age": 60 + n, "text": "Hello."} for n in range(4)]
    factories.upload(study, rows)
    assert len(exporting.rare_combinations(people)) == 6
    assert exporting.rare_combinations(people, age_band=5) == [("North", "female", 90, 1)]


@pytest.fixture
def audio(people):
    sample = Sample.objects.get(participant__site__name="South")
    recording = Recording(sample=sample, name="take.mp3")
    recording.write(io.BytesIO(SOUND))
    recording.save()
    return reverse("recording_audio", args=["pilot", sample.pk])


def test_a_recording_plays_from_any_point(client, study, audio):
    client.force_login(member(study, "contributor", site="South"))
    asked = {"": SOUND, "10-300000": SOUND[10:300001], "600000-": SOUND[600000:], "-7": SOUND[-7:], "9-2": SOUND}
    for part, expected in asked.items():
        response = client.get(audio, headers={"Range": f"bytes={part}"})
        assert (response.status_code, response.getvalue()) == (200 if expected is SOUND else 206, expected)
    assert client.get(audio, headers={"Range": "bytes=-7"})["Content-Range"] == "bytes 614393-614399/614400"
    assert client.get(audio, headers={"Range": "bytes=614400-"}).status_code == 416
    assert AuditEvent.objects.filter(action="recording.play").count() == 6


def test_a_recording_stays_at_its_site_and_needs_voice_consent(client, study, audio):
    for user in (member(study, "administrator", site="North"), member(study, "analyst")):
        client.force_login(user)
        assert client.get(audio).status_code == 404
    client.force_login(member(study, "contributor", site="South"))
    consent.record(Participant.objects.get(site__name="South"), "withdrawn", ["voice"], OPERATOR)
    assert client.get(audio).status_code == 404
