from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from studies import access as rules
from studies.access import Right
from studies.attention import open_doubts


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    return render(request, "studies/attention.html", {"access": access, "kinds": open_doubts(access)})
