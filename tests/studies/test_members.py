import pytest
from django.test import Client
from django.urls import reverse

from loquela.api import tokens
from tests.factories import member


@pytest.fixture
def head(client, study):
    study.sites.create(name="North", language="en")
    client.force_login(user := member(study, "administrator"))
    return user


def roles(user):
    return sorted((each.role, str(each.site)) for each in user.memberships.all())


def test_roles_are_changed_together(client, study, head):
    user = member(study, "analyst", "reviewer")
    sent = {"all_sites": "reviewer", f"site_{study.sites.get().pk}": ["contributor", "analyst"]}
    client.post(reverse("edit_member", args=["pilot", user.pk]), sent)
    assert roles(user) == [("analyst", "North"), ("contributor", "North"), ("reviewer", "None")]


def test_the_last_administrator_cannot_step_down(client, study, head):
    assert (
        "needs an administrator"
        in client.post(reverse("edit_member", args=["pilot", head.pk]), {"all_sites": "analyst"}).text
    )
    assert roles(head) == [("administrator", "None")]


def test_removal_asks_first_takes_every_role_and_ends_the_tokens_for_good(client, study, head):
    user = member(study, "analyst", "reviewer")
    headers, address = (
        {"Authorization": f"Bearer {tokens.issue(user, 'script', 9)}"},
        reverse("remove_member", args=["pilot", user.pk]),
    )
    assert (client.get(address).status_code, Client().get("/api/studies/pilot/runs", headers=headers).status_code) == (
        200,
        200,
    )
    client.post(address)
    assert roles(user) == []
    client.post(reverse("members", args=["pilot"]), {"email": user.email, "roles": "analyst"})
    assert (len(roles(user)), Client().get("/api/studies/pilot/runs", headers=headers).status_code) == (1, 401)


def test_a_sites_administrator_removes_only_that_sites_roles(client, study, head):
    user = member(study, "reviewer")
    client.post(
        reverse("members", args=["pilot"]), {"email": user.email, "roles": "analyst", "site": study.sites.get().pk}
    )
    client.force_login(member(study, "administrator", site="North"))
    client.post(reverse("remove_member", args=["pilot", user.pk]))
    assert roles(user) == [("reviewer", "None")]
