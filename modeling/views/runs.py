from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from jobs.models import Job
from jobs.pages import flashing_errors, is_htmx
from modeling.forms.run_filter import RunFilter
from modeling.models import Run
from modeling.runs import lifecycle, snapshot
from studies import access as rules
from studies.access import Access, Right


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study)
    visible = Run.objects.visible_to(access).defer("summary")
    form = RunFilter(request.GET, visible, access.user)
    page = Paginator(form.runs(), 50).get_page(request.GET.get("page"))
    context = {
        "access": access,
        "form": form,
        "runs": page,
        "outdated": snapshot.outdated(page),
        "any_run": visible.exists(),
        "archived": visible.filter(archived=True).count(),
        "comparing": visible.finished()[1:].exists(),
    }
    return render(request, "modeling/runs.html", context)


def latest(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study)
    visible = Run.objects.visible_to(access).defer("summary")
    newest = list(visible.filter(archived=False)[:8])
    context = {"access": access, "runs": newest, "outdated": snapshot.outdated(newest)}
    return render(request, "modeling/run_list.html", context | {"any_run": bool(newest) or visible.exists()})


@require_POST
def dismiss_notices(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study)
    access.study.runs.filter(user=access.user, seen=False).exclude(job__state__in=Job.ACTIVE).update(seen=True)
    return HttpResponse() if is_htmx(request) else redirect("runs", study)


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


@require_POST
def rename(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = own_run(request, study, pk)
    with flashing_errors(request):
        lifecycle.rename(run, request.POST.get("name", ""), access.user)
    return redirect(run)


@require_POST
def archive(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = own_run(request, study, pk)
    lifecycle.archive(run, request.POST.get("archived") == "yes", access.user)
    return redirect(run)
