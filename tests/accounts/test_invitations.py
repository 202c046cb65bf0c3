import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from accounts.sign_in import links
from studies.members import memberships
from studies.models import Invitation
from tests import factories
from tests.factories import member

EMAIL, NEW = "new@example.org", {"new_password": "correct horse battery"}


def invite(study, email=EMAIL):
    """The link that the administrator is shown, if any."""
    client = Client()
    client.force_login(member(study, "administrator"))
    page = client.post(reverse("members", args=[study.slug]), {"email": email, "roles": "analyst"}, follow=True).text
    return next(iter(re.findall(r"/invitations/[\w-]{40,}/", page)), None)


def opens(client, study):
    return client.get(study.get_absolute_url()).status_code == 200


def test_an_invitation_makes_an_account_once(client, study):
    link = invite(study)
    assert "at least 12" in client.post(link, {"new_password": "short"}).text
    client.post(link, NEW)
    assert opens(client, study)
    assert Client().get(link).status_code == 410


def test_whoever_claims_an_address_with_a_shown_link_gains_no_other_study(client, study):
    claimant, other = Client(), factories.study("Other")
    claimant.post(invite(study), NEW)
    link = invite(other)
    assert not opens(claimant, other)
    # Nor does this link let the second administrator into the account.
    assert "already has an account" in client.post(link, {"new_password": "another long password"}).text
    assert not opens(client, study)
    user = User.objects.get(email=EMAIL)
    links.reset(user, second_factor=True)
    client.get(links.issue(user))
    client.post(link)
    assert (opens(client, other), opens(claimant, other), opens(claimant, study)) == (True, False, False)


def test_a_mailed_link_is_shown_to_nobody_and_confirms_the_address(client, study, settings, mailoutbox):
    settings.SENDS_MAIL, other = True, factories.study("Other")
    assert invite(study) is None
    client.post(re.search(r"http\S+", mailoutbox[0].body)[0], NEW)
    assert invite(other) is None
    assert (opens(client, study), opens(client, other), len(mailoutbox)) == (True, True, 1)


def test_only_the_invited_account_can_accept(client, study):
    other = factories.study("Other")
    Client().post(invite(other), NEW)
    client.force_login(member(other, "reviewer"))
    client.post(invite(study))
    assert not opens(client, study)


@pytest.mark.parametrize("cause", ["time", "author removed"])
def test_an_invitation_lapses(client, study, cause):
    member(study, "administrator")
    link = invite(study)
    if cause == "time":
        Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    else:
        memberships.set_roles(study, Invitation.objects.get().invited_by, {None: []}, None)
    assert client.post(link, NEW).status_code == 410


def test_inviting_again_keeps_the_first_link_and_adds_the_roles(client, study):
    first, administrator = invite(study), Client()
    administrator.force_login(member(study, "administrator"))
    page = administrator.post(reverse("members", args=["pilot"]), {"email": EMAIL, "roles": "reviewer"}, follow=True)
    assert (first in page.text, "still works" in page.text, len(page.redirect_chain)) == (True, True, 1)
    client.post(first, NEW)
    assert {each.role for each in User.objects.get(email=EMAIL).memberships.all()} == {"analyst", "reviewer"}
