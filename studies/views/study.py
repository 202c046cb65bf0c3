from django.contrib import messages
from django.db import transaction
from django.db.models import RestrictedError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import audit
from loquela.errors import UserError
from studies import access as rules
from studies import overview as counts
from studies.access import Right
from studies.corrections import covariates, merging
from studies.forms.study import PART_FORMS, NewStudyForm, StudyForm


def index(request: HttpRequest) -> HttpResponse:
    return render(request, "studies/index.html", {"studies": rules.studies(request.user).order_by("name")})


def create(request: HttpRequest) -> HttpResponse:
    form = NewStudyForm(request.POST or None)
    if form.is_valid():
        return redirect(form.create(request.user))
    return render(request, "studies/new.html", {"form": form})


def overview(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study)
    return render(request, "studies/overview.html", {"access": access, **counts.overview(access)})


def settings(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    form = StudyForm(request.POST or None, instance=access.study)
    if form.is_valid():
        audit.record(access.user, "study.change", access.study.pk, form.save())
        messages.success(request, "The study is saved.")
        return redirect("settings", study)
    context = {
        "access": access,
        "form": form,
        "visit_labels": merging.spellings(access.study, "visit"),
        "genders": merging.spellings(access.study, "gender"),
        "covariates": access.study.covariates.all(),
    }
    return render(request, "studies/settings.html", context)


def part(request: HttpRequest, study: str, kind: str, pk: int | None = None) -> HttpResponse:
    """Add, change or remove a site, a group or a story. A covariate comes only with an upload."""
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    access.require(kind in PART_FORMS and (bool(pk) or kind != "covariate"))
    model = PART_FORMS[kind].Meta.model
    instance = access.get(model.objects.filter(study=access.study), pk=pk) if pk else model(study=access.study)
    form = PART_FORMS[kind](request.POST or None, instance=instance)
    try:
        with transaction.atomic():
            if pk and "remove" in request.POST:
                audit.record(access.user, f"{kind}.remove", access.study.pk, instance)
                if kind == "covariate":
                    covariates.remove(instance)
                else:
                    instance.delete()
                return redirect("settings", study)
            if form.is_valid():
                audit.record(access.user, f"{kind}.{'change' if pk else 'add'}", access.study.pk, form.save())
                return redirect("settings", study)
    except RestrictedError:
        messages.error(request, f"This {kind} is in use, so it cannot be removed. You can merge it into another.")
    except UserError as error:
        messages.error(request, str(error))
    return render(request, "studies/part.html", {"access": access, "form": form, "kind": kind})
