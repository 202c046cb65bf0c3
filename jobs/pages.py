from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from jobs import liveness
from jobs.models import Job


def poll(request: HttpRequest, job: Job) -> HttpResponse:
    """The answer to jobs/progress.html, which asks until the job ends and then reloads its page."""
    if not job.active:
        return HttpResponseClientRefresh()
    context = {"job": job, "poll_url": request.path, "no_worker": not liveness.any_worker()}
    return render(request, "jobs/progress.html", context)
