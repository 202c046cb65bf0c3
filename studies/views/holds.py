from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from jobs.pages import is_htmx
from studies import access as rules
from studies.access import Access, Right
from studies.consent import holds


@require_POST
def confirm(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    if not request.POST.get("recorded"):
        messages.error(request, "Tick the box once every withdrawal and erasure has been recorded.")
    elif holds.release(access.study, access.user):
        messages.success(request, "The study can be analysed and exported again.")
    return redirect(access.study)


class HoldPage:
    """Middleware that explains a hold in place of any page that it stops."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, holds.OnHold) or not request.user.is_authenticated:
            return None
        if is_htmx(request):
            return HttpResponse(status=204)
        study = error.hold.study
        access = Access(request.user, study, list(study.memberships.filter(user=request.user)))
        return render(request, "studies/hold.html", {"access": access, "since": holds.day(error.hold.since)})
