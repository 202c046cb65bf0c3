from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from jobs.pages import flashing_errors
from loquela.errors import UserError
from modeling.forms.holdout import SealForm
from modeling.models import Run, RunParticipant
from modeling.runs import lifecycle
from studies import access as rules
from studies.access import Right
from studies.participants import sealing
from studies.storage import page_cache


def holdout(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    form = SealForm(request.POST or None, access)
    if form.is_valid():
        try:
            sealing.seal(access.study, form.chosen(), access.user)
            return redirect("holdout", study)
        except UserError as error:
            form.add_error(None, str(error))
    sealed = page_cache.ids(sealing.sealed(access.study))
    seen = RunParticipant.objects.filter(participant__in=sealed, exclusion="").values("participant").distinct()
    context = {"access": access, "form": form, "sealed": len(sealed), "seen": seen.count()}
    return render(request, "modeling/holdout.html", context | {"opened": access.study.seals.exclude(opened=None)})


@require_POST
def open_holdout(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE, everywhere=True)
    run = access.get(Run.objects.visible_to(access, in_full=True).finished(), pk=pk)
    with flashing_errors(request):
        return redirect(lifecycle.open_holdout(run, access.user))
    return redirect(run)
