"""Sessions end when idle, and are encrypted: one holds a second factor's secret while it is being set up."""

import time
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.core.signing import JSONSerializer
from django.http import HttpRequest, HttpResponse
from django_htmx.http import HttpResponseClientRefresh

from accounts import audit, cipher
from accounts.middleware import View
from jobs.pages import is_htmx

BEGAN, SEEN = "began", "seen"
NOTED_EVERY = 30  # seconds; so that most requests write nothing


class Serializer(JSONSerializer):
    def dumps(self, obj: Any) -> bytes:
        return cipher.encrypt(super().dumps(obj), b"session")

    def loads(self, data: bytes) -> Any:
        return super().loads(cipher.decrypt(data, b"session"))


def end_when_idle(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        user = request.user
        if user.is_authenticated:
            idle, partial = time.time() - request.session.get(SEEN, 0), is_htmx(request)
            if idle > settings.IDLE_MINUTES * 60:
                audit.record(user, "session.idle")
                logout(request)
                messages.info(request, f"You were signed out after {settings.IDLE_MINUTES:g} idle minutes.")
                if partial:
                    return HttpResponseClientRefresh()
            elif idle > NOTED_EVERY and not (partial and request.method == "GET"):  # polling is not activity
                request.session[SEEN] = time.time()
        return get_response(request)

    return middleware
