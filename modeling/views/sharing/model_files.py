from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from jobs.pages import flashing_errors, is_htmx, poll
from loquela.errors import UserError
from modeling.bundles.model_files import reduction, writing
from modeling.bundles.models import WrittenModel
from modeling.forms.sharing import ModelFileForm
from modeling.results import model_card
from modeling.runs.config import plan_of
from modeling.views.sharing.index import json_file
from studies import access as rules
from studies.access import Right


def new(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    run, form = access.get(writing.runs_for(access), pk=pk), ModelFileForm(request.POST or None)
    obstacle = reduction.obstacle(plan_of(run.config))
    if form.is_valid():
        try:
            use = form.cleaned_data["intended_use"]
            return redirect(writing.start(run, access.user, use, linear="linear" in request.POST))
        except UserError as error:
            form.add_error(None, str(error))
    context = {"access": access, "run": run, "form": form, "obstacle": obstacle}
    context |= {"offer": not obstacle and writing.offer(run), "sharing": writing.sharing(run).count()}
    return render(request, "modeling/sharing/new_model_file.html", context)


def detail(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    written = access.get(WrittenModel.objects.filter(run__study=access.study), pk=pk)
    if is_htmx(request):
        return poll(request, written.job)
    if request.method == "POST":
        with flashing_errors(request):
            return json_file(f"{study}-run-{written.run_id}.model", writing.export(written, access.user))
        return redirect(written)
    context = {"access": access, "written": written, "obstacle": writing.obstacle(written)}
    if not context["obstacle"]:
        context["model"] = model_card.described(writing.read(written))
    return render(request, "modeling/sharing/model_file.html", context)
