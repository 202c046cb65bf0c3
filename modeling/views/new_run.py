"""The analysis form. The page sends it here as it changes, to be previewed or to be redrawn for another method."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from jobs.pages import is_htmx
from loquela.errors import UserError
from modeling.forms.questions import GROUPS, QUESTIONS, asked_by
from modeling.forms.runs import RunForm
from modeling.methods.registry import METHODS
from modeling.models import Run
from modeling.runs import encoders, lifecycle
from modeling.runs.config import method_for, methods_for
from studies import access as rules
from studies.access import Access, Right


def form(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    question, method = request.GET.get("predict", ""), request.GET.get("method", "")
    if request.method == "GET" and (like := request.GET.get("like", "")):
        access.require(like.isdecimal() and len(like) < 18)
        source = access.get(Run.objects.visible_to(access, in_full=True).defer("summary"), pk=like)
        blank = _form(access, asked_by(source.config).key, source.config.method)
        blank.start_from(source.config)
        return _page(request, access, blank, source=source)
    if "earlier_method" in request.POST:
        earlier = _form(access, request.POST.get("earlier_question", ""), request.POST["earlier_method"], request.POST)
        blank = _form(access, question, method)
        blank.carry_over(earlier)
        return _page(request, access, blank)
    filled = _form(access, question, method, request.POST or None, request.FILES or None)
    preview: dict[str, Any] = {}
    if filled.is_valid():
        try:
            if not is_htmx(request):
                return _start(request, access, filled)
            preview = _preview(access, filled)
        except UserError as error:
            filled.add_error(None, str(error))
    if is_htmx(request):
        return render(request, "modeling/preview.html", {"form": filled, "method": filled.method, **preview})
    return _page(request, access, filled)


def _form(access: Access, question_key: str, method_key: str, data: Any = None, files: Any = None) -> RunForm:
    question = QUESTIONS.get(question_key, GROUPS)
    if method_key not in METHODS or question.obstacle(METHODS[method_key]):
        method_key = question.recommended
    return RunForm(data, files, access, method_for(access.study, method_key, numeric=question.numeric), question)


def _page(request: HttpRequest, access: Access, form: RunForm, source: Run | None = None) -> HttpResponse:
    context = {
        "access": access,
        "form": form,
        "method": form.method,
        "source": source,
        "reading_time": encoders.reading_time(access.study),
        "questions": QUESTIONS.values(),
        "methods": [(method, form.question.obstacle(method)) for method in methods_for(access.study)],
    }
    return render(request, "modeling/new.html", context)


def _start(request: HttpRequest, access: Access, form: RunForm) -> HttpResponse:
    if "all_methods" not in request.POST:
        return redirect(lifecycle.start(access.study, form.config(), access.user))
    series, left_out = lifecycle.start_all(access.study, form.config(), access.user)
    for reason in left_out:
        messages.info(request, reason)
    return redirect("run_series", access.study.slug, series)


def _preview(access: Access, form: RunForm) -> dict[str, Any]:
    config = form.config()
    if lifecycle.is_large(access.study):
        lifecycle.check(access.study, config)
        return {"large": True}
    cohort = lifecycle.preview(access.study, config)
    sizes = [(name, (cohort.y == label).sum()) for label, name in enumerate(cohort.classes)]
    return {"sizes": sizes[::-1] if len(sizes) == 2 else sizes, "samples": len(cohort.samples)}
