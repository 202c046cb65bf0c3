import base64
import re
import time

import pytest
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.core.cache import cache
from django.db import connection
from django.test import Client

from accounts.models import AuditEvent, User
from accounts.sign_in import links, sessions
from loquela.api import tokens

PASSWORD = "correct horse battery"
ENROL = "/accounts/second-factor/on/"


def code(secret, steps_ahead=0):
    return TOTP(base64.b32decode(secret), 6, SHA1(), 30).generate(time.time() + 30 * steps_ahead).decode()


@pytest.fixture
def user(db):
    cache.clear()
    made = User.objects.for_email("a@example.org")[0]
    made.set_password(PASSWORD)
    made.save()
    return made


def sign_in(client, password=PASSWORD):
    return client.post("/accounts/login/", {"login": "a@example.org", "password": password})


def enrol(client):
    secret = client.get(ENROL).context["form"].secret
    recovery = client.post(ENROL, {"code": code(secret)}, follow=True).context["unused_codes"]
    return secret, recovery


def test_guessing_is_throttled_and_audited_without_what_was_typed(client, user):
    for number in range(5):
        sign_in(client, f"guess {number}")
    assert "Too many failed login attempts" in sign_in(client).text
    assert (
        list(AuditEvent.objects.values_list("action", "record_id", "detail")) == [("sign-in.refused", user.pk, {})] * 5
    )


def test_a_session_ends_when_idle_and_polling_does_not_keep_it_alive(client, user, monkeypatch):
    sign_in(client)
    began = time.time()

    def status_after(minutes, **headers):
        monkeypatch.setattr(sessions.time, "time", lambda: began + 60 * minutes)
        return client.get("/", headers=headers).status_code

    assert [status_after(29), status_after(58), status_after(87, hx_request="true"), status_after(89)] == [200] * 3 + [
        302
    ]
    assert AuditEvent.objects.filter(action="session.idle").count() == 1


def test_a_reset_link_is_mailed_works_once_and_shuts_others_out(client, user, settings, mailoutbox):
    settings.SENDS_MAIL, other = True, Client()
    sign_in(other)
    tokens.issue(user, "script", 30)
    answers = {client.post("/accounts/reset/", {"email": email}).url for email in (user.email, "nobody@example.org")}
    (message,) = mailoutbox
    link = re.search(r"http\S+", message.body)[0]
    client.post(client.get(link).url, dict.fromkeys(("password1", "password2"), "another long password"))
    assert (len(answers), other.get("/").status_code, user.api_tokens.count()) == (1, 302, 0)
    assert "no longer works" in client.get(link).text
    assert sign_in(client, "another long password").url == "/"


def test_without_a_mail_server_a_reset_goes_through_the_operator(client, user, mailoutbox):
    assert "loquela link" in client.post("/accounts/reset/", {"email": user.email}).text
    assert mailoutbox == []


@pytest.mark.parametrize(
    ("url", "choice", "request_has", "required"),
    [
        ("", "", {}, False),
        ("http://localhost:8000", "", {}, False),
        ("https://loquela.example.org", "", {}, True),
        ("https://loquela.example.org", "optional", {}, False),
        ("", "required", {}, True),
        ("", "", {"SERVER_NAME": "0.0.0.0", "HTTP_HOST": "localhost"}, True),
        ("", "", {"REMOTE_ADDR": "192.0.2.7"}, True),
        ("", "", {"HTTP_X_FORWARDED_FOR": "192.0.2.7"}, True),
    ],
)
def test_a_second_factor_is_required_off_loopback(client, user, settings, url, choice, request_has, required):
    settings.PUBLIC_URL, settings.SECOND_FACTOR = url, choice
    sign_in(client)
    assert client.get("/", **request_has).get("Location") == (ENROL if required else None)


@pytest.mark.django_db(transaction=True)
def test_once_enrolled_no_way_in_skips_the_code(client, user, settings):
    settings.SECOND_FACTOR, earlier = "required", Client()
    for each in (earlier, client):
        sign_in(each)
    secret, recovery = enrol(client)
    assert (client.get("/").status_code, earlier.get("/").url) == (200, "/accounts/login/?next=/")
    with connection.cursor() as cursor:
        cursor.execute("SELECT data FROM mfa_authenticator")
        assert secret not in str(cursor.fetchall())

    def gets_in(first_step, typed):
        visitor = Client()
        asked = first_step(visitor).url
        assert visitor.get("/").status_code == 302
        visitor.post(asked, {"code": typed})
        return visitor.get("/").status_code == 200

    assert not gets_in(sign_in, code(secret, 9))
    assert gets_in(lambda visitor: visitor.get(links.issue(user)), code(secret, 1))
    assert [gets_in(sign_in, recovery[0]) for _ in range(2)] == [True, False]
    links.reset(user, second_factor=True)
    assert client.get("/").status_code == 302
    assert client.get(links.issue(user), follow=True).request["PATH_INFO"] == ENROL
