from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import audit
from studies import access as rules
from studies.access import Access, Right
from studies.exports.description import undated
from studies.forms.visits import VisitForm
from studies.models import Participant, Visit
from studies.participants import visits


def timeline(access: Access, participant: Participant) -> list[dict[str, Any]]:
    """For the participant's page. Empty where they have one unnamed visit."""
    identified = access.may(Right.CONTRIBUTE, participant.site_id)
    ordered = visits.in_order(participant.visits.published().select_related("group"))
    return [
        {
            "visit": visit,
            "label": visit.label if identified else undated(visit.label, number),
            "days": (visit.date - ordered[0].date).days if visit.date and ordered[0].date else None,
            "group": visit.group or (participant.group if visit.assessed or visit == ordered[0] else None),
            "values": listed(access.covariates(participant, visit.covariates)),
        }
        for number, visit in enumerate(ordered if any(visit.label for visit in ordered) else (), start=1)
    ]


def listed(covariates: dict[str, Any]) -> list[tuple[str, str]]:
    return [(name, f"{value:g}" if isinstance(value, float) else value) for name, value in covariates.items()]


def edit(request: HttpRequest, study: str, code: str, pk: int | None = None) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    participant = access.get(access.participants(Right.CONTRIBUTE), code=code)
    visit = access.get(participant.visits.published(), pk=pk) if pk else Visit(participant=participant)
    form = VisitForm(request.POST or None, visit)
    if form.is_valid():
        audit.record(access.user, f"visit.{'change' if pk else 'add'}", access.study.pk, form.save())
        return redirect(participant)
    title = f"{'Edit' if pk else 'Add'} a visit of {code}"
    return render(request, "studies/edit.html", {"access": access, "form": form, "title": title})
