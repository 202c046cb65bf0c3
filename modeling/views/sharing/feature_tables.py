from pathlib import PurePath

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from features.tables import storing
from jobs.pages import flashing_errors
from loquela.errors import UserError
from modeling.forms.sharing import FeatureTableForm
from studies import access as rules
from studies.access import Right

MOST_PROBLEMS_SHOWN = 200


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    form, report = FeatureTableForm(request.POST or None, request.FILES or None, access), None
    if form.is_valid():
        given, file = form.cleaned_data, form.cleaned_data["file"]
        sites = [site for site in form.sites if given.get("site", "") in ("", str(site.pk))]
        upload = storing.Upload(given["name"] or PurePath(file.name).stem, file.name, file, given["replace"])
        try:
            report = storing.store(access.study, sites, upload, access.user)
        except UserError as error:
            form.add_error(None, str(error))
        # Problems quote ids, so they are shown and never kept. Sending the form again changes nothing.
        if report and not report.problems:
            messages.success(request, str(report))
            return redirect("feature_tables", study)
    own = Count("rows", filter=Q(rows__participant__site__in=form.sites))
    context = {"access": access, "form": form, "report": report}
    context |= {"tables": access.study.feature_tables.annotate(size=own), "most": f":{MOST_PROBLEMS_SHOWN}"}
    return render(request, "modeling/sharing/feature_tables.html", context)


@require_POST
def remove(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    with flashing_errors(request):
        storing.remove(access.get(access.study.feature_tables.all(), pk=pk), access.user)
    return redirect("feature_tables", study)
