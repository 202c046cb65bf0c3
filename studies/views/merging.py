"""Merge two participants or two spellings, and put visits in order."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import audit
from jobs.pages import flashing_errors
from loquela.errors import UserError
from studies import access as rules
from studies import consent
from studies.access import Access, Right
from studies.corrections import merging
from studies.forms.merging import MergeNamesForm
from studies.models import Participant
from studies.participants import identity, visits
from studies.views.visits import listed


def people(request: HttpRequest, study: str, code: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    own = access.participants(Right.CONTRIBUTE)
    person = access.get(own, code=code)
    context: dict[str, Any] = {"access": access, "person": person}
    if "who" in request.POST:  # a site's id is an identifier, so it is never part of a URL
        matches = identity.find(request.POST["who"], access.sites(Right.CONTRIBUTE), own.exclude(pk=person.pk))
        if len(matches.participants) == 1:
            return redirect(f"{request.path}?with={matches.participants[0].code}")
        context |= {"searched": True, "candidates": matches.participants}
    elif other := own.exclude(pk=person.pk).filter(code=request.GET.get("with", "")).first():
        if request.POST.get("kept") in (person.code, other.code):
            kept, gone = (person, other) if request.POST["kept"] == person.code else (other, person)
            with flashing_errors(request):
                merging.merge_people(kept, gone, access.user)
                messages.success(request, f"{gone.code} is now part of {kept.code}.")
                return redirect(kept)
            return redirect(request.get_full_path())
        context |= {"pair": [person, other], "rows": _side_by_side(access, person, other)}
    for each in [*context.get("pair", [person]), *context.get("candidates", [])]:
        audit.record(access.user, "participant.read", access.study.pk, each)
    return render(request, "studies/merge_people.html", context)


def names(request: HttpRequest, study: str, kind: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    access.require(kind in merging.KINDS)
    form = MergeNamesForm(request.POST or None, access.study, kind, request.GET.dict())
    if form.is_valid():
        try:
            merging.merge_names(access.study, kind, form.old, form.new, access.user)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"The {kind} “{form.old}” is now “{form.new}”.")
            return redirect("settings", study)
    return render(request, "studies/merge_names.html", {"access": access, "form": form, "kind": kind})


@require_POST
def order_visits(request: HttpRequest, study: str) -> HttpResponse:
    """Moves one visit a place earlier or, given none, goes back to the order of dates and labels."""
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    labels, moved = list(visits.labels(access.study)), request.POST.get("earlier")
    if moved in labels[1:]:
        place = labels.index(moved)
        labels[place - 1 : place + 1] = labels[place], labels[place - 1]
    with flashing_errors(request), transaction.atomic():
        merging.order_visits(access.study, labels if moved else [])
        audit.record(access.user, "visit.order", access.study.pk, access.study)
    return redirect("settings", study)


def _side_by_side(access: Access, *pair: Participant) -> list[tuple[str, list[Any]]]:
    ended, permitted = consent.ended(each.pk for each in pair), consent.permitted(access.study)
    columns = []
    for person in pair:
        holds = "Given" if permitted.filter(pk=person.pk).exists() else "Not recorded"
        labels = [visit.label for visit in visits.in_order(person.visits.published()) if visit.label]
        details: dict[str, Any] = {"Site": person.site}
        details |= {"Group": person.group, "Gender": person.gender, "Age": access.age(person)}
        details |= {"Visits": ", ".join(labels), "Samples": person.samples.published().count()}
        details["Consent to analysis"] = "Withdrawn or refused" if "analysis" in ended[person.pk] else holds
        columns.append(details | dict(listed(person.covariates)))
    return [(name, [column.get(name) for column in columns]) for name in columns[0] | columns[1]]
