"""The trail's history does not depend on who is there today, and reads as sentences."""

import re

import pytest
from django.test import Client
from django.urls import reverse

from accounts.audit import OPERATOR
from loquela.api import tokens
from studies import erasure
from studies.models import Sample
from tests import factories
from tests.conftest import ROOT
from tests.factories import member


@pytest.fixture
def head(client, study):
    client.force_login(user := member(study, "administrator"))
    return user


def actions(client, **filters):
    return [event.action for event in client.get(reverse("audit", args=["pilot"]), filters).context["page"]][::-1]


def test_a_removed_members_sign_ins_and_tokens_stay_and_later_ones_do_not_appear(client, study, head):
    user = member(study, "analyst")
    Client().force_login(user)
    tokens.issue(user, "script", 1)
    client.post(reverse("remove_member", args=["pilot", user.pk]))
    Client().force_login(user)
    assert (user.memberships.count(), actions(client, user=user.email)) == (0, ["sign-in", "token.issue"])


def test_who_read_an_erased_persons_text_stays_in_the_trail(client, study, head):
    factories.upload(study, "participant,text\nA,Hello.\nA,Again.\nB,Hello.\n")
    first, deleted, other = Sample.objects.order_by("pk")
    for sample in (first, deleted, other):
        client.get(sample.get_absolute_url())
    client.post(reverse("delete_sample", args=["pilot", deleted.pk]))
    code = erasure.erase(first.participant, OPERATOR).code
    assert actions(client, participant=code) == ["original.read", "original.read", "sample.delete", "participant.erase"]
    page = client.get(reverse("audit", args=["pilot"])).text
    assert f"Read the original text of sample {first.pk} of participant {code} (erased)." in page


def test_a_row_is_a_sentence_on_the_page_and_in_the_export(client, study, head):
    client.post(reverse("members", args=["pilot"]), {"email": "new@example.org", "roles": ["analyst", "reviewer"]})
    for name in ("audit", "export_audit"):
        assert (
            "Invited new@example.org as analyst, reviewer for all sites."
            in client.get(reverse(name, args=["pilot"])).text
        )


def test_every_action_that_the_code_records_has_a_sentence():
    from studies.trail.sentences import SENTENCES

    source = "".join(path.read_text() for path in ROOT.glob("[!t.]*/**/*.py"))
    recorded = set(re.findall(r'audit\.record\(\s*[\w.()=]+,\s*"([\w.-]+)"', source))
    assert (len(recorded) > 50, recorded - SENTENCES.keys()) == (True, set())
