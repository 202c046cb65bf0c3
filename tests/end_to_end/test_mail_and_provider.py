"""Invitations, password reset and single sign-on, against an SMTP server and an OpenID provider on loopback."""

import email
import email.policy
import html
import re
import ssl

import oidc_provider_mock
import pytest
import requests
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.processes import free_port, wait_until

pytestmark = pytest.mark.slow
PASSWORD, ADDRESS = "correct horse battery", "new@example.org"


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.append((envelope.rcpt_tos, re.search(r"http://\S+", message.get_content())[0]))
        return "250 OK"


@pytest.fixture
def inbox(loquela, tmp_path):
    """The server insists on STARTTLS and on a password."""
    authority, tls, received = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Inbox()
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    server = Controller(
        received,
        hostname="127.0.0.1",
        port=free_port(),
        tls_context=tls,
        require_starttls=True,
        auth_required=True,
        authenticator=lambda *asked: AuthResult(success=asked[-1].password == b"p@ss"),
    )
    server.start()
    loquela.environment["LOQUELA_MAIL_URL"] = f"smtp://loquela:p%40ss@127.0.0.1:{server.port}"
    loquela.environment["SSL_CERT_FILE"] = str(tmp_path / "authority.pem")
    yield received
    server.stop()


@pytest.fixture
def provider(loquela):
    with oidc_provider_mock.run_server_in_thread() as server:
        issuer = f"http://127.0.0.1:{server.server_port}"
        loquela.environment |= {"LOQUELA_OIDC_ISSUER": issuer, "LOQUELA_OIDC_CLIENT_ID": "loquela"}
        loquela.environment["LOQUELA_OIDC_CLIENT_SECRET"] = "of this test"
        yield issuer


def submit(browser, address, **fields):
    page = browser.get(address)
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
    return browser.post(page.url, fields | {"csrfmiddlewaretoken": token})


def administrator(loquela):
    link, browser = loquela.serve()[1], requests.Session()
    origin = link.split("/accounts/")[0]
    browser.get(link)
    submit(browser, f"{origin}/studies/new/", name="Pilot", language="en")
    return browser, origin


def test_a_mailed_invitation_and_a_password_reset(loquela, inbox):
    browser, origin = administrator(loquela)
    assert "/invitations/" not in submit(
        browser, f"{origin}/studies/pilot/members/", email=ADDRESS, roles="analyst"
    ).text.replace("members/invitations", "")
    ((recipients, link),) = inbox
    assert (recipients, "Pilot" in submit(requests.Session(), link, new_password=PASSWORD).text) == ([ADDRESS], True)
    submit(requests.Session(), f"{origin}/accounts/reset/", email=ADDRESS)
    wait_until(lambda: len(inbox) == 2)
    submit(requests.Session(), inbox[1][1], password1="another long password", password2="another long password")
    pages = [
        submit(requests.Session(), f"{origin}/accounts/login/", login=ADDRESS, password=each)
        for each in (PASSWORD, "another long password")
    ]
    assert ["Pilot" in page.text for page in pages] == [False, True]


def test_users_of_a_provider_that_sends_no_email_verified(loquela, inbox, provider):
    """The claims are those that Microsoft documents for Entra's ID tokens."""
    browser, origin = administrator(loquela)
    loquela("member", "pilot", "known@example.org")

    def account(subject, visitor=None, first=f"{origin}/accounts/login/", **claims):
        requests.put(f"{provider}/users/{subject}", json=claims).raise_for_status()
        visitor = visitor or requests.Session()
        start = html.unescape(re.search(r'href="(/accounts/oidc/start/[^"]*)"', visitor.get(first).text)[1])
        landed = visitor.post(visitor.get(origin + start).url, {"sub": subject})
        return next(iter(re.findall(r'<a href="/accounts/">(.+?)</a>', landed.text)), None)

    assert account("impostor", email="known@example.org") is None
    assert account("impostor", email="known@example.org", xms_edov=False) is None
    assert account("vouched", email="known@example.org", xms_edov=True) == "known@example.org"

    submit(browser, f"{origin}/studies/pilot/members/", email=ADDRESS, roles="analyst")
    assert account("other", first=inbox[0][1], email="other@example.org") is None
    assert account("invited", first=inbox[0][1], preferred_username=ADDRESS) == ADDRESS
    assert account("invited", email="renamed@example.org") == ADDRESS

    assert account("owner", browser, f"{origin}/accounts/", email="anything@example.org") == "owner@localhost"
    assert account("owner") == "owner@localhost"
