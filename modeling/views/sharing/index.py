from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from modeling.bundles.models import WrittenModel
from modeling.bundles.sites import validations
from studies import access as rules
from studies.access import Right


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study)
    access.require(access.may(Right.ANALYSE) or access.everywhere(Right.MANAGE))
    context: dict[str, object] = {"access": access}
    if access.everywhere(Right.MANAGE):
        written = WrittenModel.objects.filter(run__study=access.study).select_related("run__study", "run__name", "job")
        context["written"] = written.defer("content", "run__summary").order_by("-pk")
        context["locked"] = access.study.runs.exclude(locked=None).select_related("name").defer("summary")
    if access.may(Right.ANALYSE):
        context["protocols"] = access.study.protocols.defer("content").order_by("-pk")
        context["validations"] = validations.visible_to(access).defer("result")[:50]
        context["pools"] = access.study.pools.order_by("-pk")
    return render(request, "modeling/sharing/index.html", context)


def json_file(name: str, content: bytes) -> HttpResponse:
    disposition = f'attachment; filename="{name}.json"'
    return HttpResponse(content, "application/json", headers={"Content-Disposition": disposition})
