from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from modeling import contexts, presentation
from modeling.methods.personal_terms import TERMS_VIEW
from modeling.views.runs import visible
from studies import access as rules


def in_context(request: HttpRequest, study: str, pk: int, number: int) -> HttpResponse:
    """The term is named by its place in the summary, so an address holds no word and cannot search for one."""
    access = rules.to(request.user, study)
    run = access.get(visible(access).filter(headline__isnull=False), pk=pk)
    terms = run.summary["evidence"].get(TERMS_VIEW.key, {}).get("terms", [])
    access.require(number < len(terms))
    term, quotable, sides = terms[number]["name"], access.quotable_samples(), []
    for label, each in enumerate(presentation.classes_of(run)):
        found = {
            kind: contexts.of_term(run, quotable, term, label, in_personal=kind == "personal")
            for kind in ("personal", "other")
        }
        sides.append({"class": each, "found": found})
    return render(request, "modeling/evidence/personal_contexts.html", {"term": term, "sides": sides[::-1]})
