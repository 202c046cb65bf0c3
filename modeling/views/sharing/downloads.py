from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from jobs.models import Job
from loquela.errors import UserError
from modeling.bundles import measure_tables
from modeling.forms.sharing import DownloadForm
from modeling.views.exports import format_asked
from studies import access as rules
from studies.access import Right
from studies.exports import link_table, spreadsheets
from studies.exports.fields import Allowed
from studies.models import Audience


def index(request: HttpRequest, study: str) -> HttpResponse:
    """While samples are being measured, the address holds the choices and the job."""
    access = rules.to(request.user, study, Right.ROWS)
    may_download = access.may(Right.ANALYSE) or access.may(Right.MANAGE)
    access.require(may_download or request.method != "POST")
    initial = request.GET.dict() | {name: request.GET.getlist(name) for name in ("set", "without_story")}
    form = DownloadForm(request.POST or None, access, initial)
    if form.is_valid():
        try:
            wanted = form.wanted()
            if jobs := measure_tables.pending(wanted):
                choices = request.POST.copy()
                choices.pop("csrfmiddlewaretoken", None)
                choices.setlist("job", [str(job.pk) for job in jobs])
                return redirect(f"{request.path}?{choices.urlencode()}")
            sheet = measure_tables.export(wanted, access.user)
            meaning = partial(measure_tables.meaning, wanted, sheet)
            return spreadsheets.attachment(f"{study}-by-{wanted.unit}", sheet, meaning, form.cleaned_data["format"])
        except UserError as error:
            form.add_error(None, str(error))
    numbers = [number[:18] for number in request.GET.getlist("job") if number.isdecimal()]
    awaited = Job.objects.filter(kind="measure", study_id=access.study.pk, pk__in=numbers)
    job, allowed = awaited.exclude(state=Job.State.DONE).first(), Allowed(access.study, Audience.TABLES)
    context = {
        "access": access,
        "form": form if may_download else None,
        "job": job,
        "poll_url": job and reverse("measures_progress", args=[study, job.pk]),
        "is_ready": awaited and not job,
        "allowed": allowed.standard | allowed.covariates,
        "formats": spreadsheets.FORMATS,
    }
    return render(request, "modeling/sharing/downloads.html", context)


@require_POST
def ids(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    table = link_table.export(access.study, access.participants(Right.CONTRIBUTE), access.user)
    return spreadsheets.attachment(f"{study}-ids", table, str, format_asked(request))
