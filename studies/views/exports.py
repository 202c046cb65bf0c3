from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from studies import access as rules
from studies.access import Right
from studies.forms.exports import ExportFieldsForm


def fields(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    form = ExportFieldsForm(request.POST or None, access.study)
    if form.is_valid():
        form.save(access.user)
        messages.success(request, "The fields are saved. They apply to every export from now on.")
        return redirect("export_fields", study)
    return render(request, "studies/export_fields.html", {"access": access, "form": form})
