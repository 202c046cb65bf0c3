from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, F, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts import audit
from jobs import liveness, queue
from jobs.pages import flashing_errors, is_htmx, poll
from language.recognition import weights
from studies import access as rules
from studies.access import Access, Right
from studies.forms.lists import PAGE_SIZE
from studies.forms.transcription import StartForm
from studies.models import Sample, Transcription
from studies.transcription import applying, correcting, downloads, finding, lines, starting, tasks, writers

State = Transcription.State
_STATE = "recording__transcription__state"


@require_safe
def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    samples = access.recordings()
    counts = dict(samples.values_list(_STATE).annotate(count=Count("pk")))
    chosen = request.GET.get("state", "")
    listed = samples.filter(**{_STATE: chosen}) if chosen in State.values else samples
    rows = listed.order_by("pk").values(
        "pk",
        "words",
        code=F("participant__code"),
        story_name=F("story__name"),
        state=F(_STATE),
        seconds=F("recording__transcription__seconds"),
        done=F("recording__transcription__job__done"),
        total=F("recording__transcription__job__total"),
        is_track=Exists(Transcription.objects.filter(files=OuterRef("recording"))),
    )
    page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
    recorded = access.samples(Right.CONTRIBUTE).filter(recording__isnull=False).count()
    context = {
        "access": access,
        "page": page,
        "rows": [row | {"label": row["state"] and State(row["state"]).label} for row in page],
        "states": [(state.value, state.label, counts[state]) for state in State if state in counts],
        "chosen": chosen,
        "untranscribed": starting.untranscribed(samples).count(),
        "unconsented": recorded - sum(counts.values()),
        "working": State.WORKING in counts,
    }
    return render(request, "studies/transcription/index.html", context)


@require_POST
def start_all(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    with flashing_errors(request):
        started = starting.start_all(access.recordings(), access.user, 1 if "alone" in request.POST else None)
        messages.success(request, f"Recordings that are now being transcribed: {len(started):,}.")
    return redirect("transcripts", study)


@require_safe
def detail(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    sample = finding.sample_of(access, pk)
    transcription = finding.of_sample(sample)
    if transcription and transcription.recording_id != sample.recording.pk:
        return redirect(transcription)
    if is_htmx(request) and transcription and transcription.job:
        return poll(request, transcription.job)
    return _page(request, access, sample, StartForm(None, sample))


def _page(request: HttpRequest, access: Access, sample: Sample, form: StartForm) -> HttpResponse:
    transcription = finding.of_sample(sample)
    context: dict[str, Any] = {"access": access, "sample": sample, "transcription": transcription, "form": form}
    context["current_tab"] = "transcripts"
    if transcription is None or not transcription.lines or applying.is_outdated(transcription):
        context |= {
            "job": transcription and transcription.job,
            "poll_url": request.path,
            "no_worker": not liveness.any_worker(),
            "outdated": transcription and transcription.lines,
        }
        return render(request, "studies/transcription/start.html", context)
    audit.record(access.user, "original.read", access.study.pk, sample)
    context |= {
        "speakers": lines.speakers(lines.load(transcription.lines)),
        "model": weights.short_name(transcription.model),
        "formats": writers.FORMATS,
    }
    return render(request, "studies/transcription/editor.html", context)


@require_POST
def start(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    sample = finding.sample_of(access, pk)
    form = StartForm(request.POST, sample)
    if not form.is_valid():
        return _page(request, access, sample, form)
    with flashing_errors(request):
        starting.start(sample, access.user, **form.choices())
    return redirect("transcript", study, pk)


@require_POST
def cancel(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    transcription = finding.of_sample(finding.sample_of(access, pk))
    if transcription and transcription.job:
        queue.cancel(transcription.job)
        tasks.note_stop(transcription.job)
    return redirect("transcript", study, pk)


@require_POST
def choose_participant(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    transcription = finding.transcription_of(access, pk)
    with flashing_errors(request):
        chosen = correcting.choose_participant(transcription, _number(request, "speaker"), access.user)
        messages.success(request, f"{lines.label(chosen.participant or 0)} is the participant.")
    return redirect("transcript", study, pk)


@require_POST
def finish(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    transcription = finding.transcription_of(access, pk)
    with flashing_errors(request):
        if "uncheck" in request.POST:
            return redirect(correcting.uncheck(transcription, access.user))
        checked = "checked" in request.POST
        done = correcting.finish(transcription, access.user, checked=checked, revision=_number(request, "revision"))
        messages.success(request, "The transcript is checked." if checked else "Your corrections are saved.")
        return redirect(done.recording.sample)
    return redirect("transcript", study, pk)


@require_safe
def download(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    transcription = finding.transcription_of(access, pk)
    with flashing_errors(request):
        return downloads.response(transcription, request.GET.get("format", "chat"), access.user)
    return redirect("transcript", study, pk)


def _number(request: HttpRequest, name: str) -> int:
    """-1, which matches nothing, if it is missing."""
    given = request.POST.get(name, "")
    return int(given) if given.isdecimal() and len(given) < 10 else -1
