"""A study's jobs, whichever app they belong to."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from jobs import liveness
from jobs.models import Job
from modeling.models import CheckResult, Prediction, Run
from studies import access as rules
from studies.access import Access, Right

SHOWN = 50


@dataclass(frozen=True)
class Entry:
    job: Job
    title: str
    address: str
    cancel: str = ""
    retry: str = ""


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    entries = sorted(_entries(access), key=lambda entry: -entry.job.pk)[:SHOWN]
    context = {"access": access, "entries": entries, "busy": any(entry.job.active for entry in entries)}
    return render(request, "jobs/index.html", context | {"no_worker": not liveness.any_worker()})


def notices(request: HttpRequest, study: str) -> HttpResponse:
    """The user's runs that ended while they were elsewhere, and whether jobs are waiting in vain."""
    access = rules.to(request.user, study)
    ended = Run.objects.visible_to(access).filter(
        user=access.user, seen=False, job__state__in=[Job.State.DONE, Job.State.FAILED]
    )
    stuck = Job.objects.filter(study_id=access.study.pk, state__in=Job.ACTIVE).exists() and not liveness.any_worker()
    runs = list(ended.defer("summary"))
    context = {"access": access, "ended": runs, "failed": sum(bool(run.job.error) for run in runs), "no_worker": stuck}
    return render(request, "jobs/notices.html", context)


def _entries(access: Access) -> list[Entry]:
    def url(name: str, *arguments: object) -> str:
        return reverse(name, args=[access.study.slug, *arguments])

    runs, entries = Run.objects.visible_to(access, in_full=True), []
    for run in runs.defer("summary")[:SHOWN]:
        entries.append(
            Entry(run.job, str(run), url("run", run.pk), url("cancel_run", run.pk), url("repeat_run", run.pk))
        )
    for check in CheckResult.objects.filter(run__in=runs).select_related("job").order_by("-pk")[:SHOWN]:
        action = url("run_check", check.run_id, check.key)
        entries.append(
            Entry(check.job, f"Check of run {check.run_id}: {check.key}", url("run", check.run_id), action, action)
        )
    for each in Prediction.objects.filter(run__in=runs).select_related("job").order_by("-pk")[:SHOWN]:
        entries.append(Entry(each.job, f"Prediction with run {each.run_id}", url("prediction", each.pk)))
    for batch in access.imports().select_related("job").defer("report", "options").order_by("-pk")[:SHOWN]:
        if batch.job:  # a failed import's files are deleted, so it is retried by uploading again
            entries.append(Entry(batch.job, "Import", url("import", batch.pk), url("cancel_import", batch.pk)))
    others = Job.objects.filter(study_id=access.study.pk, parent=None).order_by("-pk")
    for job in others.filter(kind="measure")[:SHOWN]:
        asked = f"?set={job.params['measures']}"
        entries.append(Entry(job, job.title, url("measures") + asked, retry=url("retry_measures") + asked))
    if access.everywhere(Right.MANAGE):
        for job in others.filter(kind="relist")[:SHOWN]:
            entries.append(Entry(job, job.title, url("redaction_lists"), retry=url("apply_redaction_lists")))
    return entries
