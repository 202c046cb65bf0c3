"""Every route's rule is tried by every visitor."""

import pytest
from django.test import Client

from accounts.audit import OPERATOR
from loquela.api import tokens
from studies import consent
from tests import factories
from tests.routes.rules import (
    ANYONE,
    OF_EVERY_RUN,
    RULES,
    routes,
    rule_of,
)
from tests.routes.world import World, undone


def test_every_route_has_a_rule_and_every_rule_a_route():
    assert {name for name, _ in routes()} ^ set(RULES) == set()


def credentials(user):
    if user is None:
        return {}
    client = Client()
    client.force_login(user)
    cookie = f"sessionid={client.cookies['sessionid'].value}"
    return {"Cookie": cookie, "Authorization": f"Bearer {tokens.issue(user, 'test', 1)}"}


def attempts(client, headers, address, rule):
    """Whether each way of asking got in, and what came back. Nothing that it changes is kept."""
    as_json = {"content_type": "application/json"} if rule.body and not {"files", "table"} & set(rule.body) else {}
    for send, more in ((client.get, {}), (client.post, {"data": rule.body, **as_json})):
        if rule.only not in ("", send.__name__.upper()):
            continue
        client.cookies.clear()
        with undone():
            response = send(address, headers=headers, **more)
            content = b"".join(response) if response.streaming else response.content
        assert response.status_code not in (422, 500), (address, content)
        turned_away = response.status_code in (401, 404, 405) or "/login/" in response.get("Location", "")
        answer = f"{response.headers}{content[:1_000_000].decode(errors='replace')}"
        yield not turned_away, answer.replace(address, "").lower()


@pytest.mark.slow
@pytest.mark.parametrize("method", sorted({rule_of(name).method for name in RULES}))
def test_each_route_admits_whom_its_rule_names_and_leaks_nothing(db, client, method):
    world = World(factories.study("Lantern cohort"))
    rules = {name: rule_of(name) for name in RULES if name in OF_EVERY_RUN or rule_of(name).method == method}
    rules = {name: rule._replace(method=method) for name, rule in rules.items()}
    addresses = {name: world.address(name, pattern, rules[name]) for name, pattern in routes() if name in rules}
    consent.withdraw(world.withdrawn, OPERATOR)  # after the runs, which still hold their scores
    visitors = {visitor: credentials(world.users.get(visitor)) for visitor in ANYONE}
    faults, seen = [], set()
    for name, address in addresses.items():
        for visitor, headers in visitors.items():
            admitted, pages = zip(*attempts(client, headers, address, rules[name]), strict=True)
            if any(admitted) != (visitor in rules[name].who):
                faults.append(f"{name} {'admits' if any(admitted) else 'refuses'} {visitor}")
            shown = {secret for secret in world.secrets if any(secret.lower() in page for page in pages)}
            faults += [f"{name} shows {each} to {visitor}" for each in shown if visitor not in world.secrets[each]]
            seen |= shown
    assert not faults, "\n".join(faults)
    assert {"quarrington", "mrn-", "-kin", "marmalade", world.study.name} <= seen  # so the search can find them
