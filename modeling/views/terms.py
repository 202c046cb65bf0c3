from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from modeling import presentation, snapshot, term_contexts
from modeling.methods.personal_terms import TERMS_VIEW
from modeling.views.runs import visible
from studies import access as rules


def contexts(request: HttpRequest, study: str, pk: int, number: int) -> HttpResponse:
    """The term is named by its place in the summary, so an address holds no word and cannot search for one."""
    access = rules.to(request.user, study)
    run = access.get(visible(access).filter(auc__isnull=False), pk=pk)
    terms = run.summary["evidence"].get(TERMS_VIEW.key, {}).get("terms", [])
    access.require(number < len(terms))
    term, quotable = terms[number]["name"], access.quotable_samples().filter(pk__in=snapshot.samples_of(run))
    sides = []
    for label, each in enumerate(presentation.classes_of(run)):
        people = snapshot.members_of(run).filter(label=label).values("participant")
        sides.append({"class": each, "found": term_contexts.find(term, quotable.filter(participant__in=people))})
    return render(request, "modeling/evidence/personal_contexts.html", {"term": term, "sides": sides[::-1]})
