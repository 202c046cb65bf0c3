from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import audit
from jobs.pages import is_htmx
from studies import access as rules
from studies import attention
from studies.access import Right


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    may_reopen = access.everywhere(Right.CONTRIBUTE)
    if request.method == "POST":
        if "reopen" in request.POST and may_reopen:
            access.study.dismissals.all().delete()
        attention.dismiss(access, request.POST.get("dismiss", ""), request.POST.get("dismiss_all", ""))
        return redirect("attention", study)
    kinds = attention.open_doubts(access)
    if is_htmx(request):  # for the overview
        return render(request, "studies/attention_notice.html", {"access": access, "kinds": kinds})
    if kinds:
        audit.record(access.user, "participant.list", access.study.pk)
    context = {"access": access, "kinds": kinds, "dismissed": may_reopen and access.study.dismissals.exists()}
    return render(request, "studies/attention.html", context)
