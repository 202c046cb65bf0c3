from django.contrib import messages
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import audit
from studies import access as rules
from studies.access import Access, Right
from studies.forms.lists import SampleFilter, SampleTable, listing
from studies.forms.records import SampleForm
from studies.models import Sample
from studies.redaction.spans import Span, pieces
from studies.review import redacting


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    samples = access.samples(Right.ROWS).select_related(
        "story", "participant__study", "participant__site", "participant__group"
    )
    samples = samples.defer("original", "redacted", "turns", *redacting.SPAN_FIELDS).order_by("pk")
    samples = samples.annotate(fault=F("recording__fault"))
    return render(request, "studies/samples.html", listing(request, access, samples, SampleFilter, SampleTable))


def detail(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    sample = access.get(access.samples(Right.ROWS), pk=pk)
    own = access.may(Right.CONTRIBUTE, sample.participant.site_id)
    if own:
        audit.record(access.user, "original.read", access.study.pk, sample)
    context = {
        "access": access,
        "sample": sample,
        "identified": own,
        "readable": access.readable_samples().filter(pk=pk).exists(),
        "pieces": list(pieces(sample.original, [Span(**span) for span in sample.spans])) if own else None,
    }
    return render(request, "studies/sample.html", context)


def add(request: HttpRequest, study: str, code: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    participant = access.get(access.participants(Right.CONTRIBUTE), code=code)
    return _change(request, access, Sample(participant=participant, language=participant.site.language))


def edit(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    sample = access.get(access.samples(Right.CONTRIBUTE), pk=pk)
    audit.record(access.user, "original.read", access.study.pk, sample)
    return _change(request, access, sample)


@require_POST
def delete(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    sample = access.get(access.samples(Right.CONTRIBUTE), pk=pk)
    with transaction.atomic():
        audit.record(access.user, "sample.delete", access.study.pk, sample)
        sample.delete()
        redacting.refresh([sample.participant_id])
    messages.success(request, "The sample is deleted.")
    return redirect(sample.participant)


def _change(request: HttpRequest, access: Access, sample: Sample) -> HttpResponse:
    verb = "change" if sample.pk else "add"
    form = SampleForm(request.POST or None, instance=sample)
    if form.is_valid():
        with transaction.atomic():
            audit.record(access.user, f"sample.{verb}", access.study.pk, form.save())
        return redirect(sample)
    title = f"{'Edit' if sample.pk else 'Add'} a sample of {sample.participant}"
    return render(request, "studies/edit.html", {"access": access, "form": form, "title": title})
