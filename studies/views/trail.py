from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import audit
from studies import access as rules
from studies.access import Right
from studies.exports.spreadsheets import write_csv
from studies.trail import events, sentences


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    chosen = events.TrailFilter(request.GET, access.audit_events())
    actions = access.audit_events().values_list("action", flat=True).order_by("action").distinct()
    chosen.form.fields["action"].widget.choices = [("", "All"), *((action, action) for action in actions)]
    page = Paginator(chosen.qs.select_related("user").order_by("-pk"), 50).get_page(request.GET.get("page"))
    lines = [(event, sentences.who(event), said) for event, said in zip(page, sentences.describe(page), strict=True)]
    context = {"access": access, "filter": chosen, "page": page, "lines": lines}
    return render(request, "privacy/audit.html", context)


def export(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    audit.record(access.user, "audit.export", access.study.pk)
    headers = {"Content-Disposition": f'attachment; filename="{access.study.slug}-audit.csv"'}
    response = HttpResponse(content_type="text/csv; charset=utf-8", headers=headers)
    write_csv(events.table(events.TrailFilter(request.GET, access.audit_events()).qs), response)
    return response


@require_POST
def verify(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    verdict = audit.verify()
    audit.record(access.user, "audit.verify", access.study.pk, intact=not verdict.fault)
    if verdict.fault:
        messages.error(request, f"The audit trail has been tampered with. {verdict.fault}")
    else:
        messages.success(request, f"The audit trail is intact. Its newest seal, to note elsewhere: {verdict.newest}")
    return redirect("audit", study)
