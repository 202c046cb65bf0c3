from django.contrib import messages
from django.db import transaction
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import audit
from studies import access as rules
from studies import consent
from studies.access import Right
from studies.forms.lists import ParticipantFilter, ParticipantTable, listing
from studies.forms.records import ParticipantForm
from studies.models import Participant, Purpose, Sample
from studies.views.visits import listed, timeline


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    counted = (
        Sample.objects.published().filter(participant=OuterRef("pk")).values("participant").annotate(n=Count("pk"))
    )
    people = access.participants(Right.ROWS).annotate(
        sample_count=Coalesce(Subquery(counted.values("n")), 0),
        consents=consent.holding(Purpose.ANALYSIS),
    )
    people = people.select_related("study", "site", "group").order_by("code")
    if request.method == "POST":  # a site's id is an identifier, so it is never part of a URL
        matching = ParticipantFilter.look_up(access, request.POST.get("who", ""))
        if len(matching) == 1:
            return redirect(matching[0])
        if matching:
            return redirect(f"{request.path}?codes={','.join(person.code for person in matching)}")
        messages.error(request, "No participant that you may see has that code or id.")
        return redirect("participants", study)
    if codes := request.GET.get("codes"):
        people = people.filter(code__in=codes.split(",")[:200])
    return render(
        request, "studies/participants.html", listing(request, access, people, ParticipantFilter, ParticipantTable)
    )


def detail(request: HttpRequest, study: str, code: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    participant = access.get(access.participants(Right.ROWS), code=code)
    identified = access.may(Right.CONTRIBUTE, participant.site_id)
    if identified:
        audit.record(access.user, "participant.read", access.study.pk, participant)
    samples = access.samples(Right.ROWS).filter(participant=participant).select_related("story")
    samples = samples.defer("original", "redacted", "spans", "turns").order_by("date", "order", "pk")
    visits = timeline(access, participant)
    labels = {entry["visit"].pk: entry["label"] for entry in visits}
    context = {
        "access": access,
        "participant": participant,
        "identified": identified,
        "aliases": participant.aliases.filter(site__in=access.sites(Right.CONTRIBUTE)).select_related("site"),
        "age": access.age(participant),
        "visits": visits,
        "covariates": listed(access.covariates(participant, participant.covariates)),
        "samples": [(sample, labels.get(sample.visit_id, "")) for sample in samples],
    }
    return render(request, "studies/participant.html", context)


def edit(request: HttpRequest, study: str, code: str = "") -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    people = access.participants(Right.CONTRIBUTE)
    participant = access.get(people, code=code) if code else Participant(study=access.study)
    form = ParticipantForm(request.POST or None, instance=participant, access=access)
    if form.is_valid():
        with transaction.atomic():
            audit.record(access.user, f"participant.{'change' if code else 'add'}", access.study.pk, form.save())
            # As on an upload, a ticked box never undoes a withdrawal.
            ended = consent.ended([participant.pk])[participant.pk]
            if purposes := [purpose for purpose in form.cleaned_data.get("consent", ()) if purpose not in ended]:
                consent.record(participant, consent.Action.GIVEN, purposes, access.user)
        return redirect(participant)
    if code:
        audit.record(access.user, "participant.read", access.study.pk, participant)
    title = f"Edit {code}" if code else "Add a participant"
    return render(request, "studies/edit.html", {"access": access, "form": form, "title": title})
