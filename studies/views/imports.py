import re

from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import audit
from jobs.pages import flashing_errors, is_htmx, poll
from loquela.errors import UserError
from studies import access as rules
from studies.access import Access, Right
from studies.corrections.doubts import covers
from studies.exports import spreadsheets
from studies.formats import limits
from studies.forms.mapping import MappingForm
from studies.forms.preview import DecisionForm
from studies.forms.upload import UploadForm
from studies.importing import ending, start, undoing
from studies.models import Import

TEMPLATE_COLUMNS = ("participant", "group", "site", "gender", "age", "family", "visit", "story", "date", "text")
_FLAGS = re.compile(r" \(--[^()]*\)")  # a message names the command's flags in brackets


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    form = UploadForm(request.POST or None, request.FILES or None, access=access)
    if form.is_valid():
        site = form.cleaned_data["site"]
        try:
            batch = start.start(access.study, site, form.named_files(), form.options(), access.user, preview=True)
        except UserError as error:
            form.add_error("uploads", str(error))
        else:
            return redirect(batch)
    imports = access.imports().select_related("study", "site", "user", "job").exclude(job=None).order_by("-pk")
    page = Paginator(imports.defer("changes"), 30).get_page(request.GET.get("page"))
    context = {
        "access": access,
        "form": form,
        "imports": [(batch, _in_full(access, batch)) for batch in page],
        "page": page,
        "most_bytes": limits.UPLOAD_BYTES,
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render(request, "studies/imports.html", context)


def detail(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, batch = _load(request, study, pk)
    assert batch.job
    if is_htmx(request):
        return poll(request, batch.job)
    context = {
        "access": access,
        "batch": batch,
        "in_full": _in_full(access, batch),
        "may_undo": _may_undo(access, batch),
    }
    problems = [problem for problem in batch.report.get("problems", []) if not problem.get("change")]
    context["problems"] = [problem | {"message": _FLAGS.sub("", problem["message"])} for problem in problems]
    context["differences"] = batch.report.get("applied", 0) + batch.report.get("unapplied", 0)
    context |= {"preview_hours": ending.PREVIEW_HOURS, "problem_days": ending.PROBLEM_DAYS}
    if not (batch.awaits_confirmation and batch.user == access.user and context["in_full"]):
        return redirect(batch) if request.method == "POST" else render(request, "studies/import.html", context)
    # A form from before the last preview has other fields.
    current = request.method == "POST" and request.POST.get("preview") == str(batch.job_id)
    form = MappingForm(request.POST if current else None, access, batch)
    context["decisions"] = decisions = DecisionForm(request.POST if current else None, access, batch)
    if form.is_valid() and decisions.is_valid():
        unseen = form.corrections or decisions.corrections or batch.report.get("stopped")
        with flashing_errors(request):
            options, confirmed = decisions.over(form.options()), "confirm" in request.POST and not unseen
            start.proceed(batch, options, decisions.chosen_site, access.user, confirmed=confirmed)
        return redirect(batch)
    # As pairs, since a template would take a group called "items" for the method.
    totals = {
        name: list(batch.report[name].items()) for name in ("groups", "genders", "sites", "stories", "covariates")
    }
    return render(request, "studies/import_preview.html", context | {"form": form, "totals": totals})


@require_POST
def cancel(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, batch = _load(request, study, pk)
    start.cancel(batch, access.user)
    return redirect(batch)


def undo(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, batch = _load(request, study, pk)
    access.require(_may_undo(access, batch))
    if request.method == "POST":
        with flashing_errors(request):
            start.undo(batch, access.user)
    elif batch.can_be_undone:
        audit.record(access.user, "participant.list", access.study.pk)
        context = {"access": access, "batch": batch, "result": undoing.consequences(batch).within(access)}
        return render(request, "studies/import_undo.html", context)
    return redirect(batch)


def template(request: HttpRequest, study: str) -> HttpResponse:
    """The plain table's header, with the study's own covariates."""
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8")  # the mark tells Excel the encoding
    response["Content-Disposition"] = 'attachment; filename="samples.csv"'
    spreadsheets.write_csv([[*TEMPLATE_COLUMNS, *access.study.covariates.values_list("name", flat=True)]], response)
    return response


def _load(request: HttpRequest, study: str, pk: int) -> tuple[Access, Import]:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    return access, access.get(access.imports().exclude(job=None), pk=pk)


def _in_full(access: Access, batch: Import) -> bool:
    """An uploader for several sites may have sent other sites' rows, which its problems quote."""
    return covers(access, batch, Right.CONTRIBUTE)


def _may_undo(access: Access, batch: Import) -> bool:
    return covers(access, batch, Right.CONTRIBUTE if batch.user == access.user else Right.MANAGE)
