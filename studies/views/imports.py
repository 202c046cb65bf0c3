from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import audit
from jobs import pages, queue
from studies import access as rules
from studies.access import Right
from studies.forms.upload import UploadForm
from studies.importing.start import start


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    form = UploadForm(request.POST or None, request.FILES or None, access=access)
    if form.is_valid():
        table = form.cleaned_data["table"]
        return redirect(
            start(access.study, form.cleaned_data["site"], [(table.name, table)], form.options(), access.user)
        )
    imports = access.imports().select_related("study", "site", "user", "job").exclude(job=None).order_by("-pk")[:50]
    return render(request, "studies/imports.html", {"access": access, "form": form, "imports": imports})


def detail(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    batch = access.get(access.imports().exclude(job=None), pk=pk)
    assert batch.job
    if request.headers.get("HX-Request"):
        return pages.poll(request, batch.job)
    # An uploader for all sites may have sent other sites' rows, which its problems quote.
    in_full = access.everywhere(Right.CONTRIBUTE) or batch.user == access.user
    return render(request, "studies/import.html", {"access": access, "batch": batch, "in_full": in_full})


@require_POST
def cancel(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    batch = access.get(access.imports().exclude(job=None), pk=pk)
    assert batch.job
    queue.cancel(batch.job)
    audit.record(access.user, "import.cancel", access.study.pk, batch)
    return redirect(batch)
