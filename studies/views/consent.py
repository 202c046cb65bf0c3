from dataclasses import asdict

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from loquela.errors import UserError
from studies import access as rules
from studies import consent
from studies.access import Right
from studies.consent import coverage
from studies.forms.consent import EventForm, TableForm, VersionForm
from studies.models import Purpose

FILTERS = ("site", "purpose", "state")


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    sites, people = list(access.sites(Right.MANAGE)), access.participants(Right.MANAGE)
    wanted = {name: request.GET[name] for name in FILTERS if name in request.GET}
    page = Paginator(coverage.listed(people, **wanted), 25).get_page(request.GET.get("page"))
    names = {site.pk: site.name for site in sites}
    context = {
        "access": access,
        "purposes": list(Purpose),
        "by_site": coverage.by_site(people, sites),
        "filtered": bool(wanted),
        "page": page,
        "listed": [(each, names[each.site]) for each in page],
        "soon": coverage.SOON.days,
        "erasures": access.erasures().select_related("study", "site").order_by("-pk"),
    }
    return render(request, "privacy/coverage.html", context)


def show_form(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    version = access.get(access.study.consent_forms.all(), pk=pk)
    return render(request, "privacy/consent_form.html", {"access": access, "version": version})


def add_form(request: HttpRequest, study: str, pk: int | None = None) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    earlier = access.get(access.study.consent_forms.all(), pk=pk) if pk else None
    form = VersionForm(request.POST or None, access.study, earlier)
    if form.is_valid():
        return redirect("consent_form", study, form.add(access.user).pk)
    title = f"A new version of {earlier.name}" if earlier else "Add a consent form"
    return render(request, "studies/edit.html", {"access": access, "form": form, "title": title})


def upload(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    form, key = TableForm(request.POST or None, request.FILES or None), f"consent report {access.study.pk}"
    if form.is_valid():
        recorded = form.record(access)
        # The file's name may hold an id, so it stays out of the session.
        problems = [{"line": problem.line, "message": problem.message} for problem in recorded.problems]
        request.session[key] = asdict(recorded) | {"problems": problems}
        return redirect("consent_table", study)
    report = request.session.pop(key, None)
    return render(request, "privacy/consent_table.html", {"access": access, "form": form, "report": report})


def record(request: HttpRequest, study: str, code: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    participant = access.get(access.participants(Right.MANAGE), code=code)
    form = EventForm(request.POST or None, access.study)
    if form.is_valid():
        try:
            consent.record(participant, by=access.user, **form.cleaned_data)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            if notice := consent.outranked(participant, form.cleaned_data["action"], form.cleaned_data["purposes"]):
                messages.warning(request, f"Recorded, but {notice}")
            return redirect(participant)
    title = f"Record consent for {participant.code}"
    return render(request, "studies/edit.html", {"access": access, "form": form, "title": title})


@require_POST
def withdraw(request: HttpRequest, study: str, code: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    participant = access.get(access.participants(Right.MANAGE), code=code)
    consent.withdraw(participant, access.user)
    messages.success(request, f"{participant.code} has withdrawn. Their data is kept, and no longer used.")
    return redirect(participant)
