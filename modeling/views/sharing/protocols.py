from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from features import sets
from jobs.pages import flashing_errors, is_htmx, poll
from loquela.errors import UserError
from modeling.bundles.model_files.format import ModelFile
from modeling.bundles.sites import assignment, protocols, validations
from modeling.forms.sharing import AssignmentForm, ProtocolForm
from modeling.results import model_card, validation_page
from modeling.runs import predictions
from modeling.views.exports import format_asked
from modeling.views.predictions import people
from modeling.views.sharing.index import json_file
from studies import access as rules
from studies.access import Right
from studies.exports import spreadsheets


def new(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    form = ProtocolForm(request.POST or None, request.FILES or None, access.study)
    if form.is_valid():
        try:
            file = form.cleaned_data["model"]
            given: dict[str, Any] = form.cleaned_data | {"model": file and ModelFile.read(file, file.name)}
            return json_file(f"{study}.protocol", protocols.write(access.study, access.user, **given).written())
        except UserError as error:
            form.add_error(None, str(error))
    return render(request, "modeling/sharing/new_protocol.html", {"access": access, "form": form})


@require_POST
def receive(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    with flashing_errors(request):
        if not (files := request.FILES.getlist("file")):
            raise UserError("Choose a model file or a protocol.")
        return redirect(
            protocols.receive(access.study, protocols.read_either(files[0], files[0].name or ""), access.user)
        )
    return redirect("sharing", study)


def received(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    stored = access.get(access.study.protocols.all(), pk=pk)
    protocol = protocols.read(stored)
    form = AssignmentForm(request.POST or None, access, protocol)
    if form.is_valid():
        try:
            chosen = assignment.of(access.study, protocol, form.request(), access.sites(Right.ANALYSE))
            return redirect(validations.start(stored, chosen, access.user))
        except UserError as error:
            form.add_error(None, str(error))
    context = {"access": access, "protocol": protocol, "form": form}
    known = sets.of(access.study.pk)
    context["measure_titles"] = [known[key].title if key in known else key for key in protocol.measures]
    context["model"] = protocol.model and model_card.described(protocol.model)
    return render(request, "modeling/sharing/received.html", context)


def validation(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    shown = access.get(validations.visible_to(access), pk=pk)
    if is_htmx(request):
        return poll(request, shown.job)
    context = {"access": access, "validation": shown}
    if shown.result:
        described = validation_page.described(shown)
        scores = validations.remaining(shown).exclude(outputs=None)
        context |= described | people(request, scores, described["classes"])
    return render(request, "modeling/sharing/validation.html", context)


@require_POST
def summary(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    shown = access.get(validations.visible_to(access), pk=pk)
    with flashing_errors(request):
        return json_file(f"{study}.summary", validations.export_summary(shown, access.user))
    return redirect(shown)


@require_POST
def scores(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    shown = access.get(validations.visible_to(access), pk=pk)
    with flashing_errors(request):
        table = validations.export_scores(shown, access.user)
        return spreadsheets.attachment(f"{study}-scores-{pk}", table, predictions.meaning, format_asked(request))
    return redirect(shown)
