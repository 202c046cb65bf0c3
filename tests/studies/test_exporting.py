import io
from collections import Counter

import pytest
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from accounts.audit import OPERATOR
from accounts.models import AuditEvent
from studies import consent
from studies.exports.coarsening import Traits, coarsened
from studies.exports.description import Description
from studies.exports.fields import Allowed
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


def test_people_leave_as_codes_relative_days_and_capped_ages(study, people):
    factories.allow(study, "outside", town="exact", score="exact")
    described = Description(study, people, "outside", coarsen=False)
    samples = list(described.samples(Sample.objects.all()))
    assert [(described.people[s.participant].age, described.visits[s.visit].label, s.day) for s in samples] == [
        (90, "visit 1", 0),
        (90, "second", 32),
        (64, "first", None),
    ]
    assert sorted((person.age, person.family, person.covariates) for person in described.people.values()) == [
        (64, 1, {"score": 21}),
        (90, 1, {"score": 28}),
    ]
    everything = str([samples, described.people, described.visits])
    assert [word for word in ("ID-ONE", "2021", "Quist", "97.5") if word in everything] == []


@pytest.mark.parametrize(
    ("precision", "age"), [("no", None), ("5-years", 0), ("years", 4), ("months", 4.08), ("exact", 4.12)]
)
def test_an_age_leaves_as_finely_as_is_allowed(study, precision, age):
    factories.allow(study, "tables", age=precision)
    assert (Allowed(study, "tables").age(4.12), Allowed(study, "outside").age(4.12)) == (age, 4)


TRAITS = st.builds(
    Traits, st.sampled_from("ABC"), st.sampled_from(["f", "m", "x", None]), st.none() | st.integers(2, 90)
)


@settings(derandomize=True, max_examples=150)
@given(st.lists(TRAITS, min_size=5, max_size=120))
def test_after_coarsening_five_people_share_each_combination_and_no_value_is_false(listed):
    traits, step = coarsened(dict(enumerate(listed)), 1)
    assert min(Counter(traits.values()).values()) >= 5
    for number, true in enumerate(listed):
        assert (traits[number].site in (None, true.site), traits[number].gender in (None, true.gender)) == (True, True)
        assert traits[number].age is None or 0 <= true.age - traits[number].age < step


def test_a_cohort_in_which_nobody_stands_out_is_left_as_it_is():
    people = {number: Traits("A", "fm"[number % 2], 60 + number % 4) for number in range(20)}
    assert coarsened(people, 1) == (people, 1)


def test_one_rare_answer_costs_only_four_others_theirs():
    people = {number: Traits("A", "fm"[number % 2], 60) for number in range(40)} | {40: Traits("A", "x", 60)}
    assert Counter(each.gender for each in coarsened(people, 1).traits.values())[None] == 5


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
