"""A story that only one group told, in the comparisons across sites and installations."""

import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from jobs import runner
from modeling.bundles.sites import assignment, protocols, validations
from modeling.bundles.sites.format import Protocol
from tests import factories
from tests.factories import member
from tests.modeling.test_shared_formats import STORED

LEFT_OUT = "Left out, because not every group gave it: The storm."


@pytest.fixture
def uneven(study):
    rows = [row for row in factories.narrative_rows() if (row["group"], row["story"]) != ("Patient", "The storm")]
    factories.upload(study, rows, consent=["analysis", "sharing"])
    return study


def test_site_by_site_gives_what_it_gives_without_that_story(client, uneven):
    client.force_login(member(uneven, "analyst"))
    address = reverse("measures_further", args=[uneven.slug, "sites"])
    client.get(address, {"set": "lexicon"})
    runner.work()
    default, by_hand = (client.get(address, {"set": "lexicon", **more}) for more in ({}, {"without": "The storm"}))
    assert (LEFT_OUT in default.text, LEFT_OUT in by_hand.text) == (True, False)
    effects = [[entry["estimate"] for entry in page.context["page"]] for page in (default, by_hand)]
    assert effects[0] == effects[1] != []


def test_a_protocols_result_names_that_story(uneven):
    received = protocols.receive(uneven, Protocol.open(STORED / "protocol.json"), OPERATOR)
    chosen = assignment.of(uneven, protocols.read(received), assignment.AssignmentRequest(), uneven.sites.all())
    validation = validations.start(received, chosen, OPERATOR)
    runner.work()
    validation.refresh_from_db()
    assert LEFT_OUT in validations.result_of(validation).warnings
