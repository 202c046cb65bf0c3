"""Table 1 for any cohort, without a run."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from modeling.forms.table_one import TableOneForm
from modeling.measures import table_one
from modeling.measures.table_one import TableOne
from modeling.measures.table_one_files import WRITERS
from studies import access as rules
from studies import consent
from studies.access import Access, Right
from studies.exports import log
from studies.models import Participant, Purpose
from studies.participants import sealing


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    form = TableOneForm(request.GET, access)
    context = {"access": access, "form": form, "tab": "table", "table": _table(access, form, _people(access, form))}
    return render(request, "modeling/measures/table_one_page.html", context)


@require_POST
def download(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    access.require(access.may(Right.ANALYSE) or access.may(Right.MANAGE))
    form, suffix = TableOneForm(request.GET, access), request.POST.get("format", "")
    people = _people(access, form).filter(site__in=access.sites(Right.ANALYSE) | access.sites(Right.MANAGE))
    table = _table(access, form, people)
    if table is None or suffix not in WRITERS:
        return redirect("table_one", study)
    log.record(access.study, people, access.user, "Table 1", [Purpose.ANALYSIS])
    disposition = f'attachment; filename="table-1.{suffix}"'
    return HttpResponse(
        WRITERS[suffix](table), "application/octet-stream", headers={"Content-Disposition": disposition}
    )


def _people(access: Access, form: TableOneForm) -> QuerySet[Participant]:
    usable = consent.permitted(access.study).exclude(pk__in=sealing.sealed(access.study))
    return form.selected(usable.filter(site__in=access.sites(Right.ROWS)))


def _table(access: Access, form: TableOneForm, people: QuerySet[Participant]) -> TableOne | None:
    return table_one.build(access.study, people, form.chosen, by_site=form.cleaned_data["by_site"])
