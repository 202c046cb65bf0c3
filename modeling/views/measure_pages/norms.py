"""Measures against norms: the study's tab, a participant's profile, and uploading a table of norms."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from features import cache
from loquela.errors import UserError
from modeling.forms.measures import NormsForm, NormTableForm
from modeling.measures import choices, norm_pages, norm_table
from modeling.measures.norm_pages import NormQuery
from modeling.measures.sample_values import Unmeasured
from modeling.views.measure_pages.measures import measuring
from studies import access as rules
from studies.access import Access, Right
from studies.models import Purpose


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    form = NormsForm(request.GET, access.study)
    context = {
        "access": access,
        "form": form,
        "tab": "norms",
        "upload": NormTableForm(),
        "may_upload": _may_upload(access),
    }
    asked = _query(access, form)
    try:
        summary = norm_pages.summary(asked)
    except Unmeasured:
        return render(request, "modeling/measures/norms.html", context | measuring(access, form.measures))
    context |= {"summary": summary, "cause": summary.cause}
    if summary.lines:
        shown = next((line for line in summary.lines if line.measure == request.GET.get("measure")), None)
        shown = shown or max(summary.lines, key=lambda line: sum(cell.below for cell in line.cells))
        page = Paginator(summary.lines, 50).get_page(request.GET.get("page"))
        context |= {"shown": shown, "page": page, "figures": norm_pages.plots(asked, shown)}
    return render(request, "modeling/measures/norms.html", context)


def profile(request: HttpRequest, study: str, code: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    participant = access.get(access.participants(Right.ROWS), code=code)
    form = NormsForm(request.GET, access.study)
    asked = _query(access, form)
    context: dict[str, Any] = {"access": access, "form": form}
    context["consents"] = asked.samples.filter(participant=participant).exists() or not participant.samples.exists()
    context["needs_voice"] = Purpose.VOICE in cache.purposes(form.measures.extractors)
    try:
        if context["consents"]:
            context |= norm_pages.profile(asked, participant)
    except Unmeasured:
        # Opening a participant's page must not set a whole study's measuring going.
        context |= measuring(access, form.measures) if "start" in request.GET else {"unmeasured": True}
    return render(request, "modeling/measures/profile.html", context)


@require_POST
def upload(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    access.require(_may_upload(access))
    form, query = NormTableForm(request.POST, request.FILES), {"set": request.GET.get("set", "")}
    try:
        if not form.is_valid():
            raise UserError("Choose a file that holds a table of norms.")
        norm_table.store(access.study, form.cleaned_data["file"].name, form.cleaned_data["file"], access.user)
        query["norms"] = "table"
    except UserError as error:
        messages.error(request, str(error))
    return redirect(reverse("measures_norms", args=[study], query=query))


def _may_upload(access: Access) -> bool:
    """The table serves every site."""
    return access.everywhere(Right.ANALYSE) or access.everywhere(Right.MANAGE)


def _query(access: Access, form: NormsForm) -> NormQuery:
    samples = form.selected(choices.samples_for(access, Right.ROWS, form.measures))
    return NormQuery(access.study, samples, form.measures, form.reference)
