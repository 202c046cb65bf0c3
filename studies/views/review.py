"""The review queue, one sample's review, and the study's redaction lists."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts import audit
from jobs.models import Job
from jobs.pages import is_htmx, poll
from loquela.errors import UserError
from studies import access as rules
from studies.access import Access, Right
from studies.forms.lists import PAGE_SIZE
from studies.forms.review import ApprovalForm, DecisionForm, MarkForm, ReviewForm, TermsForm
from studies.models import Sample
from studies.redaction.settle import Decision
from studies.redaction.spans import KINDS, REASONS, Span, pieces
from studies.review import reviewing
from studies.review.reviewing import Scope
from studies.storage import page_cache


@dataclass(frozen=True)
class Piece:
    """A stretch of the original. Without a span, it is plain text."""

    text: str
    span: Span | None

    @property
    def state(self) -> str:
        assert self.span
        if self.span.reason == "decided":
            return "kept" if self.span.doubt else "accepted"
        return "doubt" if self.span.doubt else "replaced"

    @property
    def explanation(self) -> str:
        assert self.span
        if self.state == "kept":
            return "Kept in review: not an identifier."
        verdict = "? Left in the text." if self.span.doubt else f", replaced by “{self.span.surrogate}”."
        return f"{KINDS[self.span.kind]}{verdict} {REASONS[self.span.reason]}"


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    waiting = reviewing.waiting(access)
    rows = waiting.select_related("story", "participant__site").defer("original", "redacted", "turns", "findings")
    page = page_cache.Pages(rows, PAGE_SIZE).get_page(request.GET.get("page"))
    samples = access.samples(Right.CONTRIBUTE)
    context = {
        "access": access,
        "page": page,
        "rows": [(sample, sorted({KINDS[span["kind"]] for span in sample.spans})) for sample in page],
        "first": next(iter(page_cache.ids(waiting[:1])), None),
        "flagged": page_cache.count(waiting.filter(risk__gt=0)),
        "approved": page_cache.count(samples.filter(review=Sample.Review.APPROVED)),
    }
    return render(request, "studies/review/queue.html", context)


def detail(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, sample = _open(request, study, pk)
    if not sample.digest:
        return redirect(sample)
    audit.record(access.user, "original.read", access.study.pk, sample)
    kept = [Span(d["start"], d["end"], d["kind"], reason="decided", doubt=True) for d in sample.decisions if d["keep"]]
    spans = sorted([*(Span(**span) for span in sample.spans + sample.doubts), *kept], key=lambda span: span.start)
    context = {
        "access": access,
        "sample": sample,
        "pieces": [Piece(text, span) for text, span in pieces(sample.original, spans)],
        "flagged": bool(spans),
        "kinds": KINDS.items(),
        "scopes": [each for each in Scope if each != Scope.STUDY or access.everywhere(Right.MANAGE)],
        "following": reviewing.following(access, sample),
        "waiting": page_cache.count(reviewing.waiting(access)),
    }
    return render(request, "studies/review/sample.html", context)


@require_POST
def decide(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    return _decide(request, *_open(request, study, pk), DecisionForm(request.POST))


@require_POST
def mark(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    return _decide(request, *_open(request, study, pk), MarkForm(request.POST))


@require_POST
def approve(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, sample = _open(request, study, pk)
    form, in_queue = ApprovalForm(request.POST), "queue" in request.POST
    try:
        if not form.is_valid():
            raise UserError("Nothing was saved. Look at the text again.")
        given = form.cleaned_data
        with transaction.atomic():
            reviewing.approve(sample, given["digest"], access.user, given["doubts"])
            if given["words"]:
                _apply(
                    access, sample, given | {"kind": given["kind"] or "name", "scope": given["scope"] or Scope.SAMPLE}
                )
                messages.success(request, f"Sample {pk} is approved, with the words that you gave replaced.")
    except UserError as error:
        messages.warning(request, str(error))
        return redirect("review_sample", study, pk) if in_queue else redirect(sample)
    if not in_queue:
        return redirect(sample)
    following = reviewing.following(access, sample)
    return redirect("review_sample", study, following) if following else redirect("review", study)


def lists(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    job = Job.objects.filter(kind="relist", study_id=access.study.pk).order_by("pk").last()
    if job and is_htmx(request):
        return poll(request, job)
    form = TermsForm(request.POST or None)
    if form.is_valid():
        reviewing.add_terms(access.study, form.cleaned_data["entries"], form.cleaned_data["kind"], access.user)
        return redirect("redaction_lists", study)
    audit.record(access.user, "redaction.lists.read", access.study.pk)
    terms = reviewing.terms(access.study)
    context = {
        "access": access,
        "form": form,
        "job": job,
        "always": [(term, KINDS[term.kind]) for term in terms if term.kind],
        "never": [(term, "") for term in terms if not term.kind],
        "often": reviewing.often_replaced(access.samples(Right.CONTRIBUTE)),
    }
    return render(request, "studies/review/lists.html", context)


@require_POST
def apply_lists(request: HttpRequest, study: str) -> HttpResponse:
    reviewing.apply_lists(rules.to(request.user, study, Right.MANAGE, everywhere=True).study)
    return redirect("redaction_lists", study)


@require_POST
def remove_term(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    reviewing.remove_term(access.get(access.study.listed_terms.all(), pk=pk), access.user)
    return redirect("redaction_lists", study)


def _open(request: HttpRequest, study: str, pk: int) -> tuple[Access, Sample]:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    return access, access.get(access.samples(Right.CONTRIBUTE), pk=pk)


def _decide(request: HttpRequest, access: Access, sample: Sample, form: ReviewForm) -> HttpResponse:
    page = reverse("review_sample", args=[access.study.slug, sample.pk])
    try:
        if not form.is_valid():
            raise UserError("Choose a marked span, or give the words to replace.")
        end = _apply(access, sample, form.cleaned_data)
    except UserError as error:
        messages.warning(request, str(error))
        return redirect(page)
    return redirect(f"{page}?after={end}")


def _apply(access: Access, sample: Sample, given: dict[str, Any]) -> int:
    """Returns where the decided words end."""
    access.require(given["scope"] != Scope.STUDY or access.everywhere(Right.MANAGE))
    start, end = reviewing.locate(sample, given["words"]) if "words" in given else (given["start"], given["end"])
    decision = Decision(start, end, given["kind"], given.get("keep", False))
    reviewing.decide(sample, given["digest"], decision, given["scope"], access.user)
    return end
