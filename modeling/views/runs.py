from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from jobs.pages import flashing_errors, is_htmx
from loquela.errors import UserError
from modeling.forms.runs import RunForm
from modeling.methods.registry import METHODS
from modeling.models import Run
from modeling.runs import lifecycle, snapshot
from modeling.runs.config import method_for
from studies import access as rules
from studies.access import Access, Right


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study)
    page = Paginator(Run.objects.visible_to(access).defer("summary"), 50).get_page(request.GET.get("page"))
    return render(request, "modeling/runs.html", {"access": access, "runs": page, "outdated": snapshot.outdated(page)})


def latest(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study)
    newest = list(Run.objects.visible_to(access).defer("summary")[:8])
    context = {"access": access, "runs": newest, "outdated": snapshot.outdated(newest)}
    return render(request, "modeling/run_list.html", context)


def new(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    numeric = request.GET.get("predict") == "score"
    suited = {key: method for key, method in METHODS.items() if method.for_numbers or not numeric}
    asked = request.GET.get("method", "")
    method = method_for(access.study, asked if asked in suited else next(iter(suited)), numeric=numeric)
    form = RunForm(request.POST or None, request.FILES or None, access=access, method=method)
    context = {"access": access, "form": form, "method": method, "methods": METHODS.values()}
    previewing = bool(is_htmx(request))
    if form.is_valid():
        try:
            if "all_methods" in request.POST and not previewing:
                series, left_out = lifecycle.start_all(access.study, form.config(), access.user)
                for reason in left_out:
                    messages.info(request, reason)
                return redirect("run_series", study, series)
            if not previewing:
                return redirect(lifecycle.start(access.study, form.config(), access.user))
            cohort = lifecycle.preview(access.study, form.config())
            context["sizes"] = [(name, (cohort.y == label).sum()) for label, name in enumerate(cohort.classes)][::-1]
            context["samples"] = len(cohort.samples)
        except UserError as error:
            form.add_error(None, str(error))
    return render(request, "modeling/preview.html" if previewing else "modeling/new.html", context)


def own_run(request: HttpRequest, study: str, pk: int) -> tuple[Access, Run]:
    access = rules.to(request.user, study, Right.ANALYSE)
    return access, access.get(Run.objects.visible_to(access, in_full=True), pk=pk)


@require_POST
def cancel(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = own_run(request, study, pk)
    lifecycle.cancel(run, access.user)
    return redirect(run)


@require_POST
def share(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = own_run(request, study, pk)
    lifecycle.share(run, request.POST.get("shared") == "yes", access.user)
    return redirect(run)


@require_POST
def repeat(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = own_run(request, study, pk)
    with flashing_errors(request):
        return redirect(lifecycle.start(access.study, lifecycle.todays(run), access.user))
    return redirect(run)
