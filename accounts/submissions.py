"""A form that is sent twice, by a double click or a reload, acts once. The second request gets the first one's answer.

Django masks the CSRF token afresh for every page that it renders, so the token names one showing of a form. A view
whose POST changes anything answers with a redirect, which is what this remembers.
"""

import hashlib
import time
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone

from accounts.cipher import keyed_hash
from accounts.middleware import View
from accounts.models import Submission
from jobs.pages import is_htmx

REMEMBERED = timedelta(hours=12)
REMEMBERED_WITH_COOKIES = timedelta(seconds=30)  # such an answer may sign someone in
PATIENCE_SECONDS = 60


def act_once(get_response: View) -> View:
    """Stands before the session middleware, so that the second request neither reads nor saves a stale session."""

    def middleware(request: HttpRequest) -> HttpResponse:
        from_a_page = settings.CSRF_COOKIE_NAME in request.COOKIES and not is_htmx(request)
        if request.method != "POST" or not from_a_page or "csrfmiddlewaretoken" not in request.POST:
            return get_response(request)
        page = keyed_hash(
            "page", request.POST["csrfmiddlewaretoken"], request.COOKIES.get(settings.SESSION_COOKIE_NAME)
        )
        key, deadline = _key(request, page), time.monotonic() + PATIENCE_SECONDS
        Submission.objects.filter(expires__lt=timezone.now()).delete()
        while time.monotonic() < deadline:
            defaults = {"page": page, "expires": timezone.now() + REMEMBERED}
            submission, is_first = Submission.objects.get_or_create(key=key, defaults=defaults)
            if is_first:
                return _answer(request, get_response, submission)
            if submission.answer:
                return _repeat(submission.answer)
            time.sleep(0.05)
        return render(request, "409.html", status=409)

    return middleware


def _key(request: HttpRequest, page: str) -> str:
    files = [(name, file.name, _digest(file)) for name, uploaded in request.FILES.lists() for file in uploaded]
    return keyed_hash("submission", page, request.get_full_path(), list(request.POST.lists()), files)


def _digest(file: Any) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()


def _answer(request: HttpRequest, get_response: View, submission: Submission) -> HttpResponse:
    response = get_response(request)  # Django has already turned any exception into a response
    location, row = response.get("Location", ""), Submission.objects.filter(pk=submission.pk)
    asks_to_sign_in = "next" in parse_qs(urlsplit(location).query)
    if not location or asks_to_sign_in:
        row.delete()
        return response
    cookies = [new.OutputString() for name, new in response.cookies.items() if new.value != request.COOKIES.get(name)]
    lifetime = REMEMBERED_WITH_COOKIES if cookies else REMEMBERED
    row.update(answer={"location": location, "cookies": cookies}, expires=timezone.now() + lifetime)
    # Yes, no and yes again from one page are three decisions.
    Submission.objects.filter(page=submission.page, answer__isnull=False).exclude(pk=submission.pk).delete()
    return response


def _repeat(answer: dict[str, Any]) -> HttpResponse:
    response = HttpResponseRedirect(answer["location"])
    for cookie in answer["cookies"]:
        response.cookies.load(cookie)
    return response
