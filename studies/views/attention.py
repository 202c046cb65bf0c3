from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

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
    context = {"access": access, "kinds": kinds, "dismissed": may_reopen and access.study.dismissals.exists()}
    return render(request, f"studies/{'attention_notice' if is_htmx(request) else 'attention'}.html", context)
