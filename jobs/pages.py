"""What the pages of every app share."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from jobs import liveness
from jobs.models import Job
from loquela.errors import UserError


def is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


@contextmanager
def flashing_errors(request: HttpRequest) -> Iterator[None]:
    """A `UserError` ends the block, and is shown on the next page."""
    try:
        yield
    except UserError as error:
        messages.error(request, str(error))


def poll(request: HttpRequest, job: Job) -> HttpResponse:
    """The answer to jobs/progress.html, which asks until the job ends and then reloads its page."""
    if not job.active:
        return HttpResponseClientRefresh()
    context = {"job": job, "poll_url": request.path, "no_worker": not liveness.any_worker()}
    return render(request, "jobs/progress.html", context)
