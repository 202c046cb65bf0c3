from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from jobs.pages import flashing_errors
from loquela.errors import UserError
from modeling.forms.holdout import SealForm
from modeling.models import Run, RunParticipant
from modeling.runs import lifecycle
from studies import access as rules
from studies import consent
from studies.access import Access, Right
from studies.participants import sealing
from studies.storage import page_cache


def holdout(request: HttpRequest, study: str) -> HttpResponse:
    """A seal is made in two steps: the first shows whom it would take, by group."""
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    if undone := request.POST.get("undo", ""):
        access.require(undone.isdecimal() and len(undone) < 18)
        with flashing_errors(request):
            sealing.undo(access.study, int(undone), access.user)
        return redirect("holdout", study)
    form = SealForm(request.POST or None, access)
    if form.is_valid():
        try:
            with transaction.atomic():
                chosen = form.chosen()
                counts = sealing.effect(access.study, consent.permitted(access.study), chosen)
                if "confirm" in request.POST:
                    sealing.seal(access.study, chosen, access.user)
                    return redirect("holdout", study)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            return render(request, "modeling/holdout_confirm.html", _proposal(access, form, counts, chosen))
    sealed = sealing.sealed(access.study)
    context = {
        "access": access,
        "form": form,
        "seal": sealing.closed(access.study),
        "sealed": page_cache.count(sealed),
        "seen": _analysed(access).filter(participant__in=sealed).count(),
        "opened": access.study.seals.exclude(opened=None),
        "undone": access.audit_events().filter(action="holdout.undo"),
    }
    return render(request, "modeling/holdout.html", context)


def _analysed(access: Access) -> QuerySet:
    members = RunParticipant.objects.filter(run__study=access.study, exclusion="")
    return members.values_list("participant", flat=True).distinct()


def _proposal(access: Access, form: SealForm, counts: list[sealing.GroupCount], chosen: list[int]) -> dict[str, Any]:
    adding = sealing.closed(access.study) is not None
    return {
        "access": access,
        "form": form,
        "counts": counts,
        "sealed": sum(count.sealed for count in counts),
        "left": sum(count.left for count in counts),
        "seen": len(sealing.with_relatives(access.study, chosen).intersection(_analysed(access))),
        "untested": [count.group for count in counts if count.group and not count.sealed and not adding],
    }


@require_POST
def open_holdout(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE, everywhere=True)
    run = access.get(Run.objects.visible_to(access, in_full=True).finished(), pk=pk)
    with flashing_errors(request):
        return redirect(lifecycle.open_holdout(run, access.user))
    return redirect(run)
