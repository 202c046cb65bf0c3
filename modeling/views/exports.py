from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from jobs.pages import flashing_errors
from loquela.errors import UserError
from modeling.bundles import packing, unpacking
from modeling.results.paper import score_table
from modeling.runs.shared_facts import Facts
from modeling.views.runs import own_run
from studies import access as rules
from studies.access import Right
from studies.exports import spreadsheets
from studies.models import Study
from studies.storage.page_cache import cached_until_write


class BundleForm(forms.Form):
    bundle = forms.FileField(help_text="As another installation exported it. Its runs are repeated here.")


def format_asked(request: HttpRequest) -> str:
    """By a list named "format", or by a button named after the format."""
    named = [request.POST.get("format", ""), *request.POST]
    return next((name for name in named if name in spreadsheets.FORMATS), "zip")


@require_POST
def scores(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = own_run(request, study, pk)
    access.require(run.headline is not None)
    table = score_table.table(run, access.participants(Right.ROWS), access.user)
    return spreadsheets.attachment(f"{study}-run-{pk}", table, score_table.meaning, format_asked(request))


def bundle(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    if request.method == "POST":
        with flashing_errors(request):
            headers = {"Content-Disposition": f'attachment; filename="{study}.loquela.json.gz"'}
            packed = packing.pack(access.study, access.user, coarsen="no_coarsening" not in request.POST)
            return HttpResponse(packed, "application/gzip", headers=headers)
    context = {"access": access, **_outline(access.study)}
    if "runs" in request.GET:  # on request, since it selects every run's cohort again
        context["runs"] = list(packing.runs_of(access.study, Facts(access.study)))
    return render(request, "modeling/bundle.html", context)


@cached_until_write(8)
def _outline(study: Study) -> dict[str, Any]:
    facts = Facts(study)
    fields = [*facts.allowed.standard, *facts.allowed.covariates]
    return {"people": len(facts.traits), "fields": fields, "losses": facts.losses()}


def from_bundle(request: HttpRequest) -> HttpResponse:
    form, user = BundleForm(request.POST or None, request.FILES or None), request.user
    if form.is_valid():
        try:
            by: Any = user
            return redirect(unpacking.unpack(unpacking.read(form.cleaned_data["bundle"]), by)[0])
        except UserError as error:
            form.add_error("bundle", str(error))
    return render(request, "modeling/from_bundle.html", {"form": form})
