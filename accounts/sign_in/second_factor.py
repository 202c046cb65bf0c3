"""When a second factor is required, and holding sessions to it."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from accounts.middleware import View

PASSED = "second factor passed by"  # in the session: the user's number
BEFORE_ENROLMENT = ("mfa_activate_totp", "account_reauthenticate", "account_logout")


def required(request: HttpRequest) -> bool:
    """Unless the operator has decided: whenever the server can be reached from another machine."""
    if settings.SECOND_FACTOR:
        return settings.SECOND_FACTOR != "optional"
    public = urlsplit(settings.PUBLIC_URL).hostname
    if public and public != "localhost" and not _address_is(public, loopback=True):
        return True
    # Gunicorn puts the address that it listens on in SERVER_NAME, so this covers `serve --host`.
    ends = (request.META.get(name, "") for name in ("SERVER_NAME", "REMOTE_ADDR"))
    proxied = "X-Forwarded-For" in request.headers or "Forwarded" in request.headers
    return proxied or any(_address_is(end, loopback=False) for end in ends)


def enrolled(user_id: int | None) -> bool:
    return Authenticator.objects.filter(user=user_id, type=Authenticator.Type.TOTP).exists()


def enforce(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        user = request.user
        if user.is_authenticated and request.session.get(PASSED) != user.pk:
            if enrolled(user.pk):  # in another browser, after this session began
                logout(request)
            elif required(request) and request.path not in map(reverse, BEFORE_ENROLMENT):
                return redirect("mfa_activate_totp")
        return get_response(request)

    return middleware


def _address_is(host: str, *, loopback: bool) -> bool:
    """A name is neither."""
    try:
        return ip_address(host).is_loopback == loopback
    except ValueError:
        return False
