from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string

from accounts.views import confirm_identity
from studies import access as rules
from studies import erasure
from studies.access import Right
from studies.exports import own_data
from studies.forms.consent import ErasureForm


def erase(request: HttpRequest, study: str, code: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    if erased := access.erasures().filter(code=code).first():
        return redirect(erased)
    participant = access.get(access.participants(Right.MANAGE), code=code)
    confirm_identity(request)
    form = ErasureForm(request.POST or None, participant)
    if form.is_valid():
        return redirect(erasure.erase(participant, access.user))
    context = {"access": access, "participant": participant, "form": form}
    return render(request, "privacy/erase.html", context)


def certificate(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    erased = access.get(access.erasures(), pk=pk)
    return render(request, "privacy/certificate.html", {"access": access, **erasure.certificate(erased)})


def download_certificate(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    erased = access.get(access.erasures(), pk=pk)
    text = render_to_string("privacy/certificate.txt", erasure.certificate(erased))
    headers = {"Content-Disposition": f'attachment; filename="erasure-{erased.code}.txt"'}
    return HttpResponse(text, "text/plain; charset=utf-8", headers=headers)


def copy(request: HttpRequest, study: str, code: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    participant = access.get(access.participants(Right.MANAGE), code=code)
    confirm_identity(request)
    if request.method != "POST":
        return render(request, "privacy/own_data.html", {"access": access, "participant": participant})
    return JsonResponse(
        own_data.export(participant, access.user),
        json_dumps_params={"indent": 2, "ensure_ascii": False},
        headers={"Content-Disposition": f'attachment; filename="{participant.code}.json"'},
    )
